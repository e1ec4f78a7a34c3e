"""The white floor of signals. What stands above it may be an EEG or a seismic trace, and is left alone."""

import numpy as np

from suredenoise.arrays import Array
from suredenoise.noise.blocks import masked_mean
from suredenoise.noise.flattest import Floor
from suredenoise.noise.sample import Sample
from suredenoise.noise.spectrogram import spectrogram, trimmed_level

_FRAME = 64
_BANDS = np.array([[0, 0, 1, 1, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 0, 0, 0, 1, 1]])
_BIAS = 0.01
_CLEAR_SHARE = 0.7
"""A floor that makes up less of the lowest power than this is doubtful, and removing it would gain little."""


def signal_floor(sample: Sample) -> Floor:
    """The level of the upper half of the spectrum, where that is flat. Jumps and spikes are trimmed away."""
    low, upper, top = sample.blocks.energies(_BANDS)
    variance, kept = trimmed_level(upper, sample.blocks.live, 4, 3.5, 0.4)
    count = np.maximum(kept.sum(axis=1), 1)
    unit = np.where(variance > 0, variance, np.inf)
    rise = masked_mean(np.minimum(low, 8 * variance[:, None]), kept) / unit
    tilt = masked_mean(top, kept) / unit
    uncertainty = np.sqrt(0.16 / count + _BIAS**2)

    chance = count**-0.5
    uneven = (np.abs(rise - 1) > 3 * chance + 0.03) | (np.abs(tilt - 1) > 2.5 * chance + 0.03)
    length = sample.values.shape[-1]
    if length >= 2 * _FRAME:
        uneven |= _has_tones(sample.values, variance)
    rows = np.flatnonzero(uneven & (variance > 0))
    if len(rows) and length >= 16:
        floor, error, seen = _floor_between(sample[rows])
        rows, floor, error = rows[seen], floor[seen], error[seen]
        lower = floor < variance[rows] * (1 - error)
        variance[rows[lower]], uncertainty[rows[lower]] = floor[lower], error[lower]
    return Floor(variance, uncertainty, rise > 2 + 4 * chance)


def _has_tones(values: Array, variance: Array) -> Array:
    """Whether more of the spectrogram lies far below `variance` than white noise would put there."""
    power = spectrogram(values[:, :32, :4096], None, (_FRAME,), 1)[0][..., 4:-1].reshape(len(values), -1)
    expected = 0.25
    share = np.count_nonzero(power < -np.log(1 - expected) * variance[:, None], axis=1) / power.shape[1]
    has_tones: Array = share > expected + 0.01 + 2 * power.shape[1] ** -0.5
    return has_tones


def _floor_between(sample: Sample) -> tuple[Array, Array, Array]:
    """The floor between tones and under a sloping spectrum, its relative error, and whether it could be seen."""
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

    share = 1 - np.clip(_rough_part(levels, errors, frame) / np.where(level > 0, level, 1), 0, 0.98)
    # A floor that lies below the top of the spectrum is no signal's tail.
    share = np.where(levels[:, -1] * np.exp(-2 * errors[:, -1]) < 2 * level, share, 1)
    floor = level * share * np.minimum(share / _CLEAR_SHARE, 1) ** 2
    return floor, np.hypot(error, 1 - share) / 2, live.any(axis=1)


def _rough_part(levels: Array, errors: Array, frame: int) -> Array:
    """The power in the top band of a signal that goes on falling there, as a random walk does.

    `levels` are those of equal bands, without the lowest. It leans to too much.
    """
    bands = levels.shape[1] + 1
    walk = (np.sin(np.pi * np.arange(1, frame // 2 + 1) / frame - np.pi / frame / 2) ** -2).reshape(bands, -1)
    walk = walk.mean(axis=1)[1:] / walk[-1].mean()
    upper = slice((bands - 1) // 3, None)
    weights = (np.maximum(levels[:, upper], 1e-140) / np.maximum(levels[:, -1:], 1e-140)) ** -1 / errors[
        :, upper
    ] ** 2
    offsets = (
        walk[upper]
        - np.average(np.broadcast_to(walk[upper], weights.shape), axis=1, weights=weights)[:, None]
    )
    leverage = np.maximum((weights * offsets**2).sum(axis=1), 1e-280)
    quarter = bands // 4
    top = levels[:, -quarter:].mean(axis=1)
    local = (weights * offsets * levels[:, upper]).sum(axis=1) / leverage + 2.5 * top / np.sqrt(leverage)
    # Unless the signal is long, that slope is too uncertain. The rise to the second quarter of the spectrum bounds it.
    second = slice(quarter - 1, 2 * quarter - 1)
    overall = (levels[:, second].mean(axis=1) - top) / (walk[second].mean() - walk[-quarter:].mean())
    part: Array = np.minimum(local, 1.7 * overall)
    return part
