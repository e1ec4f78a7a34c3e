"""The universal threshold, or VisuShrink (Donoho and Johnstone, 1994)."""

from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.methods.rules.rule import Shrinker, Sizes
from suredenoise.methods.rules.soft_or_hard import SoftOrHard
from suredenoise.methods.rules.thresholds import universal_threshold


@dataclass(frozen=True)
class Universal(SoftOrHard):
    """One threshold for every band: σ√(2 ln n), for an item of n samples.

    Parameters
    ----------
    hard
        Keep the coefficients above the threshold whole. There is then no estimate of the risk.
    """

    name = "universal"
    summary = "the threshold sigma*sqrt(2 ln n); smooth, but blurs"

    def fit_band(self, z: Array, sizes: Sizes) -> Shrinker:
        return self.shrinker(np.full(len(z), universal_threshold(sizes.samples)))
