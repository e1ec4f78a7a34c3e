"""The noise between the gratings of an image or volume."""

import math
from collections.abc import Callable

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.noise.blocks import block_sides
from suredenoise.noise.sample import Sample
from suredenoise.noise.spectrogram import spectrogram, trimmed_level

_SAMPLES = 2**15


def level_between_tones(sample: Sample, wanted: Callable[[Array], Array]) -> Array:
    """Each row's typical power at the `wanted` frequencies, peaks aside; infinite where it cannot be seen.

    `wanted` takes frequencies in cycles per sample, with a row for each axis.
    """
    space = sample.values.shape[2:]
    sides = block_sides(space, 32, 4096)
    every = max(sample.values[0].size // _SAMPLES, 1) | 1
    along = [*map(np.fft.fftfreq, sides[:-1]), np.fft.rfftfreq(sides[-1])]
    picked = wanted(np.abs(np.meshgrid(*along, indexing="ij")))
    if math.prod(sides) < 256 or not picked.any():
        return np.full(len(sample.values), np.inf)
    power, live = spectrogram(sample.values, sample.dead, sides, 1, every)
    mask = np.repeat(live, picked.sum(), axis=1)
    level, _ = trimmed_level(power[:, :, picked].reshape(mask.shape), mask, 2, 3, 0.25)
    return np.where(live.any(axis=1), level, np.inf)
