"""The axes along which noise is measured: a signal's one, or a plane of an image or volume."""

from functools import lru_cache

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Shape
from suredenoise.noise.blocks import SIDE


@lru_cache(maxsize=256)
def main_axes(space: Shape) -> Shape:
    """The two longest axes of space that hold a block, or else the longest. Ties go to later axes."""
    by_length = sorted(range(len(space)), key=lambda axis: (space[axis], axis), reverse=True)
    return tuple(sorted(by_length[:1] + [axis for axis in by_length[1:2] if space[axis] >= SIDE]))


def in_planes(stack: Array, axes: Shape) -> Array:
    """A view of a stack with these axes of space last."""
    if len(axes) == stack.ndim - LEADING:
        return stack
    return np.moveaxis(stack, [LEADING + axis for axis in axes], range(-len(axes), 0))


def as_planes(stack: Array, axes: Shape | None = None) -> Array:
    """A stack as ``(rows, pieces, *plane)``. Its other axes of space become further pieces."""
    axes = axes or main_axes(stack.shape[LEADING:])
    moved = in_planes(stack, axes)
    return moved.reshape(stack.shape[0] * stack.shape[1], -1, *moved.shape[-len(axes) :])


def from_planes(planes: Array, shape: Shape) -> Array:
    """The stack of `shape` that `as_planes` makes these from."""
    axes = [LEADING + axis for axis in main_axes(shape[LEADING:])]
    order = [axis for axis in range(len(shape)) if axis not in axes] + axes
    return planes.reshape([shape[axis] for axis in order]).transpose(np.argsort(order))
