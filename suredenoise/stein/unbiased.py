"""SURE for any estimator, with its divergence given or measured by Monte Carlo probes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from suredenoise.core.arrays import Array, energy
from suredenoise.stein.checks import finite_array, non_negative, number_between, real_array, whole_number
from suredenoise.stein.formulas import unbiased_risk
from suredenoise.stein.probe import Probe, probe_stream, signs

Seed = int | np.random.Generator | None

_PROBED_SAMPLES = 2**17
_MOST_PROBES = 32
_LEAST_SPACINGS = 8


@dataclass(frozen=True)
class RiskEstimate:
    """Stein's unbiased estimate of an estimator's error.

    Attributes
    ----------
    risk
        The mean squared error per sample. Being unbiased, it can be negative.
    dof
        The effective degrees of freedom: the estimator's divergence, p + div g.
    standard_error, dof_standard_error
        What the Monte Carlo probes add to the uncertainty of each: 0 without probes, and NaN with only one.
        They leave out SURE's own scatter about the true error.
    """

    risk: float
    dof: float
    standard_error: float = 0.0
    dof_standard_error: float = 0.0


def probe_key(rng: Seed) -> int:
    """The number that picks a stream of probes. A generator gives one draw."""
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**63))
    return 0 if rng is None else whole_number(rng, "rng, unless it is a Generator or None,", 0)


def evaluate(estimator: Callable[[Array], Any], x: Array, argument: str) -> Array:
    """The estimator's checked output. Copies guard against one that works in place or reuses a buffer."""
    output = finite_array(estimator(x.copy()), f"the output of {argument}")
    if output.shape != x.shape:
        raise ValueError(f"{argument} must return x's shape {x.shape}, not {output.shape}")
    return output.copy()


def _parts(x: Array) -> int:
    return 2 if x.dtype.kind == "c" else 1


def _residual(x: Array, output: Array) -> float:
    return float(energy(np.subtract(output, x, dtype=np.result_type(x, output, np.float64))).mean())


def _risk(residual: float, x: Array, sigma: Array, derivative: Array) -> tuple[float, float]:
    """The risk and degrees of freedom, from each output's derivative by its own input."""
    variance = np.square(sigma)
    risk = unbiased_risk(residual, float(variance.mean()), float(np.mean(variance * derivative)))
    return risk, _parts(x) * float(derivative.sum())


def probed_risk(
    respond: Callable[[Array], Array],
    x: Array,
    output: Array,
    sigma: Array,
    key: int,
    probes: int | None,
    step: float,
) -> RiskEstimate:
    """SURE with the divergence from finite differences along random signs."""
    if probes is None:
        probes = min(max(_PROBED_SAMPLES // x.size, 2), _MOST_PROBES)
    probes, step = whole_number(probes, "probes", 1), number_between(step, "step", 0)
    generator, noisy = probe_stream(key), sigma > 0
    # On a large offset, a small step would be lost to rounding.
    length = noisy * np.maximum(step * sigma / math.sqrt(_parts(x)), _LEAST_SPACINGS * np.spacing(np.abs(x)))
    residual = _residual(x, output)

    def trial() -> tuple[float, float]:
        direction = signs(generator, x.shape)
        if x.dtype.kind == "c":
            direction = direction + 1j * signs(generator, x.shape)
        probe = Probe(direction * length / step, step)
        nudged = probe.nudged(x).astype(x.dtype)
        slopes, taken = probe.response(respond(nudged), output), probe.response(nudged, x)
        slopes = np.divide(slopes, taken, out=np.ones_like(slopes), where=noisy)
        return _risk(residual, x, sigma, slopes.real)

    trials = np.array([trial() for _ in range(probes)])
    unit = np.maximum(np.abs(trials).max(axis=0), 1e-300)  # since the square of a risk can overflow
    errors = (
        unit * (trials / unit).std(axis=0, ddof=1) / math.sqrt(probes) if probes > 1 else np.full(2, np.nan)
    )
    return RiskEstimate(*trials.mean(axis=0).tolist(), *errors.tolist())


def sure(
    estimator: Callable[[Array], Any],
    x: ArrayLike,
    sigma: ArrayLike,
    *,
    divergence: ArrayLike | Callable[[Array], Any] | None = None,
    rng: Seed = None,
    probes: int | None = None,
    step: float = 0.02,
) -> RiskEstimate:
    """Estimate any estimator's mean squared error from noisy data alone.

    For the estimator x + g(x), the total is pσ² + ‖g‖² + 2σ² div g. It is unbiased when the noise is Gaussian
    and independent, and the estimator is continuous. A hard threshold is not.

    Parameters
    ----------
    estimator
        Takes an array like `x` and returns one of the same shape. Integers reach it as floats, unscaled.
    x
        The noisy data, of any shape. For complex data, the divergence counts real and imaginary parts.
    sigma
        The noise's standard deviation: a number, or an array that broadcasts to `x`.
    divergence
        That of the whole estimator, p + div g: a number, or a function of `x` that returns it. With unequal
        `sigma`, give its terms, in `x`'s shape. By default it is measured with random probes.
    rng
        A seed or a generator that picks the probes. They never repeat noise simulated from the same seed, and
        by default they are the same in every call.
    probes
        How many, each costing one call of the estimator. By default 2 for large data, and up to 32 for small.
    step
        The probes' size, in noise levels.

    Examples
    --------
    >>> import numpy as np
    >>> from suredenoise import stein
    >>> x = np.random.default_rng(0).normal(size=10_000)  # the truth is 0, so halving leaves 0.25
    >>> estimate = stein.sure(lambda x: x / 2, x, sigma=1)
    >>> round(estimate.risk, 2), round(estimate.dof)
    (0.25, 5000)
    """
    if not callable(estimator):
        raise TypeError(f"estimator must be a function of x, not {type(estimator).__name__}")
    values = finite_array(x, "x")
    levels = non_negative(sigma, "sigma", values.shape)

    def respond(data: Array) -> Array:
        return evaluate(estimator, data, "estimator")

    output = respond(values)
    if divergence is None:
        return probed_risk(respond, values, output, levels, probe_key(rng), probes, step)
    terms = real_array(divergence(values.copy()) if callable(divergence) else divergence, "divergence")
    if not terms.ndim and levels.min() == levels.max():
        terms = np.broadcast_to(terms / values.size, values.shape)
    if terms.shape != values.shape:
        raise ValueError(f"divergence must have x's shape {values.shape}, or be a number if sigma is one")
    return RiskEstimate(*_risk(_residual(values, output), values, levels, terms / _parts(values)))
