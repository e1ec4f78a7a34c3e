"""Measuring a divergence by Monte Carlo (Ramani, Blu and Unser, 2008).

For a random direction b with the noise's covariance, bᵀ(f(x + εb) − f(x))/ε estimates the noise's covariance
with f(x). Under unit white noise that is the divergence of f.
"""

from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, Shape

# Users simulate noise from small seeds, and a probe that repeats the noise gives a wrong divergence.
_PROBE_STREAM = 0x5D1E_C0DE_94F3_7A61_B28D_0E47


def probe_stream(*key: int) -> np.random.Generator:
    """A generator for probes that is independent of any seeded with `key` alone."""
    return np.random.default_rng(np.random.SeedSequence(_PROBE_STREAM, spawn_key=key))


def signs(generator: np.random.Generator, shape: Shape) -> Array:
    """White noise of ±1, which measures a trace with less variance than Gaussian noise."""
    return generator.integers(0, 2, shape, np.int8).astype(np.float32) * 2 - 1


@dataclass(frozen=True)
class Probe:
    direction: Array
    step: float

    def nudged(self, x: Array) -> Array:
        """The data a step along the direction, in double precision so that an offset does not swallow it."""
        return np.asarray(np.add(x, self.step * self.direction, dtype=np.result_type(x, np.float64)))

    def response(self, after: Array, before: Array) -> Array:
        """A function's derivative along the direction, from its values on the nudged and the plain data."""
        return np.asarray((after - before) / self.step)
