"""Spikes: samples that the noise cannot explain, and that are sharper than the data's own features.

Arrays are ``(rows, pieces, *plane)``, with a plane of one or two axes.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, spread
from suredenoise.core.neighbours import Places, around, median_around, places_of, ring
from suredenoise.noise.blocks import quantiles
from suredenoise.noise.runs import sharp_runs
from suredenoise.noise.tracks import find_tracks

_LIMITS = (3.7, 5.5)
"""In units of the noise or the texture: for data that is full of spikes, and for data with next to none."""
_STUCK_LIMIT = 2.0
_LEAST_STUCK, _CROWDED = 3e-4, 0.06
_OVER_SHOULDER = 2.0
"""A star stands less than once as far above its neighbours as they do above theirs."""
_BY_CHANCE = 1.1
"""Texture counts once it passes the noise by this factor."""
_PLAIN_SHARES, _TEXTURE_TAILS = (1e-4, 1.5e-3), (2.5, 1.0)
"""Texture has more outliers than noise, so it counts for more, until plain spikes outnumber those."""
_MEDIAN_NOISE = 1.08
"""The deviation of unit noise from the median of eight neighbours."""
_OVER_MEDIAN, _MOST_OVER_QUARTILE = 1.3, 4
"""Noise has a sigma of 1.5 times the median of its heights, and of 3 times their lower quartile."""
_MOST_ROUNDS = 8
_SEEN = 2**14
_LARGEST = 1e30
_RANKED = np.array([2.23, 1.83, 1.59, 1.41, 1.27, 1.15, 1.04, 0.95, 0.86, 0.79, 0.71, 0.64])
"""The means of the largest, the second largest and so on of 24 magnitudes of unit noise."""

Variance = Callable[[Array], Array]
"""The noise's variance at each sample, given the intensities."""


@dataclass(frozen=True)
class Heights:
    """How far each sample stands from the median of its eight neighbours."""

    values: Array
    middle: Array
    height: Array

    @staticmethod
    def of(x: Array) -> "Heights":
        values = x.astype(np.result_type(x, np.float32), order="C")
        middle = median_around(values.clip(-_LARGEST, _LARGEST, out=values))
        return Heights(values, middle, values - middle)

    @property
    def intensity(self) -> Array:
        """Where to take the variance: a third of the way up, since counts have a long upper tail."""
        intensity: Array = self.middle + np.maximum(self.height, 0) / 3
        return intensity

    def noise(self, variance: Variance, is_doubted: bool = False) -> Array:
        """The deviation that noise gives each height.

        Where the model finds too little, the heights themselves set a floor, and so do the steps of counts.
        A model that `is_doubted` may have taken the spikes for noise, so the heights also set a ceiling.
        """
        sizes, step = np.sort(_thinned(np.abs(self.height))), spread(_count_step(self.values), self.values)
        modelled, count = _MEDIAN_NOISE * np.sqrt(variance(self.intensity)), sizes.shape[1]
        if is_doubted:
            ground = np.median(_thinned(np.sqrt(variance(self.middle))), axis=1)
            quartile = sizes[np.arange(len(sizes)), count - 1 - 3 * (sizes > 0).sum(axis=1) // 4]
            modelled = modelled * spread(_MOST_OVER_QUARTILE * quartile / ground.clip(1e-300), step).clip(
                0, 1
            )
        rounding = 4 * np.finfo(sizes.dtype).eps * np.abs(_thinned(self.middle)[:, ::16]).mean(axis=1)
        floor = spread(np.maximum(_OVER_MEDIAN * sizes[:, count // 2], rounding).clip(1e-15), step)
        if step.any():
            floor = np.maximum(floor, np.sqrt(step) * np.sqrt(step + np.abs(self.height) / 3))
        return np.broadcast_to(np.maximum(modelled, floor).astype(sizes.dtype), self.values.shape)


def _count_step(x: Array) -> Array:
    """For each row, the step that most neighbours differ by if they differ at all, as counts do; or 0."""
    rows = x.reshape(len(x), -1)
    every = rows.shape[1] // _SEEN | 1
    jumps = np.abs(rows[:, 1::every] - rows[:, :-1:every])
    least = np.where(jumps > 0, jumps, _LARGEST).min(axis=1, keepdims=True)
    ones, twos = ((np.abs(jumps - times * least) < 0.01 * least).sum(axis=1) for times in (1, 2))
    step: Array = least[:, 0] * ((twos > 0) & (ones > 0.2 * (jumps > 0).sum(axis=1)))
    return step


def find_spikes(x: Array, variance: Variance, shared: Array | None = None, is_doubted: bool = False) -> Array:
    """The mask of the spikes in finite data. `shared` is a size of height that is usual at each sample."""
    if min(x.shape[2:]) < 5:
        return np.zeros(x.shape, bool)
    seen = Heights.of(x)
    noise = seen.noise(variance, is_doubted)
    noise = noise if shared is None else np.maximum(noise, shared)
    if x.ndim == 3:
        return sharp_runs(seen.values, seen.middle, noise)
    found, ground = find_tracks(seen.values, seen.middle, noise)
    if found.any():
        seen.values[found] = ground
        seen = Heights.of(seen.values)
    # Spikes that lie close together hide each other, so those that are found make way for the next round.
    rule = _Rule.of(_Points.of(seen, noise, np.abs(seen.height) > _LIMITS[0] * noise), seen.middle)
    for _ in range(_MOST_ROUNDS):
        sizes = np.abs(seen.height)
        points = _Points.of(seen, noise, rule.suspects(seen.values, sizes / noise) & ~found)
        new = rule.picks(points)
        places = tuple(at[new] for at in points.places)
        found[places] = True
        if not (around(sizes, places, ring(1, 2)) > 4 * noise[places][:, None]).any():
            break
        seen.values[places] = seen.middle[places]
        seen = Heights.of(seen.values)
    return found


def _thinned(x: Array) -> Array:
    rows = x.reshape(len(x), -1)
    return rows[:, :: rows.shape[1] // _SEEN | 1]


@dataclass(frozen=True)
class _Points:
    """The pixels that may be spikes, with what lies around each."""

    places: Places
    values: Array
    is_up: Array
    size: Array
    noise: Array
    texture: Array
    """The sizes of the 24 nearest heights, largest first, each as the noise level that it would stand for."""
    lead: Array
    """How far the pixel is past all but two of its neighbours. The corner of a shape is not."""
    shoulder: Array
    """How far the nearest neighbours stand out from the next, in the pixel's own direction."""

    @staticmethod
    def of(seen: Heights, noise: Array, suspects: Array) -> "_Points":
        sizes, places = np.abs(seen.height), places_of(suspects)
        values, sign = seen.values[places], np.sign(seen.height[places])
        nearby = around(sizes, places, ring(1, 2))
        for at, steps, length in zip(places[2:], ring(1, 2), sizes.shape[2:], strict=True):
            nearby[np.abs(2 * (at[:, None] + steps) - length + 1) >= length] = (
                0  # A mirror image is no texture.
            )
        texture = np.sort(nearby)[:, : -len(_RANKED) - 1 : -1] / _RANKED
        near, far = (np.sort(around(seen.values, places, ring(n, n)) * sign[:, None]) for n in (1, 2))
        shoulder = seen.middle[places] * sign - far[:, 7:9].mean(axis=1)
        lead = values * sign - near[:, -3]
        return _Points(places, values, sign > 0, sizes[places], noise[places], texture, lead, shoulder)

    def scores(self, rank: Array | int, tail: Array | float = _TEXTURE_TAILS[0]) -> Array:
        """Heights over the noise and the texture, passing over the `rank` largest heights nearby."""
        texture = self.texture[np.arange(len(self.size)), rank]
        scale = self.noise + tail * np.maximum(texture - _BY_CHANCE * self.noise, 0)
        scores: Array = np.minimum(self.size, self.lead + self.noise) / scale
        return scores


@dataclass(frozen=True)
class _Rule:
    """What makes a pixel a spike in each row. The more spikes a row plainly has, the less doubt it takes."""

    rank: Array
    limit: Array
    tail: Array
    span: Array
    """Of the picture without its spikes. No texture accounts for a height of twice this."""
    stuck: Array
    """For each row, the one value that its dead pixels have, and that of its hot ones; or NaN."""
    is_crowded: Array
    """Whether so many pixels are stuck that they clump. Elsewhere a clump is something that saturates."""

    @staticmethod
    def of(points: _Points, middle: Array) -> "_Rule":
        shape, span = middle.shape, np.ptp(quantiles(_thinned(middle), (0.002, 0.998)), axis=1)
        rows, size = points.places[0], math.prod(shape[1:])
        bare, stuck = points.scores(len(_RANKED) - 1), np.full((shape[0], 2), np.nan)
        for row, (start, stop) in enumerate(itertools.pairwise(np.searchsorted(rows, range(shape[0] + 1)))):
            for side, is_up in enumerate((False, True)):
                plain = (bare[start:stop] > 4) & (points.is_up[start:stop] == is_up)
                stuck[row, side] = _stuck_value(points.values[start:stop][plain], size)
        is_loose = ~(points.values[:, None] == stuck[rows]).any(axis=1)

        def share(which: Array) -> Array:
            return np.bincount(rows[which & is_loose], minlength=shape[0]) / size

        is_crowded = np.bincount(rows[~is_loose], minlength=shape[0]) > _CROWDED * size
        # A line has four more pixels among the 24, and a cosmic ray two. Other spikes come on top of that.
        nearby = 24 * share(bare > 3 * _LIMITS[1])
        rank = np.minimum(2 + 2 * nearby, len(_RANKED) - 1).astype(int)
        scores = points.scores(rank[rows])
        is_plain = scores > _LIMITS[1]
        modest, faint = (
            np.log(share(is_plain & which) + 1e-12)
            for which in (points.size < span[rows], scores < 2 * _LIMITS[1])
        )
        tail = np.interp(modest, np.log(_PLAIN_SHARES), _TEXTURE_TAILS)
        return _Rule(rank, np.clip(0.6 + np.sqrt(-2 * faint), *_LIMITS), tail, span, stuck, is_crowded)

    def suspects(self, values: Array, over_noise: Array) -> Array:
        suspects: Array = over_noise > spread(self.limit, values).astype(values.dtype)
        for stuck in self.stuck.T:
            if not np.isnan(stuck).all():
                suspects |= (values == spread(stuck, values)) & (over_noise > _STUCK_LIMIT)
        return suspects

    def picks(self, points: _Points) -> Array:
        rows = points.places[0]
        is_sharp = points.size > _OVER_SHOULDER * points.shoulder
        is_stuck = (points.values[:, None] == self.stuck[rows]).any(axis=1)
        is_stuck &= (points.lead > 0) | self.is_crowded[rows]
        is_gross = points.size > np.maximum(2 * self.span[rows], 4 * _LIMITS[1] * points.noise)
        stands_out = points.scores(self.rank[rows], self.tail[rows]) > self.limit[rows]
        picks: Array = is_stuck | (is_sharp & (is_gross | stands_out))
        return picks


def _stuck_value(values: Array, size: int) -> float:
    """The value that far more spikes have than any other, or NaN."""
    least = max(_LEAST_STUCK * size, 6)
    if len(values) < least:
        return math.nan
    distinct, counts = np.unique(values, return_counts=True)
    second, most = np.sort(np.append(counts, 0))[-2:]
    return float(distinct[counts.argmax()]) if most >= max(least, 5 * second) else math.nan
