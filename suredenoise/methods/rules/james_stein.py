"""Blockwise James–Stein shrinkage (Cai, 1999; Cai and Zhou, 2009)."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from suredenoise.core.arrays import Array, Shape, cut, energy
from suredenoise.core.geometry import Reach
from suredenoise.methods.base import Setting
from suredenoise.methods.frame import choose_transform
from suredenoise.methods.rules.blocks import BlockShrinker, WholeLevel, block_sides, coordinates
from suredenoise.methods.rules.rule import Rule, Shrinker, Sizes
from suredenoise.methods.windows import window_sums

CAI_PENALTY = 4.50524
"""The root of λ − ln λ = 3, per coefficient."""

_SIDES = {1: (3, 8), 2: (3, 5)}
_OTHER_SIDES = (2, 3)
_FITTED_COEFFICIENTS = 2**16


def best_penalty(energies: Array, size: int, most: float) -> tuple[Array, Array]:
    """For each row of block energies, the λ in [L − 2, most] of least SURE, and that SURE per coordinate.

    A block's SURE is L + (λ² − 2λ(L − 2))/S² when S² > λ, and S² − L otherwise. Above L − 2 the sum rises
    between the energies and drops at each, so only they and L − 2 need trying.
    """
    energies = np.sort(energies).astype(np.float64)
    rows, count = energies.shape
    least = max(size - 2, 0)
    penalties, zeroed, inverses = np.zeros((3, rows, count + 1))
    penalties[:, 1:] = energies
    np.cumsum(energies - 2 * size, axis=1, out=zeroed[:, 1:])
    np.cumsum(1 / np.maximum(energies[:, ::-1], 1e-30), axis=1, out=inverses[:, -2::-1])
    # Entry k zeroes the k weakest blocks, which is possible only if the next one is above L − 2.
    impossible = penalties > max(most, least)
    impossible[:, :-1] |= energies <= least
    penalties = np.maximum(penalties, least)
    risks = zeroed + penalties * (penalties - 2 * (size - 2)) * inverses
    risks[impossible] = np.inf
    best = np.arange(rows), risks.argmin(axis=1)
    return penalties[best], 1 + risks[best] / (count * size)


@dataclass(frozen=True)
class JamesStein(Rule):
    """Multiplies each block of L coefficients by (1 − λ/S²)₊, where S² is the block's energy.

    Parameters
    ----------
    block
        The block's side: a length in signals, a square in images. By default SURE picks one for each band.
        ``"level"`` takes each whole band as one block.
    penalty
        λ. By default SURE picks it with the block. A given `block` has the classical value unless this is
        ``"sure"``: Cai's 4.50524·L, or L − 2 for a whole level. A number is λ/L.
    overlap
        Average over every placement of the blocks. By default, when SURE picks the block.
    """

    block: int | Literal["level"] | None = None
    penalty: float | Literal["sure"] | None = None
    overlap: bool | None = None

    name = "james-stein"
    follows_risk = True
    summary = "shrinks blocks of neighbouring coefficients together; nearly as fast"

    def __post_init__(self) -> None:
        block, penalty = self.block, self.penalty
        if block not in (None, "level") and not (isinstance(block, int | np.integer) and block >= 1):
            raise ValueError(f"block must be a whole number from 1, 'level' or None, not {block!r}")
        if penalty not in (None, "sure") and not (
            isinstance(penalty, int | float) and 0 <= penalty < math.inf
        ):
            raise ValueError(f"penalty must be a number from 0, 'sure' or None, not {penalty!r}")
        if penalty is not None and block in (None, "level"):
            raise ValueError("penalty needs a number for block")

    @property
    def _overlaps(self) -> bool:
        return self.block is None if self.overlap is None else self.overlap

    def _sides(self, ndim: int) -> Shape:
        return (self.block,) if isinstance(self.block, int | np.integer) else _SIDES.get(ndim, _OTHER_SIDES)

    def reach(self, setting: Setting) -> Reach:
        if self.block == "level":
            return choose_transform(setting).reach(setting.shape)
        sides = self._sides(len(setting.shape))
        grid = 1 if self._overlaps else math.lcm(*sides)
        return choose_transform(setting).reach(setting.shape, max(sides) - 1, grid)

    def fit_band(self, z: Array, sizes: Sizes) -> Shrinker:
        if self.block == "level":
            return WholeLevel.fitted(z, sizes.band)
        sides = np.array(self._sides(z.ndim - 2))
        if self.block is not None and self.penalty != "sure":
            size = math.prod(block_sides(self.block, z)) * coordinates(z)
            penalty = size * (CAI_PENALTY if self.penalty is None else self.penalty)
            return BlockShrinker(sides.repeat(len(z)), np.full(len(z), penalty), self._overlaps)
        squares, trials = energy(_thinned(z, math.lcm(*sides))), []
        for side in sides.tolist():
            block = block_sides(side, squares)
            size = math.prod(block) * coordinates(z)
            energies = cut(window_sums(squares, block), [slice(None, None, side)] * len(block))
            trials.append(best_penalty(energies.reshape(len(z), -1), size, 2 * size * math.log(sizes.band)))
        penalties, risks = np.stack(trials, axis=1)
        best = risks.argmin(axis=0)
        return BlockShrinker(sides[best], penalties[best, np.arange(len(z))], self._overlaps)


def _thinned(z: Array, span: int) -> Array:
    """Evenly spaced slabs of a large band, `span` thick, as pieces."""
    step, slabs = z[0].size // _FITTED_COEFFICIENTS, z.shape[2] // span
    if step < 2 or slabs < 2:
        return z
    piece, slab = np.divmod(np.arange(0, z.shape[1] * slabs, min(step, slabs // 2)), slabs)
    return z[:, :, : slabs * span].reshape(*z.shape[:2], slabs, span, *z.shape[3:])[:, piece, slab]
