"""The level of white noise in images and volumes, from the highest frequencies of the flattest blocks.

Blocks are picked by their lower frequencies and measured at the others. Under white noise the two are
independent, so picking does not bias the level (Ponomarenko and others, 2007).
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from suredenoise.arrays import Array, Shape
from suredenoise.noise.blocks import Blocks, indices, masked_mean, masked_quantile
from suredenoise.noise.sample import Sample
from suredenoise.noise.spectrogram import chi_squared_quantile
from suredenoise.noise.tones import level_between_tones

_FLATTEST = 0.02
_LEAST_BLOCKS = 12
_MANY_BLOCKS = 200
_NEARLY_FLAT = 1.1
_CLEAR_RISE = 2


@dataclass(frozen=True)
class Floor:
    """The white noise that each row has room for."""

    variance: Array
    uncertainty: Array
    """The relative standard error of its square root, bias included."""
    rises: Array
    """Whether even the flattest parts have clearly more power at lower frequencies."""


@lru_cache
def low_and_high(sides: Shape, count: int) -> Array:
    """Flags for the frequencies that pick blocks, and for those that measure them. Slopes are in neither."""
    order = indices(sides).sum(axis=0)
    high = order >= (0.7 if count >= _MANY_BLOCKS and len(sides) > 1 else 0.55) * order.max()
    return np.stack([(order >= 2) & ~high if (order[~high] >= 2).any() else order == 1, high])


def _flattest(blocks: Blocks, groups: Array) -> tuple[Array, Array, Array]:
    """The level, the blocks that it was measured in, and the power that picked the very flattest."""
    guide, measure = blocks.energies(groups)
    limit = lowest = masked_quantile(guide, blocks.live, _FLATTEST, _LEAST_BLOCKS)
    for _ in range(3):
        picked = blocks.live & (guide <= limit[:, None])
        variance = masked_mean(measure, picked)
        limit = np.maximum(lowest, _NEARLY_FLAT * variance)
    return variance, picked, lowest


def image_floor(sample: Sample) -> Floor:
    blocks = sample.blocks
    groups = low_and_high(blocks.sides, blocks.live.shape[1])
    variance, picked, lowest = _flattest(blocks, groups)
    if sample.ghost is not None:
        # Filled gaps smooth some blocks more than others, and those are picked first.
        ghost = _flattest(sample.with_values(sample.ghost, blocks.live).blocks, groups)[0]
        variance /= np.where(ghost > 0, ghost, 1)
    count, unit = np.maximum(picked.sum(axis=1), 1), np.where(variance > 0, variance, np.inf)
    rise = lowest / unit / chi_squared_quantile(_FLATTEST, max(groups[0].sum(), 2))
    rises = rise > _CLEAR_RISE * (1 + _LEAST_BLOCKS / np.maximum(blocks.live.sum(axis=1), 1))

    peak = masked_mean(blocks.power[:, groups[1]], picked[:, None] * 1.0).max(axis=1) / unit
    rows = np.flatnonzero((variance > 0) & (rises | (peak > 1.3 + 8 / np.sqrt(count))))
    if len(rows):
        between = level_between_tones(sample[rows], lambda frequencies: frequencies.mean(axis=0) >= 0.25)
        variance[rows] = np.where(between < 0.7 * variance[rows], between, variance[rows])

    # The fewer blocks are flat, the more texture is left in those that were picked.
    share = count / np.maximum(blocks.live.sum(axis=1), 1)
    bias = np.minimum(0.004 / share**0.5 * np.clip(rise, 1, 10), 0.5)
    return Floor(variance, np.sqrt(0.5 / (count * groups[1].sum()) + bias**2), rises)
