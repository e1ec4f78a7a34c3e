"""SureShrink (Donoho and Johnstone, 1995)."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, flat_rows
from suredenoise.methods.rules.blocks import coordinates
from suredenoise.methods.rules.loud import with_loud_threshold
from suredenoise.methods.rules.rule import Rule, Shrinker, Sizes
from suredenoise.methods.rules.sure_search import sure_thresholds
from suredenoise.methods.rules.thresholds import Soft, universal_threshold

_NO_SIGN, _CLEAR_SIGN = 2.0, 4.0
"""A band's energy above that of noise, in standard deviations of the latter."""


def _excess(z: Array) -> Array:
    """For each row, the mean square of a real coordinate, less the noise's."""
    flat = flat_rows(z)
    excess: Array = np.vecdot(flat, flat).real.astype(np.float64) / flat.shape[1] / coordinates(z) - 1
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
    follows_risk = True
    summary = "soft thresholds of least SURE; the fastest"

    def fit_band(self, z: Array, sizes: Sizes) -> Shrinker:
        cap = universal_threshold(sizes.band)
        thresholds = sure_thresholds(z, cap)
        if self.hybrid:
            thresholds = np.where(looks_like_noise(z, sizes.band), cap, thresholds)
        elif self.guard and not sizes.is_shifted:
            thresholds = _guarded(thresholds, cap, _excess(z), sizes.band * coordinates(z))
        return Soft(thresholds)

    def graded(self, shrinker: Shrinker, z: Array, local: Array) -> Shrinker:
        return with_loud_threshold(shrinker.parameters()["threshold"], z, local)

    def fit_small_bands(self, bands: list[Array], sizes: list[Sizes]) -> list[Shrinker]:
        """As rows of one table. The zeros that pad it add a constant to SURE, and move no threshold."""
        if self.hybrid or bands[0].dtype.kind == "c" or type(self).fit_band is not SureShrink.fit_band:
            return super().fit_small_bands(bands, sizes)
        ends = list(itertools.accumulate(map(len, bands), initial=0))
        table, columns = (
            np.zeros((ends[-1], max(z.size // len(z) for z in bands)), bands[0].dtype),
            np.empty((ends[-1], 3)),
        )
        for start, z, size in zip(ends, bands, sizes, strict=False):
            rows, count = slice(start, start + len(z)), z.size // len(z)
            table[rows, :count] = z.reshape(-1, count)
            # Not summed over the padded rows, which would round otherwise than in a larger batch.
            columns[rows, 0], columns[rows, 1:] = _excess(z), (size.band, universal_threshold(size.band))
        excess, whole, caps = columns.T
        thresholds = sure_thresholds(table, caps[:, None])
        if self.guard and not sizes[0].is_shifted:
            thresholds = _guarded(thresholds, caps, excess, whole)
        return [Soft(thresholds[start:stop]) for start, stop in itertools.pairwise(ends)]


def _guarded(thresholds: Array, cap: Array | float, excess: Array, count: Array | float) -> Array:
    sign = excess * (count / 2) ** 0.5
    guarded: Array = thresholds + (cap - thresholds) * np.interp(sign, (_NO_SIGN, _CLEAR_SIGN), (1, 0))
    return guarded
