"""Wild values: lone samples far from all their neighbours, such as hot pixels.

They stay in the result, since they may be the signal. They are kept out of the fit and out of the transform,
where each would spoil every coefficient that it touches.
"""

import itertools

import numpy as np

from suredenoise.core.arrays import Array, spread

_LIMIT = 9.05
"""In typical jumps between neighbours, about as many sigmas. Not whole, so that no integer jump ties."""
_APART = (0.2, 0.55)
_OVER_SPREAD = 5.05
_OFFSETS = {
    1: np.array([[-3, -2, -1, 1, 2, 3]]),
    2: np.array([offset for offset in itertools.product((-1, 0, 1), repeat=2) if any(offset)]).T,
}


def wild_limit(x: Array, jumps: Array, unit: Array) -> tuple[Array, tuple[Array, ...], Array]:
    """Each row's least wild jump, with the places and the medians of `find_wild` for it.

    Wild values stand apart. Where most lie just past the limit, they are the noise's own tail, and it rises.
    """
    limit = _LIMIT * unit
    places, middles = find_wild(x, jumps, limit)
    if not len(middles):
        return limit, places, middles
    rows, heights = places[0], np.abs(x[places] - middles)
    apart = np.bincount(rows, heights > 2 * limit[rows], len(x)) / np.maximum(
        np.bincount(rows, None, len(x)), 1
    )
    limit = limit * np.interp(apart, _APART, (4, 1))
    wild = heights > limit[rows]
    return limit, tuple(at[wild] for at in places), middles[wild]


def find_wild(x: Array, jumps: Array, limit: Array) -> tuple[tuple[Array, ...], Array]:
    """Where ``(rows, pieces, *space)`` has wild values, and the median of the neighbours of each.

    `jumps` are the absolute differences along the last axis, and `limit` is each row's least wild jump.
    """
    large = jumps > spread(limit, jumps)
    # A jump in and a jump out, with at most one other wild sample between them.
    lone, ends = np.ones((2, *x.shape), bool)
    lone[..., 1:], ends[..., :-1] = large, large
    pairs = lone[..., :-1] & ends[..., 1:]
    lone &= ends
    if x.ndim > 3:
        lone[..., :-1] |= pairs
        lone[..., 1:] |= pairs
    places = np.unravel_index(np.flatnonzero(lone), x.shape)
    if not len(places[0]):
        return places, np.empty(0)
    around = []
    for at, offsets, length in zip(places[2:], _OFFSETS[x.ndim - 2], x.shape[2:], strict=True):
        moved = at[:, None] + offsets
        around.append(np.where((moved < 0) | (moved >= length), at[:, None] - offsets, moved))
    others = np.sort(x[places[0][:, None], places[1][:, None], *around].astype(np.float64))
    half = others.shape[1] // 2
    middle = others[:, half - 1] / 2 + others[:, half] / 2
    # The outermost neighbours are left out, since one of them may be wild too.
    least = np.maximum(limit[places[0]], _OVER_SPREAD * (others[:, -2] - others[:, 1]))
    wild = np.abs(x[places] - middle) > least
    return tuple(at[wild] for at in places), middle[wild]
