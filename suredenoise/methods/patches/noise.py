"""The noise in a patch."""

import math
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, Shape, along
from suredenoise.noise import Spectrum

_WHITE_FLOOR = 0.1
"""Added to correlated noise, whose covariance is near singular where it has no fine grain."""
_LEAST_VARIANCE = 1e-12


def without_dips(variance: Array) -> Array:
    """A variance map raised to the median of each sample's neighbours in its plane. Steps stay sharp.

    A map that follows the noisy intensity dips wherever the noise does, and that noise would be spared.
    """
    median = np.array(variance, order="C")
    for axis in (-2, -1):
        before, middle, after = (along(median, axis, *ends) for ends in ((None, -2), (1, -1), (2, None)))
        middle[...] = middle.clip(np.minimum(before, after), np.maximum(before, after))
    raised: Array = np.maximum(median, variance, out=median)
    raised[variance == 0] = 0
    return raised


@dataclass(frozen=True)
class PatchNoise:
    """Noise of unit variance in each channel of one item."""

    channels: int
    spectrum: Spectrum | None = None
    """`None` if the noise is white."""

    @staticmethod
    def of_item(
        spectrum: Spectrum | None, item: int, channels: int, order: Shape
    ) -> tuple[Array, "PatchNoise"]:
        """The level of each channel, and the noise left on dividing by it, with the axes in `order`."""
        form = (channels,) + (1,) * len(order)
        if spectrum is None:
            return np.ones(form, np.float32), PatchNoise(channels)
        own = Spectrum(spectrum.power[item : item + 1].transpose(0, 1, *(2 + axis for axis in order)))
        variance = np.maximum(own.total, _LEAST_VARIANCE).reshape(form)
        return np.sqrt(variance).astype(np.float32), PatchNoise(channels, Spectrum(own.power / variance))

    @property
    def first_channel(self) -> "PatchNoise":
        return PatchNoise(1, self.spectrum and Spectrum(self.spectrum.power[:, :1]))

    def covariance(self, patch: Shape) -> Array:
        """Between the samples of a patch, for each channel."""
        identity = np.eye(math.prod(patch))
        if self.spectrum is None:
            return np.broadcast_to(identity, (self.channels, *identity.shape))
        middle = max(patch) - 1
        lags = (middle + np.subtract.outer(at, at) for at in np.indices(patch).reshape(len(patch), -1))
        covariance: Array = self.spectrum.autocovariance(middle)[0][:, *lags] + _WHITE_FLOOR * identity
        return covariance

    def passed(self, filters: list[Array]) -> Array:
        """The variance through a filter along each axis. It broadcasts against an image."""
        if self.spectrum is None:
            white = math.prod(np.sum(np.square(taps)) for taps in filters)
            return np.full((self.channels,) + (1,) * len(filters), white, np.float32)
        passed: Array = self.spectrum.variances([taps[None] for taps in filters])[0].astype(np.float32)
        return passed

    def coarseness(self, patch: Shape) -> Array:
        """How many times the variance of a patch's mean exceeds that under white noise, and at least 1."""
        ratio: Array = np.maximum(self.passed([np.ones(side) for side in patch]) / math.prod(patch), 1)
        return ratio
