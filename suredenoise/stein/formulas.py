"""The closed forms that the toolkit and the wavelet methods share."""

from typing import TypeVar

import numpy as np

from suredenoise.core.arrays import Array

Number = TypeVar("Number", float, Array)

# Users simulate noise from small seeds, and a probe that repeats the noise gives a wrong divergence.
_PROBE_STREAM = 0x5D1E_C0DE_94F3_7A61_B28D_0E47


def unbiased_risk(residual: Number, noise: Number, covariance: Number) -> Number:
    """SURE, from the energy removed, the noise's expected energy, and its covariance with the output.

    Under white noise these are ‖g‖², pσ² and σ²(p + div g).
    """
    risk: Number = residual - noise + 2 * covariance
    return risk


def probe_stream(*key: int) -> np.random.Generator:
    """A generator for Monte Carlo probes that is independent of any seeded with `key` alone."""
    return np.random.default_rng(np.random.SeedSequence(_PROBE_STREAM, spawn_key=key))


def shrunk_share(energy: Array, penalty: Array | float) -> Array:
    """What positive-part James–Stein removes of a block: min(1, λ/S²), and nothing when λ = 0."""
    share: Array = penalty / np.maximum(energy, np.maximum(penalty, np.finfo(energy.dtype).tiny))
    return share


def shrunk_divergence(share: Array, size: Array | float) -> Array:
    """The divergence of a block of `size` that keeps 1 − λ/S² of itself, given `share` = λ/S²."""
    return size - (size - 2) * share


def signs(generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """A probe of ±1, which measures a trace with less variance than a Gaussian one."""
    return generator.integers(0, 2, shape, np.int8).astype(np.float32) * 2 - 1
