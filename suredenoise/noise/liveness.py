"""Telling blocks that hold noise from filled, clipped or drawn ones, and finding quantisation."""

import numpy as np

from suredenoise.core.arrays import Array, spread
from suredenoise.noise.blocks import masked_mean

_PILE = 0.002
"""The share of samples at the least or greatest value that suggests clipping."""
_MOST_CLIPPED = 0.04
_MOST_TIED = 0.5
_FINE_STEPS = 3.5
"""Where neighbours differ by no more steps than this, noise makes ties by itself."""


def inspect(values: Array, samples: Array, present: Array) -> tuple[Array, Array]:
    """Which of the `present` blocks are live, and each row's quantisation step, or 0 where that is no matter.

    `samples` holds the blocks of `values`, in the shape ``(rows, *sides, blocks)``.
    """
    flat, step = values.reshape(len(values), -1), np.zeros(len(values))
    # Noise alone seldom repeats a value three times running.
    same = flat[:, 1:] == flat[:, :-1]
    if not same.any():
        return present, step
    rows = np.flatnonzero((same[:, 1:] & same[:, :-1]).sum(axis=1) > _PILE * flat.shape[1])
    live = present.copy()
    if len(rows):
        live[rows], step[rows] = _inspect_ties(np.ascontiguousarray(samples[rows]), present[rows])
    return live, step


def _inspect_ties(samples: Array, present: Array) -> tuple[Array, Array]:
    rows, *sides, count = samples.shape
    inner = [slice(1 if side > 1 else 0, None) for side in sides]
    # The largest change from the sample before along any axis, so that repeated rows alone are no ties.
    jumps = np.zeros_like(samples[:, *inner])
    for axis in np.flatnonzero(np.array(sides) > 1):
        before = [slice(-1) if other == axis else part for other, part in enumerate(inner)]
        np.maximum(jumps, np.abs(samples[:, *inner] - samples[:, *before]), out=jumps)
    jumps, flat = jumps.reshape(rows, -1, count), samples.reshape(rows, -1, count)
    jumps *= present[:, None]
    low, high = flat.min(axis=(1, 2)), flat.max(axis=(1, 2))
    changes = (jumps > 0).sum(axis=1, dtype=np.int16)
    step = _step(jumps[..., :: jumps[0].size // 2**14 | 1].reshape(rows, -1), high - low)
    varying = changes > 0
    fine = jumps.sum(axis=1) <= _FINE_STEPS * step[:, None] * changes

    # Repeated pixels tie some samples everywhere. Fill ties many in some blocks, and drawing in all.
    tied = 1 - changes / jumps.shape[1]
    typical = masked_mean(tied, varying & ~fine)[:, None]
    untied = (
        (tied <= 1.5 * typical + 1 / min(jumps.shape[1], 7)) & (tied < _MOST_TIED) & (typical < _MOST_TIED)
    )

    at_low, at_high = (
        (flat == spread(end, flat)).sum(axis=1, dtype=np.int16) / flat.shape[1] for end in (low, high)
    )
    at_low, at_high = (share * (share.mean(axis=1, keepdims=True) > _PILE) for share in (at_low, at_high))
    # Small counts are often zero without being clipped.
    counts = masked_mean(fine, varying & (at_low > _MOST_CLIPPED))[:, None] > 0.7
    steps = (high - low < 8.5 * step)[:, None]
    unclipped = steps | (at_low * ~(fine & counts) + at_high <= _MOST_CLIPPED)
    live = varying & (fine | untied)
    enough = (live & unclipped).sum(axis=1, keepdims=True) >= 0.05 * live.sum(axis=1, keepdims=True)
    return live & (unclipped | ~enough), step * (live & fine).any(axis=1)


def _step(jumps: Array, extent: Array) -> Array:
    """The spacing of values that were rounded; 0 for the few levels of a drawing, or if there is none."""
    changed = jumps > 0
    least = np.where(changed, jumps, np.inf).min(axis=1)
    least = np.where(np.isfinite(least), least, 1)
    steps = np.minimum(jumps, 20 * least[:, None]) / least[:, None]
    regular = masked_mean(np.abs(steps - np.rint(steps)) < 0.1, changed) > 0.95
    single = masked_mean(steps < 1.5, changed)
    levels = extent / least
    rounded = (
        (levels > 15.5) | (levels > 3.5) & (single > 0.9) | (levels > 1.5) & (changed.mean(axis=1) > 0.1)
    )
    return np.where(regular & rounded, least, 0)
