"""The tracks of cosmic rays in images: thin bright lines, with edges sharper than anything else in view."""

import numpy as np

from suredenoise.core.arrays import Array, spread
from suredenoise.core.neighbours import Places, around, moved, places_of, ring

_OVER_NOISE = 8
_OVER_EDGES = 5
"""Times the step that one neighbour in a hundred has, once thin things are gone. A photo's lines are less."""
_FOOT = 0.25
"""Of its height, what a track falls to within one pixel. A star 2.5 pixels wide keeps a third or more."""
_BODY, _FRINGE = 0.25, 0.03
"""Of the height of the pixel beside it, what a pixel needs to carry the track on, and to belong to it."""
_FRINGE_OVER_NOISE = 4
_MOST_STEPS = 4
_LINES_SEEN = 128


def find_tracks(x: Array, middle: Array, noise: Array) -> tuple[Array, Array]:
    """The mask of the tracks in ``(rows, pieces, *plane)``, and the ground beneath each of its pixels.

    `middle` is the median around each pixel, and `noise` the noise's level.
    """
    found = np.zeros(x.shape, bool)
    edges = spread(_edges(middle), x).astype(x.dtype)
    places, heights = _crests(x, np.maximum(_OVER_NOISE * noise, _OVER_EDGES * edges), noise)
    if not len(heights):
        return found, heights
    least = np.maximum(_FRINGE_OVER_NOISE * noise, edges)
    for _ in range(_MOST_STEPS):
        found[places] = True
        beside = np.broadcast_arrays(*moved(places, ring(1, 1), x.shape))
        flat, first = np.unique(np.ravel_multi_index(beside, x.shape), return_index=True)
        places, heights = np.unravel_index(flat, x.shape), heights.repeat(8)[first]
        own = x[places] - _ground(x, places)
        belongs = ~found[places] & (own > np.maximum(_FRINGE * heights, least[places]))
        found[places] |= belongs
        goes_on = belongs & (own > _BODY * heights)
        places, heights = tuple(at[goes_on] for at in places), np.maximum(own, heights)[goes_on]
    return found, _ground(x, places_of(found))


def _ground(x: Array, places: Places) -> Array:
    return np.sort(around(x, places, ring(2, 3)))[:, 18]


def _edges(middle: Array) -> Array:
    """For each row, a large step of its own features. A track that the median leaves is too rare to count."""
    lines = (middle, middle.swapaxes(2, 3))
    seen = [each[:, :: each.shape[1] // 8 + 1, :: each.shape[2] // _LINES_SEEN + 1] for each in lines]
    steps = np.concatenate([np.abs(np.diff(each)).reshape(len(middle), -1) for each in seen], axis=1)
    edges: Array = np.quantile(steps, 0.99, axis=1)
    return edges


def _crests(x: Array, least: Array, noise: Array) -> tuple[Places, Array]:
    """The pixels that top a thin ridge with a steep side, along either axis, and their heights."""
    is_steep = np.zeros(x.shape, bool)
    for values, steep, limit in ((x, is_steep, least), (a.swapaxes(2, 3) for a in (x, is_steep, least))):
        steps = np.diff(values)
        steps /= 1 - _FOOT
        steep[..., 1:] |= steps > limit[..., 1:]
        steep[..., :-1] |= -steps > limit[..., :-1]
    places = places_of(is_steep)
    heights = np.zeros(len(places[0]))
    for offsets in np.multiply.outer(np.eye(2, dtype=int), [-1, 1, -2, -3, 2, 3]):
        line = around(x, places, offsets)
        base = np.maximum(line[:, 2:4].min(axis=1), line[:, 4:].min(axis=1))
        height, foot = x[places] - base, line[:, :2].min(axis=1) - base
        is_crest = (x[places] >= line[:, :2].max(axis=1)) & (foot + noise[places] < _FOOT * height)
        heights = np.maximum(heights, height * (is_crest & (height > least[places])))
    # A crest with no more of its kind beside it is a point, and has no fringe.
    crests = np.zeros(x.shape, np.float32)
    crests[places] = heights
    near, far = (around(crests, places, ring(1, n)) > _BODY * heights[:, None] for n in (1, 2))
    is_long = (heights > 0) & near.any(axis=1) & (far.sum(axis=1) >= 2)
    return tuple(at[is_long] for at in places), heights[is_long]
