"""The part of the data that a model is fitted on, and where in it the noise can be seen."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Shape
from suredenoise.core.gaps import fill_gaps
from suredenoise.core.geometry import sample
from suredenoise.noise.blocks import Blocks, cut, masked_mean
from suredenoise.noise.liveness import inspect

# Squares, and sums of them, must stay finite beside a fill value such as -1.8e308.
_LARGEST = 1e140
_FULL_CHANNELS = 4
"""More channels than this share their budgets."""
_LEAST_SAMPLES = 2**13
_GHOST_SEED = 0x6E6F697365
_FEW_WHOLE_BLOCKS = 0.25


@dataclass(frozen=True)
class Sample:
    values: Array
    """Double precision, of shape ``(rows, pieces, *space)``, with a row for each item and channel."""
    blocks: Blocks
    """Side by side, from the corner of each piece."""
    step: Array
    """The quantisation step of each row where the noise is not far above it; otherwise 0."""
    silent_share: Array
    """The share of each row that is present, but filled or clipped."""
    ghost: Array | None
    """Where few blocks are free of gaps: unit white noise with the same gaps, filled in the same way."""

    @staticmethod
    def of(stack: Array, missing: Array | None, budget: int, side: int, sides: Shape) -> "Sample":
        """About `budget` samples of each row, in pieces at most `side` long, cut into blocks with `sides`."""
        budget = max(budget * _FULL_CHANNELS // max(stack.shape[1], _FULL_CHANNELS), _LEAST_SAMPLES)
        values = _rows(stack, budget, side).astype(np.float64, copy=False)
        gaps = None if missing is None else _rows(missing, budget, side)
        if gaps is not None and len(sides) == 1:
            # Closing a signal's gaps leaves its noise as it was, and adds only jumps.
            order = np.argsort(gaps, axis=-1, kind="stable")
            values, gaps = (np.take_along_axis(each, order, axis=-1) for each in (values, gaps))
        if stack.dtype.itemsize > 4 and max(-values.min(), values.max()) > _LARGEST:
            values = values.clip(-_LARGEST, _LARGEST)
        samples = cut(values, sides)
        present, ghost = np.ones((len(values), samples.shape[-1]), bool), None
        if gaps is not None:
            present, ghost = _beside_gaps(gaps, sides)
        live, step = inspect(values, samples, present)
        blocks = Blocks.of(samples, live, None if ghost is None else cut(ghost, sides))
        return Sample(
            values,
            blocks,
            step,
            np.zeros(len(live)) if live is present else masked_mean(~live, present),
            ghost,
        )

    def __getitem__(self, rows: Array) -> "Sample":
        ghost = None if self.ghost is None else self.ghost[rows]
        return Sample(self.values[rows], self.blocks[rows], self.step[rows], self.silent_share[rows], ghost)

    def with_values(self, values: Array, live: Array) -> "Sample":
        """The same places after a pointwise transform."""
        sides = self.blocks.sides
        ghost = None if self.ghost is None else cut(self.ghost, sides)
        return replace(self, values=values, blocks=Blocks.of(cut(values, sides), live, ghost))

    @cached_property
    def dead(self) -> Array:
        """True at the samples of blocks that are not live."""
        space, sides = self.values.shape[2:], self.blocks.sides
        grid = [length // side for length, side in zip(space, sides, strict=True)]
        dead = ~self.blocks.live.reshape(*self.values.shape[:2], *grid)
        for axis, (length, side) in enumerate(zip(space, sides, strict=True), 2):
            dead = dead.take(np.arange(length) // side, axis, mode="clip")
        return dead


def _rows(stack: Array, budget: int, side: int) -> Array:
    if math.prod(stack.shape[LEADING - 1 :]) <= budget:
        return stack.reshape(-1, *stack.shape[2:])
    # A sample of blocks can hold more pieces than the budget has room for.
    room = max(budget // math.prod(min(length, side) for length in stack.shape[LEADING:]), 2)
    picked = sample(stack[:, :, :: -(-stack.shape[LEADING - 1] // room)], budget, side)
    return picked.reshape(-1, *picked.shape[2:])


def _beside_gaps(missing: Array, sides: Shape) -> tuple[Array, Array | None]:
    """The blocks to use, and the ghost that corrects them if they have gaps."""
    lost = cut(missing, sides).reshape(len(missing), math.prod(sides), -1).mean(axis=1)
    some = lost < 1
    scattered = (lost == 0).sum(axis=1) < _FEW_WHOLE_BLOCKS * some.sum(axis=1)
    if not scattered.any():
        return lost == 0, None
    typical = (lost * some).sum(axis=1) / np.maximum(some.sum(axis=1), 1)
    white = np.random.default_rng(_GHOST_SEED).standard_normal(missing.shape[1:])
    ghost = fill_gaps(np.broadcast_to(white, missing.shape)[:, None], missing[:, None])[:, 0]
    # Rows with enough whole blocks need no correction, and NaN makes `Blocks.of` skip them.
    ghost[~scattered] = np.nan
    return lost <= (typical * scattered)[:, None], ghost
