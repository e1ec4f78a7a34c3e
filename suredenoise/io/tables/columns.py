"""Which columns of a table are measurements."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.tables.sentinels import mask_sentinels
from suredenoise.io.tables.timeline import find_breaks, sample, typical

MIN_ROWS = 8
"""Fewer values than this are not a signal."""

KEY_ROWS = 64
"""How much of a column of text is looked at."""

_TIME = re.compile(
    r"\b(t|time|times|timestamp|date|datetime|epoch|elapsed|utc|m?jd|zeit|datum|temps|tiempo)\b"
)
_AXIS = re.compile(r"\b(x|wave|wavelength|wavenumber|lambda|shift|freq|frequency|theta|angle|depth|mz|ppm)\b")
_COUNTER = re.compile(r"(index|idx|row|no|nr|n|sample|record|frame|scan|point|pixel|channel)( no| number)?")
_CALENDAR = re.compile(r"year|yr|yy|yyyy|month|mon|mo|day|dd|doy|week|weekday|hour|hh|minute|second")
_CLOCK_PART = re.compile(r"h|hr|m|mm|min|s|ss|sec")
_CODE = re.compile(r"\b(id|flags?|status|state|code|qc|mode|label|class|serial)\b")
_ERROR_BAR = re.compile(r"\b(sigma|std|stdev|stddev|sdev|sd|stderr|[xy]?err|error|unc|uncertainty)\b")


class NoTable(FileError):
    """The file holds no table of measurements."""


class NoSuchColumn(FileError):
    """An option names a column that the table does not have."""


class _Role(Enum):
    MEASURED = auto()
    AXIS = auto()
    DOUBTFUL = auto()
    """Looks like a flag, a setting or an error bar. Denoised only in a table that has nothing better."""
    OTHER = auto()


@dataclass(frozen=True, eq=False)
class Selection:
    """The columns to denoise: their 0-based `indices` in the table, and the fields of a `Record`."""

    indices: tuple[int, ...]
    labels: tuple[str, ...]
    data: Array
    positions: Array | None
    positions_label: str
    sigma: Array | None

    @property
    def breaks(self) -> tuple[int, ...]:
        return () if self.positions is None else find_breaks(self.positions)

    def changed(self, data: Array) -> Array:
        """Which cells of `data` differ from what was read."""
        if data.shape != self.data.shape:
            raise FileError(f"the table had shape {self.data.shape}, but the new values have {data.shape}")
        differs: Array = (data != self.data) & ~(np.isnan(data) & np.isnan(self.data))
        return differs


def as_record(parts: Sequence[tuple[str, Selection]], format: str, metadata: Mapping[str, Any]) -> Record:
    """One record for a file's named tables."""
    first, *others = (
        Record(
            selection.data.copy(),  # so that edits in place still count as changes
            "NC",
            metadata,
            format,
            name,
            selection.labels,
            breaks=selection.breaks,
            positions=selection.positions,
            positions_label=selection.positions_label,
            sigma=selection.sigma,
        )
        for name, selection in parts
    )
    return replace(first, others=tuple(others))


def column_label(names: Sequence[str], index: int) -> str:
    """A column's name, or its number when it has none."""
    return names[index] or f"column {index + 1}"


def select_columns(
    names: Sequence[str],
    columns: Sequence[Array],
    options: ReadOptions,
    *,
    codes: Collection[int] = (),
    fixed: Collection[int] = (),
) -> Selection:
    """Pick the measurements from a table, and its time or x column.

    Parameters
    ----------
    names
        One for each column; empty where there is none.
    columns
        1-D arrays of equal length. Integers and floats may be measurements, ``datetime64`` and
        ``timedelta64`` are time, and every other type is left alone. Those may stop after `KEY_ROWS`.
    options
        Its `columns` replace the automatic choice, and its `sigma_columns` name error bars.
    codes
        The columns whose numbers are written like identifiers, such as ``007``.
    fixed
        The columns that are never denoised: formulas, or a data frame's index.

    Raises
    ------
    NoTable
        If no column is a measurement.
    FileError
        If the options name a column that is absent or holds no numbers, or if the rows mix several series.
    """
    numbers = {i: np.asarray(c, np.float64) for i, c in enumerate(columns) if c.dtype.kind in "iuf"}
    times = [c for c in columns if c.dtype.kind in "Mm"]
    bars = [_find(wanted, names, numbers, "--sigma-columns") for wanted in options.sigma_columns or ()]
    words = [_words(name) for name in names]
    roles: dict[int, _Role] = {}
    leading = not times
    for i in sorted(numbers.keys() - bars):
        roles[i] = _role(words[i], numbers[i], leading=leading and "z" not in words, code=i in codes)
        if i in fixed and roles[i] is not _Role.AXIS:
            roles[i] = _Role.OTHER
        leading = leading and roles[i] not in (_Role.MEASURED, _Role.AXIS)

    if options.columns:
        chosen = list(dict.fromkeys(_find(wanted, names, numbers, "--columns") for wanted in options.columns))
        if refused := set(chosen) & set(fixed):
            raise FileError(f"--columns: {column_label(names, min(refused))!r} holds formulas or the index")
        if set(chosen) & set(bars):
            raise FileError("a column cannot be in both --columns and --sigma-columns")
    else:
        chosen = _measured({i: role for i, role in roles.items() if i not in fixed}, words)
    axes = [i for i, role in roles.items() if role is _Role.AXIS and i not in chosen]
    axes.sort(key=lambda i: (not _TIME.search(words[i]), bool(_COUNTER.fullmatch(words[i]))))
    if len(times) > 1 and {times[0].dtype.kind, times[1].dtype.kind} == {"M", "m"}:
        times = [times[0] + times[1]]
    axis = times[0] if times else numbers[axes[0]] if axes else None
    if axis is not None and not options.columns:
        _check_one_series(axis, {column_label(names, i): c for i, c in enumerate(columns) if i not in chosen})
    return Selection(
        tuple(chosen),
        tuple(column_label(names, i) for i in chosen),
        np.stack([mask_sentinels(numbers[i]) for i in chosen], axis=1),
        axis,
        names[axes[0]] if axes and not times else "",
        _error_bars([numbers[i] for i in bars], len(chosen)) if bars else None,
    )


def _words(name: str) -> str:
    """A name in lower-case words, without its unit."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*", "", name))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _role(name: str, column: Array, *, leading: bool, code: bool) -> _Role:
    """What a column of numbers holds. `leading` says that it stands where an x column would."""
    values = column[np.isfinite(column)]
    if len(values) < min(MIN_ROWS, max(len(column) / 2, 1)):
        return _Role.OTHER
    if leading and len(values) < min(64, len(column) / 10):  # Settings beside the samples.
        return _Role.DOUBTFUL
    some = sample(values)
    whole = bool(np.all(some == np.rint(some)))
    if whole and (_CODE.search(name) or (_CALENDAR.fullmatch(name) and some.min() >= 0)):
        return _Role.OTHER
    if whole and _CLOCK_PART.fullmatch(name) and 0 <= some.min() <= some.max() <= 60:
        return _Role.DOUBTFUL
    steps = sample(np.diff(values))
    moves = int(np.count_nonzero(steps))
    if _is_axis(name, steps, moves, leading=leading):
        return _Role.AXIS
    if (
        code
        or values.min() == values.max()
        or (_ERROR_BAR.search(name) and not np.any(mask_sentinels(some) < 0))
    ):
        return _Role.DOUBTFUL
    rarely_changes = moves < len(steps) / 20
    if moves < len(steps) / 200 or (rarely_changes and steps.min() >= 0):
        return _Role.DOUBTFUL  # A setting, a coarse clock, or the position of each spectrum in a map.
    if (whole or rarely_changes) and len(np.unique(some)) <= (8 if rarely_changes else 2):
        return _Role.DOUBTFUL
    return _Role.MEASURED


def _is_axis(name: str, steps: Array, moves: int, *, leading: bool) -> bool:
    if not moves:
        return False
    rises = np.count_nonzero(steps > 0)
    one_way = max(rises, moves - rises) >= 0.9 * moves
    if one_way and _TIME.search(name):
        return True
    if moves < len(steps) / 20:
        return False
    if one_way and (leading or _AXIS.search(name)):
        return True
    if leading and name in ("x", "time", "timestamp", "date", "index", "wavelength"):
        return True
    # Counters, sweeps there and back, and the x columns of further curves.
    sizes = np.abs(steps)
    usual = typical(sizes)
    even = usual > 0 and np.count_nonzero(np.abs(sizes - usual) <= 0.1 * usual) >= 0.9 * len(steps)
    return bool(even and len(steps) >= MIN_ROWS - 1)


def _measured(roles: Mapping[int, _Role], words: Sequence[str]) -> list[int]:
    if measured := [i for i, role in roles.items() if role is _Role.MEASURED]:
        return measured
    spare = [
        i
        for i, role in roles.items()
        if role is _Role.DOUBTFUL or (role is _Role.AXIS and not (_TIME.search(words[i]) or words[i] == "x"))
    ]
    axes = [i for i, role in roles.items() if role is _Role.AXIS]
    if axes and axes[0] == 0 and (len(words) > 1 or _AXIS.search(words[0])):
        spare = [i for i in spare if i]
    if not spare:
        raise NoTable("the table has only time, index, flag or text columns; choose one with --columns")
    return spare[-1:]


def _check_one_series(axis: Array, others: Mapping[str, Array]) -> None:
    """Refuse a long table whose rows take turns among sensors: smoothing would mix them."""
    axis = axis[:KEY_ROWS]
    tied = axis[1:] == axis[:-1]
    if len(axis) < MIN_ROWS or tied.mean() < 0.4:
        return
    for label, column in others.items():
        keys = column[:KEY_ROWS].astype(str)
        takes_turns = np.all((keys[1:] != keys[:-1])[tied]) and len(set(keys)) <= len(keys) / 2
        if takes_turns and not _CALENDAR.fullmatch(_words(label)):
            raise FileError(
                f"the rows take turns among the series in {label!r}; sort the table by that column, "
                "or give --columns to denoise down the rows as they are"
            )


def _find(wanted: str, names: Sequence[str], numbers: Collection[int], option: str) -> int:
    """The column with this name, or else with this number, or else with this name in another case or unit."""
    labels = [column_label(names, i) for i in range(len(names))]
    found = [i for i, label in enumerate(labels) if label == wanted]
    if not found and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        found = [int(wanted) - 1]
    found = found or [i for i, label in enumerate(labels) if _words(label) == _words(wanted) != ""]
    if not found:
        listed = ", ".join(map(repr, labels[:20])) + (", ..." if len(labels) > 20 else "")
        raise NoSuchColumn(f"{option}: there is no column {wanted!r}; the columns are {listed}")
    if len(found) > 1:
        raise FileError(
            f"{option}: columns {found[0] + 1} and {found[1] + 1} are both {wanted!r}; give a number"
        )
    if found[0] not in numbers:
        raise FileError(f"{option}: {labels[found[0]]!r} is not a column of numbers")
    return found[0]


def _error_bars(bars: Sequence[Array], count: int) -> Array:
    if len(bars) not in (1, count):
        raise FileError(
            f"--sigma-columns names {len(bars)} columns; give one, or one for each of the {count} denoised"
        )
    sigma = np.stack([mask_sentinels(bar) for bar in bars], axis=1)
    if np.any(sigma < 0):
        row = np.argwhere(sigma < 0)[0, 0]
        raise FileError(f"--sigma-columns: the error bar in data row {row + 1} is negative")
    return np.repeat(sigma, count // len(bars), axis=1)
