import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from samples import gain, mse, noisy, photo, signal
from scipy.ndimage import gaussian_filter
from skimage import data

import suredenoise as sd
from suredenoise.methods.patches import method, shrinkage
from suredenoise.methods.patches.matching import match
from suredenoise.methods.patches.matrices import as_matrix
from suredenoise.methods.patches.noise import PatchNoise
from suredenoise.methods.patches.sweep import padded


@settings(max_examples=40)
@given(
    shape=st.tuples(st.integers(1, 3), st.integers(8, 45), st.integers(8, 45)),
    side=st.integers(2, 8),
    size=st.integers(8, 40),
    place=st.tuples(st.floats(0, 1), st.floats(0, 1)),
)
def test_a_group_holds_the_nearest_patches_of_its_window(shape, side, size, place):
    image, reach = noisy(np.zeros(shape), 1).astype(np.float32), 12
    row, column = (round(share * (length - side)) for share, length in zip(place, shape[1:], strict=True))
    guide, groups = padded(image, shape), np.empty((1, size), np.int64)
    match(guide, np.array([row]), np.array([column]), side, 2 * reach, groups)

    patches = sliding_window_view(image, (side, side), axis=(1, 2))
    distances = np.square(patches - patches[:, row, None, column, None]).sum(axis=(0, 3, 4))
    window = distances[max(row - reach, 0) : row + reach, max(column - reach, 0) : column + reach]
    found = groups[groups >= 0]
    assert found[0] == row * guide.shape[2] + column
    assert len(set(found)) == len(found)
    nearest = np.sort(window, axis=None)[:size]
    np.testing.assert_allclose(np.sort(distances[np.divmod(found, guide.shape[2])]), nearest, rtol=3e-3)


@pytest.mark.parametrize("side", [3, 6, 7, 8])
@pytest.mark.parametrize("is_white", [True, False])
def test_a_group_is_shrunk_by_the_matrix_formula(side, is_white):
    count, variance, lags = 13, 1.7, np.abs(np.arange(-7, 8))
    values, pilot = noisy(np.zeros((2, 1, side, count * side)), 2).astype(np.float32)
    correlation = None if is_white else 0.5 ** np.add.outer(lags, lags)[None]
    noise = PatchNoise(1, correlation).covariance(side)[0]
    total, weight = padded(np.zeros((2, side, count * side)), (2, side, count * side))
    planes = [padded(image, image.shape)[0] for image in (values, pilot)]
    levels, group = np.full(total.size, variance, np.float32), side * np.arange(count)[None]
    shrinkage.shrink(total, weight, *planes, group, side, levels, as_matrix(noise), is_white, 0.0)

    def rows(plane):
        return plane[:side, : count * side].reshape(side, count, side).swapaxes(0, 1).reshape(count, -1)

    spread, centred = np.cov(rows(pilot[0]).T, bias=True), rows(values[0]) - rows(values[0]).mean(axis=0)
    expected = centred @ np.linalg.solve(spread + variance * noise, variance * noise)
    np.testing.assert_allclose(rows(total) / rows(weight), expected, atol=2e-3)


def test_it_beats_blend_where_patterns_repeat():
    clean = data.brick()[:160, :160].astype(float)
    observed = noisy(clean, 25)
    calls = "blend", sd.NonLocal(rounds=1), sd.NonLocal()
    gains = [gain(sd.denoise(observed, call, sigma=25), observed, clean) for call in calls]
    assert np.diff(gains).min() > 0.1


def test_it_follows_correlated_noise():
    clean = photo(192)
    observed = clean + gaussian_filter(noisy(0 * clean, 40), 0.8)
    model = sd.estimate_noise(gaussian_filter(noisy(0 * clean, 40, seed=1), 0.8), "colored")
    gains = [gain(sd.denoise(observed, name, noise=model), observed, clean) for name in ("blend", "nonlocal")]
    assert 2 < gains[0] < gains[1]


def test_tiles_are_as_good_as_the_whole(monkeypatch):
    clean = photo(256)
    observed = noisy(clean, 25)
    whole = sd.denoise(observed, "nonlocal", sigma=25)
    monkeypatch.setattr(method, "_TILE_SAMPLES", 2**15)
    tiled, border = sd.denoise(observed, "nonlocal", sigma=25), np.s_[124:132]
    assert not np.array_equal(tiled, whole)
    assert mse(tiled, clean) < 1.02 * mse(whole, clean)
    assert mse(tiled[border], clean[border]) < 1.05 * mse(whole[border], clean[border])


def test_signals_are_pointed_to_blend():
    with pytest.raises(ValueError, match="for signals use 'blend'"):
        sd.denoise(signal(), "nonlocal")


@pytest.mark.parametrize("rounds", [0, 1.5, True])
def test_rounds_must_be_a_count(rounds):
    with pytest.raises(ValueError, match="rounds"):
        sd.NonLocal(rounds)


def test_the_estimated_error_is_close_to_the_true_one():
    clean = data.camera()[40:296, 130:386].astype(np.float32)
    results = [sd.analyze(noisy(clean, 25, seed=seed), "nonlocal", sigma=25) for seed in range(3)]
    true = np.mean([mse(result.data, clean) for result in results])
    assert np.mean([result.risk for result in results]) == pytest.approx(true, rel=0.07)
