"""Dates as numbers, and the long gaps between them."""

import numpy as np

from suredenoise.core.arrays import Array

DAY = 86_400
LONG_GAP = 10
"""A step this many times the usual one is a gap."""

SAMPLED = 2000


def spread_out(length: int | Array, size: int = SAMPLED) -> Array:
    """Places all over a series, at a golden-ratio stride that follows no period in the data."""
    return (np.arange(size) * 0.6180339887 % 1 * length).astype(np.intp)


def sample(values: Array, size: int = SAMPLED) -> Array:
    """At most `size` values from all over."""
    return values if len(values) <= size else values[spread_out(len(values), size)]


def typical(values: Array) -> float:
    """About the median, cheaply. Zero when there are no values."""
    return float(np.sort(values := sample(values))[len(values) // 2]) if len(values) else 0.0


def calendar_seconds(year: Array, month: Array, day: Array) -> Array:
    """Seconds since 1970 at the start of each day. NaN where there is no such month or day."""
    months = (year - 1970) * 12 + month - 1
    first = months.min()
    month_starts = np.arange(first, months.max() + 1).astype("M8[M]").astype("M8[D]").astype(np.int64)
    seconds = (month_starts[months - first] + day - 1) * DAY
    return np.where((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31), seconds, np.nan)


def _clock_seconds(clock: Array) -> Array:
    seconds: Array = clock - clock // 100 * 40 - clock // 10_000 * 2400
    return seconds


def positions(axis: Array) -> Array:
    """An axis as floats whose differences are distances."""
    if axis.dtype.kind not in "Mm":
        return _unpack_dates(axis)
    origin = np.datetime64(0, "s") if axis.dtype.kind == "M" else np.timedelta64(0, "s")
    seconds: Array = (axis - origin) / np.timedelta64(1, "s")
    return seconds


def _unpack_dates(axis: Array) -> Array:
    """Numbers such as 20240131 and 235959 jump at the end of a month or a minute, where time does not."""
    some = sample(axis[np.isfinite(axis)], 200)
    if np.any(some % 1) or not len(some):
        return axis
    is_clock = (some >= 0) & (some < 240_000) & (some % 100 < 60) & (some % 10_000 < 6000)
    if is_clock.all() and np.any(some % 100 > 12):
        return _clock_seconds(axis)
    digits = len(f"{some[0]:.0f}")
    if (
        digits not in (6, 8, 10, 12, 14)
        or not 18 <= axis.min() / 10 ** (digits - 2) <= axis.max() / 10 ** (digits - 2) < 22
    ):
        return axis
    packed = axis.astype(np.int64) * 10 ** (14 - digits) + (10**6 if digits == 6 else 0)
    seconds = calendar_seconds(packed // 10**10, packed // 10**8 % 100, packed // 10**6 % 100)
    seconds += _clock_seconds(packed % 10**6)
    return axis if np.isnan(seconds).any() else seconds


@np.errstate(over="ignore", invalid="ignore")
def find_breaks(axis: Array) -> tuple[int, ...]:
    """The rows that follow a long gap in `axis`, or a jump back to the start of a sweep."""
    where = positions(axis)
    rows = np.flatnonzero(np.isfinite(where))
    steps = np.diff(where[rows])
    if axis.dtype.kind == "m":
        steps[steps < -DAY / 2] += DAY  # A time of day passes midnight.
    steps = np.abs(steps) / np.diff(rows)
    moves = np.flatnonzero(steps)
    steps = steps[moves]
    if len(steps) < 3:
        return ()
    long = np.flatnonzero(steps > LONG_GAP * typical(steps))
    # The steps of a logarithmic axis grow long too, but gradually.
    beside = np.minimum(steps[np.abs(long - 1)], steps[np.where(long + 1 < len(steps), long + 1, long - 1)])
    sudden = steps[long] > 2.5 * beside
    return tuple(rows[moves[long[sudden]] + 1].tolist())
