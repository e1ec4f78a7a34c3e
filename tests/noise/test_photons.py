"""Noise that follows the intensity."""

import numpy as np
import pytest
from noise.scenes import blurred_noise, decibels, gain, normal, photo

import suredenoise as sd

RAMP = np.linspace(5, 250, 256)[:, None] + np.zeros(256)


@pytest.mark.parametrize("shape", [(256, 256), (16384,), (32, 32, 32)])
@pytest.mark.parametrize(
    "noise", ["auto", "poisson", sd.NoiseModel.poisson(1)], ids=["auto", "asked", "given"]
)
def test_dark_and_bright_counts_both_gain_and_keep_their_means(shape, noise):
    clean = np.full(shape, 2.0)
    clean[len(clean) // 2 :] = 200
    counts = np.random.default_rng(0).poisson(clean)
    result = sd.analyze(counts, noise=noise)
    assert result.noise.sigma == pytest.approx(101**0.5, rel=0.07)
    for level in (2, 200):
        region = clean == level
        assert decibels(level, counts[region], result.data[region]) > 6
        assert result.data[region].mean() == pytest.approx(level, rel=0.03)


@pytest.mark.parametrize("clean", [RAMP, RAMP.ravel()[::4]], ids=["image", "signal"])
def test_gain_and_read_noise_are_fitted(clean):
    model = sd.estimate_noise(2.0 * np.random.default_rng(1).poisson(clean / 2) + 6 * normal(clean.shape))
    assert model.gain == pytest.approx(2, rel=0.08)
    assert model.offset == pytest.approx(36, abs=10)


def test_a_tone_curve_is_followed():
    def sigma(intensity):
        return 2 + 6 * np.sin(intensity / 255 * np.pi) ** 2

    model = sd.estimate_noise(RAMP + sigma(RAMP) * normal(RAMP.shape))
    intensities = np.array([40, 80, 128, 180, 215])
    assert np.isnan(model.gain)
    np.testing.assert_allclose(model.sigma_by_intensity(intensities), sigma(intensities), rtol=0.12)


def test_correlated_photon_noise():
    noisy = RAMP + np.sqrt(RAMP) * blurred_noise(RAMP.shape)
    model = sd.estimate_noise(noisy)
    assert model.kind == "poisson"
    assert model.sigma_by_level()[1] > 2 * model.sigma_by_level()[0]
    np.testing.assert_allclose(model.sigma_by_intensity([49, 196]), [7, 14], rtol=0.12)
    assert gain(RAMP, noisy) > gain(RAMP, noisy, noise="white") + 6


def test_even_noise_has_no_gain_even_on_request():
    model = sd.estimate_noise(np.random.default_rng(0).poisson(50, (64, 64)), "poisson")
    assert (model.kind, model.gain) == ("poisson", 0)
    assert model.offset == pytest.approx(50, rel=0.15)
    assert "no gain" in model.notes[0]


def test_the_risk_under_a_known_model_is_the_error():
    clean = photo()
    noisy = 50 + 4.0 * np.random.default_rng(0).poisson(clean / 4) + 3 * normal(clean.shape, 1)
    result = sd.analyze(noisy, noise=sd.NoiseModel.poisson(4, 3, 50))
    assert result.risk == pytest.approx(np.mean((result.data - 50 - clean) ** 2), rel=0.08)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [((0,), "gain"), ((np.nan,), "gain"), ((1, -1), "read_sigma"), ((1, 0, np.inf), "baseline")],
)
def test_impossible_parameters_are_named(arguments, name):
    with pytest.raises(ValueError, match=name):
        sd.NoiseModel.poisson(*arguments)
