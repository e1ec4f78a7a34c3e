"""Images with structure everywhere, blurred as by a lens."""

import numpy as np
import pytest
from samples import gain, mse
from scipy.ndimage import gaussian_filter
from skimage import data

import suredenoise as sd


def exposure(pattern, peak):
    rng, photons = np.random.default_rng(1), peak * pattern / pattern.max()
    return 100 + 4 * rng.poisson(photons) + rng.normal(0, 3, pattern.shape), 100 + 4 * photons


def patches(size):
    field = gaussian_filter(np.random.default_rng(0).normal(size=(400, 400)), size)
    return gaussian_filter(np.maximum(field, 0), 0.8)


def beads(size):
    return gaussian_filter(1.0 * (np.random.default_rng(0).random((400, 400)) < 0.03), size)


@pytest.mark.parametrize("size", [2, (3, 1), (4, 3)])
def test_photon_noise_is_found_above_the_structure(size):
    values, clean = exposure(patches(size), 60)
    known = sd.denoise(values, noise=sd.NoiseModel.poisson(4, 3, 100))
    assert mse(sd.denoise(values), clean) < 1.1 * mse(known, clean)


@pytest.mark.parametrize("peak", [200, 1000, 5000])
@pytest.mark.parametrize(("pattern", "size"), [(patches, 1), (patches, 1.25), (beads, 1.5)])
def test_bright_structure_is_not_taken_for_correlated_noise(pattern, size, peak):
    values, clean = exposure(pattern(size), peak)
    assert gain(sd.denoise(values), values, clean) > -0.5


def test_soft_grass_is_not_taken_for_correlated_noise():
    clean = gaussian_filter(data.grass().astype(float), 0.7)
    values = clean + np.random.default_rng(2).normal(0, 2, clean.shape)
    assert gain(sd.denoise(values), values, clean) > -0.5
