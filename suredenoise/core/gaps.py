"""Filling gaps, so that a transform sees no edge at them."""

import numpy as np

from suredenoise.core.arrays import LEADING, Array


def find_gaps(stack: Array) -> Array | None:
    """Where a stack is NaN or infinite, or `None` if it is nowhere."""
    if stack.dtype.kind != "f":
        return None
    finite = np.isfinite(stack)
    return None if finite.all() else ~finite


def fill_gaps(stack: Array, missing: Array) -> Array:
    """A copy whose gaps hold the data beside them, mirrored as at the array's own borders.

    Mirroring keeps the noise's level up to a gap's edge, where a plateau would pass one noisy value off as
    signal. The fill is linear in the data. A row with no data at all becomes zero.
    """
    filled = np.where(missing, 0, stack).astype(np.result_type(stack.dtype, np.float32), order="C")
    missing = missing & ~missing.all(axis=tuple(range(LEADING, stack.ndim)), keepdims=True)
    # A gap with no data in line with it is reached through the gaps that are filled before it.
    while (gaps := np.flatnonzero(missing)).size:
        total, weight = np.zeros((2, len(gaps)))
        for axis in range(LEADING, stack.ndim):
            order, values, weights = _fill_along(filled, missing, gaps, axis)
            total[order] += values * weights
            weight[order] += weights
        reached = weight > 0
        filled.ravel()[gaps[reached]] = total[reached] / weight[reached]
        missing = np.zeros(stack.shape, bool)
        missing.ravel()[gaps[~reached]] = True
    return filled


def _fill_along(filled: Array, missing: Array, gaps: Array, axis: int) -> tuple[Array, Array, Array]:
    """The gaps in line order, with a value from each one's line and a weight that falls with the distance."""
    length, stride = filled.shape[axis], filled.strides[axis] // filled.itemsize
    outer, inner = np.divmod(gaps, stride)
    line, position = np.divmod(outer, length)
    keys = (line * stride + inner) * (length + 1) + position
    order = np.argsort(keys, kind="stable")
    keys, position, at = keys[order], position[order], gaps[order]

    starts = np.flatnonzero(np.diff(keys, prepend=-2) != 1)
    runs = np.diff(starts, append=len(keys))
    before = np.arange(1, len(keys) + 1) - np.repeat(starts, runs)
    after = np.repeat(runs, runs) + 1 - before

    values, weights = np.zeros((2, len(keys)))
    for direction, distance in ((-1, before), (1, after)):
        edge, mirror = direction * distance, direction * (2 * distance - 1)
        has_edge = (position + edge >= 0) & (position + edge < length)
        step = np.clip(position + mirror, 0, length - 1) - position
        step = np.where(missing.ravel()[at + step * stride], edge * has_edge, step)
        weight = has_edge / distance
        values += weight * filled.ravel()[at + step * stride]
        weights += weight
    return order, values / np.maximum(weights, 1e-30), weights**2
