"""Raw colour mosaics: images whose pixels repeat a 2×2 pattern of filters, in the last two axes."""

import itertools
from functools import lru_cache

import numpy as np

from suredenoise.core.arrays import Array, Region, Shape

CHANNELS = 4
LEAST_SIDE = 32

_PHASES = tuple(itertools.product((0, 1), repeat=2))
_SIDE = 16
_WINDOWS = 4
"""Along each axis."""
_WILD = 12
"""So many of a window's values at each end are clipped, since a hot pixel has power at every frequency."""
_OVER_NEARBY = (16, 8)
"""With few windows and with many. White noise passes these in about one window of 300, and one of 40."""
_LEAST_SHARE = 0.3
_LEAST_POWER = 1e-6
"""Of a window's squared range: smooth data with no noise leaks less than this."""


def split(stack: Array) -> Array:
    """A stack of one channel as four of half the size. An odd length is made up with gaps."""
    height, width = stack.shape[-2:]
    is_odd = height % 2 or width % 2
    shape = (len(stack), CHANNELS, *halved(stack.shape[2:]))
    out = (
        np.full(shape, np.nan, np.result_type(stack, np.float32)) if is_odd else np.empty(shape, stack.dtype)
    )
    for channel, (row, column) in enumerate(_PHASES):
        part = stack[:, 0, ..., row::2, column::2]
        out[:, channel, ..., : part.shape[-2], : part.shape[-1]] = part
    return out


def merged(stack: Array, space: Shape) -> Array:
    """The stack with this shape of space that `split` makes these four channels from."""
    out = np.empty((len(stack), 1, stack.shape[2], *space), stack.dtype)
    for channel, (row, column) in enumerate(_PHASES):
        part = out[:, 0, ..., row::2, column::2]
        part[...] = stack[:, channel, ..., : part.shape[-2], : part.shape[-1]]
    return out


def halved(shape: Shape) -> Shape:
    return (*shape[:-2], *(-(-length // 2) for length in shape[-2:]))


def halved_region(region: Region) -> Region:
    """Where a region that starts at even places lies in each channel."""
    return (*region[:-2], *(slice(span.start // 2, -(-span.stop // 2)) for span in region[-2:]))


@lru_cache(maxsize=64)
def window_places(height: int, width: int) -> tuple[Array, Array]:
    """Rows and columns that index a few separate windows all over a plane, each a row of the result."""
    counts = [min(length // _SIDE, _WINDOWS) for length in (height, width)]
    tops, lefts = (
        (2 * np.arange(count) + 1) * length // (2 * count) - _SIDE // 2
        for count, length in zip(counts, (height, width), strict=True)
    )
    down, across = np.divmod(np.arange(_SIDE**2), _SIDE)
    return tops.repeat(counts[1])[:, None] + down, np.tile(lefts, counts[0])[:, None] + across


def shows_mosaic(windows: Array) -> Array:
    """Whether ``(..., windows, samples)`` come from a mosaic.

    Filters put the colour at exactly half the sampling rate, along both axes or the diagonal. Edges, texture
    and noise have as much power at the frequencies nearby, and stripes have it along one axis only.
    """
    values = windows.astype(np.float64).clip(-1e100, 1e100)
    if windows.dtype.kind == "f" and not (known := np.isfinite(windows)).all():
        values = _filled(values, known)
    ordered = np.sort(values)
    low, high = ordered[..., _WILD, None], ordered[..., -1 - _WILD, None]
    values = np.minimum(np.maximum(values, low), high) - low
    power = np.square(values @ _waves())
    colour = power[..., 0] + np.minimum(power[..., 1], power[..., 2])
    nearby = power[..., 3:].mean(axis=-1) + _LEAST_POWER * np.square(high - low)[..., 0]
    voters = (nearby > 0).sum(axis=-1)
    votes = (colour > np.interp(voters, (8, 16), _OVER_NEARBY)[..., None] * nearby).sum(axis=-1)
    shows: Array = votes >= np.maximum(_LEAST_SHARE * voters, 2)
    return shows


def _filled(values: Array, known: Array) -> Array:
    """Gaps take the mean of their own filter in the window. A window that is mostly gaps becomes flat."""
    form = (*values.shape[:-1], _SIDE // 2, 2, _SIDE // 2, 2)
    cells, present = np.where(known, values, 0).reshape(form), known.reshape(form)
    counts = present.sum(axis=(-4, -2), keepdims=True)
    means = cells.sum(axis=(-4, -2), keepdims=True) / np.maximum(counts, 1)
    enough = counts.min(axis=(-3, -1), keepdims=True) > _SIDE
    filled: Array = (np.where(present, cells, means) * enough).reshape(values.shape)
    return filled


@lru_cache
def _waves() -> Array:
    """Unit waves, as columns: the diagonal carrier, the two others, and then four near each of the three."""
    places = np.arange(_SIDE)
    taper = np.sin(np.pi * (places + 0.5) / _SIDE)
    turn = 2 * np.pi * 3 / _SIDE * (places - places.mean())
    slow = [taper, taper * np.cos(turn), taper * np.sin(turn)]
    # Shading must not pass for colour, so the fast waves are made blind to cubics.
    smooth = np.linalg.qr(np.vander(places - places.mean(), 4))[0]
    fast = [(wave := each * (-1.0) ** places) - smooth @ (smooth.T @ wave) for each in slow]
    carriers = [(fast, fast), (fast, slow), (slow, fast)]
    shifts = [(0, 0), (0, 1), (0, 2), (1, 0), (2, 0)]
    waves = np.array([np.outer(down[i], across[j]).ravel() for i, j in shifts for down, across in carriers])
    columns: Array = (waves / np.linalg.norm(waves, axis=1, keepdims=True)).T
    return columns
