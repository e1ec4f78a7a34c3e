"""Which axes of the caller's array are space, channels and items."""

import math
import operator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Region, Shape

SHORTEST_AXIS = 8
"""Shorter axes are not transformed unless the caller asks."""


@dataclass(frozen=True)
class Layout:
    """Turns regions of the caller's array into stacks, and back."""

    shape: Shape
    space_axes: tuple[int, ...]
    channel_axis: int | None

    @cached_property
    def item_axes(self) -> tuple[int, ...]:
        return tuple(a for a in range(len(self.shape)) if a not in self.space_axes and a != self.channel_axis)

    @cached_property
    def row_axes(self) -> tuple[int, ...]:
        return self.item_axes + (() if self.channel_axis is None else (self.channel_axis,))

    @cached_property
    def _order(self) -> tuple[int, ...]:
        return self.row_axes + self.space_axes

    @cached_property
    def space(self) -> Shape:
        return tuple(self.shape[axis] for axis in self.space_axes)

    @cached_property
    def items(self) -> Shape:
        return tuple(self.shape[axis] for axis in self.item_axes)

    @property
    def channels(self) -> int:
        return 1 if self.channel_axis is None else self.shape[self.channel_axis]

    @property
    def item_size(self) -> int:
        return self.channels * math.prod(self.space)

    @property
    def row_shape(self) -> Shape:
        """The shape of values that have one entry per item and channel."""
        return tuple(self.shape[axis] for axis in self.row_axes)

    def region(self, items: Region, space: Region | None = None) -> Region:
        """The index into the caller's array for a region of the item axes and one of space."""
        parts = dict(zip(self.item_axes, items, strict=True))
        parts.update(zip(self.space_axes, space or (), strict=False))
        return tuple(parts.get(axis, slice(0, length)) for axis, length in enumerate(self.shape))

    def stack(self, block: Array) -> Array:
        """A block with the caller's axes as a stack; complex values become two pieces."""
        moved = block.transpose(self._order)
        stack = moved.reshape(-1, self.channels, 1, *moved.shape[moved.ndim - len(self.space_axes) :])
        return (
            np.concatenate([stack.real, stack.imag], axis=LEADING - 1) if block.dtype.kind == "c" else stack
        )

    def unstack(self, stack: Array, shape: Shape) -> Array:
        """The block of `shape` that `stack` was made from."""
        if stack.shape[LEADING - 1] == 2:
            stack = np.stack([stack[:, :, 0], stack[:, :, 1]], axis=-1).view(
                np.result_type(stack, np.complex64)
            )
        moved = stack.reshape([shape[axis] for axis in self._order])
        return moved.transpose([self._order.index(axis) for axis in range(len(shape))])


def _axis(value: Any, argument: str, ndim: int, names: tuple[Any, ...]) -> int:
    if isinstance(value, str) and value in names:
        return names.index(value)
    allowed = f"integers from {-ndim} to {ndim - 1}" + (f", or the names {list(names)}" if names else "")
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        error = ValueError if names and isinstance(value, str) else TypeError
        raise error(f"{argument} takes {allowed}, not {value!r}")
    if not -ndim <= value < ndim:
        raise ValueError(f"{argument} takes {allowed} for data with {ndim} axes, not {value}")
    return operator.index(value) % ndim


def choose_layout(shape: Shape, axes: Any, channel_axis: Any, names: tuple[Any, ...] = ()) -> Layout:
    """Check the caller's axes and fill in the defaults. Space is empty if no axis is long enough."""
    ndim = len(shape)
    if channel_axis is not None:
        channel_axis = _axis(channel_axis, "channel_axis", ndim, names)
    elif axes is None and ndim == 3 and shape[-1] in (3, 4):
        channel_axis = 2
    if axes is None:
        space = [axis for axis in range(ndim) if axis != channel_axis and shape[axis] >= SHORTEST_AXIS]
    else:
        space = sorted(_axis(axis, "axes", ndim, names) for axis in (axes if np.ndim(axes) else [axes]))
        if not space or len(set(space)) < len(space) or channel_axis in space:
            raise ValueError(
                f"axes must name one or more different axes other than channel_axis, not {axes!r}"
            )
        long_enough = max(shape[axis] for axis in space) >= SHORTEST_AXIS
        space = [axis for axis in space if long_enough and shape[axis] > 1]
    return Layout(shape, tuple(space), channel_axis)
