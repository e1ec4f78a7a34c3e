"""The level of white noise, measured at the highest frequencies."""

from functools import lru_cache

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.noise.blocks import averaging, numbers, picked, quantiles, weighted_mean
from suredenoise.noise.sample import Sample

_FLATTEST = 0.02
_LEAST_BLOCKS = 12
_MANY_BLOCKS = 200
_NEARLY_FLAT = 1.1

_TRIM = 3.5
# Of the mean of four squares of unit noise: its 40% quantile, and its mean where it is below `_TRIM`.
_LOW_QUANTILE = 0.688
_TRIMMED_MEAN = (1 - np.exp(-2 * _TRIM) * (1 + 2 * _TRIM + 2 * _TRIM**2)) / (
    1 - np.exp(-2 * _TRIM) * (1 + 2 * _TRIM)
)


def white_floor(sample: Sample, level: Array | None) -> Array:
    """Each row's variance in the sample's units, given the relative `level` of each block."""
    halves = _low_and_high(sample.ndim, sample.live.shape[1] >= _MANY_BLOCKS) @ sample.blocks.power
    halves = picked(halves if level is None else halves / level[:, None], sample.index).astype(np.float64)
    return _trimmed(halves[:, 1]) if sample.ndim == 1 else _in_flattest(halves[:, 0], halves[:, 1])


def _trimmed(power: Array) -> Array:
    """The mean of the upper half of a signal's spectrum, without the blocks that hold jumps and spikes."""
    variance = quantiles(power, (0.4,))[:, 0] / _LOW_QUANTILE
    for _ in range(2):
        variance = weighted_mean(power, (power <= _TRIM * variance[:, None]).astype(float)) / _TRIMMED_MEAN
    return variance


@lru_cache
def _low_and_high(ndim: int, many: bool) -> Array:
    """The frequencies that pick blocks, and those that measure them. Slopes are in neither."""
    order = numbers(ndim).sum(axis=0)
    high = order >= (4 if ndim == 1 else 10 if many else 8)
    return averaging(np.stack([(order >= 2) & ~high, high]))


def _in_flattest(guide: Array, measure: Array) -> Array:
    """Blocks are picked by their lower frequencies and measured at the others.

    Under white noise the two are independent, so picking adds no bias (Ponomarenko and others, 2007).
    """
    share = min(max(_FLATTEST, (_LEAST_BLOCKS - 1) / guide.shape[1]), 0.99)
    limit = lowest = quantiles(guide, (share,))
    for _ in range(3):
        variance = weighted_mean(measure, (guide <= limit).astype(float))
        limit = np.maximum(lowest, _NEARLY_FLAT * variance[:, None])
    return variance
