"""Notes that offer `despike` and Rician noise, where a small sample of the data calls for them."""

from dataclasses import replace

import numpy as np

from suredenoise.core.arrays import LEADING, Array, spread
from suredenoise.core.geometry import sample
from suredenoise.core.neighbours import around, places_of, ring
from suredenoise.engine.block import Block
from suredenoise.engine.job import Job
from suredenoise.noise import NoiseModel, notes
from suredenoise.noise.blocks import quantiles
from suredenoise.noise.planes import as_planes
from suredenoise.noise.rician import shows_background
from suredenoise.noise.spikes import Heights, find_spikes
from suredenoise.noise.tracks import find_tracks

_SAMPLES = 2**16
_SIDES = {1: 4096, 2: 64}
_CLEAR = 10
"""In sigmas, the least jump that is worth a closer look."""
_ABRUPT = 0.15
"""In a signal, the most that the jump before it may be, over its own. A line rises more gradually."""
_OVER_USUAL = 6
"""In an image, the least that it must be, over a jump that few neighbours have."""
_LOUDER = 1.8
"""The noise is taken as so many times its level, so that only clear spikes count."""
_MOST_SHARE = 0.02
"""Of a signal's samples. More spikes than this are what it records."""
_LEAST_REGULAR = 5
_FOOT = 0.12
_BLUR, _LEAST_BLURRED = 0.01, 50


def with_offers(job: Job, block: Block, noise: NoiseModel) -> NoiseModel:
    """The fitted model with its notes on what to try."""
    about = {note: noise.noted.get(note, np.ones(len(noise.scale), bool)) for note in noise.notes}
    is_wild = about.pop(notes.WILD, np.zeros(len(noise.scale), bool))
    if not job.despikes:
        has_spikes, is_signal = _spikes_seen(block.filled, noise, is_wild)
        about |= {notes.WILD: has_spikes & ~is_signal, notes.PULSES: is_wild & (is_signal | ~has_spikes)}
    if job.noise == "auto" and job.channels == 1 and len(job.layout.space) > 1 and not job.setting.is_complex:
        about[notes.TRY_RICIAN] = shows_background(block.filled, block.missing)
    noted = {note: items for note, items in about.items() if items.any()}
    return replace(noise, notes=tuple(noted), noted=noted)


def _spikes_seen(stack: Array, noise: NoiseModel, is_wild: Array) -> tuple[Array, Array]:
    """Whether each item has clear spikes, and whether they look like its signal."""
    planes = as_planes(sample(stack, _SAMPLES, _SIDES[min(stack.ndim - LEADING, 2)]))
    sigma, channels = np.reshape(noise.sigma, -1), stack.shape[1]
    is_steep = _is_steep(planes, sigma)
    is_wild = is_wild.repeat(channels)
    has_spikes, is_signal = np.zeros((2, len(planes)), bool)
    for rows, is_lone in ((np.flatnonzero(is_wild), True), (np.flatnonzero(is_steep & ~is_wild), False)):
        if not len(rows) or min(planes.shape[2:]) < 8:
            continue
        level = spread(_LOUDER * sigma[rows], planes)
        if is_lone or planes.ndim == LEADING:
            found = find_spikes(planes[rows], lambda _, variance=level**2: variance)  # type: ignore[misc]
        else:
            # A photo's glints are as sharp as small cosmic rays, so only tracks count as clear.
            heights = Heights.of(planes[rows])
            found, _ = find_tracks(
                heights.values, heights.middle, np.broadcast_to(level, heights.values.shape)
            )
        for row, mask in zip(rows, found, strict=True):
            has_spikes[row] = mask.any() and (mask.ndim > 2 or not _are_cusps(planes[row], mask))
            if has_spikes[row] and (is_lone or mask.ndim == 2):
                is_signal[row] = _is_regular(mask) or (
                    mask.mean() > _MOST_SHARE if mask.ndim == 2 else _are_blurred(planes[row], mask)
                )
    seen, signal = (np.asarray(rows.reshape(-1, channels).any(axis=1)) for rows in (has_spikes, is_signal))
    return seen, signal


def _is_steep(planes: Array, sigma: Array) -> Array:
    """Whether each row has a jump that may be a spike's: a cheap test that most data fails."""
    with np.errstate(over="ignore", invalid="ignore"):
        jumps = np.abs(np.diff(planes.astype(np.result_type(planes, np.float32), copy=False)))
    rows, least = jumps.reshape(len(jumps), -1), _CLEAR * np.where(sigma > 0, sigma, np.inf)
    if planes.ndim == LEADING:
        rows = rows[:, 1:] * (rows[:, :-1] < _ABRUPT * rows[:, 1:])
    else:
        least = np.maximum(
            least, _OVER_USUAL * quantiles(rows[:, :: rows.shape[1] // 2048 | 1], (0.97,))[:, 0]
        )
    is_steep: Array = rows.max(axis=1, initial=0) > least
    return is_steep


def _is_regular(mask: Array) -> bool:
    """Whether most spikes follow the one before at the same distance, as pulses and lattices do."""
    flat = mask.ravel()
    gaps = np.diff(np.flatnonzero(flat[1:] & ~flat[:-1]))
    if len(gaps) < _LEAST_REGULAR:
        return False
    usual = np.median(gaps)
    return bool(np.mean(np.abs(gaps - usual) <= 0.1 * usual) > 0.6)


def _are_cusps(pieces: Array, mask: Array) -> bool:
    """Whether most of a signal's spikes top a wider foot, as sharp peaks do."""
    x, places = pieces[None].astype(np.float64), places_of(mask[None])
    near, far = (np.median(around(x, places, ring(*reach, 1)), axis=1) for reach in ((1, 3), (8, 16)))
    with np.errstate(all="ignore"):
        return bool(np.mean((near - far) / (x[places] - far) > _FOOT) >= 0.5)


def _are_blurred(planes: Array, mask: Array) -> bool:
    """Whether most spikes raise their neighbours a little. Stars do, however small; hot pixels do not."""
    x, places = planes[None].astype(np.float64), places_of(mask[None])
    near, far = (np.median(around(x, places, ring(n, n)), axis=1) for n in (1, 2))
    with np.errstate(all="ignore"):
        return len(near) >= _LEAST_BLURRED and bool(np.mean((near - far) / (x[places] - far) > _BLUR) > 0.6)
