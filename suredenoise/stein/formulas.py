"""The closed forms that the toolkit and the wavelet methods share."""

from typing import TypeVar

import numpy as np

from suredenoise.core.arrays import Array

Number = TypeVar("Number", float, Array)


def unbiased_risk(residual: Number, noise: Number, covariance: Number) -> Number:
    """SURE, from the energy removed, the noise's expected energy, and its covariance with the output.

    Under white noise these are ‖g‖², pσ² and σ²(p + div g).
    """
    risk: Number = residual - noise + 2 * covariance
    return risk


def shrunk_share(energy: Array, penalty: Array | float) -> Array:
    """What positive-part James–Stein removes of a block: min(1, λ/S²), and nothing when λ = 0."""
    share: Array = penalty / np.maximum(energy, np.maximum(penalty, np.finfo(energy.dtype).tiny))
    return share


def shrunk_divergence(share: Array, size: Array | float) -> Array:
    """The divergence of a block of `size` that keeps 1 − λ/S² of itself, given `share` = λ/S²."""
    return size - (size - 2) * share
