"""Cosine transforms in sliding windows, as a few matrix products along each axis."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from suredenoise.core.arrays import Array, Shape


@lru_cache
def cosine_basis(side: int) -> Array:
    """The orthonormal DCT-II, one function per row."""
    cosines = np.cos(np.pi / side * np.outer(np.arange(side), np.arange(side) + 0.5))
    basis: Array = cosines / np.linalg.norm(cosines, axis=1, keepdims=True)
    return basis


@lru_cache(maxsize=64)
def _matrices(side: int, step: int, dtype: np.dtype[Any]) -> tuple[Array, Array]:
    """Analysis of one window, and synthesis of `step` samples from all the windows that hold them."""
    basis = cosine_basis(side)
    # A window's estimate is worst at its ends.
    taper = np.sqrt(np.sin(np.pi * (np.arange(side) + 1) / (side + 1))).reshape(-1, step)
    weighted = basis.T.reshape(-1, step, side) * (taper / taper.sum(axis=0))[..., None]
    return basis.astype(dtype), np.concatenate(weighted[::-1], axis=1).astype(dtype)


def _slide(matrix: Array, x: Array, step: int) -> Array:
    """The matrix times every `step`-th window along the first axis: shape ``(windows, len(matrix), ...)``."""
    rest, flat = x.shape[1:], np.ascontiguousarray(x).reshape(len(x), -1)
    width, (down, across) = matrix.shape[1], flat.strides
    count = (len(x) - width) // step + 1
    windows = as_strided(flat, (count, width, flat.shape[1]), (step * down, down, across), writeable=False)
    if flat.shape[1] < 16:
        # One wide product, where many narrow ones would be slow.
        out = (
            (windows.swapaxes(1, 2).reshape(-1, width) @ matrix.T)
            .reshape(count, -1, len(matrix))
            .swapaxes(1, 2)
        )
    else:
        out = matrix @ windows
    product: Array = out.reshape(count, len(matrix), *rest)
    return product


@dataclass(frozen=True)
class SlidingCosines:
    """Windows of `sides` samples at every `steps` samples, over arrays of shape ``(rows, *space)``.

    Coefficients have the axes ``(window, frequency)`` for the last axis of space, then the rows, then
    ``(frequency, window)`` for each earlier axis. That order keeps every product and sum contiguous.
    """

    sides: Shape
    steps: Shape

    @property
    def margins(self) -> Shape:
        """The samples at each end that not all their windows cover, and that `synthesise` leaves out."""
        return tuple(side - step for side, step in zip(self.sides, self.steps, strict=True))

    @property
    def redundancy(self) -> int:
        return math.prod(self.sides) // math.prod(self.steps)

    @cached_property
    def frequency_axes(self) -> Shape:
        return (*range(3, 2 * len(self.sides), 2), 1)

    @cached_property
    def lowest(self) -> tuple[slice, ...]:
        """The index of each window's mean."""
        return tuple(slice(1 if a in self.frequency_axes else None) for a in range(2 * len(self.sides) + 1))

    def per_frequency(self, table: Array) -> Array:
        """Values of shape ``(rows, *sides)``, arranged to broadcast over the coefficients."""
        moved = np.moveaxis(table, -1, 0)
        return np.expand_dims(moved, (0, *range(4, 2 * len(self.sides) + 1, 2)))

    def analyse(self, x: Array, lowest_only: bool = False) -> Array:
        x = np.moveaxis(x, 0, -1)
        for axis, (side, step) in enumerate(zip(self.sides, self.steps, strict=True)):
            if axis:
                x = x.transpose(*range(2, x.ndim), 1, 0)
            x = _slide(_matrices(side, step, x.dtype)[0][: 1 if lowest_only else side], x, step)
        return x

    def synthesise(self, x: Array) -> Array:
        """The tapered average of the windows. `x` holds every frequency, or the lowest alone."""
        for axis in reversed(range(len(self.sides))):
            side, held = self.sides[axis], x.shape[1]
            matrix = _matrices(side, self.steps[axis], x.dtype)[1][:, :: side // held]
            x = _slide(np.ascontiguousarray(matrix), x.reshape(-1, *x.shape[2:]), held)
            x = x.reshape(-1, *x.shape[2:])
            if axis:
                x = x.transpose(-1, -2, *range(x.ndim - 2))
        return np.moveaxis(x, -1, 0)
