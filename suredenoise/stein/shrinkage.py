"""The James–Stein estimators, and their SURE in closed form."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from suredenoise.core.arrays import Array
from suredenoise.stein.checks import number_between, real_array, whole_number
from suredenoise.stein.formulas import shrunk_divergence, shrunk_share, unbiased_risk
from suredenoise.stein.unbiased import RiskEstimate


@dataclass(frozen=True)
class _Shrinkage:
    """The estimate x − share·deviation. Values for each vector keep their axes, with length 1."""

    x: Array
    sigma: Array
    deviation: Array
    leverage: Array
    """Each coordinate's weight in the target: 0 unless that is the mean."""
    free: int
    """The dimensions that are shrunk."""
    energy: Array
    """Of the deviation, in noise levels."""
    penalty: float
    share: Array


def _shrinkage(x: Any, sigma: Any, target: Any, positive_part: bool, dof: Any, axis: Any) -> _Shrinkage:
    x = real_array(x, "x")
    sigma = real_array(sigma, "sigma", x.shape)
    if (sigma <= 0).any():
        raise ValueError(f"sigma must be above zero, not {sigma.min():g}")
    if axis is not None and whole_number(axis, "axis", -x.ndim) >= x.ndim:
        raise ValueError(f"axis must be below {x.ndim} for x of shape {x.shape}, not {axis}")
    to_mean = isinstance(target, str)
    if to_mean and target != "mean":
        raise ValueError(f"target must be a number, a vector or 'mean', not {target!r}")
    p = x.size if axis is None else x.shape[axis]
    if p < 3 + to_mean:
        form = " toward the mean" if to_mean else ""
        raise ValueError(f"x needs at least {3 + to_mean} coordinates for James–Stein{form}, but has {p}")

    if to_mean:
        precision = np.square(sigma.min(axis, keepdims=True) / sigma)
        leverage = precision / precision.sum(axis, keepdims=True)
        deviation = x - (leverage * x).sum(axis, keepdims=True)
    else:
        leverage, deviation = np.zeros(()), x - real_array(target, "target", x.shape)
    with np.errstate(over="ignore"):  # an infinite energy rightly removes nothing
        energy = np.square(deviation / sigma).sum(axis, keepdims=True)
    free = p - to_mean
    penalty = (free - 2) * (1.0 if dof is None else number_between(dof, "dof", 0) / (dof + 2))
    # At the target itself there is no direction to overshoot in, so both forms stay there.
    share = (
        shrunk_share(energy, penalty)
        if positive_part
        else penalty / np.where(energy > 1e-300, energy, penalty)
    )
    return _Shrinkage(x, sigma, deviation, leverage, free, energy, penalty, share)


def james_stein(
    x: ArrayLike,
    sigma: ArrayLike = 1.0,
    *,
    target: ArrayLike | Literal["mean"] = 0.0,
    positive_part: bool = True,
    dof: float | None = None,
    axis: int | None = None,
) -> Array:
    """The James–Stein estimate of θ: target + (1 − (p − 2)σ²/‖x − target‖²)(x − target).

    Its expected squared error is below that of `x` at every θ.

    Parameters
    ----------
    x
        Three or more real observations.
    sigma
        The noise's standard deviation: a number, or one for each coordinate. Unequal ones are handled by
        rescaling, so the guarantee is then for the weighted loss Σ (estimate − θ)²/σ², and the mean is
        weighted by 1/σ².
    target
        A number or a vector fixed in advance, or ``"mean"`` for the grand mean, which uses p − 3 and needs
        four observations.
    positive_part
        Never shrink past the target. It lowers the risk further.
    dof
        Says that `sigma` is an independent estimate s with ν degrees of freedom. σ² becomes νs²/(ν + 2).
    axis
        The axis of the coordinates, if `x` holds many vectors. By default all of `x` is one.

    Examples
    --------
    >>> from suredenoise import stein
    >>> stein.james_stein([1.0, -1.0, 1.0, 1.0]).tolist()
    [0.5, -0.5, 0.5, 0.5]
    >>> stein.james_stein([9.0, 11.0, 9.0, 11.0], target="mean").tolist()
    [9.25, 10.75, 9.25, 10.75]
    """
    fit = _shrinkage(x, sigma, target, positive_part, dof, axis)
    estimate: Array = fit.x - fit.share * fit.deviation
    return estimate


def james_stein_sure(
    x: ArrayLike,
    sigma: ArrayLike = 1.0,
    *,
    target: ArrayLike | Literal["mean"] = 0.0,
    positive_part: bool = True,
    dof: float | None = None,
    axis: int | None = None,
) -> RiskEstimate:
    """SURE for `james_stein` with the same arguments, in closed form.

    The plain form has the total pσ² − (p − 2)²σ⁴/‖x‖². Every form is unbiased for the unweighted squared
    error, with an estimated `sigma` too. Over many vectors, `risk` is the mean and `dof` the sum.

    Examples
    --------
    >>> from suredenoise import stein
    >>> estimate = stein.james_stein_sure([1.0, -1.0, 1.0, 1.0])
    >>> estimate.risk, estimate.dof
    (0.75, 3.0)
    """
    fit = _shrinkage(x, sigma, target, positive_part, dof, axis)
    variance, share = np.square(fit.sigma), fit.share
    unclipped = share != 1
    # `active` is `unclipped` when σ is known. Otherwise these weights make up for σ² being estimated by the
    # same s² that sets the share, by the chi-square form of Stein's identity.
    active, scaled_share = unclipped.astype(float), share
    if dof is not None:
        scaled_share = share * dof / (dof + 2)
        active = np.where(unclipped, 1, np.minimum(fit.energy / fit.penalty, 1) ** (dof / 2))
    radial = 2 * np.square(fit.deviation / fit.sigma / np.sqrt(np.maximum(fit.energy, 1e-300)))
    derivative = fit.leverage + active * ((1 - fit.leverage) * (1 - scaled_share) + scaled_share * radial)
    risks = unbiased_risk(np.square(share * fit.deviation), variance, variance * derivative)
    unshrunk = fit.x.size - share.size * fit.free
    return RiskEstimate(
        float(risks.mean()), unshrunk + float((unclipped * shrunk_divergence(share, fit.free)).sum())
    )


def estimate_shrinkage(x: ArrayLike, sigma: ArrayLike = 1.0, *, axis: int | None = None) -> Any:
    """The unbiased estimate (p − 2)σ²/‖x‖² of B = 1/(1 + τ²), when θ ~ N(0, τ²σ²I).

    The Bayes rule is (1 − B)x, and James–Stein is that rule with this estimate. It can pass 1, and is 1 at
    x = 0. The arguments are those of `james_stein`.

    Examples
    --------
    >>> from suredenoise import stein
    >>> stein.estimate_shrinkage([1.0, -1.0, 1.0, 1.0])
    0.5
    """
    share = _shrinkage(x, sigma, 0.0, False, None, axis).share.squeeze(axis)
    return share if share.ndim else float(share)
