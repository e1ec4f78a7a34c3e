"""One pass over the data: a group for each patch on a grid, shrunk and averaged back into place."""

import itertools
import math

import numpy as np

from suredenoise.core.arrays import Array, Region, Shape, cut
from suredenoise.core.threads import Runner
from suredenoise.methods.patches.matching import match
from suredenoise.methods.patches.noise import PatchNoise
from suredenoise.methods.patches.schedule import WINDOW, Round
from suredenoise.methods.patches.shrinkage import shrink
from suredenoise.methods.patches.vectors import LANES

_CELL_SIDE, _CELL_PLANES = 128, 16
"""The most that one task takes on. It works on a compact copy, with margins for the search."""
_DOUBT_POWER = -0.7
"""Noise that is coarser than a patch stays in a group's mean, while the pilot has seen past it."""


def padded(image: Array) -> Array:
    """A compact copy, with room for whole vectors after its last row and column."""
    out = np.zeros((*image.shape[:-2], image.shape[-2] + LANES, image.shape[-1] + LANES), np.float32)
    out[..., :-LANES, :-LANES] = image
    return out


def offsets(image: Array, block: Shape) -> Array:
    """The flat distance to each sample of a block in a compact image's last axes, from its first."""
    strides = [math.prod(image.shape[axis:][1:]) for axis in range(-len(block), 0)]
    distances: Array = np.tensordot(strides, np.indices(block), 1)
    return distances


def runs(image: Array, patch: Shape) -> Array:
    """The table by which `shrink` reads a patch."""
    places = np.arange(math.prod(patch)).reshape(patch)
    starts = np.stack([each[..., ::LANES].ravel() for each in (offsets(image, patch), places)], axis=1)
    return np.concatenate([starts, [(0, places.size)]])


def route(plane: Shape, positions: Array, half_window: int, planes: int) -> Array:
    """The table by which `match` searches from a plane, given the position of each in which patches start.

    It goes outward along each axis, and each window follows the best match in the plane before. The first
    windows are wider, since nothing is known yet of the motion.
    """
    stops = [(positions[plane], half_window, 0)]
    for axis, direction in itertools.product(range(len(plane)), (-1, 1)):
        line = np.moveaxis(positions, axis, -1)[plane[:axis] + plane[axis + 1 :]]
        for step, position in enumerate(line[plane[axis] :: direction][1 : planes + 1]):
            stops.append((position, LANES // 2, len(stops) - 1) if step else (position, LANES, 0))
    return np.array(stops, np.int64)


def _cells(length: int, side: int, step: int, offset: int, most: int) -> list[Array]:
    """Where reference patches start along one axis, cell by cell. Both ends have one."""
    starts = np.unique(np.arange(offset - step, length + step, step).clip(0, length - side))
    return np.array_split(starts, min(-(-length // most), len(starts)))


def sweep(
    out: Array,
    images: tuple[Array, Array, Array, Array],
    guide: Array,
    noise: PatchNoise,
    plan: Round,
    runner: Runner,
) -> None:
    """Put the noise into `out`, wherever a group reaches. Patches are matched on `guide`.

    The `images` are those that `shrink` takes, each of the shape ``(channels, *space)``.
    """
    (channels, *shape), patch, style = out.shape, plan.patch, plan.style
    reach = (style.planes,) * (len(shape) - 2) + (WINDOW // 2 if len(shape) > 2 else style.half_window,) * 2
    covariances = np.array(noise.covariance(patch), np.float32, order="C")
    trust = 1 - (1 - plan.on(style.trust)) * noise.coarseness(patch).ravel() ** _DOUBT_POWER
    is_even = bool(np.ptp(images[-1]) == 0)

    def work(cell: tuple[Array, ...]) -> tuple[Region, Array]:
        region = tuple(
            slice(max(starts[0] - margin, 0), starts[-1] + margin + side)
            for starts, margin, side in zip(cell, reach, patch, strict=True)
        )
        *leading, rows, columns = (starts - span.start for starts, span in zip(cell, region, strict=True))
        *stack, height, width = np.subtract(cut(out, region).shape[1:], patch) + 1
        near, *parts = (padded(cut(image, region)) for image in (guide, *images))
        samples, table = offsets(near, (len(near), *patch)).ravel(), runs(near, patch)
        positions, limits = offsets(near, (*stack, 1, 1))[..., 0, 0], np.array([height, width, reach[-1]])
        sums = np.zeros((channels, 2, *near.shape[1:]), np.float32)
        groups = np.empty((len(rows) * len(columns), plan.members), np.int64)
        for plane in itertools.product(*leading):
            stops = route(plane, positions, style.half_window, style.planes)
            match(near.reshape(-1, near.shape[-1]), samples, stops, rows, columns, limits, groups)
            for c in range(channels):
                model = covariances[c], noise.spectrum is None, is_even, float(trust[c])
                own = tuple(part[c].ravel() for part in parts)
                shrink(sums[c].ravel(), own, groups, table, *model)
        return region, sums[..., :-LANES, :-LANES]

    largest = (_CELL_PLANES,) * (len(shape) - 2) + (_CELL_SIDE,) * 2
    cells = list(itertools.product(*map(_cells, shape, patch, plan.steps, plan.offsets, largest)))
    sums, batch = np.zeros((channels, 2, *shape), np.float32), 8 * runner.workers
    # Each cell has sums of its own. They are added in a fixed order, so threads do not change the result.
    for first in range(0, len(cells), batch):
        for region, part in runner.quiet.map(work, cells[first : first + batch]):
            cut(sums, region)[...] += part
        runner.report(min(first + batch, len(cells)) / len(cells))
    np.divide(sums[:, 0], sums[:, 1], out=out, where=sums[:, 1] > 0)
