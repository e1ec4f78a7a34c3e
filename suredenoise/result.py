"""What `analyze` returns."""

from dataclasses import dataclass, field
from typing import Any

from suredenoise.noise import NoiseModel


@dataclass(frozen=True, eq=False)
class BandReport:
    """What a rule did in one wavelet band.

    All but the first three fields are numbers for one signal or grey image. Otherwise they are arrays
    shaped like ``Result.noise.sigma``, whose channels are the decorrelated ones.

    Attributes
    ----------
    level
        1 is the finest.
    orientation
        For each transformed axis, ``d`` for detail or ``a`` for approximation.
    size
        The number of coefficients.
    sigma
        The noise level, in the data's units.
    kept
        The share of coefficients that were not set to zero.
    threshold
        In the data's units, for the rules that have one.
    block, penalty
        James–Stein's block side, and its λ for unit noise.
    """

    level: int
    orientation: str
    size: int
    sigma: Any
    kept: Any
    threshold: Any = None
    block: Any = None
    penalty: Any = None


@dataclass(frozen=True, eq=False)
class Result:
    """Denoised data with its account.

    Attributes
    ----------
    data
        What `denoise` returns.
    noise
        The noise model that was used.
    risk
        SURE's estimate of the mean squared error per sample, in the data's units squared. `None` where no
        valid estimate exists.
    risk_interval
        A 95% interval for that error, which covers the uncertainty of an estimated noise level too.
    dof
        Effective degrees of freedom: the divergence of the estimator. `None` where there is no risk.
    bands
        What a rule did in each band. Empty for ``blend`` and ``nonlocal``.
    removed
        The root mean square of what was removed.
    item_risks
        The risk of each item and channel, shaped like ``noise.sigma``.
    missing
        The number of samples that were NaN, infinite or masked.
    method, wavelet, levels
        What was used. The last two are `None` for a method that combines several transforms.
    notes
        Why little was removed, or what to try.
    """

    data: Any = field(repr=False)
    noise: NoiseModel
    risk: float | None
    risk_interval: tuple[float, float] | None
    dof: float | None
    bands: tuple[BandReport, ...] = field(repr=False)
    removed: float
    item_risks: Any = field(repr=False)
    missing: int
    method: str
    wavelet: str | None
    levels: int | None
    notes: tuple[str, ...]
