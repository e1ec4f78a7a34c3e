import numpy as np
import pytest
from samples import gain, mse, noisy, photo, signal
from scipy.ndimage import gaussian_filter
from skimage import data

import suredenoise as sd
from suredenoise.methods.patches import method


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
