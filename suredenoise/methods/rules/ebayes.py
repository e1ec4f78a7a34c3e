"""Empirical Bayes thresholding (Johnstone and Silverman, 2004 and 2005).

A coefficient's true value is 0, or with probability w is drawn from the Laplace density (a/2)·exp(−a|θ|).
The posterior median is 0 up to a threshold that falls as w rises, so either one fixes the prior.
"""

from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, spread
from suredenoise.methods.rules.rule import Rule, Shrinker, Sizes
from suredenoise.methods.rules.tails import (
    as_complex_magnitude,
    as_real_magnitude,
    density,
    mills_ratio,
    special,
)
from suredenoise.methods.rules.thresholds import universal_threshold
from suredenoise.stein.checks import number_between

_CERTAIN = 10.0
"""Beyond this plus the rate, a coefficient is signal under any weight, and the median removes the rate."""
_BINS = 256
_BISECTIONS = 16


def excess_likelihood(x: Array, rate: float) -> Array:
    """Johnstone and Silverman's β: the density of signal plus noise at `x` over that of noise, less 1."""
    ratio: Array = rate / 2 * (mills_ratio(rate - x) + mills_ratio(rate + x)) - 1
    return ratio


def weight_for(threshold: Array, rate: float) -> Array:
    """The w whose posterior median has this threshold."""
    weight: Array = 1 / (1 + rate / 2 * (mills_ratio(rate - threshold) - mills_ratio(rate + threshold)))
    return weight


def likeliest_thresholds(magnitudes: Array, rate: float, cap: float) -> Array:
    """For each row, the threshold in [0, cap] whose weight has the greatest marginal likelihood."""
    rows, width = len(magnitudes), (_CERTAIN + rate) / _BINS
    bins = np.minimum(magnitudes / width, _BINS - 1).astype(np.intp)
    excess = excess_likelihood((np.arange(_BINS) + 0.5) * width, rate)
    if magnitudes.shape[1] > _BINS:
        bins += _BINS * np.arange(rows)[:, None]
        terms = excess * np.bincount(bins.ravel(), minlength=rows * _BINS).reshape(rows, _BINS)
    else:
        terms = excess = excess[bins]
    # The log likelihood Σ ln(1 + wβ) is concave in w, so the sign of its slope says which way to go.
    thresholds = np.full(rows, cap / 2)
    for halving in range(_BISECTIONS):
        slope = (terms / (1 + weight_for(thresholds, rate)[:, None] * excess)).sum(axis=1)
        thresholds -= np.sign(slope) * cap / 2 ** (halving + 2)
    return thresholds


def _real_magnitudes(z: Array) -> Array:
    """A complex coefficient is judged as the real one that noise reaches equally rarely."""
    magnitudes = np.abs(z).reshape(len(z), -1)
    return as_real_magnitude(magnitudes) if z.dtype.kind == "c" else magnitudes


@dataclass(frozen=True)
class PosteriorMedian(Shrinker):
    threshold: Array
    """One for each row, for real magnitudes."""
    rate: float
    is_complex: bool = False

    def _kept(self, z: Array) -> tuple[Array, Array, Array, Array]:
        """Flat indices above the threshold, with the real magnitude, its loss and that loss's slope."""
        rate = self.rate
        places = np.flatnonzero(np.abs(z) > spread(self.parameters()["threshold"], z))
        x = _real_magnitudes(z.ravel()[None, places])[0].astype(np.float64)
        loss, slope = np.full_like(x, rate), np.zeros_like(x)
        near = np.flatnonzero(x < _CERTAIN + rate)
        odds = (2 / rate * (1 / weight_for(self.threshold, rate) - 1))[places[near] // z[0].size]
        centre = x[near] - rate
        height, mirrored = density(centre), mills_ratio(centre + 2 * rate)
        quantile = special().ndtri((special().ndtr(centre) + height * (odds + mirrored)) / 2)
        loss[near] += quantile
        slope[near] = height * (rate * mirrored - centre * odds / 2) / density(quantile)
        return places, np.maximum(x, 1e-30), loss, slope

    def removed(self, z: Array) -> Array:
        places, x, loss, _ = self._kept(z)
        removed = z.flatten()
        removed[places] *= np.clip(loss / x, 0, 1)
        return removed.reshape(z.shape)

    def divergence(self, z: Array) -> Array:
        places, x, loss, slope = self._kept(z)
        if self.is_complex:
            # The share removed is loss/x across the radius r. Along it, dx/dr is r times Mills' ratio.
            stretch = np.square(np.abs(z.ravel()[places]), dtype=np.float64) * mills_ratio(x) / x
            slope = loss / x + (slope - loss / x) * stretch / 2
        means: Array = np.bincount(places // z[0].size, 1 - slope, len(z)) / z[0].size
        return means

    def parameters(self) -> dict[str, Array]:
        return {"threshold": as_complex_magnitude(self.threshold) if self.is_complex else self.threshold}


@dataclass(frozen=True)
class EBayes(Rule):
    """The posterior median under a sparse prior, whose share of non-zero coefficients is fitted to each band.

    It removes small coefficients as a threshold does, and shrinks large ones by only `rate` noise levels.

    Parameters
    ----------
    rate
        The Laplace prior's decay per noise level, between 0 and 5. A smaller one shrinks peaks less.
    """

    rate: float = 0.5

    name = "ebayes"
    summary = "empirical Bayes posterior median; keeps tall peaks"

    def __post_init__(self) -> None:
        number_between(self.rate, "rate", 0, 5)

    def fit_band(self, z: Array, sizes: Sizes) -> Shrinker:
        thresholds = likeliest_thresholds(_real_magnitudes(z), self.rate, universal_threshold(sizes.band))
        return PosteriorMedian(thresholds, self.rate, z.dtype.kind == "c")
