"""The values of cells, worked out for all the cells of a shape at once."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.tables.text.shapes import Number, Shape, Stamp, describe
from suredenoise.io.tables.text.split import Cells, split
from suredenoise.io.tables.timeline import calendar_seconds

_EXACT_DIGITS = 15  # Below 2**53, so one division rounds correctly.
_UINT64_DIGITS = 19
_REACH = 280
_POWERS = np.longdouble(10) ** np.arange(-_REACH, _REACH + 1)
_MARGIN = 4 * np.finfo(np.longdouble).eps


def cell_values(cells: Cells, shapes: list[Shape]) -> Array:
    """The number, or the time in seconds, of each cell and of the empty one after the last. Otherwise NaN."""
    values = np.full(len(cells.starts), np.nan)
    month_first: list[tuple[Array, Array]] = []
    for shape_id, group in cells.groups:
        shape = shapes[shape_id]
        if isinstance(shape, Number):
            magnitudes = _magnitudes(cells.matrix(group, shape.stop), shape)
            values[group] = -magnitudes if shape.negative else magnitudes
        elif isinstance(shape, Stamp):
            packed = _weigh(cells.matrix(group, shape.stop), shape.places).astype(np.int64) + shape.offset
            values[group] = _seconds(packed, shape, swap=False)
            if shape.either_order:
                month_first.append((group, _seconds(packed, shape, swap=True)))
    if month_first:
        dated, swapped = (np.concatenate(parts) for parts in zip(*month_first, strict=True))
        if _roughness(swapped[np.argsort(dated)]) < _roughness(values[np.sort(dated)]):
            values[dated] = swapped
    return values


def read_texts(texts: Sequence[str]) -> tuple[Array, Array]:
    """The kind and value that each text would have as a cell of a text table, with either decimal mark."""
    cells = split("\n".join(re.sub(r'[\r\n"]', "?", text) for text in texts).encode(errors="replace"), "\n")
    shapes = [min(describe(shape, "."), describe(shape, ","), key=lambda s: s.kind) for shape in cells.shapes]
    return np.array([shape.kind for shape in shapes], np.uint8)[cells.shape_ids], cell_values(cells, shapes)[
        :-1
    ]


@lru_cache(maxsize=1024)
def _weights(places: tuple[tuple[int, int], ...], length: int) -> tuple[Array, np.uint64]:
    weights = np.zeros(length, np.uint64)
    for position, power in places:
        weights[position] = 10**power
    return weights, np.uint64(ord("0") * sum(weights.tolist()) % 2**64)


def _weigh(rows: Array, places: tuple[tuple[int, int], ...]) -> Array:
    """The sum of digits times powers of ten. It may wrap round until the ASCII zeros are taken off."""
    weights, zeros = _weights(places, rows.shape[1])
    total: Array = np.einsum("ij,j->i", rows, weights) - zeros
    return total


def _integers(rows: Array, digits: tuple[int, ...]) -> Array:
    return _weigh(rows, tuple(zip(reversed(digits), range(len(digits)), strict=True)))


def _magnitudes(rows: Array, shape: Number) -> Array:
    """The nearest float to each number, as `float` gives it."""
    if len(shape.digits) <= _EXACT_DIGITS and not shape.exponent:
        return _integers(rows, shape.digits) / 10.0**shape.decimals
    powers = np.full(len(rows), -shape.decimals)
    if shape.exponent:
        powers += shape.exponent_sign * _integers(rows, shape.exponent).astype(np.intp)
    wide = _integers(rows, shape.digits[-_UINT64_DIGITS:]) * _POWERS.take(powers + _REACH, mode="clip")
    values: Array = (wide * (1 - _MARGIN)).astype(np.float64)
    # Extended precision settles all but the numbers that lie almost half way between two floats.
    unsure = (values != (wide * (1 + _MARGIN)).astype(np.float64)) | (np.abs(powers) > _REACH)
    if overflow := shape.digits[:-_UINT64_DIGITS]:
        unsure |= (rows[:, overflow] != ord("0")).any(axis=1)
    if unsure.any():
        digits = np.ascontiguousarray(rows[unsure][:, shape.digits]).view(f"S{len(shape.digits)}").ravel()
        values[unsure] = [
            float(b"%se%d" % pair) for pair in zip(digits.tolist(), powers[unsure].tolist(), strict=True)
        ]
    values[np.isinf(values)] = np.nan
    return values


def _seconds(packed: Array, shape: Stamp, *, swap: bool) -> Array:
    date, whole = packed // 10**9, packed // 1000
    clock = whole - date * 10**6
    if swap:
        date = date + 99 * (date % 100 - date // 100 % 100)
    if shape.half:
        clock = clock % 120_000 + (120_000 if shape.half == b"pm" else 0)
    seconds: Array = calendar_seconds(date, clock) + (packed - whole * 1000) / 1000
    return seconds


def _roughness(times: Array) -> tuple[int, float]:
    """The right order of day and month gives the fewest impossible dates, and then the shortest path."""
    return int(np.isnan(times).sum()), float(np.nansum(np.abs(np.diff(times))))
