"""In a signal, only the white floor is noise unless the caller says otherwise."""

import numpy as np
import pytest
from noise.scenes import gain, normal
from scipy.signal import lfilter

import suredenoise as sd
from suredenoise.transform import demo_signal

LENGTH = 16384


def autoregressive(coefficient, seed=1):
    return lfilter([1], [1, -coefficient], normal(LENGTH, seed))


@pytest.mark.parametrize(("coefficient", "least"), [(0.5, 10), (0.9, 4.5)])
def test_correlated_noise_is_removed_on_request_and_suggested_otherwise(coefficient, least):
    clean = demo_signal("Doppler", LENGTH)
    noisy = clean + autoregressive(coefficient) * np.sqrt(1 - coefficient**2)
    assert gain(clean, noisy, noise="colored") > least
    model = sd.estimate_noise(noisy)
    assert model.kind == "white"
    assert any("'colored'" in note for note in model.notes)


def test_the_spectrum_of_autoregressive_noise():
    covariances = sd.estimate_noise(autoregressive(0.5), "colored").spectrum.autocovariance(3)
    np.testing.assert_allclose(covariances[0, 0], 0.5 ** np.abs(np.arange(-3, 4)), atol=0.04)


CONTENT = {
    "random walk": autoregressive(1),
    "rough": autoregressive(0.9),
    "very rough": autoregressive(0.5),
    "chirps": demo_signal("MishMash", LENGTH) / 7,
    "treble": sum(np.sin(2 * np.pi * pitch * np.arange(LENGTH)) for pitch in (0.05, 0.28, 0.37, 0.44)),
    "hiss": np.diff(normal(LENGTH + 4, 1), 4) / 8,
}


@pytest.mark.parametrize("clean", CONTENT.values(), ids=CONTENT)
@pytest.mark.parametrize("sigma", [0.1, 0.3, 1, 3])
def test_content_in_the_finest_band_is_not_wiped_out(clean, sigma):
    assert gain(clean, clean + sigma * normal(LENGTH)) > -1


def test_the_floor_is_found_between_chirps():
    assert sd.estimate_noise(demo_signal("MishMash", 4096) + normal(4096)).sigma == pytest.approx(1, rel=0.15)


@pytest.mark.parametrize("name", ["Blocks", "Bumps", "HeaviSine", "Doppler"])
def test_jumps_and_peaks_are_neither_noise_nor_photons(name):
    model = sd.estimate_noise(demo_signal(name, 2048) + normal((50, 2048)), axes=-1)
    assert model.kind == "white"
    assert not any("'colored'" in note for note in model.notes)
    assert model.sigma.mean() == pytest.approx(1, abs=0.03)
