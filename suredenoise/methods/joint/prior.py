"""What a set of denoised signals says about further ones, which are then denoised each on its own."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.methods.joint.decomposition import Decomposition, unit_columns
from suredenoise.methods.joint.features import own_features, with_own_features
from suredenoise.methods.joint.gaps import bridged
from suredenoise.methods.windows import blurred

_LEAST_SCORE = 0.5
"""Without a known rank, a component is kept if its scores have this many noise variances."""
_LEAST_VARIANCE = 0.05
_DRAWN_ROWS = 64
_ROWS_PER_FALSE_FEATURE = 1000
_LOOSE = 1e-9
"""The precision of a row's offset, about which nothing is assumed."""


@dataclass(frozen=True)
class Prior:
    """A Gaussian model of signals divided by `levels`: an offset, a mean and independent components."""

    levels: Array
    """The noise's standard deviation at each sample."""
    mean: Array
    basis: Array
    """A row for the offset, and one for each component."""
    precisions: Array
    """For each of those, 1 over the variance of its scores."""
    drawn: Array | None
    """A sample of the noise, unless that is white."""
    is_steady: bool
    """Whether all signals have the same noise level."""

    @staticmethod
    def learnt(noisy: Array, denoised: Array, sigma: Array | None, rank: int | None) -> "Prior":
        """From signals in rows. `sigma` has each row's level, if the noise is white."""
        gaps = ~np.isfinite(denoised)
        noise = np.where(gaps, 0, noisy - denoised)
        if sigma is None:
            variance = blurred((np.square(noise).sum(axis=0) / (~gaps).sum(axis=0).clip(1))[None, None])[0, 0]
            levels = np.sqrt(variance.clip(_LEAST_VARIANCE * variance.mean()))
        else:
            levels = np.full(noisy.shape[1], np.median(sigma[sigma > 0]))
        offset = unit_columns(1 / levels[:, None]).T
        rows = bridged(denoised[:, None], gaps[:, None])[:, 0] / levels
        rows -= (rows @ offset.T) @ offset
        rows -= (mean := rows.mean(axis=0))
        parts = Decomposition(rows.T, least := _LEAST_SCORE * len(rows))
        components = parts.loadings(
            parts.count(least) if rank is None else min(rank, parts.count(1e-6 * least))
        )
        noise /= levels
        precisions = np.append(_LOOSE, len(rows) / parts.energies[: components.shape[1]])
        drawn = None if sigma is not None else noise[:: len(noise) // _DRAWN_ROWS + 1, None]
        is_steady = sigma is None or bool(np.ptp(sigma[sigma > 0]) < 0.1 * levels[0])
        return Prior(levels, mean, np.vstack([offset, components.T]), precisions, drawn, is_steady)

    def denoised(self, signals: Array, apart: Callable[[Array], Array]) -> Array:
        """Each row's posterior mean, but what `apart` gives where the row has a feature of its own."""
        gaps = ~np.isfinite(signals)
        values = np.where(gaps, 0, signals / self.levels - self.mean)
        shared, units = self._posterior(values, gaps, np.ones(len(values))), np.ones((len(values), 1))
        if not self.is_steady:
            steps = np.abs(np.diff(np.where(gaps, 0, values - shared))).sum(axis=1) / (~gaps).sum(
                axis=1
            ).clip(1)
            units = (steps * np.sqrt(np.pi) / 2).clip(1e-6)[:, None]
            shared = self._posterior(values, gaps, units[:, 0] ** 2)
        residual = np.where(gaps, 0, values - shared) / units
        rows, mask = own_features(residual[:, None], self.drawn, 0, _ROWS_PER_FALSE_FEATURE * values.shape[1])
        if len(rows):
            alone = np.where(gaps[rows], 0, apart(signals[rows]) / self.levels - self.mean)
            shared[rows] = units[rows] * with_own_features(
                shared[rows] / units[rows], alone / units[rows], mask[:, 0]
            )
        return np.where(gaps, signals, (shared + self.mean) * self.levels)

    def _posterior(self, values: Array, gaps: Array, variances: Array) -> Array:
        projections, doubts = values @ self.basis.T, np.outer(variances, self.precisions)
        scores = projections / (1 + doubts)
        for row in np.flatnonzero(gaps.any(axis=1)):
            seen = self.basis[:, ~gaps[row]]
            scores[row] = np.linalg.solve(seen @ seen.T + np.diag(doubts[row]), projections[row])
        shared: Array = scores @ self.basis
        return shared
