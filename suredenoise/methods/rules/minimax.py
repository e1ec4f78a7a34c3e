"""The minimax threshold (Donoho and Johnstone, 1994)."""

import math
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.methods.rules.rule import Shrinker, Sizes
from suredenoise.methods.rules.soft_or_hard import SoftOrHard
from suredenoise.methods.rules.tails import as_complex_magnitude


def minimax_threshold(count: int) -> float:
    """MATLAB's straight-line fit to Donoho and Johnstone's table."""
    return 0.3936 + 0.1829 * math.log2(count) if count > 32 else 0.0


@dataclass(frozen=True)
class Minimax(SoftOrHard):
    """One threshold for every band, whose worst case is closest to an oracle's that keeps or kills.

    It is σ(0.3936 + 0.1829 log₂ n) for an item of n samples, and 0 up to 32 samples. Complex data gets the
    threshold that its noise passes equally often.

    Parameters
    ----------
    hard
        Keep the coefficients above the threshold whole. There is then no estimate of the risk.
    """

    name = "minimax"
    summary = "one fixed threshold, lower than the universal one"

    def fit_band(self, z: Array, sizes: Sizes) -> Shrinker:
        threshold = np.full(len(z), minimax_threshold(sizes.samples))
        return self.shrinker(as_complex_magnitude(threshold) if z.dtype.kind == "c" else threshold)
