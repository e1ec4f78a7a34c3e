"""BayesShrink (Chang, Yu and Vetterli, 2000)."""

from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, energy
from suredenoise.methods.rules.rule import Shrinker, Sizes, row_means
from suredenoise.methods.rules.soft_or_hard import SoftOrHard
from suredenoise.methods.rules.thresholds import universal_threshold


@dataclass(frozen=True)
class BayesShrink(SoftOrHard):
    """In each band, the threshold is the noise's variance over the signal's standard deviation.

    A band with no more energy than its noise is removed whole. This is scikit-image's default rule.

    Parameters
    ----------
    hard
        Keep the coefficients above the threshold whole. There is then no estimate of the risk.
    """

    name = "bayesshrink"
    summary = "thresholds from each band's variance; scikit-image's rule"

    def fit_band(self, z: Array, sizes: Sizes) -> Shrinker:
        noise = 2 if z.dtype.kind == "c" else 1
        signal = np.sqrt(np.maximum(row_means(energy(z)) - noise, 1e-30))
        # Any threshold above the largest coefficient does the same, and this one is fit to report.
        largest = np.abs(z).reshape(len(z), -1).max(axis=1, initial=universal_threshold(sizes.band))
        return self.shrinker(np.minimum(noise / signal, largest))
