"""What each column of a table holds."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.layout import SHORTEST_AXIS
from suredenoise.core.series.sentinels import mask_sentinels
from suredenoise.core.series.timeline import positions
from suredenoise.core.series.traits import Traits

KEY_ROWS = 256
"""How much of a column of text is looked at."""

TIME = re.compile(
    r"\b(t|time|times|timestamp|date|datetime|epoch|elapsed|utc|m?jd|zeit|datum|temps|tiempo)\b"
)
CALENDAR = re.compile(
    r"(year|month|day|hour|minute|second)s?|yr|yy|yyyy|mon|mo|dd|doy|quarter|week|weekday|hh"
)
_AXIS = re.compile(r"\b(x|wave|wavelength|wavenumber|lambda|shift|freq|frequency|theta|angle|depth|mz|ppm)\b")
_CLOCK_PART = re.compile(r"h|hr|m|mm|min|s|ss|sec")
_CODE = re.compile(r"\b(id|flags?|status|state|code|qc|mode|label|class|serial)\b")
_ERROR_BAR = re.compile(r"\b(sigma|std|stdev|stddev|sdev|e?sd|stderr|[xy]?err|error|unc|uncert\w*)\b")
_FEW_LEVELS = 12
_SMOOTH = 0.1
"""A roughness below this shows a signal that stands well above its noise."""


class Role(StrEnum):
    """The values are the reasons that a summary gives for leaving a column."""

    MEASURED = "measured"
    TEXT = "text"
    TIME = "time"
    AXIS = "axis"
    RAMP = "even steps"
    CODE = "code"
    FLAG = "flag"
    SETTING = "setting"
    TALLY = "tally"
    ANGLE = "angle"
    ERROR_BAR = "error bar"
    SPARSE = "almost empty"
    FIXED = "read-only"
    UNORDERED = "no series"


@dataclass(frozen=True, eq=False)
class Columns:
    """A table, column by column.

    Attributes
    ----------
    names
        One for each column; empty where there is none.
    numbers
        Floats, with a row for each column. It is all NaN for those in `others`.
    others
        The columns that hold no numbers: ``datetime64``, ``timedelta64``, or `KEY_ROWS` of text.
    padded
        The columns whose numbers are written like identifiers, such as ``007``.
    fixed
        The columns that cannot be changed, such as formulas or a data frame's index.
    """

    names: Sequence[str]
    numbers: Array
    others: Mapping[int, Array] = field(default_factory=dict)
    padded: Collection[int] = ()
    fixed: Collection[int] = ()

    @classmethod
    def of(cls, names: Sequence[str], arrays: Sequence[Array], fixed: Collection[int] = ()) -> "Columns":
        """From one array of any type for each column."""
        others = {i: array for i, array in enumerate(arrays) if array.dtype.kind not in "iuf"}
        numbers = np.full((len(arrays), max(map(len, arrays))), np.nan)
        for i, array in enumerate(arrays):
            if i not in others:
                numbers[i] = array
        return cls(names, numbers, others, fixed=fixed)

    @cached_property
    def readings(self) -> Array:
        """The numbers without the codes for missing data."""
        return mask_sentinels(self.numbers)

    @cached_property
    def traits(self) -> Traits:
        return Traits(self.readings)

    @cached_property
    def words(self) -> list[str]:
        return [words_of(name) for name in self.names]

    def label(self, index: int) -> str:
        """A column's name, or its number when it has none."""
        return self.names[index] or f"column {index + 1}"

    def among(self, indices: Collection[int]) -> Array:
        """Whether each column is one of these."""
        return np.isin(np.arange(len(self.names)), list(indices))

    def named(self, pattern: re.Pattern[str], *, wholly: bool = False) -> Array:
        """Whether each column's name holds the pattern."""
        return np.array([bool(m) for m in map(pattern.fullmatch if wholly else pattern.search, self.words)])


@dataclass(frozen=True, eq=False)
class Axis:
    """What orders the rows: `regular` if its steps are steady, `physical` if it does more than count."""

    values: Array
    label: str
    regular: bool
    physical: bool


def words_of(name: str) -> str:
    """A name in lower-case words, without its unit."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*", "", name))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def find_roles(columns: Columns) -> Array:
    """The `Role` of each column. The first rule that fits gives it."""
    traits, length = columns.traits, columns.numbers.shape[1]
    times = columns.among([i for i in columns.others if _holds_times(columns, i)])
    swept = traits.one_way >= 0.9
    counted = traits.whole & (traits.low >= 0)
    rules = [
        (times, Role.TIME),
        (columns.among(columns.others), Role.TEXT),
        (traits.count < min(SHORTEST_AXIS, max(length / 2, 1)), Role.SPARSE),
        (traits.whole & columns.named(_CODE), Role.CODE),
        (counted & columns.named(CALENDAR, wholly=True) | swept & columns.named(TIME), Role.TIME),
        (counted & (traits.high <= 60) & columns.named(_CLOCK_PART, wholly=True), Role.FLAG),
        (swept & (traits.moves >= 0.05) & columns.named(_AXIS), Role.AXIS),
        (is_ramp(traits), Role.RAMP),
        (columns.among(columns.padded), Role.CODE),
        (columns.named(_ERROR_BAR) & (traits.low >= 0), Role.ERROR_BAR),
        (_is_held(traits), Role.SETTING),
        (_is_flag(traits), Role.FLAG),
        (full_turns(traits) > 0, Role.ANGLE),
    ]
    roles = np.full(len(columns.names), Role.MEASURED, object)
    for fits, role in reversed(rules):
        roles[fits] = role
    if not times.any():
        _mark_leading_axis(columns, roles)
    _mark_companions(columns, roles)
    roles[columns.among(columns.fixed) & ~np.isin(roles, [Role.TIME, Role.AXIS])] = Role.FIXED
    return roles


def _holds_times(columns: Columns, index: int) -> bool:
    """Text may give them in a form that is not read, and that still shows the rows to be in order."""
    cells = [str(cell) for cell in columns.others[index][:SHORTEST_AXIS]]
    clue = r"\d" if TIME.search(columns.words[index]) else r"\d:\d\d(?![:\w]{7})"
    return columns.others[index].dtype.kind in "Mm" or all(re.search(clue, cell) for cell in cells)


def is_ramp(traits: Traits) -> Array:
    """Counters, sweeps there and back, and the x of further curves: steps with no noise on them."""
    counts = traits.whole & (traits.even(either_way=False) >= 0.7)
    glides = (traits.one_way >= 0.9) & (traits.moves >= 0.9) & (traits.steady(1.1) >= 0.9)
    sweeps = (traits.even(either_way=True) >= 0.9) & (traits.flickers < 0.3)
    return np.asarray((counts | glides | sweeps) & (traits.count >= SHORTEST_AXIS))


def _is_held(traits: Traits) -> Array:
    """A setting stays where it was put, where noise goes back on itself."""
    rarely_moves = (traits.moves < 0.05) & ((traits.settles >= 0.7) | (traits.moves < 0.005))
    in_steps = (traits.moves < 0.5) & traits.typed & (traits.levels <= _FEW_LEVELS) & (traits.flickers <= 0.2)
    return np.asarray(rarely_moves | in_steps)


def _is_flag(traits: Traits) -> Array:
    """A few values that are not spread as noise is: on neighbouring levels, and thinning out."""
    few = traits.typed & (traits.levels <= np.minimum(_FEW_LEVELS, traits.count / 3))
    flags = np.zeros(len(few), bool)
    for row in np.flatnonzero(few & (traits.levels > 1)):
        levels, counts = np.unique(traits.values[row][~np.isnan(traits.values[row])], return_counts=True)
        common = levels[counts > counts.sum() / 50]
        scattered = np.ptp(common) > 2 * (len(common) - 1) * np.diff(levels).min()
        ends = counts[[0, -1]] / counts.mean()
        flat = ends.min() > 0.5 and ends.mean() > 0.7 and not traits.resembles[row]
        flags[row] = scattered or (traits.whole[row] and (flat or len(levels) == 2))
    return flags


def full_turns(traits: Traits) -> Array:
    """360 or 2π for angles that leave one end of the circle and come back at the other, and otherwise 0."""
    turns = np.zeros(len(traits.count))
    for turn in (360, 2 * np.pi):
        slack = turn / 1000
        signed = (traits.low >= -turn / 2 - slack) & (traits.high <= turn / 2 + slack)
        inside = signed | (traits.low >= 0) & (traits.high <= turn + slack)
        if inside.any():
            covered, wraps = (traits.high - traits.low) / turn, traits.jumps(0.8 * turn, turn + slack)
            # A direction that wanders wraps often. One that leaps about fills the circle to its ends,
            # which proves nothing in radians, since noise of unit size fills -π to π too.
            wanders = (covered > 0.92) & (wraps > traits.jumps(0.3 * turn, 0.7 * turn) / 2)
            leaps = (covered > 0.95) & (traits.jumps(0.7 * turn, turn + slack) >= 3) & (turn == 360)
            turns[inside & (wanders | leaps) & (traits.levels > _FEW_LEVELS)] = turn
    return turns


def _mark_leading_axis(columns: Columns, roles: Array) -> None:
    """Where x would stand, any column that runs one way is x, and a short one holds settings."""
    traits = columns.traits
    for i, role in enumerate(roles):
        if role in (Role.TEXT, Role.SPARSE, Role.CODE):
            continue
        if role == Role.AXIS or (role == Role.TIME and traits.moves[i] > 0.5):
            return
        if traits.count[i] < min(64, columns.numbers.shape[1] / 10):
            roles[i] = Role.SPARSE
        elif role in (Role.MEASURED, Role.RAMP, Role.ANGLE):
            called_x = columns.words[i] in ("x", "time", "timestamp", "date", "index", "wavelength")
            if traits.one_way[i] >= 0.9 or role == Role.RAMP or (called_x and "z" not in columns.words):
                roles[i] = Role.AXIS
            return


def _mark_companions(columns: Columns, roles: Array) -> None:
    """Find the columns that describe a measurement to their left: its error, or its number of samples."""
    traits = columns.traits
    skew = traits.skew(0.02)
    lopsided = np.abs(skew) > 0.15 + 1.5 / np.sqrt(np.maximum(traits.count, 1))
    lopsided &= (traits.skew(0.1) * np.sign(skew) > 0.1) & (traits.roughness > 0.4) & (traits.count >= 64)
    recent: list[int] = []
    for i in np.flatnonzero(roles == Role.MEASURED).tolist():
        for j in recent if traits.low[i] >= 0 else ():
            # A statistic of each sample scatters to one side, with no trend, beside a mean that is smooth.
            statistic = lopsided[i] and traits.roughness[j] < _SMOOTH
            small = traits.high[i] < max(traits.high[j], -traits.low[j]) / 4
            called_so = columns.words[j] and columns.words[i] == f"d {columns.words[j]}"  # I and dI
            if traits.whole[i] and small and statistic and skew[i] < 0:
                roles[i] = Role.TALLY
            elif called_so or (
                small and not traits.whole[i] and _is_error(traits, i, j, bool(columns.names[i]), statistic)
            ):
                roles[i] = Role.ERROR_BAR
        if roles[i] == Role.MEASURED:
            recent = [*recent[-1:], i]


def _is_error(traits: Traits, error: int, reading: int, named: bool, statistic: bool) -> bool:
    """Whether a column has the size of another's noise, or was worked out from it. A name raises the bar."""
    sizes = np.abs(traits.middle[[error, reading]])
    if (statistic or not named) and traits.noise[reading] / 3 < sizes[0] < 3 * traits.noise[reading]:
        return True
    pairs = traits.values[[error, reading]]
    logs = np.log(pairs[:, (pairs > 0).all(axis=0)])
    if logs.shape[1] < traits.count[error] / 2 or not np.ptp(logs, axis=1).all():
        return False
    tie, slope = np.corrcoef(logs)[0, 1], logs[0].std() / logs[1].std()
    if named:  # The error of a count is its square root.
        return bool(tie > 0.99 and abs(slope - 0.5) < 0.05)
    # A weaker spectrum of the same shape follows it too, but is noisier for its size.
    return bool(
        tie > 0.7 and sizes.all() and traits.noise[error] / sizes[0] < 1.5 * traits.noise[reading] / sizes[1]
    )


def find_axis(columns: Columns, roles: Array) -> Axis | None:
    """The table's time or x column."""
    traits = columns.traits
    if times := [(i, other) for i, other in sorted(columns.others.items()) if other.dtype.kind in "Mm"]:
        index, values = times[0]
        if len(times) > 1 and {values.dtype.kind, times[1][1].dtype.kind} == {"M", "m"}:
            values = values + times[1][1]
        return Axis(values, "", _is_regular(values), physical=True)
    ordered = np.isin(roles, [Role.TIME, Role.AXIS, Role.RAMP])
    # Where a calendar has several parts, those that come round again, as months do, are no axis.
    if (parts := columns.named(CALENDAR, wholly=True)).sum() > 1:
        ordered &= ~parts | (traits.one_way == 1) & (traits.moves > 0.5)
    counts = (
        traits.whole
        & (traits.step < 1.001)
        & (traits.low <= 1)
        & (roles != Role.TIME)
        & ~columns.named(_AXIS)
    )
    if not ordered.any():
        return None
    index = min(np.flatnonzero(ordered).tolist(), key=lambda i: (roles[i] != Role.TIME, counts[i]))
    values = columns.numbers[index]
    return Axis(values, columns.names[index], _is_regular(values), physical=not counts[index])


def _is_regular(axis: Array) -> bool:
    where = positions(axis[: 8 * KEY_ROWS])
    where = where[np.isfinite(where)]
    if len(where) < 3:
        return False
    traits = Traits(where[np.diff(where, prepend=np.nan) != 0][None])  # A coarse clock repeats itself.
    return bool(traits.steady(2.01)[0] >= 0.8 and traits.flickers[0] < 0.3)
