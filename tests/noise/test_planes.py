"""Volumes whose slices are separate exposures."""

import numpy as np
import pytest
from samples import gain, mse
from scipy.ndimage import gaussian_filter
from skimage import data

import suredenoise as sd
from suredenoise.noise.spectrum import Spectrum


@pytest.fixture(scope="module")
def photons():
    """Fibres that drift through a stack, and fade toward its ends."""
    fibres = np.maximum(gaussian_filter(np.random.default_rng(0).normal(size=(260, 240)), (3, 1)), 0)
    fibres = gaussian_filter(fibres, 0.8)
    return np.stack([90 * fibres[z : z + 240] * np.exp(-(((z - 7) / 6) ** 2)) for z in range(15)])


@pytest.mark.parametrize("depth_axis", [0, 2])
def test_photon_noise_is_found_in_a_dim_stack(photons, depth_axis):
    rng, clean = np.random.default_rng(1), 100 + 4 * np.moveaxis(photons, 0, depth_axis)
    values = 100 + 4 * rng.poisson((clean - 100) / 4) + rng.normal(0, 3, clean.shape)
    result, known = sd.analyze(values), sd.denoise(values, noise=sd.NoiseModel.poisson(4, 3, 100))
    assert result.noise.kind == "poisson"
    assert mse(result.data, clean) < 1.15 * mse(known, clean)


@pytest.mark.parametrize("blur", [(0, 0.7, 0.7), (0.7, 0, 0.7), (0.7, 0.7, 0), (0.7, 0.7, 0.7)])
def test_correlation_is_found_along_the_axes_that_have_it(blur):
    noise = gaussian_filter(np.random.default_rng(2).normal(size=(70, 72, 74)), blur)
    model = sd.estimate_noise(noise)
    near = model.spectrum.autocovariance(1)[0, 0] * model.sigma**2
    for axis in range(3):
        lag = np.take(near, 2, axis)[1, 1]
        assert lag == pytest.approx(np.mean(noise * np.roll(noise, 1, axis)), abs=0.1 * noise.var())


def test_correlated_photon_noise_is_removed_from_a_stack(photons):
    white = gaussian_filter(np.random.default_rng(3).normal(size=photons.shape), (0, 0.6, 0.6))
    clean = gaussian_filter(photons * (np.arange(240) % 120 < 60), (0, 5, 5))
    values = clean + white / white.std() * np.sqrt(clean + 0.5)
    result = sd.analyze(values)
    assert result.noise.kind == "poisson"
    assert result.noise.spectrum is not None
    assert gain(result.data, values, clean) > 6


@pytest.mark.parametrize("picture", [data.camera, data.gravel, data.coins])
def test_moving_texture_does_not_pass_for_photon_noise(picture):
    clean = np.stack([picture()[z : z + 200, 2 * z : 2 * z + 200] for z in range(20)])
    assert sd.estimate_noise(clean + np.random.default_rng(4).normal(0, 5, clean.shape)).kind == "white"


@pytest.mark.parametrize("ndim", [3, 4])
def test_a_spectrum_in_planes_is_white_across_them(ndim):
    flat = Spectrum.white((1, 1), 2)
    flat.power[..., :9, :] = 3
    wide = flat.within((0, 2), ndim).autocovariance(1)[0, 0]
    across = np.moveaxis(wide, (0, 2), (0, 1)).reshape(3, 3, -1)
    middle = across.shape[-1] // 2
    np.testing.assert_allclose(across[..., middle], flat.autocovariance(1)[0, 0], atol=0.15)
    np.testing.assert_allclose(np.delete(across, middle, axis=-1), 0, atol=1e-9)
