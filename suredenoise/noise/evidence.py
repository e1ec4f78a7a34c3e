"""What a sample shows of its noise: robust statistics that ignore the data's units and offset.

Powers appear as logarithms of their ratio to a reference, the detail of the flatter half of the blocks.
"""

import math
from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.noise.blocks import (
    SIDE,
    TINY,
    Blocks,
    among_live,
    averaging,
    basis,
    block_means,
    cut,
    cut_at,
    grid_of,
    halved,
    mean_of,
    mostly,
    numbers,
    picked,
    quantiles,
)
from suredenoise.noise.floor import white_floor
from suredenoise.noise.sample import Sample

ANCHORS = {1: 33, 2: 17}
"""By dimension, how many of the first values of `evidence` are themselves estimates of a white level."""

_SHARES = (0.03, 0.15, 0.5, 1)
"""Of the blocks, from the flattest on."""
_QUANTILES = (0.03, 0.15, 0.5, 0.85, 0.97)
_SCALES = 3
_FRAMES = {1: (64, 128), 2: (32, 16)}
"""By dimension, the side of a tapered frame, and the most frames to take."""
BINS = {1: 16, 2: 8}
"""By dimension, the bands of frequency in which a frame's power is summed up."""


@lru_cache
def groups(ndim: int, coarse: bool = False) -> Array:
    """Means over bands of a block's frequencies, and last over its low and its high detail."""
    bins = np.minimum(numbers(ndim) // 2, 2 if coarse and ndim > 1 else 3)
    codes, order = np.ravel_multi_index(tuple(bins), (4,) * ndim), numbers(ndim).sum(axis=0)
    bands = (codes == np.unique(codes)[:, None]) & (order > 0)
    edge = 2 * ndim + 2
    return averaging(np.vstack([bands, (order >= 2) & (order < edge), order >= edge]))


@lru_cache
def _fine_part(ndim: int) -> Array:
    """From a block's samples to what is left of them without slopes and bends."""
    rows = basis(ndim)[numbers(ndim).sum(axis=0) > ndim]
    projection: Array = rows.T @ rows
    return projection


@lru_cache(maxsize=64)
def _flattest(count: int) -> Array:
    """Takes blocks in order of flatness to the means over each of `_SHARES`."""
    return averaging(np.arange(count) < np.maximum(np.multiply(_SHARES, count), 2)[:, None]).T


@dataclass(frozen=True)
class Survey:
    """The blocks of one scale, at an even level."""

    bands: Array
    """The power of each of `groups`, as ``(rows, groups, blocks)``."""
    flattest: Array
    """The same as means over each of `_SHARES`."""
    powers: Array
    """Those means, and quantiles of the low and the high detail."""
    shapes: Array
    """Skew, tails, and how the low and the high detail go together."""

    @staticmethod
    def of(blocks: Blocks, index: Array | None, variance: Array | None, coarse: bool = False) -> "Survey":
        """`index` picks the live blocks, and `variance` is the relative one of each block."""
        rows, ndim = len(blocks.mean), blocks.ndim
        bands = groups(ndim, coarse) @ blocks.power
        if variance is not None:
            bands /= variance[:, None]
        fine = _fine_part(ndim) @ blocks.centred
        squares = np.square(fine)
        second = np.add.reduce(squares, axis=1) + TINY
        skew = np.einsum("rsb,rsb->rb", squares, fine) / (second * np.sqrt(second))
        tails = np.einsum("rsb,rsb->rb", squares, squares) / np.square(second)
        parts = picked(np.concatenate([bands, skew[:, None], tails[:, None]], axis=1), index)
        bands = parts[:, :-2]
        order = np.argsort(bands[:, -2] + bands[:, -1], axis=-1)
        means = picked(parts, order) @ _flattest(order.shape[1])
        logs = np.log(bands[:, -2:] + TINY)
        powers = np.concatenate([np.log(means[:, :-4] + TINY).reshape(rows, -1), _flat(logs)], axis=1)
        logs -= mean_of(logs)[..., None]
        spreads = mean_of(np.square(logs)) + 1e-6
        together = mean_of(logs[:, 0] * logs[:, 1]) / np.sqrt(spreads[:, 0] * spreads[:, 1])
        shapes = np.concatenate([means[:, -2:].reshape(rows, -1), together[:, None]], axis=1)
        return Survey(bands, means[:, :-2], powers, shapes)

    @property
    def reference(self) -> Array:
        reference: Array = (self.flattest[:, -2, 2] + self.flattest[:, -1, 2]) / 2 + np.float64(TINY)
        return reference

    def values(self, reference: Array) -> Array:
        return np.concatenate([relative(self.powers, reference), self.shapes], axis=1)


def _flat(logs: Array) -> Array:
    return quantiles(logs, _QUANTILES).reshape(len(logs), -1)


def relative(logs: Array, reference: Array) -> Array:
    ratios: Array = np.minimum(np.maximum(logs - np.log(reference)[:, None], -16), 16)
    return ratios


def facts(sample: Sample, reference: Array) -> Array:
    """The sample's size, and what it shows of rounding, fill, gaps and wild values."""
    count, present = sample.live.shape[1], mean_of(sample.present)
    alive = mean_of(sample.live)
    rounding = np.log(np.square(sample.step) / reference + 1e-3)
    gaps = mean_of((1 - sample.present) * sample.live) / (alive + 1e-9)
    columns = np.log(alive * count + 1), alive / (present + 1e-9), gaps, sample.ties, rounding
    return np.stack([*columns, np.log(sample.wild + 1e-4), np.log(1.01 - sample.ties)], axis=1)


@dataclass(frozen=True)
class Evidence:
    values: Array
    reference: Array
    """The power that `values` are relative to, in the sample's units."""
    floor: Array
    """The white level as measured, in the same units."""
    bands: Array
    """The mean power of each of the finest scale's `groups`, over all live blocks."""
    tails: Array
    """The kurtosis of the finest detail in the flatter half of the blocks."""


def evidence(sample: Sample, variance: Array | None, first: Survey | None = None) -> Evidence:
    """The evidence at each scale, once the relative `variance` of each sample is divided out."""
    ndim, rows = sample.ndim, len(sample.values)
    grid = (rows, sample.values.shape[1], *(length // SIDE for length in sample.values.shape[2:]))
    level = None if variance is None else block_means(variance)
    first = first or Survey.of(sample.blocks, sample.index, level)
    reference, floor = first.reference, white_floor(sample, level)
    columns = [first.values(reference), facts(sample, reference)]

    def coarser(by_block: Array, side: int) -> Array:
        means: Array = cut(by_block.reshape(grid), side // SIDE).mean(axis=1)
        return means

    def live_and_level(side: int) -> tuple[Array | None, Array | None]:
        index = None if sample.index is None else among_live(mostly(coarser(sample.live, side)))
        return index, None if level is None else coarser(level, side)

    values, width = sample.values, len(groups(ndim, True)) * len(_SHARES) + 2 * len(_QUANTILES) + 1
    for scale in range(1, _SCALES):
        if min(grid[2:]) >> scale:
            values = halved(values)
            blocks = Blocks.of(values, sample.unit * 2 ** (scale * ndim / 2))
            columns.append(Survey.of(blocks, *live_and_level(SIDE << scale), coarse=True).values(reference))
        else:
            columns.append(np.zeros((rows, width)))
    shortest = min(sample.values.shape[2:])
    # A short signal needs several frames more than it needs fine ones.
    side = min(_FRAMES[ndim][0], max(SIDE, 1 << (shortest // (1 if ndim > 1 else 6)).bit_length() - 1))
    spectra = _between_tones(sample, side, *live_and_level(side))
    anchors = relative(np.log(np.concatenate([floor[:, None], spectra], axis=1) + TINY), reference)
    size = np.full((rows, 1), math.log(min(shortest, 64)))
    return Evidence(
        np.concatenate([anchors, *columns, size], axis=1),
        reference,
        floor,
        first.flattest[..., -1],
        first.shapes[:, 6] * SIDE**ndim,
    )


@lru_cache
def _taper(side: int, ndim: int) -> Array:
    taper: Array = reduce(np.multiply.outer, [np.kaiser(side + 2, 8)[1:-1]] * ndim)
    return (taper / math.sqrt(np.square(taper).sum())).astype(np.float32)


@lru_cache
def _rings(side: int, ndim: int) -> Array:
    """Places in a frame's spectrum, from low to high frequency, as equal bins."""
    along = [*[np.fft.fftfreq(side)] * (ndim - 1), np.fft.rfftfreq(side)]
    order = np.argsort(reduce(np.add.outer, map(np.square, along)).ravel(), kind="stable")[1:]
    size = max(len(order) // BINS[ndim], 1)
    return order[np.arange(BINS[ndim] * size) * len(order) // (BINS[ndim] * size)].reshape(-1, size)


def _between_tones(sample: Sample, side: int, index: Array | None, level: Array | None) -> Array:
    """Low, middle and high quantiles of tapered spectra, where noise shows between tones and gratings."""
    ndim, rows = sample.ndim, len(sample.values)
    count = sample.values.shape[1] * math.prod(grid_of(sample.values, side))
    every = np.arange(0, count, -(-count // _FRAMES[ndim][1]))
    index = np.broadcast_to(every, (rows, len(every))) if index is None else index[:, every]
    frames = cut_at(sample.values, side, index)
    frames = (frames - mean_of(frames)[..., None]) / sample.unit[:, None, None]
    tapered = frames.clip(-1e7, 1e7).astype(np.float32).reshape(rows, -1, *[side] * ndim) * _taper(side, ndim)
    spectra = np.fft.rfftn(tapered, axes=range(2, 2 + ndim)).reshape(rows, len(every), -1)
    power = np.square(spectra.real) + np.square(spectra.imag)
    if level is not None:
        power /= picked(level, index)[..., None]
    rings = power.swapaxes(1, 2)[:, _rings(side, ndim)].reshape(rows, BINS[ndim], -1)
    shares = (0.25, 0.6, 0.93)
    # Each quantile is scaled to be the mean, where the power is that of noise alone.
    levels: Array = quantiles(rings, shares) / -np.log1p(np.negative(shares))
    return levels.swapaxes(1, 2).reshape(rows, -1)
