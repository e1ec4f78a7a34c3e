"""The part of the data that a model is fitted on, and where in it the noise can be seen."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Shape
from suredenoise.core.geometry import sample
from suredenoise.noise.blocks import Blocks, among_live, cut, grid_of, mean_of, mostly, weighted_mean
from suredenoise.noise.planes import as_planes
from suredenoise.noise.wild import wild_limit

_BUDGETS = {1: (2**15, 1024), 2: (2**16, 32)}
"""By dimension, the samples of each row to look at, and the side of the pieces that they come in."""
_FULL_CHANNELS = 4
"""More channels than this share their budgets."""
_LEAST_SAMPLES = 2**13
_FINE_STEP = 0.22
_MOST_CLIPPED = 3
_LEAST_UNCLIPPED = 0.25
_JUMPS_SEEN = 2**11
# Squares, and sums of them, must stay finite beside a fill value such as -1.8e308.
_LARGEST = 1e140


@dataclass(frozen=True)
class Sample:
    """Arrays have a row for each item and channel."""

    values: Array
    """Double precision, of shape ``(rows, pieces, *plane)``, with wild values replaced."""
    unit: Array
    """The median difference between neighbours that differ."""
    step: Array
    """The least such difference, in units. It is the quantisation step, if there is one."""
    live: Array
    """The blocks that hold the noise in full, of shape ``(rows, blocks)``."""
    present: Array
    """The share of each block that is no gap."""
    ties: Array
    """The share of the samples that equal the one before."""
    wild: Array
    """The share of the samples that were wild."""
    limit: Array
    """The least jump that makes a sample wild, or 0 where none was."""

    @staticmethod
    def of(stack: Array, missing: Array | None, axes: Shape) -> "Sample":
        """A sample in the planes of one or two `axes` of space."""
        values = _pieces(stack, axes).astype(np.float64)
        gaps = None if missing is None else _pieces(missing, axes)
        if gaps is not None and len(axes) == 1:
            # Closing a signal's gaps leaves its noise as it was, and adds only jumps.
            order = np.argsort(gaps, axis=-1, kind="stable")
            values, gaps = (np.take_along_axis(each, order, axis=-1) for each in (values, gaps))
        if stack.dtype.itemsize > 4:
            values.clip(-_LARGEST, _LARGEST, out=values)
        jumps = values[..., 1:] - values[..., :-1]
        np.abs(jumps, out=jumps)
        unit, step = _unit_and_step(jumps.reshape(len(jumps), -1))
        limit, places, middles = wild_limit(values, jumps, unit)
        values[places] = middles
        wild = np.bincount(places[0], minlength=len(values)) / values[0].size
        if jumps.min() > 0:
            live, ties = (
                np.ones((len(values), values.shape[1] * math.prod(grid_of(values))), bool),
                np.zeros(len(values)),
            )
        else:
            live, ties = _untied(values, step * unit, step < _FINE_STEP)
        present = np.ones(live.shape) if gaps is None else 1 - cut(gaps).mean(axis=1)
        return Sample(
            values,
            unit,
            step,
            live if gaps is None else mostly(present * live),
            present,
            ties,
            wild,
            limit * (wild > 0),
        )

    @property
    def ndim(self) -> int:
        return self.values.ndim - 2

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks.of(self.values, self.unit)

    @cached_property
    def index(self) -> Array | None:
        return among_live(self.live)


def _pieces(stack: Array, axes: Shape) -> Array:
    budget, side = _BUDGETS[len(axes)]
    budget = max(budget * _FULL_CHANNELS // max(stack.shape[1], _FULL_CHANNELS), _LEAST_SAMPLES)
    if math.prod(stack.shape[LEADING - 1 :]) > budget:
        sides = tuple(min(n, side) if axis in axes else 1 for axis, n in enumerate(stack.shape[LEADING:]))
        # A sample of blocks can hold more pieces than the budget has room for.
        room = max(budget // math.prod(sides), 2)
        stack = sample(stack[:, :, :: -(-stack.shape[LEADING - 1] // room)], budget, sides)
    return as_planes(stack, axes)


def _unit_and_step(jumps: Array) -> tuple[Array, Array]:
    seen = np.sort(jumps[:, :: jumps.shape[1] // _JUMPS_SEEN | 1])
    rows, last = np.arange(len(seen)), seen.shape[1] - 1
    first = np.minimum(np.add.reduce(seen == 0, axis=1), last)
    unit, step = seen[rows, (first + last) // 2], seen[rows, first]
    if not unit.all():
        largest = jumps.max(axis=1)
        unit, step = (np.where(unit > 0, each, np.where(largest > 0, largest, 1)) for each in (unit, step))
    return unit, step / unit


def _untied(values: Array, step: Array, is_fine: Array) -> tuple[Array, Array]:
    """The blocks with no more ties than rounding explains, and the share of ties.

    Fill, clipping and drawn shapes tie many neighbours that differ widely where they differ at all.
    """
    samples = cut(values).reshape(len(values), *[8] * (values.ndim - 2), -1)
    jumps = samples[..., 1:, :] - samples[..., :-1, :]
    np.abs(jumps, out=jumps)
    if values.ndim == 4:  # Repeated rows or columns alone are no ties.
        down = samples[:, 1:, 1:] - samples[:, :-1, 1:]
        jumps = np.maximum(jumps[:, 1:], np.abs(down, out=down), out=down)
    jumps = jumps.reshape(len(values), -1, jumps.shape[-1])
    changes = np.add.reduce(jumps > 0, axis=1, dtype=np.int16)
    tied = 1 - changes / jumps.shape[1]
    explained = 1.3 * step[:, None] * changes / (np.add.reduce(jumps, axis=1) + 1e-300)
    excess, varying = np.maximum(tied - explained, 0), changes > 0
    # Enlarging ties some samples in every block.
    usual = weighted_mean(excess, varying / (excess + 0.05) ** 2)[:, None]
    live = varying & (excess <= np.minimum(1.2 * usual + 0.04, 0.5))
    # Clipping ties few neighbours unless it takes nearly all, but it piles them at the very end of the range.
    if values.ndim == 4 and is_fine.any():
        flat = samples.reshape(len(values), -1, live.shape[1])
        ends = flat.min(axis=(1, 2), keepdims=True), flat.max(axis=(1, 2), keepdims=True)
        piled = np.add.reduce((flat == ends[0]) | (flat == ends[1]), axis=1, dtype=np.int16) > _MOST_CLIPPED
        is_spared = mean_of(live & ~piled) < _LEAST_UNCLIPPED * mean_of(live)
        live &= ~piled | ~is_fine[:, None] | (is_spared[:, None] & (tied < 0.1))
    return live, mean_of(tied)
