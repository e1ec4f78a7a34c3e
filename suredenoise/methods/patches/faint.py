"""Giving back what is too rare for a group to keep: a faint star, or a flash in one frame.

Images have the shape ``(channels, *space)``. All smoothing is within a plane, so events keep their timing.
"""

from functools import reduce

import numpy as np

from suredenoise.core.arrays import Array, Shape, along
from suredenoise.methods.patches.noise import PatchNoise

_SOURCE_SPACINGS = (1, 1, 2, 4, 8)
"""Of the taps of smoothings in a row, which suit sources from 2 to 16 samples wide."""
_THRESHOLDS = (3.3, 3.0, 2.6, 2.4, 2.4)
"""In standard deviations. They fall as the smoothing widens, which leaves chance fewer tries."""
_RISE = 1.5
"""In standard deviations. Over this span, the share that is given back rises from none to all."""
_SPREAD = 4
"""Only a source's middle stands out. Its share is smoothed and raised by this, to cover the skirts."""
_MEDIAN_MAGNITUDE = 0.6745
"""Of a standard normal variable."""
_FLASH_SPACINGS = (1, 2)
_FLASH_ENERGY = 3
"""In noise variances. A flash this faint in the estimate gets back half of what it lost."""
_MOST_LOST = 3
"""As a multiple of what the estimate kept."""
_HIGHEST = 1e6
"""In noise levels. Clipping there keeps a flash's square within float32."""


def _smoothed_once(x: Array, spacing: int) -> Array:
    for axis in (-2, -1):
        quarter, x = x / 4, x / 2
        along(x, axis, spacing, None)[...] += along(quarter, axis, None, -spacing)
        along(x, axis, None, -spacing)[...] += along(quarter, axis, spacing, None)
    return x


def _smoothed(x: Array, spacings: Shape) -> Array:
    """By the taps (¼, ½, ¼) at each spacing in turn. Zeros lie outside, so borders pass no more noise."""
    return reduce(_smoothed_once, spacings, x)


def _filters(spacings: Shape, ndim: int) -> list[Array]:
    """The taps of `_smoothed` along each axis."""
    taps = reduce(np.convolve, (np.bincount([0, each, each, 2 * each]) / 4 for each in spacings))
    return [np.ones(1)] * (ndim - 2) + [taps, taps]


def _in_levels(x: Array, level: Array) -> Array:
    scaled: Array = np.divide(x, level, out=np.zeros_like(x), where=level > 0)
    return scaled


def without_sources(removed: Array, level: Array, noise: PatchNoise) -> Array:
    """`removed` less the bumps and dips in it that noise would not have made."""
    rest = smooth = _in_levels(removed, level)
    for done, (spacing, threshold) in enumerate(zip(_SOURCE_SPACINGS, _THRESHOLDS, strict=True), 1):
        spacings, smooth = _SOURCE_SPACINGS[:done], _smoothed_once(smooth, spacing)
        magnitude, expected = np.abs(smooth), np.sqrt(noise.passed(_filters(spacings, removed.ndim - 1)))
        # Real noise is often coarser than its model says.
        seen = np.median(magnitude[..., ::4, ::4], axis=tuple(range(1, removed.ndim)), keepdims=True)
        magnitude /= np.maximum(expected, seen / _MEDIAN_MAGNITUDE).clip(np.finfo(np.float32).eps)
        share = ((magnitude - threshold) / _RISE).clip(0, 1)
        back = smooth * np.minimum(_SPREAD * _smoothed(share, spacings), 1)
        rest, smooth = rest - back, smooth - _smoothed(back, spacings)
    return np.multiply(rest, level, out=rest)


def without_flashes(removed: Array, values: Array, level: Array, noise: PatchNoise) -> Array:
    """`removed` less what it holds of events that last one plane.

    A flash is where the estimate lies beyond both the plane before and the plane after. The estimate has its
    shape but has lost some of its height, which a local least-squares fit finds in what was removed.
    """
    filters = _filters(_FLASH_SPACINGS, removed.ndim - 1)
    coarseness = np.maximum(noise.passed(filters) / PatchNoise(1).passed(filters), 1)
    doubt = _FLASH_ENERGY * float(filters[-1].max()) ** 2 * coarseness
    for axis in range(1 - removed.ndim, -2):
        estimate, flash = values - removed, np.zeros_like(removed)
        before, now, after = (along(estimate, axis, *ends) for ends in ((None, -2), (1, -1), (2, None)))
        beyond = now - now.clip(np.minimum(before, after), np.maximum(before, after))
        along(flash, axis, 1, -1)[...] = _in_levels(beyond, along(level, axis, 1, -1)).clip(
            -_HIGHEST, _HIGHEST
        )
        lost = _smoothed(flash * _in_levels(removed, level), _FLASH_SPACINGS)
        lost /= _smoothed(np.square(flash), _FLASH_SPACINGS) + doubt
        removed = removed - lost.clip(0, _MOST_LOST) * flash * level
    return removed
