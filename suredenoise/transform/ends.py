"""Taking the kink out of a mirrored signal that is steep at an end.

A threshold would round the kink off, and bend the last samples. A parabola with the signal's slopes at both
ends has the same kinks, and no other details for a wavelet with three vanishing moments.
"""

from functools import lru_cache

import numpy as np

from suredenoise.core.arrays import Array

_FITTED = 32
"""The samples that show the slope at an end."""
_SURE_SLOPE = 3.0
"""In standard errors."""
_MISFITS = (1.7, 3.0)
"""Mean squared residuals, in noise variances, between which an end stops counting as smooth."""


@lru_cache(maxsize=_FITTED)
def _fitting(count: int) -> tuple[Array, Array, float]:
    """Each end's samples from the outside in, what takes them to residuals and a slope, and its error."""
    powers = np.vander(np.arange(count) + 0.5, 3)
    inverse = np.linalg.pinv(powers)
    residuals = (np.eye(count) - powers @ inverse) / np.sqrt(count - 3)
    places = np.stack([np.arange(count), -1 - np.arange(count)])
    return places, np.column_stack([residuals, inverse[1]]), float(np.linalg.norm(inverse[1]))


def without_kinks(x: Array, variance: Array | None) -> Array:
    """Signals along the last axis, less that parabola. The noise has unit variance, or the given one."""
    length = x.shape[-1]
    if length < 16:
        return x
    places, matrix, error = _fitting(min(_FITTED, length // 2))
    fitted = x[..., places] @ matrix
    noise = 1 if variance is None else variance[..., places].mean(axis=-1)
    slopes, limit = fitted[..., -1], (_SURE_SLOPE * error) ** 2 * noise
    slopes *= 1 - limit / np.maximum(slopes * slopes, limit)
    if slopes.any():
        slopes *= np.interp(np.vecdot(fitted[..., :-1], fitted[..., :-1]) / noise, _MISFITS, (1, 0))
    if not slopes.any():
        return x
    at, first, last = np.arange(length) + 0.5, slopes[..., :1], -slopes[..., 1:]
    straight: Array = x - at * (first + (last - first) / (2 * length) * at)
    return straight.astype(x.dtype, copy=False)
