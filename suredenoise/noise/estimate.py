"""Choosing and fitting a noise model."""

import numpy as np

from suredenoise.arrays import Array
from suredenoise.geometry import sample
from suredenoise.noise.model import NoiseModel
from suredenoise.threads import Runner
from suredenoise.transform import Transform, find_wavelet

KINDS = ("auto", "white", "colored", "poisson")


def _basis(items: int, channels: int) -> Array | None:
    if channels == 1:
        return None
    cosines = np.cos(np.pi * np.outer(np.arange(channels), np.arange(channels) + 0.5) / channels)
    return np.tile(cosines / np.linalg.norm(cosines, axis=1, keepdims=True), (items, 1, 1))


def known_noise(stack: Array, sigma: Array) -> NoiseModel:
    """The white model with a given `sigma`, of shape ``(items, channels)``."""
    return NoiseModel(sigma, np.zeros_like(sigma), _basis(*sigma.shape))


def fit_noise(stack: Array, missing: Array | None, kind: str, runner: Runner) -> NoiseModel:
    """The model of each item of a finite stack. `missing` marks the samples that were filled in."""
    x = sample(stack, 2**16, 256 if stack.ndim > 4 else 4096).astype(np.float64)
    x = x.reshape(-1, *x.shape[2:])
    finest = Transform(find_wavelet("db2"), (1,) * (x.ndim - 2)).decompose(x)[-1]
    scale = (np.median(np.abs(finest).reshape(len(x), -1), axis=1) / 0.6745).reshape(stack.shape[:2])
    return NoiseModel(scale, np.full_like(scale, 0.02), _basis(*scale.shape))
