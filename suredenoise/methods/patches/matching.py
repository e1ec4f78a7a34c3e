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
    smaller,
    store,
    subtract,
)

_NEAREST, _FARTHEST = 1e-3, 1e9
"""Squared distances, in noise variances. Below the first all are alike, and beyond the second none."""
_BISECTIONS = 14
_BLOCK = LANES * LANES
"""Candidates are measured in squares of this many."""


@inlined
def _add_square(total: Array, guide: Array, at: int, value: Array) -> Array:
    difference = subtract(load(guide, at), value)
    squares: Array = add_product(total, difference, difference)
    return squares


@inlined
def _measure(out: Array, to: int, guide: Array, samples: Array, reference: int, first: int) -> None:
    """The distances from the reference to the square of patches that starts at `first`."""
    pitch = guide.shape[-1]
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = repeat(0)
    for index in range(len(samples)):
        value, at = load_one(guide, reference + samples[index]), first + samples[index]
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
        to += LANES


@inlined
def _keep_corner(distances: Array, at: int, rows: int, columns: int) -> None:
    """Rule out a square's candidates beyond its first rows and columns."""
    for row in range(LANES if min(rows, columns) < LANES else 0):
        for column in range(columns if row < rows else 0, LANES):
            distances[at + row * LANES + column] = np.inf


@inlined
def _position(corners: Array, index: int, pitch: int) -> int:
    position: int = corners[index // _BLOCK] + index % _BLOCK // LANES * pitch + index % LANES
    return position


@inlined
def _least(distances: Array, start: int, stop: int, spare: Array) -> int:
    """The index of the least distance in a range."""
    least = repeat(np.inf)
    for at in range(start, stop, LANES):
        least = smaller(load(distances, at), least)
    store(spare, 0, least)
    for lane in range(LANES):
        least = smaller(load_one(spare, lane), least)
    for at in range(start, stop, LANES):
        bits = ~lanes_below(least, smaller(load(distances, at), repeat(np.inf))) & (2**LANES - 1)
        if bits:
            index: int = at + lowest_bit(bits)
            return index
    return start


@inlined
def _bracket(distances: Array, length: int, wanted: int) -> tuple[float, float]:
    """Limits with at most and at least `wanted` distances below them. Counting is quicker than sorting."""
    low, high = _NEAREST / 2, _FARTHEST
    for _ in range(_BISECTIONS):
        middle, count = math.sqrt(low * high), 0
        for at in range(0, length, LANES):
            count += count_bits(lanes_below(load(distances, at), repeat(middle)))
        low = middle if count <= wanted else low
        high = middle if count >= wanted else high
        if count == wanted:
            break
    return low, high


@inlined
def _shortlist(short: Array, indices: Array, distances: Array, length: int, wanted: int) -> int:
    """Copy a few distances, among which are the `wanted` least, and say how many.

    The distances are dealt into piles. A limit that `wanted` of the piles' minima pass has enough below it.
    """
    piles = (2 * wanted // LANES | 1) * LANES
    for pile in range(0, piles, LANES):
        least = repeat(np.inf)
        for at in range(pile, length, piles):
            least = smaller(load(distances, at), least)
        store(short, pile, least)
    limit, count = repeat(_bracket(short, piles, wanted)[1]), 0
    for start in range(0, length, _BLOCK):
        bits = 0
        for at in range(0, _BLOCK, LANES):
            bits |= lanes_below(load(distances, start + at), limit) << at
        while bits:
            indices[count] = start + lowest_bit(bits)
            short[count] = distances[indices[count]]
            bits &= bits - 1
            count += 1
    store(short, count, repeat(np.inf))
    return count


@kernel
def match(
    guide: Array, samples: Array, route: Array, rows: Array, columns: Array, limits: Array, groups: Array
) -> None:
    """For each patch on a grid in one plane, fill a row of `groups` with its position and those of its likes.

    Positions are flat, in `guide`, whose last two axes are padded. `samples` leads from a patch's position
    to each of its samples. Places left over in a group hold −1.

    `route` has a row for each plane to search, starting with the grid's own: the plane's position, half the
    side of the window in it, and the earlier row on whose best match that window is centred.
    `limits` holds the rows and columns at which a patch can start, and how far a window may stray.
    """
    pitch, size = guide.shape[-1], groups.shape[1]
    height, width, stray = limits[0], limits[1], limits[2]
    most = 0
    for stop in range(len(route)):
        most += ((2 * route[stop, 1] + LANES - 1) // LANES) ** 2
    room = most * _BLOCK + 2 * size + LANES
    distances, short = np.empty(room, np.float32), np.empty(room, np.float32)
    corners, indices, best = (
        np.empty(most, np.int64),
        np.empty(room, np.int64),
        np.empty(len(route), np.int64),
    )
    for index in range(len(groups)):
        row, column = rows[index // len(columns)], columns[index % len(columns)]
        best[0] = row * pitch + column
        reference, length = route[0, 0] + best[0], 0
        for stop in range(len(route)):
            plane, half, start = route[stop, 0], route[stop, 1], length
            down, across = divmod(best[route[stop, 2]], pitch)
            top, bottom = max(down - half, row - stray, 0), min(down + half, row + stray, height)
            left, right = max(across - half, column - stray, 0), min(across + half, column + stray, width)
            for y in range(top, bottom, LANES):
                for x in range(left, right, LANES):
                    corners[length // _BLOCK] = plane + y * pitch + x
                    _measure(distances, length, guide, samples, reference, plane + y * pitch + x)
                    _keep_corner(distances, length, bottom - y, right - x)
                    if stop == 0 and y <= row < y + LANES and x <= column < x + LANES:
                        distances[length + (row - y) * LANES + column - x] = np.inf
                    length += _BLOCK
            if stop > 0:
                best[stop] = _position(corners, _least(distances, start, length, short), pitch) - plane

        count = _shortlist(short, indices, distances, length, size - 1)
        low, high = _bracket(short, count, size - 1)
        groups[index, 0], found = reference, 1
        for least, limit in ((0.0, low), (low, high)):
            for at in range(count):
                if found == size:
                    break
                groups[index, found] = _position(corners, indices[at], pitch)
                found += np.float32(least) <= short[at] < np.float32(limit)
        for place in range(found, size):
            groups[index, place] = -1
