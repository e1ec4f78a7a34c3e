"""Finding where an item has something of its own, which the shared components would lose or spread."""

import math

import numpy as np

from suredenoise.core.arrays import Array, along
from suredenoise.methods.joint.decomposition import flat, halved

_LARGEST_CELL = 256
_GAUSSIAN_CELL = 32
"""Sums of more samples are as good as Gaussian."""
_SMALLEST_MASK = 4
"""The samples in the cells in which the mask is drawn."""
_DRAWN_MARGIN = 1.3
_APART_ERROR = 0.7
"""In noise variances. Where an item apart differs from the shared estimate by less, that is mostly noise."""


def own_features(residual: Array, drawn: Array | None, crosstalk: float, trials: int) -> tuple[Array, Array]:
    """The rows of ``(rows, pieces, *space)`` that hold more than unit noise, and for each a mask of where.

    Cells of growing size are tested for their sum and their energy, at a level that noise passes about
    once in `trials` samples. `drawn` is a sample of the noise, unless that is white. A feature in one row may
    show `crosstalk` times as high in the others. With none, rows are judged each on its own.
    """
    surprise, growth = math.log(trials) - 1.5, 2 ** (residual.ndim - 2)
    sums, energies = residual, np.square(residual)
    drawn_energies = None if drawn is None else np.square(drawn)
    cell, heaviest, levels = 1, 1.0, list[Array]()
    while True:
        squares = energies if cell == 1 else np.square(sums)
        heavy = _heaviness(squares) if cell <= _GAUSSIAN_CELL and crosstalk else 1
        heaviest = heavy if cell == 1 else heaviest
        # The second is Laurent and Massart's bound on the tail of a chi-square.
        limits = [
            2 * surprise * cell * heavy,
            cell + 2 * math.sqrt(cell * surprise * heaviest) + 2 * surprise * heaviest,
        ]
        if drawn is not None and drawn_energies is not None:
            limits[0] *= float(np.square(drawn).mean()) / cell
            limits[1] = max(limits[1], _DRAWN_MARGIN * float(drawn_energies.max()))
        found = _above(squares, limits[0], crosstalk)
        if cell >= 2 * _SMALLEST_MASK:
            found |= _above(energies, limits[1], crosstalk)
        levels.append(found)
        if cell * growth > _LARGEST_CELL or max(sums.shape[2:]) < 4:
            break
        if found.any():  # so that a sharp feature does not mark the large cells around it
            sums, energies = np.where(found, 0, sums), np.where(found, cell, energies)
        sums, energies, cell = halved(sums), halved(energies), cell * growth
        if drawn is not None and drawn_energies is not None:
            drawn, drawn_energies = halved(drawn), halved(drawn_energies)
    rows = np.flatnonzero(np.any([flat(found).any(axis=1) for found in levels], axis=0))
    return rows, _mask([found[rows] for found in levels], growth)


def with_own_features(shared: Array, apart: Array, mask: Array) -> Array:
    """The shared estimate, giving way within the mask to the one made apart. Both are in noise levels."""
    change = mask * (apart - shared)
    joined: Array = shared + change * (1 - _APART_ERROR / (change * change + _APART_ERROR))
    return joined


def _heaviness(squares: Array) -> float:
    """How much further than a Gaussian's the tails of the typical row reach, in squares."""
    rows = flat(squares[:: len(squares) // 32 + 1])
    kurtosis = (
        np.vecdot(rows, rows, dtype=np.float64)
        * rows.shape[1]
        / (rows.sum(axis=1, dtype=np.float64) ** 2 + 1e-30)
    )
    return float(max(np.sort(kurtosis)[len(rows) // 3] / 3, 1) ** 1.5) if len(rows) > 4 else 1.0


def _above(squares: Array, limit: float, crosstalk: float) -> Array:
    found: Array = squares > limit
    if crosstalk and found.any():
        found = squares > limit + crosstalk**2 * squares.max(axis=0)
    return found


def _mask(levels: list[Array], growth: int) -> Array:
    """The samples in the cells that were found, and in their neighbours."""
    if not len(levels[0]):
        return levels[0]
    finest = min(math.ceil(math.log(_SMALLEST_MASK, growth)), len(levels) - 1)
    for level in range(finest):
        levels[level + 1] |= halved(levels[level])
    mask = np.zeros_like(levels[-1])
    for level, found in reversed(list(enumerate(levels))):
        if mask.shape != found.shape:
            for axis in range(2 - found.ndim, 0):
                mask = along(mask.repeat(2, axis), axis, None, found.shape[axis])
        if level >= finest:
            for axis in range(2 - found.ndim, 0):
                before = found.copy()
                along(found, axis, 1, None)[...] |= along(before, axis, None, -1)
                along(found, axis, None, -1)[...] |= along(before, axis, 1, None)
            mask |= found
    return mask
