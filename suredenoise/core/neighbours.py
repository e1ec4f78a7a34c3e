"""The samples around given places of ``(rows, pieces, *plane)``, mirrored at the borders."""

import itertools
from functools import lru_cache, reduce

import numpy as np

from suredenoise.core.arrays import Array

Places = tuple[Array, ...]

_STRIP_SAMPLES = 2**15
_SORT_FOUR = ((0, 1), (2, 3), (0, 2), (1, 3), (1, 2))


@lru_cache
def ring(nearest: int, furthest: int, ndim: int = 2) -> Array:
    """The offsets whose longest part lies in this range, with a row for each axis."""
    offsets = itertools.product(range(-furthest, furthest + 1), repeat=ndim)
    return np.array([offset for offset in offsets if max(map(abs, offset)) >= nearest]).T


def places_of(mask: Array) -> Places:
    """As `np.nonzero`, which is slow on several axes."""
    return np.unravel_index(np.flatnonzero(mask), mask.shape)


def moved(places: Places, offsets: Array, shape: tuple[int, ...]) -> Places:
    """An index with a row for each place and a column for each offset."""
    index = [at[:, None] for at in places[:2]]
    for at, steps, length in zip(places[2:], offsets, shape[2:], strict=True):
        last = length - 1
        index.append(np.abs(last - np.abs(last - np.abs(at[:, None] + steps))).clip(0, last))
    return tuple(index)


def around(x: Array, places: Places, offsets: Array) -> Array:
    values: Array = x[moved(places, offsets, x.shape)]
    return values


def median_around(x: Array) -> Array:
    """The median of each sample's eight nearest neighbours."""
    ndim = x.ndim - 2
    reach = 4 if ndim == 1 else 1
    padded = np.pad(x.reshape(-1, *x.shape[2:]), [(0, 0)] + [(reach, reach)] * ndim, "reflect")
    # In the flat array each neighbour is a fixed step away, so strips that fit the cache are plain slices.
    steps = np.array(padded.strides[1:]) // padded.itemsize @ ring(1, reach, ndim)
    flat, out, margin = padded.ravel(), np.empty(padded.size, x.dtype), steps.max()
    for start in range(margin, len(flat) - margin, _STRIP_SAMPLES):
        stop = min(start + _STRIP_SAMPLES, len(flat) - margin)
        out[start:stop] = _median_of_eight([flat[start + step : stop + step] for step in steps])
    return out.reshape(padded.shape)[:, *[slice(reach, -reach)] * ndim].reshape(x.shape)


def _median_of_eight(parts: list[Array]) -> Array:
    first, second = parts[:4], parts[4:]
    for half, (i, j) in itertools.product((first, second), _SORT_FOUR):
        half[i], half[j] = np.minimum(half[i], half[j]), np.maximum(half[i], half[j])
    # Of two sorted halves, one reversed, the lesser of each pair are the four least of all.
    pairs = list(zip(first, reversed(second), strict=True))
    below = reduce(np.maximum, (np.minimum(*pair) for pair in pairs))
    above = reduce(np.minimum, (np.maximum(*pair) for pair in pairs))
    median: Array = (below + above) / 2
    return median
