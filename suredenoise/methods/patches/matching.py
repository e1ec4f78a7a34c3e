"""Finding the patches that are most like each reference patch."""

import math

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.methods.patches.compiler import inlined, kernel
from suredenoise.methods.patches.vectors import (
    LANES,
    add_product,
    count_bits,
    lanes_below,
    load,
    load_one,
    lowest_bit,
    repeat,
    store,
    subtract,
)

_NEAREST, _FARTHEST = 1e-3, 1e9
"""Squared distances, in noise variances. Below the first all are alike, and beyond the second none."""
_BISECTIONS = 14


@inlined
def _add_square(total: Array, guide: Array, at: int, value: Array) -> Array:
    difference = subtract(load(guide, at), value)
    squares: Array = add_product(total, difference, difference)
    return squares


@inlined
def _distances(out: Array, to: int, width: int, guide: Array, reference: int, first: int, side: int) -> None:
    """From the reference to 8×8 patches that start at `first`, into rows of `out` `width` apart."""
    channels, height, pitch = guide.shape
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = repeat(0)
    for channel in range(channels):
        for row in range(side):
            start = (channel * height + row) * pitch
            for offset in range(start, start + side):
                value, at = load_one(guide, reference + offset), first + offset
                s0 = _add_square(s0, guide, at, value)
                s1 = _add_square(s1, guide, at + pitch, value)
                s2 = _add_square(s2, guide, at + 2 * pitch, value)
                s3 = _add_square(s3, guide, at + 3 * pitch, value)
                s4 = _add_square(s4, guide, at + 4 * pitch, value)
                s5 = _add_square(s5, guide, at + 5 * pitch, value)
                s6 = _add_square(s6, guide, at + 6 * pitch, value)
                s7 = _add_square(s7, guide, at + 7 * pitch, value)
    for total in (s0, s1, s2, s3, s4, s5, s6, s7):
        store(out, to, total)
        to += width


@inlined
def _bracket(distances: Array, length: int, wanted: int) -> tuple[float, float]:
    """Limits with at most and at least `wanted` distances below them. Counting is quicker than sorting."""
    low, high = _NEAREST / 2, _FARTHEST
    for _ in range(_BISECTIONS):
        middle, count = math.sqrt(low * high), 0
        for at in range(0, length, LANES):
            count += count_bits(lanes_below(load(distances, at), repeat(middle)))
        if count <= wanted:
            low = middle
        if count >= wanted:
            high = middle
        if count == wanted:
            break
    return low, high


@kernel
def match(guide: Array, rows: Array, columns: Array, side: int, window: int, groups: Array) -> None:
    """For each patch on a grid, fill a row of `groups` with its flat position and those of its likes.

    `guide` has the shape ``(channels, height + LANES, width + LANES)``. Places left over hold −1.
    """
    _, height, pitch = guide.shape
    size = groups.shape[1]
    distances = np.zeros((window + LANES) * (window + LANES), np.float32)
    for i in range(len(rows)):
        top = max(rows[i] - window // 2, 0)
        down = min(rows[i] + window // 2, height - LANES - side + 1) - top
        for j in range(len(columns)):
            left = max(columns[j] - window // 2, 0)
            across = min(columns[j] + window // 2, pitch - LANES - side + 1) - left
            width = (across + LANES - 1) // LANES * LANES
            reference, corner = rows[i] * pitch + columns[j], top * pitch + left
            for y in range(0, down, LANES):
                for x in range(0, width, LANES):
                    _distances(
                        distances, y * width + x, width, guide, reference, corner + y * pitch + x, side
                    )
            for y in range(down):
                for x in range(across, width):
                    distances[y * width + x] = np.inf
            distances[(rows[i] - top) * width + columns[j] - left] = np.inf

            group = groups[i * len(columns) + j]
            group[0], found = reference, 1
            low, high = _bracket(distances, down * width, size - 1)
            taken = 0.0
            for limit in (low, high):
                for y in range(down if found < size else 0):
                    bits = 0
                    for x in range(0, width, LANES):
                        some = load(distances, y * width + x)
                        bits |= (lanes_below(some, repeat(limit)) & ~lanes_below(some, repeat(taken))) << x
                    while bits and found < size:
                        group[found] = corner + y * pitch + lowest_bit(bits)
                        bits &= bits - 1
                        found += 1
                taken = limit
            for place in range(found, size):
                group[place] = -1
