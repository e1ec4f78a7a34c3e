"""Soft and hard thresholding. On complex coefficients they act on the magnitude and keep the phase."""

import math
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, spread
from suredenoise.methods.rules.rule import Shrinker, row_means
from suredenoise.stein.formulas import shrunk_share


def universal_threshold(count: int) -> float:
    """√(2 ln n), which n samples of unit noise rarely pass."""
    return math.sqrt(2 * math.log(count))


@dataclass(frozen=True)
class Threshold(Shrinker):
    threshold: Array
    """One for each row."""

    def _limit(self, z: Array) -> Array:
        return spread(self.threshold, z).astype(z.real.dtype, copy=False)

    def divergence(self, z: Array) -> Array:
        limit = self._limit(z)
        return row_means((np.abs(z) > limit) | (limit == 0))

    def parameters(self) -> dict[str, Array]:
        return {"threshold": self.threshold}


class Soft(Threshold):
    def removed(self, z: Array) -> Array:
        limit = self._limit(z)
        if z.dtype.kind == "c":
            return z * shrunk_share(np.abs(z), limit)
        low = -limit
        return z.clip(low, limit, out=low if low.shape == z.shape else None)

    def divergence(self, z: Array) -> Array:
        if z.dtype.kind != "c":
            return super().divergence(z)
        # The derivative is 1 along the radius, and 1 − t/|z| across it.
        share = shrunk_share(np.abs(z), self._limit(z))
        return row_means((share < 1) * (1 - share / 2))


class Hard(Threshold):
    """Its jump adds a term that `divergence` leaves out, so a rule that uses it is not continuous."""

    def removed(self, z: Array) -> Array:
        return z * (np.abs(z) <= self._limit(z))
