import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from suredenoise.core.stretches import find_stretches


@given(st.integers(0, 900), st.integers(6, 100))
def test_a_run_is_found_to_the_sample(start, length):
    x, expected = np.random.default_rng(start).normal(size=(2, 1, 1000)), np.zeros((2, 1, 1000), bool)
    expected[1, 0, start : start + length] = True
    x[expected] = 3
    np.testing.assert_array_equal(find_stretches(x), expected)


@pytest.mark.parametrize("region", [np.s_[5:9, 60:64], np.s_[17], np.s_[:, 3]])
def test_patches_rows_and_columns_are_found(region):
    x, expected = np.random.default_rng(0).normal(size=(80, 90)), np.zeros((80, 90), bool)
    x[region], expected[region] = 0, True
    np.testing.assert_array_equal(find_stretches(x[None, None])[0, 0], expected)


@pytest.mark.parametrize("light", [0.02, 0.3, 3])
@pytest.mark.parametrize("shape", [(20_000,), (200, 200)])
def test_the_ties_of_counts_are_no_stretch(light, shape):
    found = find_stretches(np.random.default_rng(0).poisson(light, (1, 1, *shape)))
    assert found is None or found.mean() < 0.01
