"""SureShrink (Donoho and Johnstone, 1995)."""

import math
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, energy
from suredenoise.methods.rules.rule import Rule, Shrinker, Sizes, row_means
from suredenoise.methods.rules.sure_search import sure_thresholds
from suredenoise.methods.rules.thresholds import Soft, universal_threshold


def looks_like_noise(z: Array, count: int) -> Array:
    """Donoho and Johnstone's sparsity test, for each row of a band of `count` coefficients."""
    excess: Array = row_means(energy(z)) / (2 if z.dtype.kind == "c" else 1) - 1
    limit: float = math.log2(count) ** 1.5 / math.sqrt(count)
    return excess <= limit


@dataclass(frozen=True)
class SureShrink(Rule):
    """Soft thresholding, with the threshold of least SURE in each band.

    Parameters
    ----------
    hybrid
        Use the band's universal threshold wherever Donoho and Johnstone's sparsity test finds only noise.
    """

    hybrid: bool = False

    name = "sureshrink"
    summary = "soft thresholds of least SURE; the fastest"

    def fit_band(self, z: Array, sizes: Sizes) -> Shrinker:
        cap = universal_threshold(sizes.band)
        thresholds = sure_thresholds(z, cap)
        return Soft(np.where(looks_like_noise(z, sizes.band), cap, thresholds) if self.hybrid else thresholds)
