"""The white floor of signals. What stands above it may be an EEG or a seismic trace, and is left alone."""

import math

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.noise.blocks import averaging, cut, dot, masked_mean, product
from suredenoise.noise.flattest import Floor
from suredenoise.noise.intensity import may_vary
from suredenoise.noise.sample import Sample
from suredenoise.noise.spectrogram import spectrogram, tapered_waves, trimmed_level

_FRAME = 64
_BANDS = averaging(np.array([[0, 0, 1, 1, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 0, 0, 0, 1, 1]]))
_BIAS = 0.003
_CLEAR_SHARE = 0.7
"""A floor that makes up less of the lowest power than this is doubtful, and removing it would gain little."""


def signal_floor(sample: Sample) -> Floor:
    """The level of the upper half of the spectrum, where that is flat. Jumps and spikes are trimmed away."""
    blocks = sample.blocks
    low, upper, top = blocks.energies(_BANDS)
    variance, kept = trimmed_level(upper, blocks.live, 4, 3.5, 0.4)
    unit = np.where(variance > 0, variance, np.inf)
    quiet = (kept & (low < 10 * unit[:, None])).astype(np.float64)
    count, quiet_count = np.maximum(kept.sum(axis=1), 1), np.maximum(dot(quiet, quiet), 1)
    chance = quiet_count**-0.5

    per_block = 1 / (unit * quiet_count)
    rise, tilt = dot(low, quiet) * per_block - 1, dot(top, quiet) * per_block - 1
    uncertainty = np.sqrt(0.16 / count + _BIAS**2 + np.square(rise / 12))
    steep = quiet_count < 0.6 * count
    # A slight slope, or a few blocks with content, would do the level little harm.
    limit = np.maximum(2.5 * chance, 0.15)
    uneven = steep | (rise > np.maximum(limit, 0.42)) | (np.abs(tilt) > limit) | (rise < -1.3 * limit)
    length = sample.values.shape[-1]
    if length >= 2 * _FRAME:
        uneven |= _has_tones(sample.values, variance)
    (rows,) = (uneven & (variance > 0)).nonzero()
    if len(rows) and length >= 16:
        floor, error, seen = _floor_between(sample[rows], np.where(steep, np.inf, rise - tilt)[rows])
        rows, floor, error = rows[seen], floor[seen], error[seen]
        lower = floor < variance[rows] * (1 - error)
        variance[rows[lower]], uncertainty[rows[lower]] = floor[lower], error[lower]
    varies = may_vary(blocks.mean, upper, blocks.live & (low < 2 * upper), 4, unit)
    return Floor(variance, uncertainty, steep | (rise > 0.5 + 4 * chance), varies)


def _has_tones(values: Array, variance: Array) -> Array:
    """Whether more of the spectrogram lies far below `variance` than the quarter that noise puts there."""
    frames = cut(values, (_FRAME,))
    parts = product(tapered_waves(_FRAME), frames[..., :: -(-frames.shape[-1] // 64)]).reshape(
        len(values), 2, -1
    )
    parts *= parts
    below = (parts[:, 0] + parts[:, 1] < math.log(4 / 3) * variance[:, None]).sum(axis=1)
    has_tones: Array = below > 0.26 * parts.shape[-1] + 1.4 * parts.shape[-1] ** 0.5
    return has_tones


def _floor_between(sample: Sample, rise: Array) -> tuple[Array, Array, Array]:
    """The floor between tones and under a slope, its relative error, and whether it could be seen."""
    length = sample.values.shape[-1]
    frame = min(_FRAME, max(16, 1 << (length // 4).bit_length() - 1))
    power, live = spectrogram(sample.values, sample.dead, (frame,), 2)
    bands = 8 if power[0].size >= 512 else 4
    width = frame // 2 // bands
    power = power[..., :-1].reshape(len(live), -1, bands, width).swapaxes(1, 2).reshape(len(live), bands, -1)
    mask = np.broadcast_to(np.repeat(live, width, axis=1)[:, None], power[:, 1:].shape)
    levels, kept = trimmed_level(power[:, 1:], mask, 2, 3, 0.2)
    # Tapering and overlap make neighbouring values alike, and trimming drops some.
    errors = np.sqrt(4 / np.maximum(kept.sum(axis=-1), 1))

    flat = levels * np.exp(-1.5 * errors) <= (levels * np.exp(1.5 * errors)).min(axis=1, keepdims=True)
    level, error = masked_mean(levels, flat), masked_mean(errors, flat) / np.sqrt(flat.sum(axis=1))

    share = 1 - np.clip(_rough_part(levels, errors, frame, rise) / np.where(level > 0, level, 1), 0, 0.98)
    # A floor that lies below the top of the spectrum is no signal's tail.
    share = np.where(levels[:, -1] * np.exp(-2 * errors[:, -1]) < 2 * level, share, 1)
    floor = level * share * np.minimum(share / _CLEAR_SHARE, 1) ** 2
    return floor, np.hypot(error, 1 - share) / 2, live.sum(axis=1) > 0


def _rough_part(levels: Array, errors: Array, frame: int, rise: Array) -> Array:
    """The power in the top band of a signal that goes on falling there, as a random walk does.

    `levels` are those of equal bands, without the lowest. `rise` is how far the blocks' low band stands above
    their top one. The answer leans to too much.
    """
    bands = levels.shape[1] + 1
    quarter, upper = bands // 4, slice((bands - 1) // 3, None)
    walk = np.sin(np.pi * (np.arange(frame // 2) + 0.5) / frame).reshape(bands, -1)[1:] ** -2
    walk = walk.mean(axis=1) / walk[-1].mean()
    top = levels[:, -quarter:].mean(axis=1) + 1e-290
    # The slope of the upper bands alone, which only a long signal gives well.
    offsets = walk[upper] - walk[upper].mean()
    leverage = np.square(offsets).sum()
    local = dot(levels[:, upper], offsets) / leverage + 2.5 * top * errors[:, -1] * (3 / leverage) ** 0.5
    # The rise to the second quarter of the spectrum. Blocks give it better, unless tones leak into them.
    second = slice(quarter - 1, 2 * quarter - 1)
    climb = levels[:, second].mean(axis=1) - top
    climb = np.maximum(climb, np.minimum(rise, 4 * errors[:, -1] + climb / top) * top)
    part: Array = np.minimum(local, 1.7 * climb / (walk[second].mean() - walk[-quarter:].mean()))
    return part
