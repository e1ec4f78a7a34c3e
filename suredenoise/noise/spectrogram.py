"""Tapered spectra of short frames, where noise shows between tones that would leak across a plain block."""

import math
from functools import lru_cache, reduce

import numpy as np

from suredenoise.core.arrays import Array, Shape
from suredenoise.noise.blocks import masked_mean, masked_quantile, windows

_KAISER_BETA = 8


@lru_cache
def _taper(sides: Shape) -> Array:
    taper: Array = reduce(np.multiply.outer, [np.kaiser(side + 2, _KAISER_BETA)[1:-1] for side in sides])
    return taper / math.sqrt(np.square(taper).sum())


@lru_cache
def tapered_waves(side: int) -> Array:
    """Rows that give the real parts, then the imaginary ones, of every other frequency but the lowest."""
    rows = np.fft.rfft(np.diag(_taper((side,))), axis=0)[side // 16 : -1 : 2]
    rows -= rows.mean(axis=1, keepdims=True)
    return np.concatenate([rows.real, rows.imag])


def _frames(x: Array, sides: Shape, overlap: int, every: int) -> Array:
    view = windows(x, sides, tuple(max(side // overlap, 1) for side in sides))
    frames = view.transpose(0, *range(len(sides) + 1, view.ndim), *range(1, len(sides) + 1))
    return frames.reshape(len(x), -1, *sides)[:, ::every]


def spectrogram(
    values: Array, dead: Array | None, sides: Shape, overlap: int, every: int = 1
) -> tuple[Array, Array]:
    """Power of shape ``(rows, frames, *frequencies)``, laid out as by `rfftn`, and which frames are live."""
    axes = tuple(range(-len(sides), 0))
    frames = _frames(values, sides, overlap, every)
    tapered = frames - frames.mean(axis=axes, keepdims=True)
    tapered *= _taper(sides)
    spectra = np.fft.rfftn(tapered, axes=axes)
    power = np.square(spectra.real) + np.square(spectra.imag)
    if dead is None:
        return power, np.ones(power.shape[:2], bool)
    lost = (_frames(dead, sides, overlap, every) * _taper(sides) ** 2).sum(axis=axes)
    return power, lost < 0.1


def chi_squared_quantile(share: float, dof: float) -> float:
    """A quantile of chi-squared over its degrees of freedom, by Wilson and Hilferty's approximation."""
    normal = 4.91 * (share**0.14 - (1 - share) ** 0.14)  # Tukey's lambda distribution
    return float(1 - 2 / (9 * dof) + normal * math.sqrt(2 / (9 * dof))) ** 3


@lru_cache
def _below(shape: int, value: float) -> float:
    """The distribution function of a gamma variable with a whole `shape`."""
    return 1 - math.exp(-value) * sum(value**k / math.factorial(k) for k in range(shape))


def trimmed_level(energy: Array, mask: Array, dof: int, cut: float, start: float) -> tuple[Array, Array]:
    """The mean of noise energies of an even `dof`, among which some are far larger; and which were kept.

    Energies above `cut` times the level are left out, and the rest corrected for that. The search begins at
    the quantile `start`.
    """
    shape = dof // 2
    kept_mean = _below(shape + 1, shape * cut) / _below(shape, shape * cut)
    level = masked_quantile(energy, mask, start, 2) / chi_squared_quantile(start, dof)
    for _ in range(2):
        kept = mask & (energy <= cut * level[..., None])
        level = masked_mean(energy, kept) / kept_mean
    return level, kept
