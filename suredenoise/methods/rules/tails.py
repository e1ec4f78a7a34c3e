"""The tails of unit noise, for real coefficients and for the magnitudes of complex ones.

SciPy is slow to import, so it loads when a rule first needs it.
"""

import math
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array


def special() -> Any:
    import scipy.special

    return scipy.special


def passed_with(chance: Array, is_complex: bool) -> Array:
    """The threshold that the magnitude of noise passes with this chance."""
    threshold: Array = np.sqrt(-2 * np.log(chance)) if is_complex else -special().ndtri(chance / 2)
    return threshold


def as_complex_magnitude(real: Array) -> Array:
    """The magnitude that complex noise passes as rarely as real noise passes this one."""
    return passed_with(special().erfc(real / math.sqrt(2)), is_complex=True)


def as_real_magnitude(magnitude: Array) -> Array:
    """The inverse of `as_complex_magnitude`."""
    real: Array = -special().ndtri_exp(-np.square(magnitude, dtype=np.float64) / 2 - math.log(2))
    return real


def density(x: Array) -> Array:
    values: Array = np.exp(-np.square(x) / 2) / math.sqrt(2 * math.pi)
    return values


def mills_ratio(x: Array) -> Array:
    """The normal upper tail over the density, which stays accurate where both vanish."""
    ratio: Array = math.sqrt(math.pi / 2) * special().erfcx(x / math.sqrt(2))
    return ratio
