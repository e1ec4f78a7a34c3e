"""Small blocks of a sample, and their power at each frequency. Every estimator starts from these."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import as_strided

from suredenoise.core.arrays import Array, Shape

SIDE = 8

# BLAS starts threads for larger products, which costs more than it saves and fights the caller's own.
_SERIAL_PRODUCT = 2**18
_SERIAL_DOT = 2**13


@lru_cache
def block_sides(space: Shape, side: int = SIDE, volume: int = 512) -> Shape:
    """The longest sides up to `side` that keep a block within `volume`. The longest axis keeps at least 4."""
    sides = [min(length, side) for length in space]
    while math.prod(sides) > volume:
        axis = max(range(len(space)), key=lambda a: (sides[a], -space[a]))
        if sides[axis] <= 4:
            axis = min((a for a in range(len(space)) if sides[a] > 1), key=space.__getitem__)
        sides[axis] //= 2
    return tuple(sides)


def windows(x: Array, sides: Shape, steps: Shape) -> Array:
    """A view of ``(rows, pieces, *space)`` as ``(rows, *sides, pieces, *grid)``."""
    grid = [(length - side) // step + 1 for length, side, step in zip(x.shape[2:], sides, steps, strict=True)]
    jumps = [stride * step for stride, step in zip(x.strides[2:], steps, strict=True)]
    strides = (x.strides[0], *x.strides[2:], x.strides[1], *jumps)
    return as_strided(x, (len(x), *sides, x.shape[1], *grid), strides, writeable=False)


def cut(x: Array, sides: Shape, steps: Shape | None = None) -> Array:
    """The blocks of ``(rows, pieces, *space)``, as ``(rows, *sides, blocks)``."""
    if len(sides) == 1 and steps is None:
        return x[..., : x.shape[-1] // sides[0] * sides[0]].reshape(len(x), -1, sides[0]).swapaxes(1, 2)
    return windows(x, sides, steps or sides).reshape(len(x), *sides, -1)


def product(matrix: Array, x: Array) -> Array:
    """``matrix @ x`` on one thread."""
    columns = max(_SERIAL_PRODUCT // matrix.shape[-1] // matrix.shape[-2], 1)
    if x.shape[-1] <= columns:
        whole: Array = matrix @ x
        return whole
    out = np.empty((*x.shape[:-2], matrix.shape[-2], x.shape[-1]), x.dtype)
    for at in range(0, x.shape[-1], columns):
        np.matmul(matrix, x[..., at : at + columns], out=out[..., at : at + columns])
    return out


def dot(a: Array, b: Array) -> Array:
    """Inner products along the last axis, on one thread."""
    sums: Array = np.vecdot(a, b) if a.shape[-1] <= _SERIAL_DOT else np.einsum("...b,...b->...", a, b)
    return sums


@lru_cache
def waves(side: int) -> Array:
    """An orthonormal basis close to the cosines, whose rows from the fourth on are blind to parabolas."""
    places = (np.arange(side) + 0.5) / side
    rows = np.cos(np.pi * np.outer(np.arange(side), places))
    rows[:3] = (places - 0.5) ** np.arange(min(side, 3))[:, None]
    basis: Array = np.linalg.qr(rows.T)[0].T
    basis[0] = side**-0.5
    return np.ascontiguousarray(basis)


@lru_cache
def indices(sides: Shape) -> Array:
    """The wave's number along each axis, for each of a block's coefficients."""
    return np.indices(sides).reshape(len(sides), -1)


def averaging(groups: Array) -> Array:
    """Rows of flags or weights over a block's frequencies, scaled to take means."""
    weights: Array = groups / np.maximum(groups.sum(axis=1, keepdims=True), 1)
    return weights


def coefficients(samples: Array) -> Array:
    """From ``(rows, *sides, blocks)`` to ``(rows, frequencies, blocks)``, in the basis of `waves`."""
    rows, *sides, count = samples.shape
    for axis, side in enumerate(sides):
        samples = product(waves(side), samples.reshape(rows * math.prod(sides[:axis]), side, -1))
    return samples.reshape(rows, -1, count)


def masked_mean(values: Array, mask: Array) -> Array:
    """The mean along the last axis of the values that `mask` picks; 0 where it picks none."""
    weights = mask.astype(np.float64)
    mean: Array = dot(values, weights) / np.maximum(dot(weights, weights), 1)
    return mean


def masked_quantile(values: Array, mask: Array, share: float, least: int = 1) -> Array:
    """The quantile along the last axis of the picked values, but not below `least` of them; 0 for none."""
    if mask.all():
        size = values.shape[-1]
        return np.sort(values, axis=-1)[..., min(max(int(share * size), least - 1), size - 1)]
    count = mask.sum(axis=-1, keepdims=True)
    rank = np.minimum(np.maximum((share * count).astype(np.intp), least - 1), count - 1)
    ordered = np.sort(np.where(mask, values, np.inf), axis=-1)
    return np.where(count > 0, np.take_along_axis(ordered, rank, axis=-1), 0)[..., 0]


@dataclass(frozen=True)
class Blocks:
    sides: Shape
    mean: Array
    """Of shape ``(rows, blocks)``."""
    power: Array
    """Squared coefficients, of shape ``(rows, frequencies, blocks)``."""
    live: Array
    """The blocks that hold the noise in full."""

    @staticmethod
    def of(samples: Array, live: Array, ghost: Array | None = None) -> "Blocks":
        """`ghost` holds the same blocks of unit white noise whose gaps were filled as the data's were."""
        values = coefficients(samples)
        mean = values[:, 0] / math.sqrt(values.shape[1])
        power = np.square(values, out=values)
        if ghost is not None:
            passed = masked_mean(np.square(coefficients(ghost)), live[:, None])
            power /= np.where(passed > 0, passed, 1)[..., None]
        return Blocks(samples.shape[1:-1], mean, power, live)

    def __getitem__(self, rows: Array | slice) -> "Blocks":
        return Blocks(self.sides, self.mean[rows], self.power[rows], self.live[rows])

    def mean_power(self, picked: Array) -> Array:
        """Each frequency's mean over the `picked` blocks, of shape ``(rows, frequencies)``."""
        return masked_mean(self.power, picked[:, None])

    def energies(self, groups: Array, shape: Array | None = None) -> Array:
        """Each block's mean power over each group of frequencies, relative to a spectrum's `shape`.

        `groups` comes from `averaging`. The answer has the shape ``(groups, rows, blocks)``.
        """
        return product(groups if shape is None else groups / shape[:, None], self.power).swapaxes(0, 1)
