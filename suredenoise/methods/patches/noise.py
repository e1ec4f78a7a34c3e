"""The noise in a patch."""

from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array

_WHITE_FLOOR = 0.01
"""Added to correlated noise, whose covariance is near singular where it has no fine grain."""


@dataclass(frozen=True)
class PatchNoise:
    """Noise of unit variance in each channel of a plane."""

    channels: int
    correlation: Array | None = None
    """Of shape ``(channels, lags, lags)`` with lag 0 in the middle, or `None` if the noise is white."""

    def covariance(self, side: int) -> Array:
        """Between the pixels of a patch, for each channel."""
        identity = np.eye(side**2)
        if self.correlation is None:
            return np.broadcast_to(identity, (self.channels, *identity.shape))
        middle = self.correlation.shape[-1] // 2
        down, across = (middle + np.subtract.outer(at, at) for at in np.divmod(np.arange(side**2), side))
        covariance: Array = self.correlation[:, down, across] + _WHITE_FLOOR * identity
        return covariance

    def coarseness(self, side: int) -> Array:
        """For each channel, how many times the variance of a patch's mean exceeds that under white noise."""
        ratio: Array = np.maximum(self.covariance(side).sum(axis=(1, 2)) / side**2, 1)
        return ratio
