"""Stabilising the variance, and inverting without bias."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from suredenoise.noise.curves import PhotonCurve, ToneCurve

GRID = np.linspace(0, 255, 129)
TONE = ToneCurve(GRID, 10 + 80 * np.sin(GRID / 255 * np.pi) ** 2)


def counts(photons, read_sigma):
    rng = np.random.default_rng(0)
    values = 100 + 3.0 * rng.poisson(photons, 400_000) + read_sigma * rng.normal(size=400_000)
    return values, PhotonCurve(3, read_sigma**2 - 300, (100, 1000))


@pytest.mark.parametrize(("photons", "read_sigma"), [(5, 0), (200, 0), (1, 9), (50, 9)])
def test_stabilised_photon_noise_has_unit_variance(photons, read_sigma):
    values, curve = counts(photons, read_sigma)
    assert curve.stabilise(values).std() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("photons", "read_sigma"), [(0.3, 0), (2, 0), (200, 0), (2, 6)])
def test_removing_all_photon_noise_gives_the_mean(photons, read_sigma):
    values, curve = counts(photons, read_sigma)
    z = curve.stabilise(values)
    np.testing.assert_allclose(
        curve.restore(values, z - z.mean()), 100 + 3 * photons, atol=0.06 + photons / 2000
    )


@given(st.floats(0.01, 100), st.floats(-100, 100), st.floats(-1e4, 1e6))
def test_removing_nothing_changes_less_than_a_third_of_a_photon(gain, offset, value):
    restored = PhotonCurve(gain, offset, (0, 1)).restore(np.array([value]), np.zeros(1))
    assert abs(restored.item() - value) < gain / 3


@pytest.mark.parametrize("mean", [40, 70, 128, 200])
def test_a_tone_curve_stabilises_and_gives_back_the_mean(mean):
    values = mean + np.sqrt(TONE.variance(np.array(mean))) * np.random.default_rng(0).normal(size=400_000)
    z = TONE.stabilise(values)
    assert z.std() == pytest.approx(1, abs=0.03)
    np.testing.assert_allclose(TONE.restore(values, z - z.mean()), values.mean(), atol=0.03)


def test_a_tone_curve_leaves_values_far_outside_its_range():
    values = np.array([-3e38, -500, 900, 1e12])
    np.testing.assert_allclose(TONE.restore(values, np.zeros(4)), values, rtol=1e-7)


@pytest.mark.parametrize("curve", [TONE, PhotonCurve(2, -30, (0, 255))])
@pytest.mark.parametrize("dtype", ["uint8", ">u2", "uint64", "int16", "float32"])
def test_every_type_gives_the_values_of_doubles(curve, dtype):
    values, removed = np.arange(5000.0) % 256, np.linspace(-2, 2, 5000)
    for formula in (curve.variance, curve.stabilise, lambda x: curve.restore(x, removed)):
        np.testing.assert_array_equal(formula(values.astype(dtype)), formula(values), strict=True)
