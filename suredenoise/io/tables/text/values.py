"""The values of cells."""

import re
from collections.abc import Sequence

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.series.timeline import calendar_seconds
from suredenoise.io.tables.text.shapes import Number, Shape, Stamp, describe
from suredenoise.io.tables.text.split import CHUNK, Cells, inside, split

_TO_PLAIN = {mark: bytes.maketrans(f"{mark}dD".encode(), b".ee") for mark in ".,"}
_GROUPING = {mark: bytes(set(range(256)) - set(f"{mark}0123456789eEdD+-;".encode())) for mark in ".,"}


def cell_values(cells: Cells, shapes: list[Shape], decimal: str) -> Array:
    """The number, or the time in seconds, of each cell and of the empty one after the last. Otherwise NaN."""
    values = np.full(len(cells.starts), np.nan)
    described = [(*s.size, -1 if s.negative else 1) if isinstance(s, Number) else (0, 0, 0) for s in shapes]
    begins, ends, signs = np.array(described).T
    numbers = np.flatnonzero((signs != 0)[cells.shape_ids])
    for low in range(0, len(numbers), CHUNK):
        group = numbers[low : low + CHUNK]
        ids, starts = cells.shape_ids[group], cells.starts[group]
        values[group] = signs[ids] * _parse(cells.content, starts + begins[ids], starts + ends[ids], decimal)
    values[np.isinf(values)] = np.nan
    _read_stamps(cells, shapes, values)
    return values


def read_texts(texts: Sequence[str]) -> tuple[Array, Array]:
    """The kind that each text would have as a cell with either decimal mark, and the value of a time."""
    cells = split("\n".join(re.sub(r'[\r\n"]', "?", text) for text in texts).encode(errors="replace"), "\n")
    shapes = [min(describe(shape, "."), describe(shape, ","), key=lambda s: s.kind) for shape in cells.shapes]
    values = np.full(len(texts), np.nan)
    _read_stamps(cells, shapes, values)
    return np.array([shape.kind for shape in shapes], np.uint8)[cells.shape_ids], values


def _parse(content: bytes, starts: Array, stops: Array, decimal: str) -> Array:
    """The unsigned numbers in these spans, gathered on one line for NumPy's parser."""
    codes = np.frombuffer(bytearray(content[starts[0] : stops[-1]] + b";"), np.uint8)
    codes[stops - starts[0]] = ord(";")
    line = codes[inside(starts - starts[0], stops - starts[0] + 1)][:-1].tobytes()
    line = line.replace("\N{MINUS SIGN}".encode(), b"-").translate(_TO_PLAIN[decimal], _GROUPING[decimal])
    return np.loadtxt([line.decode()], delimiter=";", comments=None, ndmin=1)


def _read_stamps(cells: Cells, shapes: list[Shape], values: Array) -> None:
    stamped = np.flatnonzero(np.array([isinstance(shape, Stamp) for shape in shapes])[cells.shape_ids])
    ids, swapped = cells.shape_ids[stamped], np.empty(len(stamped))
    for number, shape in enumerate(shapes):
        if isinstance(shape, Stamp):
            own = ids == number
            values[stamped[own]], swapped[own] = _seconds(cells.content, cells.starts[stamped[own]], shape)
    either = np.array([isinstance(shape, Stamp) and shape.either_order for shape in shapes])[ids]
    if _disorder(swapped[either]) < _disorder(values[stamped[either]]):
        values[stamped[either]] = swapped[either]


def _seconds(content: bytes, starts: Array, shape: Stamp) -> tuple[Array, Array]:
    """The times of cells of one shape, and what they are with day and month the other way round."""
    codes = np.frombuffer(content, np.uint8)

    def field(name: str, default: int = 0) -> Array:
        value = np.full(len(starts), 0 if name in shape.fields else default)
        for place in range(*shape.fields.get(name, (0, 0))):
            value = 10 * value + (codes[place:][starts] - ord("0"))
        return value

    digits = {name: stop - start for name, (start, stop) in shape.fields.items()}
    # A time of day falls on 1 January 1970, so that its value is the seconds since midnight.
    year = field("year", 1970) + 2000 * (digits.get("year") == 2)
    month, day, hour = field("month", shape.month), field("day", 1), field("hour")
    if shape.half:
        hour = hour % 12 + 12 * (shape.half == b"pm")
    clock = (
        3600 * hour + 60 * field("minute") + field("second") + field("milli") / 10 ** digits.get("milli", 0)
    )
    times = calendar_seconds(year, month, day) + clock
    return times, calendar_seconds(year, day, month) + clock if shape.either_order else times


def _disorder(times: Array) -> tuple[int, float]:
    """The right order of day and month gives the fewest impossible dates, and then the shortest path."""
    return int(np.isnan(times).sum()), float(np.nansum(np.abs(np.diff(times))))
