"""Thresholds that control the false discovery rate (Abramovich and Benjamini, 1996)."""

from dataclasses import dataclass, field

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.methods.rules.rule import Shrinker, Sizes
from suredenoise.methods.rules.soft_or_hard import SoftOrHard
from suredenoise.methods.rules.tails import passed_with
from suredenoise.stein.checks import number_between


def fdr_thresholds(z: Array, q: float, band_size: int) -> Array:
    """For each row, Benjamini and Hochberg's threshold: noise passes it q times as often as the row does.

    Starting from all the coefficients and dropping those that fail reaches the lowest such threshold, with
    no sort. A row with no discovery gets the threshold that a first one would have had to pass.
    """
    is_complex = z.dtype.kind == "c"
    magnitudes = np.abs(z).reshape(len(z), -1)
    size = magnitudes.shape[1]
    passing = magnitudes >= passed_with(np.array(q), is_complex)
    survivors, counts = magnitudes[passing], np.count_nonzero(passing, axis=1)
    while True:
        thresholds = passed_with(q * np.maximum(counts / size, 1 / band_size), is_complex)
        failed = np.flatnonzero(survivors < np.repeat(thresholds, counts))
        if not len(failed):
            return thresholds
        counts = counts - np.diff(np.searchsorted(failed, counts.cumsum()), prepend=0)
        survivors = np.delete(survivors, failed)


@dataclass(frozen=True)
class FDR(SoftOrHard):
    """In each band, the lowest threshold at which a share `q` of what is kept is expected to be pure noise.

    Parameters
    ----------
    hard
        Keep the coefficients above the threshold whole, which usually leaves less error with this rule. There
        is then no estimate of the risk.
    q
        The false discovery rate, between 0 and 1. A larger one keeps more.
    """

    q: float = field(default=0.05, kw_only=True)

    name = "fdr"
    summary = "thresholds that hold the false discovery rate at 5%"

    def __post_init__(self) -> None:
        super().__post_init__()
        number_between(self.q, "q", 0, 1)

    def fit_band(self, z: Array, sizes: Sizes) -> Shrinker:
        return self.shrinker(fdr_thresholds(z, self.q, sizes.band))
