"""What every method in the table must do."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ball, colour_photo, gain, mse, noisy, photo, signal

import suredenoise as sd

methods = pytest.mark.parametrize("method", sd.METHODS)
signal_methods = pytest.mark.parametrize("method", [name for name in sd.METHODS if name != "nonlocal"])


@methods
@pytest.mark.parametrize("make", [photo, colour_photo, ball])
def test_it_gains_and_knows_its_error(method, make):
    clean = make()
    observed = noisy(clean, 30)
    before = observed.copy()
    result = sd.analyze(observed, method, sigma=30)
    np.testing.assert_array_equal(observed, before)
    np.testing.assert_array_equal(result.data, sd.denoise(observed, method, sigma=30))
    assert gain(result.data, observed, clean) > 2
    if result.risk is not None:
        low, high = result.risk_interval
        assert 0 <= low <= result.risk <= high
        assert abs(result.risk - mse(result.data, clean)) < high - low
        assert 0 < result.dof < clean.size


@signal_methods
def test_an_item_does_not_depend_on_its_neighbours(method):
    rows = np.stack(
        [noisy(signal(name, 700), level) for name, level in [("Bumps", 1), ("Blocks", 0.2), ("Doppler", 3)]]
    )
    together = sd.denoise(rows, method, axes=-1)
    np.testing.assert_allclose(together, [sd.denoise(row, method) for row in rows], atol=1e-4)


@methods
def test_workers_never_change_the_result(method):
    observed = noisy(np.tile(photo(200), (2, 2)), 20).astype(np.float32)
    np.testing.assert_array_equal(
        sd.denoise(observed, method, workers=1), sd.denoise(observed, method, workers=3)
    )


@methods
@settings(max_examples=12)
@given(shape=st.tuples(st.integers(8, 41), st.integers(8, 41)), depth=st.sampled_from([(), (1,), (2,), (9,)]))
def test_any_shape_comes_back_finite(method, shape, depth):
    observed = noisy(np.zeros(depth + shape), 1)
    denoised = sd.denoise(observed, method, sigma=1)
    assert denoised.shape == observed.shape
    assert mse(denoised, 0) < mse(observed, 0)


@methods
def test_gaps_stay_and_nothing_rings_beside_them(method):
    clean = photo() + 5000
    observed = noisy(clean, 20)
    observed[40:70, 30:90], observed[100], observed[5, 5], observed[9, 120] = np.nan, np.nan, np.inf, -np.inf
    result = sd.analyze(observed, method)
    gaps = ~np.isfinite(observed)
    np.testing.assert_array_equal(result.data[gaps], observed[gaps])
    assert np.isfinite(result.data[~gaps]).all()
    assert result.missing == gaps.sum()
    rim = np.zeros_like(gaps)
    rim[37:73, 27:93] = True
    rim &= ~gaps
    whole = sd.denoise(noisy(clean, 20), method)
    assert mse(result.data[rim], clean[rim]) < 1.6 * mse(whole[rim], clean[rim])


@methods
def test_complex_data_gains(method):
    clean = photo(64) * np.exp(1j * np.linspace(0, 3, 64))
    observed = noisy(clean, 30) + 1j * noisy(0 * clean.real, 30, seed=1)
    denoised = sd.denoise(observed.astype(np.complex64), method)
    assert denoised.dtype == np.complex64
    assert gain(denoised, observed, clean) > 2


@methods
def test_a_level_for_each_sample_is_followed(method):
    clean = photo()
    sigma = np.where(np.arange(128) < 64, 2.0, 40.0) * np.ones((128, 1))
    observed = noisy(clean, sigma)
    result = sd.analyze(observed, method, sigma=sigma)
    assert gain(result.data[:, 64:], observed[:, 64:], clean[:, 64:]) > 2
    assert (
        mse(result.data[:, :32], clean[:, :32])
        < mse(sd.denoise(observed, method, sigma=28)[:, :32], clean[:, :32]) / 2
    )
    if result.risk is not None:
        assert abs(result.risk - mse(result.data, clean)) < np.diff(result.risk_interval)


@methods
@pytest.mark.parametrize("observed", [np.full((20, 20), 3.5), np.zeros((20, 20)), np.full((20, 20), np.nan)])
def test_constant_data_is_returned_as_it_is(method, observed):
    np.testing.assert_array_equal(sd.denoise(observed, method), observed)
    np.testing.assert_array_equal(sd.analyze(observed, method, sigma=2).data, observed)


@methods
def test_a_huge_fill_value_does_no_harm(method):
    clean = photo().astype(np.float32)
    observed = noisy(clean, 20).astype(np.float32)
    observed[:10, :10] = np.finfo(np.float32).min
    denoised = sd.denoise(observed, method, sigma=20)
    assert np.isfinite(denoised).all()
    assert mse(denoised[64:], clean[64:]) < 1.5 * 20**2


@methods
def test_progress_rises_to_one(method):
    seen = []
    sd.analyze(noisy(np.tile(photo(), (3, 1, 1)), 20), method, progress=seen.append)
    assert seen == sorted(seen)
    assert seen[0] >= 0
    assert seen[-1] == pytest.approx(1)
