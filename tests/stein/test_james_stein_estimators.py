import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from suredenoise import stein

P, DRAWS = 8, 60_000
THETA = np.linspace(-0.5, 1.5, P)
TARGETS = {"zero": 0.0, "vector": np.linspace(0, 1, P), "mean": "mean"}
SIGMAS = {"equal": np.full(P, 1.5), "unequal": np.linspace(0.5, 2, P)}
every_form = pytest.mark.parametrize(
    ("target", "sigma", "positive_part", "dof"),
    list(itertools.product(TARGETS, SIGMAS, [True, False], [None, 4])),
)


def draws(theta, sigma=1.0):
    return theta + sigma * np.random.default_rng(0).normal(size=(DRAWS, np.shape(theta)[-1]))


def assert_mean(samples, expected):
    assert abs(samples.mean() - expected) < 4 * samples.std() / np.sqrt(len(samples))


def plain_losses(theta, **options):
    return np.square(stein.james_stein(draws(theta), positive_part=False, axis=1, **options) - theta).sum(
        axis=1
    )


@every_form
def test_every_form_beats_the_data_and_its_sure_is_unbiased(target, sigma, positive_part, dof):
    sigma = SIGMAS[sigma]
    x = draws(THETA, sigma)
    told = sigma * (np.sqrt(np.random.default_rng(1).chisquare(dof, (DRAWS, 1)) / dof) if dof else 1)
    options = {"target": TARGETS[target], "positive_part": positive_part, "dof": dof, "axis": 1}
    errors = stein.james_stein(x, told, **options) - THETA
    assert np.square(errors / sigma).mean() < 0.85
    assert stein.james_stein_sure(x, told, **options).risk == pytest.approx(
        np.square(errors).mean(), rel=0.025
    )


@every_form
@pytest.mark.parametrize("size", [0.3, 3])
def test_divergence_equals_finite_differences(target, sigma, positive_part, dof, size):
    x, sigma = size * np.random.default_rng(2).normal(size=P), SIGMAS[sigma]
    options = {"target": TARGETS[target], "positive_part": positive_part, "dof": dof}
    up, down = (stein.james_stein(x + step * np.eye(P), sigma, axis=1, **options) for step in (1e-6, -1e-6))
    assert stein.james_stein_sure(x, sigma, **options).dof == pytest.approx(
        np.trace(up - down) / 2e-6, abs=1e-5
    )


def test_steins_identity():
    x = draws(THETA, 2)
    g = stein.james_stein(x, 2, axis=1) - x
    assert_mean(((x - THETA) * g).sum(axis=1), 4 * (stein.james_stein_sure(x, 2, axis=1).dof / DRAWS - P))


@given(st.lists(st.floats(0.1, 50), min_size=3, max_size=20), st.floats(0.1, 10))
def test_closed_forms(x, sigma):
    x, p = np.array(x), len(x)
    share = (p - 2) * sigma**2 / (x @ x)
    assert stein.estimate_shrinkage(x, sigma) == pytest.approx(share)
    assert stein.james_stein(x, sigma) == pytest.approx(max(1 - share, 0) * x)
    assert stein.james_stein(x, sigma, positive_part=False, dof=6) == pytest.approx((1 - 0.75 * share) * x)
    total = p * stein.james_stein_sure(x, sigma, positive_part=False).risk
    assert total == pytest.approx(sigma**2 * (p - (p - 2) * share))


def test_the_positive_part_is_better():
    assert (
        np.square(stein.james_stein(draws(THETA), axis=1) - THETA).sum(axis=1).mean()
        < plain_losses(THETA).mean()
    )


@pytest.mark.parametrize("positive_part", [True, False])
@pytest.mark.parametrize("target", [0, "mean"])
@pytest.mark.parametrize("dof", [None, 3])
def test_zero_gives_no_nan(target, positive_part, dof):
    options = {"target": target, "positive_part": positive_part, "dof": dof}
    assert stein.james_stein(np.zeros(5), **options).tolist() == [0] * 5
    assert np.isfinite(stein.james_stein_sure(np.zeros(5), **options).risk)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    scaled = stein.james_stein(3 * THETA * unit, unit, target="mean") / unit
    np.testing.assert_allclose(scaled, stein.james_stein(3 * THETA, target="mean"))


@pytest.mark.parametrize(("p", "norm"), [(5, 0), (6, 2), (10, 5), (30, 4)])
def test_exact_risks_agree_with_simulation(p, norm):
    theta = np.full(p, norm / np.sqrt(p))
    assert_mean(plain_losses(theta), stein.james_stein_risk(p, norm))
    theta = np.append(3 + theta, 3)
    assert_mean(
        plain_losses(theta, target="mean"), stein.grand_mean_risk(p + 1, np.linalg.norm(theta - theta.mean()))
    )


@pytest.mark.parametrize("p", [3, 10, 10**6])
@pytest.mark.parametrize("square", [1e-9, 1, 300, 1.9e5, 2.1e5, 1e6])
def test_exact_risk_equals_the_poisson_sum(p, square):
    k = np.arange(max(int(square / 2) - 9000, 0), square / 2 + 9000)
    mean = np.average(1 / (p - 2 + 2 * k), weights=stats.poisson.pmf(k, square / 2))
    assert stein.james_stein_risk(p, square**0.5) == pytest.approx(p - (p - 2) ** 2 * mean, abs=1e-7)


@given(st.integers(3, 10**6), st.floats(0, 1e3) | st.floats(0, 1e300))
def test_risk_lies_between_two_and_its_bound(p, norm):
    assert stein.james_stein_risk(p, 0) == 2
    assert (
        2
        <= stein.james_stein_risk(p, norm)
        <= stein.james_stein_risk_bound(p, norm) * (1 + 1e-12)
        <= p + 1e-5
    )


def test_empirical_bayes():
    theta = 2 * np.random.default_rng(5).normal(size=(DRAWS, P))
    assert_mean(stein.estimate_shrinkage(draws(theta), axis=1), 1 / 5)
    assert_mean(plain_losses(theta), stein.bayes_risk(P, 2))
    assert_mean(np.square(0.8 * draws(theta) - theta).sum(axis=1), stein.oracle_risk(P, 2))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: stein.james_stein([1, 2]), ValueError, "x needs at least 3"),
        (lambda: stein.james_stein([1, 2, 3], target="mean"), ValueError, "x needs at least 4"),
        (lambda: stein.james_stein([1, 2, np.nan]), ValueError, "x must be finite"),
        (lambda: stein.james_stein(THETA, 0), ValueError, "sigma must be above"),
        (lambda: stein.james_stein(THETA, [1, 2]), ValueError, "sigma has the shape"),
        (lambda: stein.james_stein(THETA, target="median"), ValueError, "target must"),
        (lambda: stein.james_stein(THETA, dof=0), ValueError, "dof must"),
        (lambda: stein.james_stein(THETA, axis=1), ValueError, "axis must"),
        (lambda: stein.james_stein_risk(2, 1), ValueError, "p must.*at least 3"),
        (lambda: stein.james_stein_risk(3.5, 1), TypeError, "p must"),
        (lambda: stein.james_stein_risk(3, -1), ValueError, "theta_norm must"),
        (lambda: stein.grand_mean_risk(3, 1), ValueError, "p must.*at least 4"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
