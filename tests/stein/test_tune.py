import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from skimage.data import camera
from skimage.restoration import denoise_nl_means, denoise_tv_chambolle

import suredenoise as sd

CLEAN = 64 + camera()[100:196, 200:296] / 2
NOISY = CLEAN + np.random.default_rng(0).normal(0, 12, CLEAN.shape)
DENOISERS = {
    "tv": lambda x, strength, unit: denoise_tv_chambolle(x, weight=8 * strength * unit),
    "nlm": lambda x, strength, unit: denoise_nl_means(x, 5, 3, h=10 * strength * unit),
    "gaussian": lambda x, strength, unit: gaussian_filter(x, 0.8 * strength),
}


@pytest.mark.parametrize("name", DENOISERS)
@pytest.mark.parametrize(("dtype", "unit"), [("f8", 1), ("f4", 1), ("u1", 1), ("f4", 1e-6), ("f8", 1e9)])
def test_the_pick_is_the_best_and_its_risk_is_right(name, dtype, unit):
    x, grid = (unit * NOISY).astype(dtype), {"strength": [0.4, 1, 2.5], "unit": [unit]}
    tuning = sd.tune(DENOISERS[name], x, grid, sigma=12 * unit, probes=2)
    errors = [
        np.mean((DENOISERS[name](x * 1.0, **each.params) - unit * CLEAN) ** 2) for each in tuning.candidates
    ]
    assert tuning.params == tuning.candidates[np.argmin(errors)].params
    np.testing.assert_allclose(tuning.risks, errors, rtol=0.2)
    assert tuning.risk == tuning.risks.min()
    assert np.mean((tuning.data - unit * CLEAN) ** 2) == pytest.approx(min(errors), rel=0.01)


def test_sigma_is_estimated_for_each_channel():
    x = np.random.default_rng(0).normal(size=(96, 96, 3)) * [1, 2, 4]
    tuning = sd.tune(lambda x, gain: gain * x, x, [{"gain": 1}, {"gain": 0}])
    np.testing.assert_allclose(tuning.sigma, [1, 2, 4], rtol=0.1)
    assert tuning.params == {"gain": 0}
    assert tuning.risks[0] == pytest.approx(7, rel=0.15)


def test_a_table_comes_back_as_a_table():
    frame = pd.DataFrame({"a": NOISY[0], "b": NOISY[1], "label": "x"})
    tuning = sd.tune(gaussian_filter1d, frame, {"sigma": np.array([1, 2]), "axis": [0]})
    assert list(tuning.data.columns) == ["a", "b", "label"]
    assert np.shape(tuning.sigma) == (2,)


def test_candidates_meet_the_same_probes():
    tuning = sd.tune(gaussian_filter, NOISY, {"sigma": [1, 1]}, rng=np.random.default_rng(0), probes=1)
    assert tuning.risks[0] == tuning.risks[1]


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"denoiser": "tv"}, TypeError, "denoiser must"),
        ({"denoiser": lambda x, sigma: x[0]}, ValueError, "denoiser with {'sigma': 1} must return"),
        ({"grid": {"sigma": 1}}, TypeError, r"grid\['sigma'\]"),
        ({"grid": {"sigma": []}}, ValueError, "grid is empty"),
        ({"grid": [1, 2]}, TypeError, "grid must"),
        ({"x": [1.0, np.nan] * 9}, ValueError, "x must be finite"),
        ({"x": [1.0, 2.0]}, ValueError, "give sigma"),
        ({"sigma": [1, 2]}, ValueError, "sigma has the shape"),
    ],
)
def test_bad_input_is_named(change, error, message):
    with pytest.raises(error, match=message):
        sd.tune(**{"denoiser": gaussian_filter, "x": NOISY, "grid": {"sigma": [1]}} | change)
