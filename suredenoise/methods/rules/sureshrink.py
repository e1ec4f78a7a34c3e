"""SureShrink (Donoho and Johnstone, 1995)."""

import math
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, flat_rows
from suredenoise.methods.rules.blocks import coordinates
from suredenoise.methods.rules.rule import Rule, Shrinker, Sizes
from suredenoise.methods.rules.sure_search import sure_thresholds
from suredenoise.methods.rules.thresholds import Soft, universal_threshold

_NO_SIGN, _CLEAR_SIGN = 2.0, 4.0
"""A band's energy above that of noise, in standard deviations of the latter."""


def _excess(z: Array) -> Array:
    """For each row, the mean square of a real coordinate, less the noise's."""
    flat = flat_rows(z)
    excess: Array = np.vecdot(flat, flat).real / flat.shape[1] / coordinates(z) - 1
    return excess


def looks_like_noise(z: Array, count: int) -> Array:
    """Donoho and Johnstone's sparsity test, for each row of a band of `count` coefficients."""
    limit: float = math.log2(count) ** 1.5 / math.sqrt(count)
    return _excess(z) <= limit


@dataclass(frozen=True)
class SureShrink(Rule):
    """Soft thresholding, with the threshold of least SURE in each band.

    Parameters
    ----------
    hybrid
        Use the band's universal threshold wherever Donoho and Johnstone's sparsity test finds only noise.
    guard
        Move the threshold toward the universal one in bands with hardly more energy than their noise. There
        SURE's minimum is mostly chance, and would let false spikes through. `False` is the textbook rule.
        Shifts average such spikes away, and turn the guard off.
    """

    hybrid: bool = False
    guard: bool = True

    name = "sureshrink"
    summary = "soft thresholds of least SURE; the fastest"

    def fit_band(self, z: Array, sizes: Sizes) -> Shrinker:
        cap = universal_threshold(sizes.band)
        thresholds = sure_thresholds(z, cap)
        if self.hybrid:
            thresholds = np.where(looks_like_noise(z, sizes.band), cap, thresholds)
        elif self.guard and not sizes.is_shifted:
            sign = _excess(z) * math.sqrt(sizes.band * coordinates(z) / 2)
            thresholds += (cap - thresholds) * np.interp(sign, (_NO_SIGN, _CLEAR_SIGN), (1, 0))
        return Soft(thresholds)
