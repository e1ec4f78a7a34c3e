"""The level of white noise in images and volumes, from the highest frequencies of the flattest blocks.

Blocks are picked by their lower frequencies and measured at the others. Under white noise the two are
independent, so picking does not bias the level (Ponomarenko and others, 2007).
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from suredenoise.core.arrays import Array, Shape
from suredenoise.noise.blocks import averaging, indices, masked_mean, masked_quantile
from suredenoise.noise.intensity import may_vary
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
    varies: Array
    """Whether the noise may follow the intensity."""


@lru_cache
def low_and_high(sides: Shape, count: int) -> Array:
    """Flags for the frequencies that pick blocks, and for those that measure them. Slopes are in neither."""
    order = indices(sides).sum(axis=0)
    high = order >= (0.7 if count >= _MANY_BLOCKS and len(sides) > 1 else 0.55) * order.max()
    return np.stack([(order >= 2) & ~high if (order[~high] >= 2).any() else order == 1, high])


def _flattest(guide: Array, measure: Array, live: Array) -> tuple[Array, Array, Array]:
    """The level, the blocks that it was measured in, and the power that picked the very flattest."""
    limit = lowest = masked_quantile(guide, live, _FLATTEST, _LEAST_BLOCKS)
    for _ in range(3):
        picked = live & (guide <= limit[:, None])
        variance = masked_mean(measure, picked)
        limit = np.maximum(lowest, _NEARLY_FLAT * variance)
    return variance, picked, lowest


def image_floor(sample: Sample) -> Floor:
    blocks = sample.blocks
    groups = low_and_high(blocks.sides, blocks.live.shape[1])
    guide, measure = blocks.energies(averaging(groups))
    variance, picked, lowest = _flattest(guide, measure, blocks.live)
    if sample.ghost is not None:
        # Filled gaps smooth some blocks more than others, and those are picked first.
        ghost_guide, ghost_measure = sample.with_values(sample.ghost, blocks.live).blocks.energies(
            averaging(groups)
        )
        ghost = _flattest(ghost_guide, ghost_measure, blocks.live)[0]
        variance /= np.where(ghost > 0, ghost, 1)
    count, unit = np.maximum(picked.sum(axis=1), 1), np.where(variance > 0, variance, np.inf)
    rise = lowest / unit / chi_squared_quantile(_FLATTEST, max(groups[0].sum(), 2))
    rises = rise > _CLEAR_RISE * (1 + _LEAST_BLOCKS / np.maximum(blocks.live.sum(axis=1), 1))

    peak = blocks.mean_power(picked)[:, groups[1]].max(axis=1) / unit
    rows = np.flatnonzero((variance > 0) & (rises | (peak > 1.3 + 8 / np.sqrt(count))))
    if len(rows):
        between = level_between_tones(sample[rows], lambda frequencies: frequencies.mean(axis=0) >= 0.25)
        variance[rows] = np.where(between < 0.7 * variance[rows], between, variance[rows])

    # The fewer blocks are flat, the more texture is left in those that were picked.
    share = count / np.maximum(blocks.live.sum(axis=1), 1)
    bias = np.minimum(0.005 / share**0.5 * np.clip(rise, 1, 10), 0.5)
    flat, dof = blocks.live & (guide < 1.4 * measure), groups[1].sum()
    # A tone curve can make the noise greatest at middling intensities.
    extremity = np.abs(blocks.mean - masked_mean(blocks.mean, flat)[:, None])
    varies = may_vary(blocks.mean, measure, flat, dof, unit)
    varies |= may_vary(extremity, measure, flat, dof, unit, spread=0.25)
    return Floor(variance, np.sqrt(0.5 / (count * groups[1].sum()) + bias**2), rises, varies)
