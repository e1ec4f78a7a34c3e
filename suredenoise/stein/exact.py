"""Exact risks of the James–Stein estimator without its positive part: totals, at unit noise."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from suredenoise.core.arrays import Array
from suredenoise.stein.checks import non_negative, whole_number

_SERIES_FROM = 1e5
_FAR = 1e100
"""A norm whose square is finite, and beyond which no risk changes."""


def _plain(values: Array) -> Any:
    return values if values.ndim else float(values)


def _squared(norm: ArrayLike, argument: str) -> Array:
    squares: Array = np.square(np.minimum(non_negative(norm, argument), _FAR))
    return squares


def _mean_kept(penalty: int, squared_norm: float) -> float:
    """E[2K/(penalty + 2K)] for K ~ Poisson(squared_norm/2). In this form the risk suffers no cancellation."""
    mean = squared_norm / 2
    if mean == 0:
        return 0.0
    if mean > _SERIES_FROM:
        # An expansion in the central moments of 2K, whose next term is below rounding here.
        total = penalty + squared_norm
        share = squared_norm / total
        moments = 2 * share / total + (12 * share**2 - 4 * share) / total / total
        return share - penalty / total * moments
    reach = 10 * math.sqrt(mean) + 20
    k = np.arange(max(math.floor(mean - reach), 0), mean + reach)
    logs = np.append(0, np.cumsum(math.log(mean) - np.log(k[1:])))
    return float(np.average(2 * k / (penalty + 2 * k), weights=np.exp(logs - logs.max())))


def _risk(p: int, squared_norms: Array) -> Any:
    kept = np.reshape(
        [_mean_kept(p - 2, square) for square in squared_norms.ravel().tolist()], squared_norms.shape
    )
    return _plain(2 + (p - 2) * kept)


def james_stein_risk(p: int, theta_norm: ArrayLike) -> Any:
    """The risk p − (p − 2)² E[1/(p − 2 + 2K)], with K ~ Poisson(‖θ‖²/2).

    Parameters
    ----------
    p
        The dimension, 3 or more.
    theta_norm
        The distance from θ to the target, in noise levels: a number or an array.

    Examples
    --------
    >>> from suredenoise import stein
    >>> stein.james_stein_risk(10, [0, 3, 30]).round(2).tolist()
    [2.0, 5.99, 9.93]
    """
    return _risk(whole_number(p, "p", 3), _squared(theta_norm, "theta_norm"))


def james_stein_risk_bound(p: int, theta_norm: ArrayLike) -> Any:
    """The upper bound p − (p − 2)²/(p − 2 + ‖θ‖²) on `james_stein_risk`.

    Examples
    --------
    >>> from suredenoise import stein
    >>> round(stein.james_stein_risk_bound(10, 3), 2)
    6.24
    """
    penalty, squares = whole_number(p, "p", 3) - 2, _squared(theta_norm, "theta_norm")
    return _plain(2 + penalty * squares / (penalty + squares))


def grand_mean_risk(p: int, deviation_norm: ArrayLike) -> Any:
    """The risk of shrinking toward the grand mean: 1 for the mean, and James–Stein's in the other p − 1.

    Parameters
    ----------
    p
        The dimension, 4 or more.
    deviation_norm
        ‖θ − mean(θ)‖ in noise levels: a number or an array.

    Examples
    --------
    >>> from suredenoise import stein
    >>> stein.grand_mean_risk(10, 0)
    3.0
    """
    return 1 + _risk(whole_number(p, "p", 4) - 1, _squared(deviation_norm, "deviation_norm"))


def bayes_risk(p: int, tau: ArrayLike) -> Any:
    """James–Stein's mean risk when θ ~ N(0, τ²I): p − (p − 2)B, with B = 1/(1 + τ²).

    Examples
    --------
    >>> from suredenoise import stein
    >>> stein.bayes_risk(10, tau=1)
    6.0
    """
    p = whole_number(p, "p", 3)
    return _plain(p - (p - 2) / (1 + _squared(tau, "tau")))


def oracle_risk(p: int, tau: ArrayLike) -> Any:
    """The mean risk p − pB of the Bayes rule (1 − B)X, which knows τ. Not knowing it costs 2B.

    Examples
    --------
    >>> from suredenoise import stein
    >>> stein.oracle_risk(10, tau=1)
    5.0
    """
    p = whole_number(p, "p", 1)
    return _plain(p - p / (1 + _squared(tau, "tau")))
