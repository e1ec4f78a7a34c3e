import numpy as np
import pytest

from suredenoise import stein
from suredenoise.stein.matrix import spiked_share

rng = np.random.default_rng(0)
MEANS = np.outer(rng.normal(size=20), rng.normal(size=5)) * 3


@pytest.mark.parametrize("positive_part", [False, True])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_the_divergence_is_that_of_finite_differences(positive_part, turn):
    x = turn(np.random.default_rng(1).normal(MEANS, 2))

    def estimate(values):
        return stein.efron_morris(values, 2, positive_part=positive_part)

    steps = 1e-6 * np.eye(x.size).reshape(-1, *x.shape)
    slopes = sum(np.sum((estimate(x + step) - estimate(x)) * step) for step in steps) / 1e-12
    assert stein.efron_morris_sure(x, 2, positive_part=positive_part).dof == pytest.approx(slopes, rel=1e-4)


def test_it_is_the_papers_formula_and_its_sure_is_unbiased():
    draws = np.random.default_rng(2).normal(MEANS, size=(1500, *MEANS.shape))
    formula = draws[0] @ (np.eye(5) - 14 * np.linalg.inv(draws[0].T @ draws[0]))
    np.testing.assert_allclose(stein.efron_morris(draws[0], positive_part=False), formula)
    error = np.mean([(stein.efron_morris(x) - MEANS) ** 2 for x in draws])
    assert np.mean([stein.efron_morris_sure(x).risk for x in draws]) == pytest.approx(error, abs=0.015)
    assert error < np.mean([(stein.james_stein(x) - MEANS) ** 2 for x in draws]) / 2


def test_the_spiked_share_is_the_best_multiple_of_the_first_component():
    generator = np.random.default_rng(3)
    means = np.outer(generator.choice([-1, 1], 300), generator.choice([-1, 1], 600)) * 0.08
    left, values, right = np.linalg.svd(generator.normal(means), full_matrices=False)
    best = left[:, 0] @ means @ right[0] / values[0]
    assert spiked_share(values[:2] ** 2, 300, 600) == pytest.approx([best, 0], abs=0.05)


@pytest.mark.parametrize("x", [np.ones(5), np.ones((4, 5))])
def test_a_matrix_too_near_square_is_refused(x):
    with pytest.raises(ValueError, match="differ by at least 2"):
        stein.efron_morris(x)
