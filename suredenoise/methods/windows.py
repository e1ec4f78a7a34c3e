"""Sums over blocks of neighbouring coefficients."""

import math

import numpy as np

from suredenoise.core.arrays import Array, Shape, along


def window_sums(x: Array, sides: Shape) -> Array:
    """The sum over every block that fits inside the trailing axes, which each shorten by their side less one.

    Only additions, by doubling: a running sum would lose small blocks beside large ones.
    """
    for axis, side in enumerate(sides, -len(sides)):
        length, total, done, span = x.shape[axis] - side + 1, None, 0, 1
        while True:
            if side & span:
                part = along(x, axis, done, done + length)
                total, done = part if total is None else total + part, done + span
            if done == side:
                break
            x = along(x, axis, None, -span) + along(x, axis, span, None)
            span *= 2
        assert total is not None
        x = total
    return x


def blurred(rows: Array, side: int = 9) -> Array:
    """Two passes of a moving mean over ``(rows, pieces, *space)``, for an odd `side`."""
    sides = tuple(min(side, (length - 1) | 1) for length in rows.shape[2:])
    for _ in range(2):
        padded = np.pad(rows, [(0, 0), (0, 0), *((side // 2,) * 2 for side in sides)], "symmetric")
        rows = window_sums(padded, sides) / math.prod(sides)
    return rows


def block_sums(x: Array, sides: Shape) -> Array:
    """The sum over each of the disjoint blocks that cover the trailing axes. The last ones may be short."""
    for axis, side in enumerate(sides, -len(sides)):
        x = np.add.reduceat(x, np.arange(0, x.shape[axis], side), axis=axis)
    return x


def over_blocks(values: Array, sides: Shape, shape: Shape) -> Array:
    """A value for each disjoint block, repeated over its coefficients."""
    for axis, side in enumerate(sides, -len(sides)):
        values = along(values.repeat(side, axis=axis), axis, None, shape[axis])
    return values
