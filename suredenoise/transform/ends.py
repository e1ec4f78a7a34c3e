"""Taking the kink out of a mirrored signal that is steep at an end.

A threshold would round the kink off, and bend the last samples. A parabola with the signal's slopes at both
ends has the same kinks, and no other details for a wavelet with three vanishing moments.
"""

from functools import lru_cache

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.transform.multilevel import Transform

_FITTED = 32
"""The samples that show the slope at an end."""
_SURE_SLOPE = 3.0
"""In standard errors."""
_MISFITS = (1.7, 3.0)
"""Mean squared residuals, in noise variances, between which an end stops counting as smooth."""
_OWN_END = np.eye(2, dtype=bool)


@lru_cache(maxsize=_FITTED)
def _fitting(count: int) -> tuple[Array, Array, float]:
    """Each end's samples from the outside in, what takes them to residuals and a slope, and its error."""
    powers = np.vander(np.arange(count) + 0.5, 3)
    inverse = np.linalg.pinv(powers)
    residuals = (np.eye(count) - powers @ inverse) / np.sqrt(count - 3)
    places = np.stack([np.arange(count), -1 - np.arange(count)])
    return places, np.column_stack([residuals, inverse[1]]), float(np.linalg.norm(inverse[1]))


def end_slopes(x: Array, variance: Array | None) -> Array | None:
    """The slope inward from both ends of each signal, if any is steep for noise of this variance, or of 1."""
    length = x.shape[-1]
    if length < 16:
        return None
    places, matrix, error = _fitting(min(_FITTED, length // 2))
    fitted = x[..., places] @ matrix
    noise = 1 if variance is None else variance[..., places].mean(axis=-1, dtype=np.float64)
    slopes: Array = fitted[..., -1]
    limit = (_SURE_SLOPE * error) ** 2 * noise
    slopes *= 1 - limit / np.maximum(slopes * slopes, limit)
    if slopes.any():
        slopes *= np.interp(np.vecdot(fitted[..., :-1], fitted[..., :-1]) / noise, _MISFITS, (1, 0))
    return slopes if slopes.any() else None


@lru_cache(maxsize=32)
def _kinks(transform: Transform, length: int) -> list[Array]:
    """The outermost coefficients of each band, for a parabola with unit slope at one end and at the other."""
    at, kept = np.arange(length) + 0.5, 2 * transform.wavelet.taps
    parabola = np.multiply(at, 1 - at / (2 * length), out=at)
    ends = [
        [
            band[0].copy()
            if band.shape[-1] <= 2 * kept
            else np.hstack([band[0, :, :kept], band[0, :, -kept:]])
            for band in transform.decompose(each[None, None])
        ]
        for each in (parabola, parabola[::-1])
    ]
    return [np.stack(pair) for pair in zip(*ends, strict=True)]


def remove_kinks(bands: list[Array], slopes: Array, transform: Transform, length: int) -> None:
    """Take the parabola's details off those of signals of this `length`, given their `end_slopes`."""
    # Only the ends matter, so a shorter signal serves that meets the coarsest grid in the same way.
    step = 2 ** transform.depths[0]
    short = min(length, 3 * transform.wavelet.taps * step + length % step)
    # Each end keeps its own slope and the bend, which sets the slope at the short signal's other end.
    other = slopes.sum(axis=-1, keepdims=True) * (short / length) - slopes
    weights = np.where(_OWN_END, slopes[..., None], other[..., None])
    for band, kinks in zip(bands, _kinks(transform, short), strict=True):
        change = (weights @ kinks.reshape(2, -1)).reshape(*weights.shape[:-1], *kinks.shape[1:])
        form, half = (*band.shape[:2], -1), kinks.shape[-1] // 2
        band[..., :half] -= change[:, :, 0, :, :half].reshape(form)
        band[..., half - kinks.shape[-1] :] -= change[:, :, 1, :, half:].reshape(form)
