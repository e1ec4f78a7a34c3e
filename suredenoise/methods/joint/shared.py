"""The estimate of related items from the components that they share.

1. The components are the singular vectors that stand above the noise.
2. What an item has of its own is set aside, and is denoised as it would be apart.
3. The chosen method denoises the mean item and each component.
4. The items are projected on those, and their scores are shrunk.
"""

import math
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, spread
from suredenoise.core.threads import Runner
from suredenoise.methods.base import Method
from suredenoise.methods.joint.choices import Choices
from suredenoise.methods.joint.decomposition import flat, halved, unit_columns
from suredenoise.methods.joint.features import own_features, with_own_features
from suredenoise.methods.joint.items import Bulk, Items
from suredenoise.methods.joint.projection import projected
from suredenoise.result import Components

_COARSE_CELL = 8
_TALL = 4.0


@dataclass(frozen=True)
class Principal:
    """The items' mean and their components about it."""

    mean: Array
    centred: Array
    loadings: Array
    energies: Array

    @staticmethod
    def of(items: Items, choices: Choices) -> "Principal":
        mean = flat(items.values).mean(axis=0)
        centred = flat(items.values) - mean
        parts, count = choices.decomposed("principal", centred, lambda: items.bulk)
        return Principal(mean, centred, parts.loadings(count), parts.energies)


def removed_together(
    items: Items, principal: Principal, method: Method, choices: Choices, runner: Runner
) -> tuple[Array, Components]:
    """What to remove from the items, and the components that were found."""
    scores, residual, inflation, places = _without_outliers(items, principal, choices)
    rows, mask = choices.once("own", lambda: _own(items, residual, inflation, places))
    values, loadings = items.values, principal.loadings
    if len(rows):
        values = values.copy()
        # An item that helped to set the components has put a part of its feature in them.
        values[rows] -= mask * residual[rows] / spread(inflation[rows].clip(0.5, 1), mask)
        residual[rows] *= ~mask
    if scores is not None or len(rows):
        loadings = loadings if scores is None else scores
        centred = flat(values) - flat(values).mean(axis=0)
        loadings = np.linalg.qr(centred @ (loadings.T @ centred).T)[0]
    loadings = _with_smooth_components(items, residual, loadings, choices)

    share = 1 - len(rows) / (len(rows) + loadings.shape[1] + 1)
    estimate, basis = projected(items, values, loadings, method, choices, runner.during(0, share))
    removed = np.subtract(items.values, estimate, out=estimate)
    if len(rows):
        apart = choices.removed(
            "apart", method, items.rows(rows), items.setting_for(len(rows)), runner.during(share, 1)
        )
        apart = items.unwhitened(apart)
        # A feature far above the noise loses less by keeping some noise than by a threshold's bias.
        apart *= 0.5 + 0.5 * _TALL**2 / (np.square(apart - removed[rows]) + _TALL**2)
        removed[rows] = with_own_features(removed[rows], apart, mask)
    strengths = np.sqrt(principal.energies / choices.once("edge", lambda: items.bulk.edge))
    return removed, Components("whole", loadings.shape[1], basis, strengths)


def _without_outliers(
    items: Items, principal: Principal, choices: Choices
) -> tuple[Array | None, Array, Array, Array]:
    """The residual from components that no single item has set, and its variance by row and by place.

    First come the scores on those components, if they are not the principal ones.
    """
    centred, loadings = principal.centred, principal.loadings
    count, leverage = len(centred), np.vecdot(loadings, loadings)
    outliers = choices.once("outliers", lambda: _outliers(loadings, leverage))
    scores, inflation = None, 1 - leverage - 1 / count
    if not outliers.any():
        explained, basis = loadings @ (mixes := loadings.T @ centred), unit_columns(mixes.T)
    else:
        usual = (~outliers).astype(centred.dtype)
        inside = (loadings - usual @ loadings / usual.sum()) * usual[:, None]
        vectors, lengths, _ = np.linalg.svd(inside, full_matrices=False)
        mixes = (vectors * (lengths > 1e-3)).T @ centred
        parts, rank = choices.decomposed("usual", mixes, lambda: items.bulk)
        basis = unit_columns(mixes.T @ parts.loadings(rank))
        mean = usual @ centred / usual.sum()
        scores = centred @ basis - mean @ basis
        explained = np.column_stack([scores, np.ones_like(usual)]) @ np.vstack([basis.T, mean])
        leverage = np.square(scores) @ (1 / parts.energies[:rank]) + 1 / usual.sum()
        inflation = np.where(outliers, 1 + leverage, 1 - leverage)
    residual = np.subtract(centred, explained, out=explained).reshape(items.values.shape)
    places = (1 - np.vecdot(basis, basis)).clip(0.2).reshape(residual.shape[1:])
    return scores, residual, inflation.clip(0.05).astype(residual.dtype), places


def _outliers(loadings: Array, leverage: Array) -> Array:
    """The rows that have far more say in the components than the others have."""
    count, rank = loadings.shape
    # Among Gaussian scores, count · leverage is a chi-square with `rank` degrees of freedom.
    sways = (count * leverage > rank + 4 * math.sqrt(2 * rank)) | (count * np.square(loadings) > 14).any(
        axis=1
    )
    sways |= leverage > 0.6
    outliers: Array = sways & (leverage > np.sort(leverage)[(count * 2) // 3 - 1]) & (count > 2 * rank + 1)
    return outliers


def _own(items: Items, residual: Array, inflation: Array, places: Array) -> tuple[Array, Array]:
    levels, drawn = spread(inflation, residual) * places, items.drawn
    if items.variance is not None and drawn is not None:
        # The other rows' noise reaches the residual through the components.
        local = np.maximum(items.variance, 0.5)
        levels, drawn = levels * local, drawn / np.sqrt(local)
    crosstalk = min(2 * float(np.mean(1 - inflation.clip(0, 1))), 0.5)
    return own_features(residual * levels**-0.5, drawn, crosstalk, residual.size)


def _with_smooth_components(items: Items, residual: Array, loadings: Array, choices: Choices) -> Array:
    """Add the components that are too weak to show among all the samples, but do among sums of neighbours."""
    drawn, cell = items.drawn, 1
    while cell < _COARSE_CELL and min(residual.shape[2:]) >= 16:
        residual, cell = halved(residual), cell * 2 ** (residual.ndim - 2)
        drawn = None if drawn is None else halved(drawn)
    if cell == 1:
        return loadings
    coarse = flat(residual) - flat(residual).mean(axis=0)
    coarse -= loadings @ (loadings.T @ coarse)
    parts, count = choices.decomposed("smooth", coarse, lambda: Bulk.of(coarse, drawn, cell))
    return np.column_stack([loadings, parts.loadings(count)])
