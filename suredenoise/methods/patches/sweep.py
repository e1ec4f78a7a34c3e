"""One pass over an image: a group for each patch on a grid, shrunk and averaged back into place."""

import itertools

import numpy as np

from suredenoise.core.arrays import Array, Shape
from suredenoise.core.threads import Runner
from suredenoise.methods.patches.matching import match
from suredenoise.methods.patches.matrices import as_matrix
from suredenoise.methods.patches.noise import PatchNoise
from suredenoise.methods.patches.schedule import WINDOW, Round
from suredenoise.methods.patches.shrinkage import shrink
from suredenoise.methods.patches.vectors import LANES
from suredenoise.methods.windows import window_sums

_CELL = WINDOW + 2 * LANES
"""Wider than all that a group writes to, so that cells with a cell between them can run at once."""


def padded(image: Array, shape: Shape) -> Array:
    """In the corner of an array of `shape`, with room for whole vectors after its last row and column."""
    out = np.zeros((shape[0], shape[1] + LANES, shape[2] + LANES), np.float32)
    out[tuple(map(slice, image.shape))] = image
    return out


def _cells(length: int, side: int, step: int, offset: int) -> list[Array]:
    """Where reference patches start along one axis, cell by cell. Both ends have one."""
    starts = np.unique(np.arange(offset % step - step, length + step, step).clip(0, length - side))
    return np.split(starts, np.searchsorted(starts, np.arange(_CELL, length - side + 1, _CELL)))


def sweep(
    out: Array,
    values: Array,
    pilot: Array,
    guide: Array,
    variance: Array,
    noise: PatchNoise,
    plan: Round,
    runner: Runner,
) -> None:
    """Put the noise in `values` into `out`, wherever a group reaches. Patches are matched on `guide`.

    Images have the shape ``(channels, height, width)``.
    """
    channels, height, width = values.shape
    side = plan.side
    levels = padded(window_sums(variance, (side, side)) / side**2, values.shape).reshape(channels, -1)
    values, pilot, guide = (padded(image, image.shape) for image in (values, pilot, guide))
    total, weight = np.zeros((2, *values.shape), np.float32)
    covariances = [as_matrix(each) for each in noise.covariance(side)]
    # Noise that is coarser than a patch stays in a group's mean. The pilot has seen past it.
    trust = 1 - noise.coarseness(side) ** -2.0

    def work(cell: tuple[Array, Array]) -> None:
        groups = np.empty((len(cell[0]) * len(cell[1]), plan.members), np.int64)
        match(guide, *cell, side, WINDOW, groups)
        for c in range(channels):
            model = levels[c], covariances[c], noise.correlation is None, trust[c]
            shrink(total[c], weight[c], values[c], pilot[c], groups, side, *model)

    rows, columns = (
        _cells(n, side, plan.step, at) for n, at in zip((height, width), plan.offsets, strict=True)
    )
    # The four colours of a chequered pattern take turns, which fixes the order of every sum.
    for down, across in itertools.product(range(2), repeat=2):
        runner.map(work, itertools.product(rows[down::2], columns[across::2]))
    total, weight = total[:, :height, :width], weight[:, :height, :width]
    np.divide(total, weight, out=out, where=weight > 0)
