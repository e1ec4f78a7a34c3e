"""The exact minimiser of SURE over soft thresholds.

SURE(t) = n − 2·#{|z| ≤ t} + Σ min(z², t²) rises between the magnitudes and drops at each, so its least value
lies at one of them or at 0. Running sums over the sorted magnitudes give it at all of them in O(n log n).
"""

import numpy as np

from suredenoise.core.arrays import Array, flat_rows

_NARROWED_FROM = 10_000
_CHUNK = 2**18


def sure_curve(magnitudes: Array, count: int) -> Array:
    """SURE at each of the sorted `magnitudes`, which are the smallest of `count`."""
    squares = np.square(magnitudes, dtype=np.float64)
    risks: Array = squares - 2
    risks[..., 0] += count
    risks.cumsum(axis=-1, out=risks)
    squares *= np.arange(count - 1.0, count - 1 - magnitudes.shape[-1], -1)
    risks += squares
    return risks


def sure_thresholds(z: Array, cap: float | Array) -> Array:
    """For each row of unit-variance coefficients, the threshold in [0, cap] of least SURE.

    Short real rows may each have their own cap, as a column.
    """
    z = flat_rows(z)
    if z.dtype.kind == "c":
        return _least_complex(np.sort(np.abs(z)).astype(np.float64), float(cap))
    if z.shape[1] < _NARROWED_FROM or np.isinf(cap):
        magnitudes = np.abs(z)
        magnitudes.sort()
        return _least(magnitudes, z.shape[1], cap)
    return np.array([_least_narrowed(row, float(cap)) for row in z])


def _least(magnitudes: Array, count: int, cap: float | Array, zero_allowed: bool = True) -> Array:
    risks = sure_curve(magnitudes, count)
    risks[magnitudes > cap] = np.inf
    best = np.arange(len(risks)), risks.argmin(axis=1)
    thresholds: Array = magnitudes[best].astype(np.float64)
    if zero_allowed:
        thresholds[risks[best] >= count] = 0
    return thresholds


def _least_narrowed(z: Array, cap: float) -> float:
    """The same minimiser, sorting only the magnitudes that a histogram cannot rule out."""
    # A power of two, so that binning is exact.
    per_unit = 2 ** min(max(len(z).bit_length() // 2, 7), 10)
    bins = int(cap * per_unit) + 1
    places, counts = np.empty(len(z), np.int16), np.zeros(bins + 1, np.intp)
    chunks = [slice(at, at + _CHUNK) for at in range(0, len(z), _CHUNK)]
    for chunk in chunks:
        scaled = np.abs(z[chunk])
        scaled.clip(0, bins / per_unit, out=scaled)
        scaled *= per_unit
        places[chunk] = scaled
        np.add.at(counts, places[chunk].astype(np.intp), 1)
    counts = counts[:bins]

    # How much SURE grows across each bin, with its squares taken at mid-bin; `slack` is what that can miss.
    half_widths, through = np.arange(0.5, bins) / per_unit**2, counts.cumsum()
    slack, drops = counts * half_widths, 2.0 * counts
    risks, doubt = np.zeros((2, bins))  # at each lower edge
    (2 * half_widths * (len(z) - through) + slack - drops)[:-1].cumsum(out=risks[1:])
    slack[:-1].cumsum(out=doubt[1:])
    best = risks.argmin()
    (possible,) = (risks - drops - np.abs(doubt - doubt[best]) <= risks[best]).nonzero()
    first, last = int(possible[0]), int(possible[-1])

    window = [z[chunk].compress((places[chunk] >= first) & (places[chunk] <= last)) for chunk in chunks]
    candidates = np.abs(np.concatenate(window))
    if not len(candidates):
        return 0.0
    candidates.sort()
    count = len(z) - int(through[first] - counts[first])
    return float(_least(candidates[None], count, cap, zero_allowed=first == 0)[0])


def _least_complex(magnitudes: Array, cap: float) -> Array:
    """For magnitudes r, SURE(t) = Σ min(r², t²) + 2 Σ_{r>t} (2 − t/r) − 2n, a parabola between them."""
    rows, count = magnitudes.shape
    lower = np.concatenate([np.zeros((rows, 1)), magnitudes], axis=1)
    upper = np.minimum(np.concatenate([magnitudes, np.full((rows, 1), np.inf)], axis=1), cap)
    above = np.arange(count, -1, -1)
    inverses = np.zeros_like(lower)
    inverses[:, -2::-1] = (1 / np.maximum(magnitudes[:, ::-1], 1e-30)).cumsum(axis=1)
    thresholds = np.clip(inverses / np.maximum(above, 1), lower, upper)
    risks = np.square(lower).cumsum(axis=1) + above * (thresholds**2 + 4) - 2 * thresholds * inverses
    risks[lower > cap] = np.inf
    best: Array = thresholds[np.arange(rows), risks.argmin(axis=1)]
    return best
