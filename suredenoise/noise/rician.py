"""Magnitude data, as from MRI: the modulus of a complex signal with white Gaussian noise in both parts.

Its mean lies above the truth, by 1.25 sigma where there is no signal, and its variance falls there to 0.43
of sigma squared. The mean is denoised like any data whose noise follows the intensity, and then mapped back.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from suredenoise.core.arrays import LEADING, Array, spread
from suredenoise.core.geometry import sample
from suredenoise.noise.blocks import SIDE, cut, mean_of, quantiles
from suredenoise.noise.level import KNOTS, Level, averaged
from suredenoise.noise.model import NoiseModel
from suredenoise.noise.planes import as_planes, from_planes

FLOOR = math.sqrt(math.pi / 2)
"""The mean where there is no signal, in sigmas."""

_RAYLEIGH = 4 / math.pi - 1
"""The variance over the squared mean, where there is no signal."""
_BRIGHT = 6.0
"""In sigmas. From here on, the mean is √(signal² + sigma²) to a thousandth of a sigma."""
_FAINT = 0.8
"""In sigmas. Below this signal the inverse of the mean is a line, or it would magnify errors without end."""
_EMPTY = 0.6
"""In sigmas. A neighbourhood with less signal than this is background."""
_RADII = {1: 6.0, 2: 1.5}
_BLOCK = SIDE**2
_FITTED_SAMPLES, _SAMPLES = 2**19, 2**17
_HINT_SAMPLES = 2**14
_LEAST_BLOCKS, _LEAST_SHARE = 6, 0.03
_CHANCE = 0.065
"""The relative standard error of a background block's mean."""
_LEAST_DOUBT = 0.03
"""Beside edges the variance is known far less well than sigma is."""
_CORRELATED = 0.85
"""Fine detail that shows less than this share of the background's sigma tells of correlated noise."""

Fitter = Callable[[Array, Array | None, str], NoiseModel]


@lru_cache
def moments() -> tuple[Array, Array, Array]:
    """Signals up to `_BRIGHT`, with the mean and the variance of the magnitude at each, for a sigma of 1."""
    signals, magnitudes = np.linspace(0, _BRIGHT, 121)[:, None], np.arange(0.01, _BRIGHT + 7, 0.02)
    density = magnitudes * np.exp(-(magnitudes**2 + signals**2) / 2) * np.i0(magnitudes * signals)
    means = density @ magnitudes / density.sum(axis=1)
    return signals[:, 0], means, 2 + signals[:, 0] ** 2 - means**2


def without_floor(means: Array, sigma: Array) -> Array:
    """Turn a stack of mean magnitudes into their signals, given a `sigma` for each item and channel."""
    signals, known, _ = moments()
    used = (signals == 0) | (signals >= _FAINT)
    unit = spread(np.where(sigma > 0, sigma, 1), means).astype(means.dtype)
    with np.errstate(over="ignore"):
        relative = means / unit
    bias = np.interp(relative, known[used], (known - signals)[used]).astype(means.dtype)
    bias *= known[-1].item() / np.maximum(relative, known[-1].item())
    np.maximum(means - bias * unit, 0, out=means, where=spread(sigma > 0, means))
    return means


def floor_left(signals: Array, sigma: Array) -> Array:
    """Each row's sum of the squared signals in what seems to be background, which are taken for errors.

    Near the floor, errors in the mean are magnified about four times, and SURE does not see that.
    """
    planes = as_planes(np.where(np.isfinite(signals), signals, 0))
    around = averaged(planes.copy(), np.full(len(planes), 2 * _RADII[planes.ndim - 2]))
    faint = (planes * (around < _EMPTY * spread(sigma.ravel(), planes))).reshape(*sigma.shape, -1)
    left: Array = np.einsum("icn,icn->ic", faint, faint, dtype=np.float64)
    return left


def rician_model(sigma: Array, uncertainty: Array, ndim: int) -> NoiseModel:
    """The model for a `sigma` of shape ``(items, channels)``, in data with so many axes of space."""
    _, means, variances = moments()
    unit = np.where(sigma > 0, sigma, 1).ravel()
    table = np.interp(np.linspace(FLOOR, _BRIGHT, KNOTS), means, variances)
    level = replace(
        Level.line(0, 0, (0, 1)).map(lambda part: part.repeat(len(unit), axis=0)),
        origin=FLOOR * unit,
        extent=(_BRIGHT - FLOOR) * unit,
        table=np.tile(table, (len(unit), 1)),
        radius=np.full(len(unit), _RADII[min(ndim, 2)]),
    )
    return NoiseModel(sigma, uncertainty, level=level, is_rician=True)


def require_magnitudes(stack: Array, sigma: Array) -> None:
    """Resampling leaves a few values a little below zero. Signed data has many."""
    seen = sample(stack, _SAMPLES, 32)
    if np.mean(seen < -0.5 * spread(sigma, seen)) > 0.01:
        raise ValueError("noise='rician' is for magnitudes, but this data has many negative values")


def fit_rician(stack: Array, missing: Array | None, fit: Fitter, is_pooled: bool) -> NoiseModel:
    """The model of a finite stack. `fit` measures noise of a given kind in a stack with gaps.

    A background gives sigma most exactly. Without one, it is the level that is left once the variance has
    been evened out.
    """
    form, ndim = stack.shape[:2], stack.ndim - LEADING
    side = round(_FITTED_SAMPLES ** (1 / ndim)) // 4
    stack, missing = (
        sample(stack, _FITTED_SAMPLES, side),
        None if missing is None else sample(missing, _FITTED_SAMPLES, side),
    )
    plain = fit(stack, missing, "white")
    sigma, doubt = _background(*_blocks(stack, missing, _SAMPLES))
    sigma, doubt = sigma.reshape(form), doubt.reshape(form)
    guess = np.where(sigma > 0, sigma, _behind(np.reshape(plain.sigma, form), stack))
    even = _evened(stack, rician_model(guess, doubt, ndim))
    detail = fit(even, missing, "white")
    level = np.reshape(detail.sigma, form)
    # Texture can have a background's contrast, but its fine detail is then far weaker.
    is_seen = (sigma > 0) & (level > 0.1 * sigma)
    sigma, doubt = np.where(is_seen, sigma, level), np.where(is_seen, doubt, detail.uncertainty)
    if is_pooled and is_seen.any() and np.ptp(level) <= 0.1 * level.max():
        sigma, doubt = (np.full(form, np.median(each[is_seen])) for each in (sigma, doubt))
    model = replace(rician_model(sigma, doubt, ndim), wild=plain.wild, notes=plain.notes, noted=plain.noted)
    if (is_colored := level < _CORRELATED * sigma).any() and form[1] == 1:
        spectrum = fit(even, missing, "colored").spectrum
        if spectrum is not None:
            power = spectrum.power / spread(spectrum.total, spectrum.power)
            model = replace(
                model, spectrum=replace(spectrum, power=np.where(spread(is_colored, power), power, 1))
            )
    return model


def shows_background(stack: Array, missing: Array | None) -> Array:
    """Whether each row has a Rayleigh background, beside bright parts with no more noise than its sigma.

    Speckle and a few photons can have a background's contrast too, but their noise grows with the intensity.
    """
    blocks, usable = _blocks(stack, missing, _HINT_SAMPLES)
    sigma, _ = _background(blocks, usable)
    for row in np.flatnonzero(sigma):
        bright = blocks[row][usable[row] & (mean_of(blocks[row]) > 3 * sigma[row])]
        rough, as_photons = (
            _roughness(bright) / sigma[row] ** 2,
            _RAYLEIGH * FLOOR * mean_of(bright) / sigma[row],
        )
        sigma[row] *= len(bright) >= 4 and np.quantile(rough / np.maximum(0.6 * as_photons, 1.2), 0.25) < 1
    return sigma > 0


def _blocks(stack: Array, missing: Array | None, budget: int) -> tuple[Array, Array]:
    """A sample as ``(rows, blocks, samples)``, and which blocks are complete, varied and not negative."""

    def in_blocks(x: Array) -> Array:
        planes = as_planes(sample(x, budget, _BLOCK if x.ndim == LEADING + 1 else 2 * SIDE))
        if min(planes.shape[2:]) < (side := SIDE if planes.ndim == 4 else _BLOCK):
            return np.zeros((len(planes), 0, _BLOCK), x.dtype)
        return cut(planes, side).swapaxes(1, 2)

    blocks = in_blocks(stack).astype(np.float64).clip(-1e140, 1e140)
    # Zeros beside the noise, as at the rim of a mask, would pass for more of its contrast.
    usable = (blocks.min(axis=-1) >= 0) & (mean_of(blocks == 0) < 0.15)
    return blocks, usable if missing is None else usable & (mean_of(in_blocks(missing)) < 0.1)


def _background(blocks: Array, usable: Array) -> tuple[Array, Array]:
    """Each row's sigma from its darkest blocks, and its relative error; 0 unless those are Rayleigh noise."""
    sigma, doubt = np.zeros((2, len(blocks)))
    means = mean_of(blocks)
    variances = (np.vecdot(blocks, blocks) - _BLOCK * means**2) / (_BLOCK - 1)
    alike = usable & (np.abs(variances - _RAYLEIGH * means**2) < 0.5 * _RAYLEIGH * means**2)
    least = np.maximum(_LEAST_BLOCKS, _LEAST_SHARE * usable.sum(axis=1))
    for row in np.flatnonzero(alike.sum(axis=1) >= least):
        mean, near = quantiles(means[row, alike[row]], (0.25,))[0], alike[row]
        # Climb to the nearest mode. The window is narrow, since faint tissue lies just above it.
        for _ in range(5):
            near = usable[row] & (np.abs(means[row] - mean) < 2 * _CHANCE * mean)
            mean = means[row, near].mean() if near.any() else mean
        if (count := near.sum()) < least[row]:
            continue
        # Correlation hides some of the variance within a block, and a signal of one sigma hides 8%.
        contrast = variances[row, near].mean() / mean**2 / _RAYLEIGH
        is_darkest = np.sum(usable[row] & (means[row] < (1 - 5 * _CHANCE) * mean)) < 0.1 * count
        is_rayleigh = abs(contrast - 0.99) < 0.05 + 0.4 / math.sqrt(count)
        if is_darkest and is_rayleigh and not _is_quieter_above(blocks[row], usable[row], near, mean / FLOOR):
            sigma[row], doubt[row] = mean / FLOOR, math.hypot(_LEAST_DOUBT, 1.5 * _CHANCE / math.sqrt(count))
    return sigma, doubt


def _is_quieter_above(blocks: Array, usable: Array, dark: Array, sigma: float) -> bool:
    """Whether bright blocks have less white noise than `sigma`: the dark ones then hold a faint signal."""
    bright = usable & (mean_of(blocks) > 2 * sigma)
    if bright.sum() < _LEAST_BLOCKS or _roughness(blocks[dark]).mean() < 0.85 * blocks[dark].var():
        return False
    _, means, variances = moments()
    levels = _roughness(blocks[bright]) / np.interp(mean_of(blocks[bright]) / sigma, means, variances)
    return bool(np.median(levels) < 0.8 * sigma**2)


def _roughness(blocks: Array) -> Array:
    """The variance of white noise that would give each block the steps that it has along its lines."""
    return mean_of(np.square(np.diff(blocks.reshape(-1, SIDE, SIDE))).reshape(-1, _BLOCK - SIDE)) / 2


def _behind(level: Array, stack: Array) -> Array:
    """The sigma at which the magnitudes' variance has this mean `level`."""
    _, means, variances = moments()
    seen = sample(stack, 2**11, 2 * SIDE).reshape(*level.shape, -1)
    sigma = unit = np.where(level > 0, level, 1)
    for _ in range(4):
        sigma = unit / np.sqrt(mean_of(np.interp(seen / sigma[..., None], means, variances)))
    behind: Array = sigma * (level > 0)
    return behind


def _evened(stack: Array, model: NoiseModel) -> Array:
    """The stack with its fine detail raised where the model's variance is low."""
    assert model.level is not None
    planes = as_planes(stack).astype(np.result_type(stack, np.float32))
    planes.clip(-(most := np.finfo(planes.dtype).max / 1e3), most, out=planes)
    smooth = averaged(planes.copy(), model.level.radius)
    even = smooth + (planes - smooth) / np.sqrt(model.level.at(smooth)).astype(planes.dtype)
    return from_planes(np.where(planes == 0, 0, even), stack.shape)
