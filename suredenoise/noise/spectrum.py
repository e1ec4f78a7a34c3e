"""How correlated noise spreads its variance over frequencies."""

from collections.abc import Sequence

from suredenoise.arrays import Array


class Spectrum:
    """The power spectrum of whitened noise, for each item and decorrelated channel. Its mean is 1."""

    def variances(self, banks: Sequence[Array]) -> Array:
        """The noise's variance through separable filters.

        `banks` has one array of shape ``(filters, taps)`` for each axis of space. The answer has the shape
        ``(items, channels, filters of axis 0, filters of axis 1, ...)``, and is positive.
        """
        raise NotImplementedError

    def autocovariance(self, lags: int) -> Array:
        """Shape ``(items, channels, 2·lags + 1, ...)``, with lag 0 in the middle of each axis of space."""
        raise NotImplementedError
