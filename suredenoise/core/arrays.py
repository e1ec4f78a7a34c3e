"""The array convention that every layer shares.

Inside the library, data is a *stack*: a real array of shape ``(items, channels, pieces, *space)``.

- Items are independent of each other. Each has its own noise level and thresholds.
- Channels belong together, and are decorrelated before shrinking.
- Pieces share one noise model and one fit, but are transformed apart: the blocks of a sample, or the real
  and imaginary parts of complex data. Plain data has one.
- Space holds the axes that are transformed.
"""

from collections.abc import Iterable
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


def flat_rows(x: Array) -> Array:
    """Each row's values in the order in which they lie in memory, which saves a transposing copy."""
    if x.flags.c_contiguous:
        return x.reshape(len(x), -1)
    order = sorted(range(1, x.ndim), key=lambda axis: -x.strides[axis])
    return x.transpose(0, *order).reshape(len(x), -1)


def energy(z: Array) -> Array:
    """Squared magnitudes, of real or complex values."""
    squares: Array = np.square(z.real) + np.square(z.imag) if z.dtype.kind == "c" else np.square(z)
    return squares


def cut(x: Array, region: Iterable[slice]) -> Array:
    """A view of a region of the trailing axes."""
    index: Any = (..., *region)
    view: Array = x[index]
    return view


def along(x: Array, axis: int, start: int | None, stop: int | None) -> Array:
    """A view of a range along one axis, counted from the end."""
    return cut(x, (slice(start, stop),) + (slice(None),) * (-axis - 1))
