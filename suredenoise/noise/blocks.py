"""Small blocks of a signal or a plane, and their power at each frequency."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce

import numpy as np

from suredenoise.core.arrays import Array, Shape

SIDE = 8
TINY = 1e-12
"""Added to powers, whose unit is a typical jump between neighbours, to keep logarithms finite."""

# Fourth powers must fit single precision, even beside a fill value such as -3.4e38.
_LARGEST = 1e7


def grid_of(x: Array, side: int = SIDE) -> Shape:
    """How many whole blocks ``(rows, pieces, *space)`` has along each axis of space."""
    return tuple(length // side for length in x.shape[2:])


def _split(x: Array, side: int) -> Array:
    """A view with two axes for each of space: the block, and the place in it."""
    grid = grid_of(x, side)
    whole = x[:, :, *(slice(count * side) for count in grid)]
    return whole.reshape(*x.shape[:2], *(n for count in grid for n in (count, side)))


def cut(x: Array, side: int = SIDE) -> Array:
    """The blocks of ``(rows, pieces, *space)``, as ``(rows, samples, blocks)``."""
    split = _split(x, side)
    order = (0, *range(3, split.ndim, 2), 1, *range(2, split.ndim, 2))
    return split.transpose(order).reshape(len(x), side ** (x.ndim - 2), -1)


def cut_at(x: Array, side: int, index: Array) -> Array:
    """Only the blocks that each row's `index` names, as ``(rows, blocks, samples)``."""
    split = _split(x, side)
    blocks = split.transpose(0, 1, *range(2, split.ndim, 2), *range(3, split.ndim, 2))
    chosen: Array = blocks[np.arange(len(x))[:, None], *np.unravel_index(index, blocks.shape[1 : x.ndim])]
    return chosen.reshape(*index.shape, -1)


def block_means(x: Array) -> Array:
    """The mean of each block, as ``(rows, blocks)``."""
    split = _split(x, SIDE)
    lines = np.add.reduce(split, axis=3) if x.ndim == 4 else split
    sums: Array = reduce(np.add, (lines[..., at] for at in range(SIDE)))
    sums *= SIDE ** (2.0 - x.ndim)
    return sums.reshape(len(x), -1)


def halved(x: Array) -> Array:
    """The sums of pairs along each axis of space."""
    if x.ndim == 4:
        x = x[:, :, :-1:2] + x[:, :, 1::2]
    sums: Array = x[..., :-1:2] + x[..., 1::2]
    return sums


def mean_of(x: Array) -> Array:
    """The mean along the last axis, without the cost of `np.mean`'s checks."""
    mean: Array = np.add.reduce(x, axis=-1) / x.shape[-1]
    return mean


def weighted_mean(x: Array, weights: Array) -> Array:
    mean: Array = np.vecdot(x, weights) / (np.add.reduce(weights, axis=-1) + 1e-30)
    return mean


def quantiles(x: Array, shares: tuple[float, ...]) -> Array:
    """The values at these shares of the last axis, in order."""
    return np.sort(x)[..., [int(share * x.shape[-1]) for share in shares]]


def ramp(x: Array, start: float, stop: float) -> Array:
    """0 up to `start` and 1 from `stop`: a decision without a cliff."""
    share: Array = np.minimum(np.maximum((x - start) / (stop - start), 0), 1)
    return share


@lru_cache
def waves(side: int) -> Array:
    """An orthonormal basis close to the cosines, whose rows from the fourth on are blind to parabolas."""
    places = (np.arange(side) + 0.5) / side
    rows = np.cos(np.pi * np.outer(np.arange(side), places))
    rows[:3] = (places - 0.5) ** np.arange(3)[:, None]
    basis: Array = np.linalg.qr(rows.T)[0].T
    return np.ascontiguousarray(basis)


@lru_cache
def basis(ndim: int) -> Array:
    """From a block's samples to its coefficients."""
    matrix: Array = reduce(np.kron, [waves(SIDE)] * ndim).astype(np.float32)
    return matrix


@lru_cache
def numbers(ndim: int) -> Array:
    """The wave's number along each axis, for each of a block's coefficients."""
    return np.indices((SIDE,) * ndim).reshape(ndim, -1)


def averaging(groups: Array) -> Array:
    """Rows of flags or weights over a block's frequencies, scaled to take means."""
    weights: Array = groups / groups.sum(axis=1, keepdims=True)
    return weights.astype(np.float32)


def among_live(live: Array) -> Array | None:
    """For each row, an index that puts live blocks in the place of all, so that statistics need no mask."""
    if live.all():
        return None
    spread = np.arange(live.shape[1]) * live.sum(axis=1, keepdims=True) // live.shape[1]
    return np.take_along_axis(np.argsort(~live, axis=1, kind="stable"), spread, axis=1)


def picked(x: Array, index: Array | None) -> Array:
    """The blocks of `among_live`, from an array with rows first and blocks last."""
    if index is None:
        return x
    rows = np.arange(len(x))[:, None]
    chosen: Array = x[rows, index] if x.ndim == 2 else x[rows, :, index].swapaxes(1, 2)
    return chosen


def mostly(share: Array) -> Array:
    """The blocks that have as large a share of something as is usual among those that have any."""
    usual = share.sum(axis=-1, keepdims=True) / np.maximum((share > 0).sum(axis=-1, keepdims=True), 1)
    enough: Array = (share > 0) & (share >= 0.999 * usual)
    return enough


@dataclass(frozen=True)
class Blocks:
    mean: Array
    """Of shape ``(rows, blocks)``, in the data's units."""
    centred: Array
    """Samples less their mean, over the row's unit, as ``(rows, samples, blocks)`` in single precision."""

    @staticmethod
    def of(values: Array, unit: Array, side: int = SIDE) -> "Blocks":
        samples = cut(values, side)
        mean = np.add.reduce(samples, axis=1, dtype=np.float64) / samples.shape[1]
        centred = samples - mean[:, None]
        centred *= 1 / unit[:, None, None]
        return Blocks(mean, centred.clip(-_LARGEST, _LARGEST, out=np.empty(centred.shape, np.float32)))

    @property
    def ndim(self) -> int:
        return round(math.log(self.centred.shape[1], SIDE))

    @cached_property
    def coefficients(self) -> Array:
        coefficients: Array = basis(self.ndim) @ self.centred
        return coefficients

    @cached_property
    def power(self) -> Array:
        return np.square(self.coefficients)
