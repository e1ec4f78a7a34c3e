import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import suredenoise as sd


def risk(z, t):
    return len(z) - 2 * np.sum(np.abs(z) <= t) + np.minimum(np.square(z), t * t).sum()


def test_matlab_values(data_dir):
    known = json.loads((data_dir.parent / "reference" / "thselect.json").read_text())
    found = {rule: sd.select_threshold(known["x"], rule) for rule in known["expected"]}
    assert found == pytest.approx(known["expected"], abs=known["atol"])


@given(st.lists(st.floats(-8, 8) | st.integers(-3, 3), min_size=1, max_size=40))
def test_thresholds_equal_a_brute_force_search(z):
    cap = math.sqrt(2 * math.log(len(z)))
    assert sd.select_threshold(z) <= cap
    capped = [t for t in [*np.linspace(0, cap, 50), *np.abs(z)] if t <= cap]
    assert risk(z, sd.select_threshold(z)) == pytest.approx(min(risk(z, t) for t in capped))
    assert risk(z, sd.select_threshold(z, "rigrsure")) == pytest.approx(min(risk(z, abs(t)) for t in z))


def test_heursure_is_universal_only_for_sparse_bands():
    noise = np.random.default_rng(0).normal(size=1000)
    assert sd.select_threshold(noise, "heursure") == sd.select_threshold(noise, "sqtwolog")
    assert sd.select_threshold(3 * noise, "heursure") == sd.select_threshold(3 * noise, "rigrsure") < 1


def test_minimax_is_zero_for_short_vectors():
    assert sd.select_threshold(np.ones(32), "minimaxi") == 0 < sd.select_threshold(np.ones(33), "minimaxi")


@pytest.mark.parametrize(
    ("z", "rule", "error", "message"),
    [
        ([], "sure", ValueError, "z is empty"),
        ([1, np.nan], "sure", ValueError, "z must be finite"),
        ([1j], "sure", TypeError, "z must be real"),
        (["a"], "sure", TypeError, "z must hold"),
        ([1], "minimax", ValueError, "unknown rule.*minimaxi"),
    ],
)
def test_bad_input_is_named(z, rule, error, message):
    with pytest.raises(error, match=message):
        sd.select_threshold(z, rule)
