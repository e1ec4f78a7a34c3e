"""Measuring the spectrum of correlated noise, scale by scale, in the flattest blocks.

Noise is correlated over a short range: its power jumps from the finest level to the next, then levels off.
Texture goes on rising. That difference decides whether noise is correlated, and bounds it at coarse scales.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, reduce

import numpy as np

from suredenoise.core.arrays import Array, Shape
from suredenoise.noise.blocks import (
    SIDE,
    Blocks,
    averaging,
    cut,
    indices,
    masked_mean,
    masked_quantile,
    waves,
)
from suredenoise.noise.sample import Sample
from suredenoise.noise.spectrogram import chi_squared_quantile
from suredenoise.noise.spectrum import along_axes, knots, responses

_FLATTEST = 0.05
_AS_FLAT = 0.7
"""The share of blocks of pure noise that count as being as flat as the flattest."""
_EVEN = 0.5
"""With this share of flat blocks, the data is noise throughout."""
_MANY_BLOCKS = 80
_LEVELLING = 0.45
"""In logarithms, the most that noise in an image rises at one level, against its rise at the level before."""
_SIGNAL_LEVELLING = 0.65
_ROUNDS = 12


@dataclass(frozen=True)
class Octave:
    """The noise's variance in the blocks of a sample that was halved some number of times."""

    sides: Shape
    stretch: Shape
    """For each axis, the number of samples that one place in a block stands for."""
    table: Array
    """Of shape ``(rows, frequencies)``."""
    reach: Array
    """For each frequency, the highest of its wave numbers along the axes that were halved."""
    is_first: bool
    flat_share: Array
    count: Array
    """The number of live blocks."""

    @property
    def used(self) -> Array:
        """The first octave answers for wavelet levels 1 and 2, and each further one for the next level."""
        used: Array = (self.reach >= SIDE // 4) & (self.reach < (SIDE if self.is_first else SIDE // 2))
        return used

    def level(self, finest: bool = False) -> Array:
        """The mean log power at the octave's coarsest level, or else at the finest."""
        part = self.used & ((self.reach >= SIDE // 2) == finest)
        level: Array = np.log(self.table[:, part]).mean(axis=1)
        return level


def _positive(table: Array) -> Array:
    positive: Array = np.maximum(table, 1e-12 * table[:, 1:].max(axis=1, keepdims=True) + 1e-290)
    return positive


def flat_spectrum(blocks: Blocks) -> tuple[Array, Array]:
    """Each frequency's power in the flattest blocks, and the share of blocks that are as flat.

    Half the frequencies pick the blocks in which the other half are measured, so that picking adds no bias.
    """
    numbers = indices(blocks.sides)
    order = numbers.sum(axis=0)
    odd, detail = order % 2 == 1, order >= 2
    # Signal shows first at low frequencies, so these weigh most in the choice.
    guides = np.stack([odd, ~odd]) * detail * np.where(numbers.max(axis=0) < SIDE // 2, 4, 1)
    dof = max(np.min(guides.sum(axis=1) ** 2 / np.maximum(np.square(guides).sum(axis=1), 1)), 2)
    # The low quantiles of a few frequencies are too erratic to start from.
    start = _FLATTEST if dof > 8 else 0.25
    margin = chi_squared_quantile(_AS_FLAT, dof) / chi_squared_quantile(start, dof)
    live = np.stack([blocks.live] * 2)
    table = _positive(blocks.mean_power(blocks.live))
    for _ in range(3):
        # Frequencies with next to no noise, as after compression, must not decide.
        energies = blocks.energies(
            averaging(guides), table + table[:, detail].mean(axis=1, keepdims=True) / 2
        )
        limit = margin * masked_quantile(energies, live, start, 2)
        picked = live & (energies <= limit[..., None])
        table = _positive(np.where(odd, blocks.mean_power(picked[1]), blocks.mean_power(picked[0])))
    return table, masked_mean(picked.mean(axis=0), blocks.live)


def _halved(x: Array, axes: list[int]) -> Array:
    """Means of pairs along some axes of space."""
    for axis in axes:
        along = x.swapaxes(axis + 2, -1)
        x = ((along[..., :-1:2] + along[..., 1::2]) / 2).swapaxes(axis + 2, -1)
    return x


def _pyramid(sample: Sample, variance: Array | None) -> Iterator[tuple[Blocks, Array]]:
    """Blocks at each scale in units of the local `variance`, with how far each axis is stretched."""
    blocks, sides = sample.blocks, sample.blocks.sides
    values, dead, ghost = sample.values, sample.dead.astype(np.float32), sample.ghost
    steps, stretch, axes = sides, np.ones(len(sides), int), list(range(len(sides)))
    within = tuple(range(1, len(sides) + 1))
    while True:
        if variance is not None:
            blocks = replace(
                blocks, power=blocks.power / cut(variance, sides, steps).mean(axis=within)[:, None]
            )
        yield blocks, stretch.copy()
        axes = [axis for axis in axes if values.shape[axis + 2] >= 2 * sides[axis] > 2]
        if not axes:
            return
        values, dead = _halved(values, axes) * 2 ** (len(axes) / 2), _halved(dead, axes)
        ghost = None if ghost is None else _halved(ghost, axes) * 2 ** (len(axes) / 2)
        variance = None if variance is None else _halved(variance, axes)
        stretch[axes] *= 2
        steps = tuple(max(side // 2, 1) for side in sides)
        live = cut(dead, sides, steps).mean(axis=within) < 0.1
        if live.sum(axis=1).min() < 4:
            return
        blocks = Blocks.of(
            cut(values, sides, steps), live, None if ghost is None else cut(ghost, sides, steps)
        )


def measure_octaves(sample: Sample, most: int, variance: Array | None = None) -> list[Octave]:
    """Up to `most` octaves, finest first. `variance` is the noise's relative variance at each sample."""
    octaves: list[Octave] = []
    for _, (blocks, stretch) in zip(range(most), _pyramid(sample, variance), strict=False):
        sides = blocks.sides
        reach = (indices(sides) * SIDE // np.array(sides)[:, None])[stretch == stretch.max()].max(axis=0)
        (table, share), count = flat_spectrum(blocks), blocks.live.sum(axis=1)
        octaves.append(Octave(sides, tuple(stretch.tolist()), table, reach, not octaves, share, count))
    return octaves


def second_rise(octaves: list[Octave]) -> float:
    """The factor by which the flattest blocks' amplitude rises from level 2 to level 3, in most rows."""
    return math.exp(np.median(octaves[1].level() - octaves[0].level()) / 2)


def looks_like_noise(octaves: list[Octave]) -> bool:
    """Whether the power of the flattest blocks jumps and then levels off, in most rows."""
    if len(octaves) < 2:
        return False
    first, after = octaves[0], second_rise(octaves)
    jump = math.exp(np.median(first.level() - first.level(finest=True)) / 2)
    # Texture can jump as far as noise does. A small jump must level off well, or many blocks agree on it.
    least = 1.4 if np.median(first.flat_share) > 0.35 else 1.8 if after**2 < jump else 2.4
    return jump > max(least, 1.25 * after)


def bounded(octaves: list[Octave], trusting: bool, is_camera: bool) -> list[Octave]:
    """The octaves without what rises faster than noise would. If `trusting`, even ones stay as measured.

    In a camera's channels, the first is brightness and the others are colour.
    """
    level = octaves[0].level(finest=True)
    rise, trusted, result = np.full(len(level), np.inf), np.full(len(level), trusting), []
    for octave in octaves:
        measured, before = octave.level(), level
        trusted &= (octave.flat_share > _EVEN) & (octave.count >= _MANY_BLOCKS)
        # The fewer blocks are flat, the more of the rise is texture.
        levelling = _LEVELLING * np.clip(octave.flat_share / _EVEN, 0.3, 1)
        if len(octave.sides) == 1:
            levelling[:] = _SIGNAL_LEVELLING
        level = np.minimum(measured, before + levelling * np.maximum(rise, 0))
        if is_camera and not octave.is_first:
            # A sensor's channels are independent at coarse scales, so brightness and colour have like noise
            # there. Colour has less texture, but the camera smooths it, so that it levels off later.
            level[0] = min(level[0], max(before[0], measured[1:].max() + 2 * math.log(1.1)))
            level[1:] = np.maximum(level[1:], np.minimum(measured[1:], level[0] + 2 * math.log(1.3)))
        level = np.where(trusted, measured, level)
        rise = level - before
        # An edge or a grating raises a few frequencies far above the rest.
        peak = np.where(trusted | trusting & octave.is_first, np.inf, 4 if octave.is_first else 2) * np.exp(
            measured
        )
        table = np.minimum(octave.table, peak[:, None]) * np.exp(level - measured)[:, None]
        result.append(replace(octave, table=table))
    return result


@lru_cache(maxsize=256)
def _passed(side: int, stretch: int, ndim: int) -> Array:
    """How much of each knot's power reaches each of a stretched block's coefficients along one axis."""
    return responses(np.repeat(waves(side), stretch, axis=1) / stretch**0.5, ndim)


def fit_power(octaves: list[Octave]) -> Array:
    """The smooth spectrum that gives the measured variances, at the `knots` of each axis."""
    sides, ndim = octaves[0].sides, len(octaves[0].sides)
    radius = reduce(np.maximum.outer, [knots(ndim)] * ndim)
    # Octaves run along a first axis, ahead of the rows.
    tables = np.stack([octave.table.reshape(-1, *sides) for octave in octaves])
    used = np.stack([octave.used.reshape(1, *sides) for octave in octaves]).astype(np.float64)
    passed = [
        np.stack([_passed(side, octave.stretch[axis], ndim) for octave in octaves])[:, *[None] * ndim]
        for axis, side in enumerate(sides)
    ]

    def gather(entries: Array) -> Array:
        """At each knot, the sum of the entries, each weighted by how much it sees of that knot."""
        total: Array = along_axes([each.swapaxes(-1, -2) for each in passed], entries * used).sum(axis=0)
        return total

    # Below the lowest frequency that was measured, the spectrum goes on as it is there.
    seen = radius >= 0.99 / np.multiply(sides, octaves[-1].stretch).max()
    rim = radius == radius[seen].min()
    cover = gather(np.ones_like(tables)) + 1e-30
    power = np.ones_like(cover)
    for _ in range(_ROUNDS):
        power *= np.exp(gather(np.log(tables / along_axes(passed, power[None]))) / cover)
        power[:, ~seen] = np.exp(np.log(power[:, rim]).mean(axis=1, keepdims=True))
    return power
