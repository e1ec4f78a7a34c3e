"""James–Stein shrinkage of blocks of coefficients: each is multiplied by (1 − λ/S²)₊, for its energy S²."""

import math
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, Shape, cut, energy, spread
from suredenoise.methods.rules.rule import Shrinker, row_means
from suredenoise.methods.windows import block_sums, over_blocks, window_sums
from suredenoise.stein.formulas import shrunk_divergence, shrunk_share


def block_sides(side: int, z: Array) -> Shape:
    """A square block, cut down along the axes that are too short for it."""
    return tuple(min(side, length) for length in z.shape[2:])


def coordinates(z: Array) -> int:
    """Real numbers per coefficient."""
    return 2 if z.dtype.kind == "c" else 1


@dataclass(frozen=True)
class BlockShrinker(Shrinker):
    """Where blocks overlap, a coefficient takes the mean factor of all that hold it.

    That is the average over every placement of the grid of disjoint blocks, so by convexity its risk is at
    most theirs.
    """

    side: Array
    penalty: Array
    overlap: bool

    def removed(self, z: Array) -> Array:
        if (self.side == self.side[0]).all():
            return z * self._means(z, int(self.side[0]), self.penalty)[0]
        out = np.empty_like(z)
        for side in np.unique(self.side):
            rows = self.side == side
            part = z[rows]
            out[rows] = part * self._means(part, side, self.penalty[rows])[0]
        return out

    def divergence(self, z: Array) -> Array:
        out = np.empty(len(z))
        for side in np.unique(self.side):
            rows = self.side == side
            share, bend = self._means(z[rows], side, self.penalty[rows], with_bend=True)
            out[rows] = row_means(1 - share + 2 * bend * energy(z[rows]) / coordinates(z))
        return out

    def parameters(self) -> dict[str, Array]:
        return {"block": self.side, "penalty": self.penalty}

    def _means(self, z: Array, side: int, penalty: Array, with_bend: bool = False) -> list[Array]:
        """For each coefficient, the mean over its blocks of the share removed, and of −d share/dS²."""
        sides, squares = block_sides(side, z), energy(z)
        energies = (window_sums if self.overlap else block_sums)(squares, sides)
        sizes: Array | float = 1.0
        if not self.overlap:
            # A short block at the end has its part of the penalty.
            sizes = block_sums(np.ones(z.shape[2:], squares.dtype), sides) / math.prod(sides)
        values = [shrunk_share(energies, spread(penalty, z).astype(squares.dtype) * sizes)]
        if with_bend:
            values.append((values[0] < 1) * values[0] / np.maximum(energies, 1e-30))
        if not self.overlap:
            return [over_blocks(each, sides, z.shape) for each in values]
        return [_window_means(each, sides) for each in values]


def _window_means(values: Array, sides: Shape) -> Array:
    """For each coefficient, the mean of the values of the sliding blocks that hold it."""
    margins = [side - 1 for side in sides]
    inner = values.shape[2:]
    shape = values.shape[:2] + tuple(n + 2 * m for n, m in zip(inner, margins, strict=True))
    padded = np.zeros_like(values, shape=shape)
    cut(padded, (slice(m, m + n) for n, m in zip(inner, margins, strict=True)))[...] = values
    means = window_sums(padded, sides)
    counts = [
        np.convolve(np.ones(n, values.dtype), np.ones(side, values.dtype))
        for n, side in zip(inner, sides, strict=True)
    ]
    means /= math.prod(np.ix_(*counts))
    return means


@dataclass(frozen=True)
class WholeLevel(Shrinker):
    """The band as one block of L coordinates, with λ = L − 2. Its factor is global, so it is fitted."""

    share: Array
    size: int

    @staticmethod
    def fitted(z: Array, count: int) -> "WholeLevel":
        size = count * coordinates(z)
        return WholeLevel(shrunk_share(row_means(energy(z)) * count, max(size - 2, 0)), size)

    def removed(self, z: Array) -> Array:
        part: Array = z * spread(self.share, z).astype(z.real.dtype)
        return part

    def divergence(self, z: Array) -> Array:
        return np.where(self.share < 1, shrunk_divergence(self.share, self.size) / self.size, 0)

    def parameters(self) -> dict[str, Array]:
        return {"penalty": np.full(len(self.share), max(self.size - 2, 0))}
