"""Noise whose variance depends on the intensity, and the transforms that even it out."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array

_ANSCOMBE = 3 / 8
_AT_ZERO = 2 * _ANSCOMBE**0.5
_FAR = 1e5


def _of_intensity(formula: Callable[[Any, Array], Array]) -> Callable[[Any, Array], Array]:
    """Applies a formula in double precision. Many pixels of few levels look it up in a table."""

    @wraps(formula)
    def applied(curve: Any, x: Array) -> Array:
        if x.dtype.kind == "u" and x.size and 4 * (levels := int(x.max()) + 1) < x.size:
            return formula(curve, np.arange(float(levels))).take(x.astype(np.intp))
        return formula(curve, x.astype(np.float64, copy=False))

    return applied


class Curve(ABC):
    """The variance of one channel against its intensity. Results are double precision."""

    span: tuple[float, float]
    """The intensities at which it was measured."""

    @abstractmethod
    def variance(self, x: Array) -> Array: ...

    @abstractmethod
    def stabilise(self, x: Array) -> Array:
        """Values whose noise has unit variance."""

    @abstractmethod
    def restore(self, x: Array, removed: Array) -> Array:
        """The mean intensity whose stabilised values have the mean ``stabilise(x) - removed``."""

    @abstractmethod
    def times(self, factor: float) -> "Curve":
        """The curve of `factor` times the variance."""


@dataclass(frozen=True)
class PhotonCurve(Curve):
    """Photon plus read noise, of variance ``gain · intensity + offset``.

    It is stabilised by the generalised Anscombe transform, which goes on as a line where the variance would
    be negative, and inverted by Mäkitalo and Foi's closed form of the unbiased inverse.
    """

    gain: float
    offset: float
    span: tuple[float, float]

    @_of_intensity
    def variance(self, x: Array) -> Array:
        return self.gain * x + self.offset

    @_of_intensity
    def stabilise(self, x: Array) -> Array:
        counts = self.variance(x) / self.gain**2
        z: Array = 2 * np.sqrt(np.maximum(counts, 0) + _ANSCOMBE) + np.minimum(counts, 0) * (2 / _AT_ZERO)
        return z

    def restore(self, x: Array, removed: Array) -> Array:
        z = self.stabilise(x) - removed
        above = np.maximum(z, _AT_ZERO)
        inverse = 1 / above
        series = inverse * (1.5**0.5 / 4 + inverse * (inverse * (1.5**0.5 * 5 / 8) - 11 / 8))
        counts = above**2 / 4 - 1 / 8 + series + (z - above) * (_AT_ZERO / 2)
        restored: Array = counts * self.gain - self.offset / self.gain
        return restored

    def times(self, factor: float) -> "PhotonCurve":
        return PhotonCurve(self.gain * factor, self.offset * factor, self.span)


@dataclass(frozen=True, eq=False)
class ToneCurve(Curve):
    """A smooth variance, as a camera's tone curve leaves it. It is level beyond the intensities given."""

    intensities: Array
    variances: Array

    @property
    def span(self) -> tuple[float, float]:  # type: ignore[override]
        return float(self.intensities[0]), float(self.intensities[-1])

    @cached_property
    def _tables(self) -> tuple[Array, Array, Array]:
        """Intensities, their stabilised values, and the mean intensity for each mean of those."""
        low, high = self.span
        x = np.concatenate([[low - _FAR * (high - low)], self.intensities, [high + _FAR * (high - low)]])
        slopes = np.pad(self.variances, 1, mode="edge") ** -0.5
        z = np.concatenate([[0], np.cumsum(np.diff(x) * (slopes[1:] + slopes[:-1]) / 2)])
        # To second order, a curved transform moves the mean by a quarter of the variance's slope.
        bias = np.pad(np.gradient(self.variances, self.intensities)[1:-1] / 4, 2)
        return x, z - z[1], np.maximum.accumulate(x + bias)

    @_of_intensity
    def variance(self, x: Array) -> Array:
        variance: Array = np.interp(x, self.intensities, self.variances)
        return variance

    @_of_intensity
    def stabilise(self, x: Array) -> Array:
        z: Array = np.interp(x, *self._tables[:2])
        return z

    def restore(self, x: Array, removed: Array) -> Array:
        ends, z, means = self._tables
        restored: Array = np.interp(self.stabilise(x) - removed, z, means)
        if x.size and (x.min() < ends[0] or x.max() > ends[-1]):
            restored += x - x.astype(np.float64).clip(ends[0], ends[-1])
        return restored

    def times(self, factor: float) -> "ToneCurve":
        return ToneCurve(self.intensities, self.variances * factor)
