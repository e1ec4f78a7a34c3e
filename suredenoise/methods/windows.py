"""Sums over blocks of neighbouring coefficients."""

import math

import numpy as np

from suredenoise.core.arrays import Array, Shape, along


def window_sums(x: Array, sides: Shape) -> Array:
    """The sum over every block that fits inside the trailing axes, which each shorten by their side less one.

    Only additions, by doubling: a running sum would lose small blocks beside large ones.
    """
    x = np.ascontiguousarray(x)
    # As one flat array, which is several times faster. Sums that run into the next line are left out after.
    flat, shape = x.ravel(), list(x.shape)
    for axis, side in enumerate(sides, -len(sides)):
        stride, shape[axis] = math.prod(x.shape[x.ndim + axis + 1 :]), shape[axis] - side + 1
        length, total, done, span = len(flat) - (side - 1) * stride, None, 0, 1
        while True:
            if side & span:
                part = flat[done * stride : done * stride + length]
                total, done = part if total is None else total + part, done + span
            if done == side:
                break
            flat = flat[: -span * stride] + flat[span * stride :]
            span *= 2
        assert total is not None
        flat = total
    return np.ndarray(shape, flat.dtype, flat, 0, x.strides)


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
