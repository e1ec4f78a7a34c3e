"""The spectrum's mathematics, against closed forms and simulation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from suredenoise.noise import Spectrum
from suredenoise.noise.spectrum import knots


def random_spectrum(seed, ndim):
    return Spectrum(np.random.default_rng(seed).uniform(0.1, 2, (1, 1) + knots(ndim).shape * ndim))


@pytest.mark.parametrize("ndim", [1, 2, 3, 4])
def test_white_noise_passes_a_filter_by_its_norm(ndim):
    bank = np.random.default_rng(0).normal(size=(3, 11))
    expected = np.ones(())
    for _ in range(ndim):
        expected = np.multiply.outer(expected, np.square(bank).sum(axis=1))
    np.testing.assert_allclose(Spectrum.white((1, 1), ndim).variances([bank] * ndim)[0, 0], expected)


def test_a_triangular_spectrum_has_its_known_autocovariance():
    covariances = Spectrum((2 - 4 * knots(1))[None, None]).autocovariance(3)[0, 0]
    odd = 4 / np.pi**2
    np.testing.assert_allclose(covariances, [odd / 9, 0, odd, 1, odd, 0, odd / 9], atol=1e-12)


def test_octaves_of_a_triangular_spectrum_are_its_values_at_their_middles():
    octaves = Spectrum((2 - 4 * knots(1))[None, None]).octaves(16)[0, 0]
    np.testing.assert_allclose(octaves, 2 - 1.5 * 0.5 ** np.arange(16))


@given(st.integers(0, 1000), st.integers(1, 6))
def test_variances_are_the_quadratic_form_of_the_autocovariance(seed, taps):
    spectrum = random_spectrum(seed, 2)
    down, across = np.random.default_rng(seed).normal(size=(2, 1, taps))
    lags = np.subtract.outer(np.arange(taps), np.arange(taps)) + taps - 1
    covariance = spectrum.autocovariance(taps - 1)[0, 0][lags[:, :, None, None], lags]
    expected = np.einsum("a,b,c,d,abcd", down[0], down[0], across[0], across[0], covariance)
    assert spectrum.variances([down, across]).item() == pytest.approx(expected)


def test_coloured_noise_has_the_autocovariance():
    spectrum = Spectrum(np.multiply.outer(2 - 4 * knots(2), 0.5 + 2 * knots(2))[None, None])
    noise = spectrum.colour(np.random.default_rng(0).normal(size=(1, 1, 1, 400, 401)))[0, 0, 0]
    measured = [[np.mean(noise * np.roll(noise, (i, j), (0, 1))) for j in (-1, 0, 1)] for i in (-1, 0, 1)]
    np.testing.assert_allclose(measured, spectrum.autocovariance(1)[0, 0], atol=0.015)
