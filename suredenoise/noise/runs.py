"""Spikes in signals: runs of one to three samples that no curve through their neighbours explains.

The window around a peak is taken as noise plus a Gaussian process of unknown strength: a smooth curve, a
line at some place, a random walk or a step. Its likelihood as it stands is set against its likelihood with a
run left out.
"""

import itertools
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from suredenoise.core.arrays import Array
from suredenoise.core.neighbours import Places, around, moved, places_of, ring

_REACH = 7
_OFFSETS = np.arange(-_REACH, _REACH + 1)
_WIDE = np.arange(-2 * _REACH, 2 * _REACH + 1)
_RUNS = np.array([(at <= _OFFSETS) & (at + n > _OFFSETS) for n in (1, 2, 3) for at in range(1 - n, 1)])
"""The runs of up to three samples that hold the window's centre."""
_LEAST_HEIGHT = 4.5
_ODDS, _FLANK_ODDS = 5.0, 3.0
"""The log odds against a spike before the window is seen, and more of them for one that is no peak."""
_SHOULDERS, _LINE_ODDS = (0.2, 0.6), 12.0
"""Over this range of the rise up to a run, over the rise into it, it comes to look like the top of a line."""
_WIDTHS = (3.8, 4.5, 6, 9)
"""At half height, of the lines that the data may have."""
_BLENDED = 1e-4
"""A line is never quite alone: this share of its power may be that of others."""
_STRENGTHS = 4.0 ** np.arange(-2, 25)
_AT_ONCE = 2**9
_LARGEST = 1e7


def sharp_runs(x: Array, middle: Array, noise: Array) -> Array:
    """The mask of the spikes in ``(rows, pieces, samples)``, given running medians and the noise's level."""
    found = np.zeros(x.shape, bool)
    peaks, units, signs = _peaks(x, middle, noise)
    runs = np.zeros((len(units), len(_OFFSETS)), bool)
    for start in range(0, len(units), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        places = tuple(at[part] for at in peaks)
        wide = around(x, places, _WIDE[None]).astype(np.float64) - x[places][:, None]
        windows = _without_others((wide * (signs / units)[part, None]).clip(-_LARGEST, _LARGEST))
        runs[part] = _best_runs(windows)
    # The samples beside a spike can look like a dip, but they are nearer to the median.
    marks = np.zeros_like(x)
    marks[peaks] = runs.any(axis=1) * signs * np.abs(x[peaks] - middle[peaks])
    runs &= (np.abs(marks[peaks]) >= (around(marks, peaks, ring(1, 4, 1)) * -signs[:, None]).max(axis=1))[
        :, None
    ]
    index = moved(peaks, _OFFSETS[None], x.shape)
    found[tuple(np.broadcast_to(at, runs.shape)[runs] for at in index)] = True
    return found


def _peaks(x: Array, middle: Array, noise: Array) -> tuple[Places, Array, Array]:
    """The samples that stand out most, from the median or from a cubic; the noise there; and which way."""
    heights, bends = x - middle, np.zeros_like(x)
    bends[..., 2:-2] = np.diff(x, 4) / np.sqrt(70, dtype=x.dtype)
    sizes, is_peak = np.abs(heights), np.zeros(x.shape, bool)
    for each in (sizes, np.abs(bends)):
        places = places_of(each > _LEAST_HEIGHT * noise)
        is_peak[places] |= each[places] >= around(each, places, ring(1, 1, 1)).max(axis=1)
    places = places_of(is_peak)
    # Where most samples stand out, as in a fast wave or in filtered noise, that is the level to beat.
    usual = [np.sort(around(each, places, ring(3, 14, 1)))[:, 11] for each in (sizes, np.abs(bends))]
    units = np.maximum(noise[places], 1.3 * np.maximum(*usual))
    signs = np.sign(np.where(sizes[places] > np.abs(bends[places]), heights[places], bends[places]))
    return places, units, signs


def _without_others(wide: Array) -> Array:
    """The windows, less any plain spikes beyond the centre's runs.

    Those would pass for roughness. Unlike a line, they bend sharply and stand on no shoulders.
    """
    each = sliding_window_view(wide, len(_OFFSETS), axis=1)
    windows, near, far = each[..., _REACH], np.sort(each[..., 4:-4])[..., 3], np.sort(each)[..., _REACH]
    heights, bends = np.abs(windows - near), np.abs(np.diff(each[..., 4:-4], 4)).max(axis=-1)
    is_plain = (heights > 3 + 2 * np.abs(near - far)) & (bends > 2 * heights)
    before, after = (np.sort(side)[..., 2] for side in (each[..., 2:_REACH], each[..., _REACH + 1 : -2]))
    is_plain &= (windows - before) * (windows - after) > heights**2 / 4
    return np.where(is_plain & (np.abs(_OFFSETS) > 2), near, windows)


def _best_runs(windows: Array) -> Array:
    """For upward peaks in unit noise, the samples of the likeliest run, or none."""
    odds = []
    for run in _RUNS:
        first, last = np.flatnonzero(run)[[0, -1]]
        rims = windows[:, [first - 1, last + 1]]
        rise = windows[:, run] - np.linspace(rims[:, 0], rims[:, 1], run.sum() + 2, axis=1)[:, 1:-1]
        # Each sample of a spike may have any height up to about that of the largest.
        chance = -run.sum() * np.log(np.abs(rise).max(axis=1).clip(_LEAST_HEIGHT))
        chance -= _FLANK_ODDS * (windows[:, _REACH] < rims.max(axis=1) + 1)
        if run.sum() > 1:
            edges, outer = windows[:, [first, last]], windows[:, [first - 2, last + 2]]
            shoulders = (rims - outer).sum(axis=1) / (edges - rims).sum(axis=1).clip(1)
            chance -= np.interp(shoulders, _SHOULDERS, (0, _LINE_ODDS))
            chance[rise.min(axis=1) < 0.1 * rise.max(axis=1).clip(0, 30)] = -np.inf
        odds.append(_likelihood(windows, tuple(~run)) + chance)
    is_spike = np.max(odds, axis=0) > _likelihood(windows, (True,) * len(_OFFSETS)) + _ODDS
    runs: Array = _RUNS[np.argmax(odds, axis=0)] & is_spike[:, None]
    return runs


def _likelihood(windows: Array, kept: tuple[bool, ...]) -> Array:
    """The logarithm of the density of the `kept` samples, under the process that suits them best."""
    axes, precisions, volumes = _processes(kept)
    costs = precisions @ np.square(axes @ windows.T[np.array(kept)]).astype(np.float32)
    costs += volumes
    best: Array = -costs.min(axis=(0, 1)) / 2
    return best


@lru_cache
def _processes(kept: tuple[bool, ...]) -> tuple[Array, Array, Array]:
    """Each process's axes beyond a straight line; and at each strength, its precisions and log volume."""
    places = _OFFSETS[np.array(kept)]
    beyond = np.linalg.svd(np.vander(places, 2))[0][:, 2:]
    powers, axes = np.linalg.eigh(beyond.T @ _covariances(places) @ beyond)
    variances = 1 + _STRENGTHS[:, None] * powers.clip(0)[:, None]
    volumes = np.log(2 * np.pi * variances).sum(axis=-1, keepdims=True)
    return (beyond @ axes).swapaxes(1, 2), (1 / variances).astype(np.float32), volumes.astype(np.float32)


def _covariances(places: Array) -> Array:
    apart = np.abs(places[:, None] - places) / _WIDTHS[0]
    # Many Gaussian lines, many Lorentzian ones, and a random walk.
    covariances = [4.0 ** -(apart**2), 1 / (1 + apart**2), -apart]
    for centre in (-10, -8, -6.5, -5, -3.5, -2, -1, 0, 1, 2, 3.5, 5, 6.5, 8, 10):
        nearby = itertools.product(np.linspace(-0.7, 0.7, 5), _WIDTHS)
        squares = np.array([np.square(2 * (places - centre - shift) / width) for shift, width in nearby])
        for lines, others in zip((2.0**-squares, 1 / (1 + squares)), covariances[:2], strict=True):
            covariances.append(lines.T @ lines / len(lines) + _BLENDED * others)
    for edge in np.arange(-2.5, 3, 0.5):
        # A sample may catch a step halfway up, and a pulse may decay after it.
        after = (places - edge + 0.5).clip(0, 1)
        shapes = np.array(
            [after, 0.3 * after * (places - edge) / _REACH, 0.3 * after * 0.85 ** (places - edge)]
        )
        covariances.append(shapes.T @ shapes)
    return np.array(covariances)
