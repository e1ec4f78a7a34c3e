"""The array convention that every layer shares.

Inside the library, data is a *stack*: a real array of shape ``(items, channels, pieces, *space)``.

- Items are independent of each other. Each has its own noise level and thresholds.
- Channels belong together, and are decorrelated before shrinking.
- Pieces share one noise model and one fit, but are transformed apart: the blocks of a sample, or the real
  and imaginary parts of complex data. Plain data has one.
- Space holds the axes that are transformed.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
Region = tuple[slice, ...]

LEADING = 3
"""How many axes of a stack come before space."""


def spread(values: Array, like: Array) -> Array:
    """Shape values that are indexed by the first axes of `like` to broadcast over its other axes."""
    return values.reshape(values.shape + (1,) * (like.ndim - values.ndim))


def energy(z: Array) -> Array:
    """Squared magnitudes, of real or complex values."""
    squares: Array = np.square(z.real) + np.square(z.imag) if z.dtype.kind == "c" else np.square(z)
    return squares
