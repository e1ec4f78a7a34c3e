"""James–Stein for a matrix, which shrinks its singular values (Efron and Morris, 1972)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from suredenoise.core.arrays import Array
from suredenoise.stein.checks import number_between, real_array
from suredenoise.stein.formulas import shrunk_share, unbiased_risk
from suredenoise.stein.unbiased import RiskEstimate


def _decomposed(x: Any, sigma: Any, positive_part: bool) -> tuple[Array, Array, Array, Array]:
    """The singular vectors, the singular values in noise levels, and the share of each to remove."""
    x, sigma = real_array(x, "x"), number_between(sigma, "sigma", 0)
    if x.ndim != 2 or abs(x.shape[0] - x.shape[1]) < 2:
        raise ValueError(f"x must be a matrix whose sides differ by at least 2, not of shape {x.shape}")
    left, values, right = np.linalg.svd(x / sigma, full_matrices=False)
    penalty = abs(x.shape[0] - x.shape[1]) - 1
    if not positive_part and values[-1] <= values[0] * 1e-14:
        raise ValueError("x must have full rank, unless positive_part is True")
    return left, values, right, shrunk_share(values**2, penalty) if positive_part else penalty / values**2


def efron_morris(x: ArrayLike, sigma: float = 1.0, *, positive_part: bool = True) -> Array:
    """Efron and Morris's estimate of a matrix of means: X(I − (n − p − 1)σ²(XᵀX)⁻¹), for n > p + 1.

    Each singular value s becomes s − (n − p − 1)σ²/s. Its expected squared error is below that of `x` at
    every mean, and far below where the mean has a low rank. With one column it is James–Stein.

    Parameters
    ----------
    x
        A real matrix, either way round. Its sides must differ by at least 2.
    sigma
        The standard deviation of its independent noise.
    positive_part
        Never shrink a singular value past zero. It lowers the risk further.

    Examples
    --------
    >>> from suredenoise import stein
    >>> stein.efron_morris([[1.0, -1.0, 1.0, 1.0]]).round(6).tolist()
    [[0.5, -0.5, 0.5, 0.5]]
    """
    left, values, right, share = _decomposed(x, sigma, positive_part)
    estimate: Array = sigma * (left * (values * (1 - share))) @ right
    return estimate


def efron_morris_sure(x: ArrayLike, sigma: float = 1.0, *, positive_part: bool = True) -> RiskEstimate:
    """SURE for `efron_morris` with the same arguments. Its `dof` is the divergence, in closed form.

    Examples
    --------
    >>> from suredenoise import stein
    >>> round(stein.efron_morris_sure([[1.0, -1.0, 1.0, 1.0]]).dof, 6)
    3.0
    """
    left, values, right, share = _decomposed(x, sigma, positive_part)
    size, kept, active = len(left) * right.shape[1], 1 - share, share != 1
    # An estimator that takes each s to f(s) has the divergence Σ f'(s) + |n − p| Σ f(s)/s, plus, for each
    # pair, 2(s f(s) − t f(t))/(s² − t²). That ratio is 1 where both are kept, and 0 where neither is.
    energies = values**2
    across = (kept * energies)[active, None] / np.subtract.outer(energies[active], energies[~active])
    pairs = active.sum() * (active.sum() - 1) + 2 * across.sum()
    dof = float((1 + share)[active].sum() + abs(len(left) - right.shape[1]) * kept.sum() + pairs)
    risk = unbiased_risk(float(np.sum(share**2 * energies)), size, dof)
    return RiskEstimate(sigma**2 * risk / size, dof)


def spiked_share(energies: Array, rows: float, columns: Array | float) -> Array:
    """The share of each singular value that is best kept in a large matrix of low rank and unit noise.

    `energies` are the squared singular values. It is 0 up to the noise's edge (Gavish and Donoho, 2017), and
    with no `columns` to estimate it is James–Stein's 1 − rows/energy.
    """
    above = (energies - rows - columns).clip(0)
    share: Array = np.sqrt((above**2 - 4 * rows * columns).clip(0)) / np.maximum(energies, 1e-30)
    return share
