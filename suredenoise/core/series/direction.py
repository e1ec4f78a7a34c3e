"""Whether a table's series run down its columns or along its rows."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.layout import SHORTEST_AXIS
from suredenoise.core.series.roles import Axis, Columns, Role
from suredenoise.core.series.timeline import LONG_GAP, sample
from suredenoise.core.series.traits import Traits, medians

DECISIVE = 1.5
"""The least evidence that settles the direction."""

_NUMBER = re.compile(r"((?:^[-+])?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)")
_THOUSANDS = re.compile(r"(?<=\d)(,(?=\d{3}\.)|\.(?=\d{3},)|[ '](?=\d{3}\b))")
_SERIES_TRIED = 64
_LONGEST_LINE = 24
"""The most values that a program wraps into one line."""


@dataclass(frozen=True, eq=False)
class Span:
    """Columns side by side that may be the points of a spectrum, with the x that their names give."""

    columns: Array
    positions: Array | None = None
    physical: bool = False
    """The names do more than count, so they are not merely the numbers of channels."""


def numbered_span(names: Sequence[str]) -> Span | None:
    """The longest run of names that differ only in their numbers, such as ``400 nm`` or ``band7``."""
    plain = (unicodedata.normalize("NFKC", name).replace("\N{MINUS SIGN}", "-") for name in names)
    parts = [_NUMBER.split(_THOUSANDS.sub("", name)) for name in plain]
    runs = (list(run) for words, run in groupby(range(len(names)), lambda i: parts[i][::2]) if len(words) > 1)
    run = max(runs, key=len, default=[])
    if len(run) < SHORTEST_AXIS:
        return None
    numbers = np.array([[text.replace(",", ".") for text in parts[i][1::2]] for i in run], float).T
    varying = numbers[(numbers != numbers[:, :1]).any(axis=1)]
    if len(varying) != 1 or not np.isfinite(varying).all():
        return Span(np.array(run)) if len(varying) else None
    traits = Traits(varying)
    if traits.one_way[0] < 0.85 or traits.moves[0] < 0.9:
        return Span(np.array(run))
    # A number in the corner is no point of the axis.
    steps = np.diff(varying[0, :4])
    corner = int(not 0 < steps[0] * np.sign(steps[1]) < LONG_GAP * abs(steps[1]))
    # Numbers with no word beside them are a quantity, unless they count from 0 or 1.
    first = names[run[0]]
    quantity = not any(parts[run[0]][::2]) and not (first.isdecimal() and int(first) <= 1)
    counts = traits.whole[0] and traits.step[0] < 1.001 and not (quantity or corner)
    return Span(np.array(run[corner:]), varying[0, corner:], physical=not counts)


def find_span(columns: Columns, roles: Array, *, insist: bool) -> Span | None:
    """The columns that a row's spectrum would take. Those with names of their own are separate things."""
    usable = ~columns.among([*columns.others, *columns.fixed])
    named = numbered_span([name if use else "" for name, use in zip(columns.names, usable, strict=True)])
    if named and named.physical:
        return named
    runs = (list(run) for use, run in groupby(range(len(usable)), usable.__getitem__) if use)
    run = named.columns if named else np.array(max(runs, key=len, default=[]), np.intp)
    if len(run) < SHORTEST_AXIS:
        measured = np.flatnonzero(roles == Role.MEASURED)
        return Span(measured) if insist and len(measured) else None
    if not (insist or named) and len({columns.names[i] for i in run}) > len(run) / 2:
        return None
    block = sample(columns.numbers[run].T, _SERIES_TRIED)
    described = np.isin(roles[run], [Role.TIME, Role.AXIS, Role.RAMP, Role.CODE, Role.SETTING, Role.FLAG])
    described &= described.mean() < 0.5
    own = slice(_foreign(block, described), len(run) - _foreign(block[:, ::-1], described[::-1]))
    return Span(run[own], named.positions[own] if named and named.positions is not None else None)


def _foreign(block: Array, described: Array) -> int:
    """How many of the first columns are coordinates or reference values, which end in a jump."""
    reach = min(block.shape[1] // 3, 16)
    steps = np.nan_to_num(medians(np.abs(np.diff(block[:, : reach + SHORTEST_AXIS])).T))
    jumps = [i + 1 for i in range(reach) if steps[i] > 4 * steps[i + 1 : i + SHORTEST_AXIS].max()]
    return max([*jumps, int(np.argmin(described[: reach + 1]))])


def _roughness(series: Array) -> float:
    """The usual roughness, with the benefit of the doubt given to disorder: a short series proves little."""
    length = series.shape[1]
    usual = float(np.median(Traits(sample(series, _SERIES_TRIED)).roughness))
    return min(max(usual / max(1 - 2 / math.sqrt(length), 0.01), 4 / length, 0.01), 1)


def evidence_for_rows(columns: Columns, span: Span, axis: Axis | None) -> tuple[float, bool]:
    """Evidence in doublings, above 0 for rows and below for columns, and whether the rows may be series."""
    block = columns.readings[span.columns]
    width, height = block.shape
    along = _roughness(block.T)
    down = _roughness(block)
    axes = 3 * span.physical - 3 * bool(axis and axis.physical and axis.regular)
    if span.physical and down == 1 and span.columns[0] and not any(columns.names[: span.columns[0]]):
        axes += 2  # Under an empty corner, the first columns only say where or when each spectrum was taken.
    longer = math.copysign(min(max(abs(math.log2(width / height)) - 1, 0) / 2, 2.5), width - height)
    return math.log2(down / along) + axes + longer, span.physical or along < 1


def is_wrapped(block: Array) -> bool:
    """Whether one series fills the rows like prose, so that each row goes on from the end of the last."""
    block = block[np.isfinite(block).all(axis=1)]
    if len(block) < 4 or not 2 <= block.shape[1] <= _LONGEST_LINE or not block.any():
        return False
    block = block / np.abs(block).max()
    seam = np.mean(np.square(block[1:, 0] - block[:-1, -1]))
    within, down = (np.mean(np.square(np.diff(block, axis=axis)), axis=0) for axis in (1, 0))
    # One peak may lie on a seam, so the steps just beside the seams count too.
    goes_on = seam < 4 * max(within.mean(), *within[[0, -1]]) and seam < 0.6 * max(
        down.mean(), *down[[0, -1]]
    )
    # Separate spectra have their peaks in the same columns. A wrapped series has them anywhere.
    lined_up = block.mean(axis=0).var() > max(4 / len(block), 0.02) * block.var(axis=1).mean()
    return bool(goes_on and within.mean() < 0.6 * down.mean() and not lined_up)
