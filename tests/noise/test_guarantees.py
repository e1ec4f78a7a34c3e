"""What holds for every method, whatever the noise."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from noise.scenes import blurred_noise, decibels, normal, photo

import suredenoise as sd

methods = pytest.mark.parametrize("method", sd.METHODS)
seeds = st.integers(0, 10**6)
few = settings(max_examples=6)


def scene(method, seed, side=64):
    """Peaks on a dark ground, from 0 to 1: an image, or for odd seeds a signal where the method takes one."""
    shape = (side * 24,) if seed % 2 and method != "nonlocal" else (side, side)
    peaks = np.exp(2 * blurred_noise(shape, 4, seed))
    return peaks / peaks.max()


@methods
@few
@given(seed=seeds, light=st.floats(-1.5, 1.5))
def test_counts_keep_their_total_and_their_sign(method, seed, light):
    clean = scene(method, seed)
    counts = np.random.default_rng(seed).poisson(10**light * clean / clean.mean())
    denoised = sd.denoise(counts, method)
    assert denoised.min() >= 0
    assert denoised.sum() == pytest.approx(counts.sum(), rel=0.002)


@methods
@few
@given(seed=seeds, fill=st.sampled_from([0, 0.3, -1e30]), sigma=st.sampled_from([None, 0.05]))
def test_a_constant_stretch_comes_back_exact(method, seed, fill, sigma):
    clean = scene(method, seed)
    noisy = clean + 0.05 * normal(clean.shape, seed + 1)
    distance = np.linalg.norm(np.indices(clean.shape) - len(clean) / 3, axis=0)
    noisy[stretch := distance < len(clean) / 5] = fill
    denoised = sd.denoise(noisy, method, sigma=sigma)
    np.testing.assert_array_equal(denoised[stretch], fill)
    assert (denoised[~stretch] != noisy[~stretch]).mean() > 0.9


@methods
@few
@given(seed=seeds, height=st.floats(1, 30), sign=st.sampled_from([-1, 1]))
def test_wild_values_stay_and_change_little_else(method, seed, height, sign):
    clean = scene(method, seed, 96)
    noisy = 1 + clean + 0.05 * normal(clean.shape, seed + 1)
    spoilt, places = noisy.copy(), np.random.default_rng(seed).choice(clean.size // 7, 4, replace=False) * 7
    spoilt.flat[places] = sign * 10**height
    with_them, without = sd.denoise(spoilt, method), sd.denoise(noisy, method)
    np.testing.assert_array_equal(with_them.flat[places], spoilt.flat[places])
    assert np.std(np.delete(with_them - without, places)) < 0.15 * 0.05


@methods
@few
@given(seed=seeds, sigma=st.floats(3, 10))
def test_no_result_is_worse_by_its_own_account(method, seed, sigma):
    clean = photo()[seed % 150 :][:96, 80:176]
    noisy = clean + sigma * normal(clean.shape, seed)
    result = sd.analyze(noisy, method)
    assert result.gain >= -1e-6
    assert decibels(clean, noisy, result.data) > -1


def test_a_fixed_threshold_is_tempered_only_when_the_noise_is_fitted():
    clean = photo()
    noisy = clean + 3 * normal(clean.shape)
    assert decibels(clean, noisy, sd.denoise(noisy, "universal", sigma=3)) < -2
    assert decibels(clean, noisy, sd.denoise(noisy, "universal")) > 0


@methods
@few
@given(seed=seeds)
def test_a_small_change_in_makes_a_small_change_out(method, seed):
    clean = scene(method, seed)
    noisy = clean + 0.05 * np.sqrt(clean + 0.1) * normal(clean.shape, seed + 1)
    nudged = noisy + 1e-5 * normal(clean.shape, seed + 2)
    assert np.std(sd.denoise(nudged, method) - sd.denoise(noisy, method)) < 0.1 * np.std(noisy - clean)


PATHS = {
    "blur": lambda clean, t: 10 * blurred_noise(clean.shape, 0.25 + 0.5 * t),
    "photons": lambda clean, t: 10 * (clean / 128 + 0.05) ** (t / 2) * normal(clean.shape),
    "position": lambda clean, t: 10 * np.linspace(0.3, 3, 256) ** t * normal(clean.shape),
}


@pytest.mark.parametrize("path", PATHS.values(), ids=PATHS)
def test_there_is_no_cliff_between_models(path):
    clean = photo()
    noisy = [clean + path(clean, t) for t in np.linspace(0, 1, 26)]
    results = [sd.analyze(each) for each in noisy]
    gains = [decibels(clean, each, result.data) for each, result in zip(noisy, results, strict=True)]
    assert results[0].noise.kind == "white" != results[-1].noise.kind
    assert np.abs(np.diff(gains)).max() < 0.8
    assert np.abs(np.diff(np.log([result.risk for result in results]))).max() < 0.3
