import subprocess
import sys

import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d

from suredenoise import stein

CLEAN = 3 * np.sin(np.arange(20_000) / 7)
NOISE = np.random.default_rng(0).normal(size=CLEAN.shape)


def smooth(x):
    return uniform_filter1d(x, 5, mode="wrap")


def test_a_given_divergence_gives_the_formula():
    x = CLEAN + 2 * NOISE
    expected = 4 + np.mean((smooth(x) - x) ** 2) + 2 * 4 * (0.2 - 1)
    for divergence in (len(x) / 5, lambda x: len(x) / 5, np.full(len(x), 0.2)):
        estimate = stein.sure(smooth, x, 2, divergence=divergence)
        assert (estimate.risk, estimate.dof, estimate.standard_error) == pytest.approx((expected, 4000, 0))


def test_probes_agree_with_the_closed_form_and_their_error_is_honest():
    x = (CLEAN + NOISE)[:12]
    exact = stein.james_stein_sure(x)
    probed = [stein.sure(stein.james_stein, x, 1, rng=seed, probes=8) for seed in range(100)]
    for value, error in (("risk", "standard_error"), ("dof", "dof_standard_error")):
        misses = np.array([getattr(each, value) - getattr(exact, value) for each in probed])
        assert abs(misses.mean()) < 0.4 * misses.std()
        assert np.mean([getattr(each, error) for each in probed]) == pytest.approx(misses.std(), rel=0.3)
    assert np.isnan(stein.sure(smooth, x, 1, probes=1).standard_error)


@pytest.mark.parametrize("sigma", [1, np.linspace(0, 2, len(CLEAN))], ids=["equal", "unequal"])
@pytest.mark.parametrize("noise", [NOISE, (NOISE + 1j * NOISE[::-1]) / 2**0.5], ids=["real", "complex"])
def test_risk_is_near_the_true_error(sigma, noise):
    def estimator(x):
        return 3 * np.tanh(smooth(x) / 3)

    x = CLEAN + sigma * noise
    assert stein.sure(estimator, x, sigma).risk == pytest.approx(
        np.mean(np.abs(estimator(x) - CLEAN) ** 2), rel=0.1
    )


def test_a_step_is_not_lost_on_a_large_offset():
    x = (1e6 + NOISE).astype(np.float32)
    assert stein.sure(lambda x: x / 2, x, 1).dof == pytest.approx(len(x) / 2)


@pytest.mark.parametrize("rng", [lambda: None, lambda: 0, lambda: np.random.default_rng(0)])
def test_probes_repeat_but_not_the_users_noise(rng):
    inputs = []
    first = stein.sure(lambda x: inputs.append(x) or smooth(x), NOISE, 1, rng=rng())
    assert first == stein.sure(smooth, NOISE, 1, rng=rng()) != stein.sure(smooth, NOISE, 1, rng=1)
    for simulated in (NOISE, np.random.default_rng(0).integers(0, 2, len(NOISE), np.int8)):
        assert abs(np.corrcoef(inputs[1] - inputs[0], simulated)[0, 1]) < 0.03


def test_estimators_may_work_in_place_or_reuse_a_buffer():
    x, buffer = NOISE.copy(), np.empty_like(NOISE)
    for estimator in (lambda x: np.divide(x, 2, out=x), lambda x: np.divide(x, 2, out=buffer)):
        assert stein.sure(estimator, x, 1).dof == pytest.approx(len(x) / 2)
    np.testing.assert_array_equal(x, NOISE)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"estimator": 3}, TypeError, "estimator must"),
        ({"estimator": lambda x: x[1:]}, ValueError, "estimator must return"),
        ({"estimator": lambda x: x * np.nan}, ValueError, "output of estimator"),
        ({"x": np.ma.masked_less(NOISE, 0)}, ValueError, "x must be finite"),
        ({"sigma": -1}, ValueError, "sigma must"),
        ({"sigma": np.abs(NOISE), "divergence": 3}, ValueError, "divergence must"),
        ({"rng": "a"}, TypeError, "rng"),
        ({"probes": 0}, ValueError, "probes must"),
        ({"step": 0}, ValueError, "step must"),
    ],
)
def test_bad_input_is_named(change, error, message):
    with pytest.raises(error, match=message):
        stein.sure(**{"estimator": smooth, "x": NOISE, "sigma": 1} | change)


def test_the_toolkit_imports_only_numpy():
    code = "import sys, suredenoise.stein; print(sorted({'scipy', 'pywt'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
