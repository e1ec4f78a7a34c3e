"""Cutting space into tiles, and picking a fixed sample of it. Both depend on the shape alone."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from suredenoise.core.arrays import LEADING, Array, Region, Shape, cut
from suredenoise.core.threads import Runner


@dataclass(frozen=True)
class Reach:
    """What a tile needs, along each axis, to give the same values as the whole array."""

    halo: Shape
    alignment: Shape


@dataclass(frozen=True)
class Tile:
    """`core` is the part of the array that the tile answers for; `outer` adds the halo."""

    core: Region
    outer: Region

    @property
    def inner(self) -> Region:
        """Where the core lies within `outer`."""
        return tuple(
            slice(core.start - outer.start, core.stop - outer.start)
            for core, outer in zip(self.core, self.outer, strict=True)
        )


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step


def tiles(shape: Shape, reach: Reach, budget: int) -> list[Tile]:
    """A grid of tiles of about `budget` samples each, halo included, in row-major order.

    A core is never cut to less than twice its halo, so a long reach can overrun the budget.
    """
    halos = [round_up(halo, step) for halo, step in zip(reach.halo, reach.alignment, strict=True)]
    counts = [1] * len(shape)

    def core(axis: int, count: int) -> int:
        return round_up(-(-shape[axis] // count), reach.alignment[axis])

    def outer(axis: int) -> int:
        return min(shape[axis], core(axis, counts[axis]) + min(counts[axis] - 1, 2) * halos[axis])

    axes = range(len(shape))
    while math.prod(map(outer, axes)) > budget:
        cuttable = [a for a in axes if shape[a] // (counts[a] + 1) >= max(2 * halos[a], reach.alignment[a])]
        if not cuttable:
            break
        counts[max(cuttable, key=lambda a: shape[a] / counts[a] / (halos[a] + 1))] += 1

    def spans(axis: int) -> list[tuple[slice, slice]]:
        length, step, halo = shape[axis], core(axis, counts[axis]), halos[axis]
        return [
            (slice(at, min(at + step, length)), slice(max(at - halo, 0), min(at + step + halo, length)))
            for at in range(0, length, step)
        ]

    return [Tile(*zip(*cell, strict=True)) for cell in itertools.product(*map(spans, axes))]


@lru_cache(maxsize=256)
def strips(shape: Shape, budget: int, least: int = 1) -> list[Tile]:
    """Even cuts of the first axis, of about `budget` samples but at least `least` rows each, with no halo."""
    count = max(1, min(math.prod(shape) // max(budget, 1), shape[0] // least))
    count -= count % 2 if count > 1 else 0
    rest = tuple(slice(0, length) for length in shape[1:])
    cuts = [shape[0] * index // count for index in range(count + 1)]
    return [Tile((slice(*ends), *rest), (slice(*ends), *rest)) for ends in itertools.pairwise(cuts)]


def join(function: Callable[[Region], Array], grid: list[Tile], out: Array, runner: Runner) -> Array:
    """Fill `out` with the cores of a local function's values on each tile's outer region."""

    def fill(tile: Tile) -> None:
        cut(out, tile.core)[...] = cut(function(tile.outer), tile.inner)

    runner.map(fill, grid)
    return out


def _sample_corners(shape: Shape, budget: int, side: int | Shape) -> tuple[Array, Shape]:
    """The first corner of each block of `sample_regions`, and their shape."""
    if math.prod(shape) <= budget:
        return np.zeros((1, len(shape)), int), shape
    block = tuple(np.minimum(shape, side).tolist())
    grid = [length // extent for length, extent in zip(shape, block, strict=True)]
    cells = math.prod(grid)
    count = min(cells, max(1, budget // math.prod(block)))
    # One cell from each of `count` runs. Golden-ratio steps keep the picks out of a single column.
    starts = np.arange(count + 1) * cells // count
    picks = starts[:-1] + (np.diff(starts) * ((0.5 + np.arange(count) * 0.6180339887) % 1)).astype(int)
    margins = [length % extent // 2 for length, extent in zip(shape, block, strict=True)]
    return np.stack(np.unravel_index(picks, grid), axis=-1) * block + margins, block


def sample_regions(shape: Shape, budget: int, side: int) -> list[Region]:
    """Disjoint blocks of one shape, at most `side` long, spread evenly and holding about `budget` samples.

    Space that fits the budget is returned whole.
    """
    corners, block = _sample_corners(shape, budget, side)
    return [
        tuple(slice(at, at + extent) for at, extent in zip(corner, block, strict=True))
        for corner in corners.tolist()
    ]


def sample(stack: Array, budget: int, side: int | Shape) -> Array:
    """A stack whose pieces are the blocks that `sample_regions` picks."""
    corners, block = _sample_corners(stack.shape[LEADING:], budget // stack.shape[LEADING - 1], side)
    if block == stack.shape[LEADING:]:
        return stack
    every_block = sliding_window_view(stack, block, tuple(range(LEADING, stack.ndim)))
    picked: Array = every_block[(slice(None),) * LEADING + tuple(corners.T)]
    return np.ascontiguousarray(picked).reshape(*stack.shape[: LEADING - 1], -1, *block)


def pool(stacks: list[Array]) -> Array:
    """One stack with the pieces of all. Real parts stay ahead of imaginary ones."""
    if len(stacks) == 1:
        return stacks[0]
    shape = stacks[0].shape
    return np.stack(stacks, axis=LEADING).reshape(*shape[: LEADING - 1], -1, *shape[LEADING:])
