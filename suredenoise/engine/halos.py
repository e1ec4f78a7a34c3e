"""Keeping what is removed from bright places out of the dark ones beside them.

A coefficient that spans both is shrunk by the bright side's noise, which can be many times the dark side's.
So wherever far more is removed than the noise there could be, less is.
"""

from dataclasses import dataclass, replace

import numpy as np

from suredenoise.core.arrays import LEADING, Array, cut, spread
from suredenoise.core.geometry import Reach, Tile, tiles
from suredenoise.core.threads import Runner
from suredenoise.methods import Fit, Removal
from suredenoise.methods.windows import window_sums
from suredenoise.noise import Whitened
from suredenoise.noise.blocks import ramp

_LEAST_CONTRAST = 20
"""Between variances. Below it no halo reaches the limit, and none is looked for."""
_BESIDE_BRIGHT = (3, 6)
"""The variance further off, over that close by."""
_MOST_OVER = 1.35
_TILE_SAMPLES = 80_000
_SIDES = {1: 15, 2: 5}


@dataclass(frozen=True)
class WithoutHalos(Fit):
    fit: Fit
    totals: Array
    """The variance of each item and channel at a level of 1."""

    def apply(self, data: Whitened, runner: Runner, surveyed: bool = False) -> Removal:
        removal, variance = self.fit.apply(data, runner, surveyed), data.variance
        if variance is None:
            return removal
        axes = tuple(range(2, variance.ndim))
        rows = variance.max(axis=axes) > _LEAST_CONTRAST * variance.min(axis=axes)
        if not rows.any():
            return removal
        ndim = variance.ndim - LEADING
        side, values = _SIDES.get(ndim, 3), removal.values
        limits = spread(_MOST_OVER * self.totals[rows][None], variance).astype(variance.dtype)

        def lessen(tile: Tile) -> None:
            around = cut(variance, tile.outer)[rows][None]
            # One dim sample says little of its own variance, so its neighbours add to it.
            near = _means(around, 3)
            contrast = _means(around, 4 * side + 1) / _means(near, side)
            if contrast.max() <= _BESIDE_BRIGHT[0]:
                return
            room = (0.9 * around + 0.1 * near) * limits
            over = (_means(np.square(cut(values, tile.outer)[rows]) / room, side) - 1).clip(0, 1e9)
            over *= (_means(ramp(contrast, *_BESIDE_BRIGHT), 2 * side + 1) * 3).clip(0, 1)
            cut(out, tile.core)[rows] /= np.square(1 + cut(over[0], tile.inner))

        out, reach = values.copy(), Reach((3 * side,) * ndim, (1,) * ndim)
        budget = _TILE_SAMPLES // (np.count_nonzero(rows) * values.shape[LEADING - 1])
        runner.quiet.map(lessen, tiles(values.shape[LEADING:], reach, int(budget)))
        return replace(removal, values=out)


def _means(stack: Array, side: int) -> Array:
    ndim, reach = stack.ndim - LEADING, side // 2
    # As `np.pad` with its "edge" mode, whose call costs more than the sums of a tile.
    padded = np.empty(
        stack.shape[:LEADING] + tuple(n + 2 * reach for n in stack.shape[LEADING:]), stack.dtype
    )
    cut(padded, [slice(reach, -reach)] * ndim)[...] = stack
    for axis in range(-ndim, 0):
        lines = padded.swapaxes(axis, 0)
        lines[:reach], lines[-reach:] = lines[reach], lines[-reach - 1]
    means: Array = window_sums(padded, (side,) * ndim) * (1 / side**ndim)
    return means
