"""Denoising the shared components, and projecting the items on them."""

import math
from dataclasses import replace

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.methods.base import Method, Setting
from suredenoise.methods.joint.choices import Choices
from suredenoise.methods.joint.decomposition import flat, halved, unit_columns, with_mean
from suredenoise.methods.joint.items import Items
from suredenoise.methods.rules.sureshrink import SureShrink
from suredenoise.noise import Whitened
from suredenoise.stein.matrix import spiked_share

_ORDERED_ITEMS = 32
_MOST_BEND = 2.0
"""Of smooth scores' second differences, over those of the noise."""
_LEAST_SPREAD = 1.5
_UNUSUAL = 3.0
"""A score, over the root mean square of its component's."""
_ITEMS_PER_SHIFTED = 4
SHOWN = 8
_FADING = 0.1


def projected(
    items: Items, values: Array, loadings: Array, method: Method, choices: Choices, runner: Runner
) -> tuple[Array, Array]:
    """The estimate in the span of the denoised mean and components, and the first few of the latter."""
    matrix = flat(values)
    loadings = with_mean(loadings)
    turn = _detail_axes((loadings.T @ matrix).reshape(-1, *values.shape[1:]))
    mixes = items.mixed(loadings @ turn, values)
    removed = choices.removed("components", method, mixes, _setting(items, method, len(turn)), runner)
    denoised, removed = (turn @ flat(items.unwhitened(stack)) for stack in (mixes.values - removed, removed))
    # The ridge lets a component fade out where the method has left next to nothing of it.
    kept = denoised[1:].astype(np.float64)
    gram = kept @ kept.T
    ridge = np.diag(_FADING + 1e-12 * gram.diagonal())
    basis = (np.linalg.inv(np.linalg.cholesky(gram + ridge)) @ kept).astype(values.dtype)
    scores = matrix @ basis.T
    scores -= scores.mean(axis=0)

    noise, unit = np.ones(len(basis)), 1.0
    if items.drawn is not None:
        drawn = flat(items.drawn)
        noise, unit = np.square(drawn @ basis.T).mean(axis=0).clip(1e-6), float(np.square(drawn).mean())
    # A denoiser removes about as much energy as there is noise in the dimensions that it drops.
    dimensions = ((unit * items.size - np.vecdot(removed[1:], removed[1:])) / noise).clip(0)
    levels = np.sqrt(noise)
    shrunk = _shrunk(scores / levels, dimensions, choices) * levels
    weights = with_mean(shrunk).astype(values.dtype)
    estimate = (weights @ np.vstack([denoised[:1], basis])).reshape(values.shape)
    return estimate, shown(items, basis[:SHOWN])


def _setting(items: Items, method: Method, mixes: int) -> Setting:
    """A few component images serve all the items, so a rule can afford two shifts for them."""
    setting = items.setting_for(mixes)
    is_cheap = (
        setting.shifts == 1 and len(setting.shape) > 1 and _ITEMS_PER_SHIFTED * mixes <= len(items.values)
    )
    if is_cheap and (transform := method.transform(setting)):
        return replace(setting, shifts=2, wavelet=transform.wavelet)
    return setting


def shown(items: Items, components: Array) -> Array:
    """Components in rows, as the caller sees them: shaped like an item, and of unit norm."""
    components = components * (1 if items.places is None else flat(items.places))
    return unit_columns(components.T).T.reshape(len(components), *items.values.shape[1:])


def _detail_axes(mixes: Array) -> Array:
    """The rotation that gathers the components' edges and peaks into as few of them as it can."""
    mixes = halved(mixes)
    steps = np.hstack([flat(np.diff(mixes, axis=axis)) for axis in range(2, mixes.ndim)])
    axes: Array = np.linalg.eigh(steps @ steps.T)[1][:, ::-1]
    return axes


def _shrunk(scores: Array, dimensions: Array, choices: Choices) -> Array:
    """Scores of unit noise, on components that were fitted in so many dimensions."""
    count, energies = len(scores), np.vecdot(scores.T, scores.T)
    shares = spiked_share(energies, count - 1, dimensions)
    # Efron and Morris's limited translation: an item with an unusual score keeps most of it.
    usual = _UNUSUAL * np.sqrt(energies / count)
    shrunk: Array = scores - (1 - shares) * scores.clip(-usual, usual)
    if (smooth := choices.once("smooth scores", lambda: _are_smooth(scores))).any():
        series = Whitened(scores[:, smooth].T[:, None, None])
        change = choices.removed("scores", SureShrink(), series, Setting((count,), shifts=4), SERIAL)
        # What the share takes beyond James–Stein's is for the error in the component, which is still there.
        beyond = shares / spiked_share(energies, count - 1, 0).clip(1e-6)
        shrunk[:, smooth] = (series.values - change)[:, 0, 0].T * beyond[smooth]
    return shrunk


def _are_smooth(scores: Array) -> Array:
    """The components whose scores change slowly from item to item, as they do along time or wavelength."""
    if len(scores) < _ORDERED_ITEMS:
        return np.zeros(scores.shape[1], bool)
    bends = np.median(np.abs(np.diff(scores, 2, axis=0)), axis=0) / (0.6745 * math.sqrt(6))
    smooth: Array = (bends < _MOST_BEND) & (scores.std(axis=0) > _LEAST_SPREAD * bends)
    return smooth
