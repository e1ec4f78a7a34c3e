"""How correlated noise spreads its variance over frequencies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from suredenoise.core.arrays import Array, Shape, spread

_LEAST_SHARE = 1e-9


def knots(ndim: int) -> Array:
    """The frequencies of each axis, in cycles per sample, between which a spectrum is linear."""
    if ndim > 3:
        return np.array([0, 1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2])
    octaves = 2.0 ** -np.arange(13 if ndim == 1 else 7, 4, -1)
    return np.concatenate([[0], octaves, np.array([2, 3, 4, 6, 8, 10, 12, 14, 16]) / 32])


def along_axes(matrices: Sequence[Array], table: Array) -> Array:
    """Multiply each of the table's last axes by its own matrix, or by a stack of them that broadcasts."""
    first = table.ndim - len(matrices)
    order = [*range(first), *range(first + 1, table.ndim), first]
    for matrix in matrices:
        table = np.einsum("...k,...fk->...f", table.transpose(order), matrix)
    return table


def hats(points: Array, grid: Array) -> Array:
    """The matrix that interpolates linearly from values on a grid to values at the points."""
    return np.stack([np.interp(points, grid, hat) for hat in np.eye(len(grid))], axis=1)


def _mean_below(limit: float, ndim: int) -> Array:
    """Each knot's weight in the mean power from 0 to a frequency."""
    points = np.minimum(knots(ndim), limit)
    weights: Array = np.trapezoid(hats(points, knots(ndim)), points, axis=0) / limit
    return weights


def _covariances(lags: Array, ndim: int) -> Array:
    """At each lag, the autocovariance of the spectrum that is 1 at one knot and 0 at the others."""
    edges = knots(ndim)
    middles, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    # Integrating by parts leaves the mean of sin(2πfτ) / πτ over each stretch between knots.
    means = 2 * middles * np.sinc(2 * np.outer(lags, middles)) * np.sinc(np.outer(lags, widths))
    covariances: Array = np.diff(means, axis=1, prepend=0, append=(lags == 0)[:, None])
    return covariances


@lru_cache(maxsize=32)
def _covariances_up_to(taps: int, ndim: int) -> Array:
    return _covariances(np.arange(taps), ndim)


def responses(bank: Array, ndim: int) -> Array:
    """For each filter, the variance that it passes of unit power at each knot."""
    taps = bank.shape[1]
    products = np.fft.irfft(np.abs(np.fft.rfft(bank, 1 << (2 * taps).bit_length())) ** 2)[:, :taps]
    products[:, 1:] *= 2
    passed: Array = np.einsum("ft,tk->fk", products, _covariances_up_to(taps, ndim))
    return passed.clip(0)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The power spectrum of whitened noise, for each item and decorrelated channel.

    Its mean over frequencies and channels is 1. Noise that channels share, as in a colour photo, makes it
    more in one decorrelated channel and less in the others.
    """

    power: Array
    """At the `knots` of each axis, after the axes of items and channels. It is even in each frequency."""

    @staticmethod
    def white(form: Shape, ndim: int) -> "Spectrum":
        return Spectrum(np.ones(form + knots(ndim).shape * ndim))

    def within(self, axes: Shape, ndim: int, own_knots: Array | None = None) -> "Spectrum":
        """The same along these `axes` of a larger space, and white along the others."""
        own_knots = knots(self.ndim) if own_knots is None else own_knots
        power = along_axes([hats(knots(ndim), own_knots)] * self.ndim, self.power)
        power = np.expand_dims(power, [2 + axis for axis in range(ndim) if axis not in axes])
        return Spectrum(power * Spectrum.white(power.shape[:2], ndim).power)

    @property
    def ndim(self) -> int:
        return self.power.ndim - 2

    @property
    def total(self) -> Array:
        """The variance of a sample, of shape ``(items, channels)``."""
        return along_axes([_covariances_up_to(1, self.ndim)] * self.ndim, self.power).reshape(
            self.power.shape[:2]
        )

    def variances(self, banks: Sequence[Array]) -> Array:
        """The noise's variance through separable filters.

        `banks` has one array of shape ``(filters, taps)`` for each axis of space. The answer has the shape
        ``(items, channels, filters of axis 0, filters of axis 1, ...)``, and is positive.
        """
        table = along_axes([responses(np.asarray(bank), self.ndim) for bank in banks], self.power)
        return np.maximum(table, _LEAST_SHARE * spread(self.total, table))

    def autocovariance(self, lags: int) -> Array:
        """Shape ``(items, channels, 2·lags + 1, ...)``, with lag 0 in the middle of each axis of space."""
        return along_axes([_covariances(np.arange(-lags, lags + 1), self.ndim)] * self.ndim, self.power)

    def colour(self, white: Array) -> Array:
        """A stack of unit white noise, filtered to have this spectrum."""
        axes, shape = tuple(range(-self.ndim, 0)), white.shape[-self.ndim :]
        frequencies = [*map(np.fft.fftfreq, shape[:-1]), np.fft.rfftfreq(shape[-1])]
        weights = [hats(np.abs(along), knots(self.ndim)) for along in frequencies]
        transformed = np.fft.rfftn(white, axes=axes)
        transformed *= np.sqrt(along_axes(weights, self.power))[:, :, None]
        return np.fft.irfftn(transformed, shape, axes)

    def octaves(self, levels: int) -> Array:
        """The mean power in each octave, finest first, of shape ``(items, channels, levels)``."""
        means = [_mean_below(0.5**level, self.ndim)[None] for level in range(1, levels + 2)]
        below = np.stack([along_axes([mean] * self.ndim, self.power) for mean in means], axis=-1)
        below, inner = below.reshape(*self.power.shape[:2], -1), 0.5**self.ndim
        octaves: Array = (below[..., :-1] - inner * below[..., 1:]) / (1 - inner)
        return octaves.clip(0)
