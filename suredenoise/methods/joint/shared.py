"""The estimate of related items from the components that they share.

1. The components are the singular vectors that stand above the noise.
2. What an item has of its own is set aside, and is denoised as it would be apart.
3. The chosen method denoises the mean item and each component.
4. The items are projected on those, and their scores are shrunk.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from suredenoise.core.arrays import Array, spread
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.methods.base import Method, Setting
from suredenoise.methods.joint.decomposition import Decomposition, flat, halved, unit_columns
from suredenoise.methods.joint.features import own_features
from suredenoise.methods.joint.items import Items, edge_of
from suredenoise.methods.rules.sureshrink import SureShrink
from suredenoise.noise import Whitened
from suredenoise.result import Components
from suredenoise.stein.matrix import spiked_share

Choice = TypeVar("Choice")

_COARSE_CELL = 8
_ORDERED_ITEMS = 32
_MOST_BEND = 2.0
"""Of smooth scores' second differences, over those of the noise."""
_LEAST_SPREAD = 1.5
_SHOWN = 8
_APART_ERROR = 0.7
"""In noise variances. Where an item apart differs from the shared estimate by less, that is mostly noise."""


@dataclass
class Choices:
    """Whatever would jump under a small change in the data: ranks, masks and fitted parameters.

    Each is made once, on the data. A probe then meets the same choices, and finds the basis anew, so that the
    divergence which it measures counts the basis.
    """

    _made: dict[Any, Any] = field(default_factory=dict)

    def once(self, name: Any, make: Callable[[], Choice]) -> Choice:
        if name not in self._made:
            self._made[name] = make()
        made: Choice = self._made[name]
        return made

    def decomposed(self, name: str, matrix: Array, edge: Callable[[], float]) -> tuple[Decomposition, int]:
        """The matrix's decomposition, and how many of its components pass the edge."""
        if name in self._made:
            width, count = self._made[name]
            return Decomposition(matrix, width=width), count
        parts = Decomposition(matrix, limit := edge())
        self._made[name] = parts.width, parts.count(limit)
        return parts, parts.count(limit)

    def removed(self, name: str, method: Method, data: Whitened, setting: Setting, runner: Runner) -> Array:
        return self.once(name, lambda: method.fit(data, setting, runner.quiet)).apply(data, runner).values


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
        parts, count = choices.decomposed("principal", centred, lambda: items.edge)
        return Principal(mean, centred, parts.loadings(count), parts.energies)


def removed_together(
    items: Items, principal: Principal, method: Method, choices: Choices, runner: Runner
) -> tuple[Array, Components]:
    """What to remove from the items, and the components that were found."""
    scores, residual, inflation = _without_outliers(items, principal, choices)
    rows, mask = choices.once("own", lambda: _own(items, residual, inflation))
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
    estimate, basis = _projected(items, values, loadings, method, choices, runner.during(0, share))
    removed = np.subtract(items.values, estimate, out=estimate)
    if len(rows):
        apart = choices.removed(
            "apart", method, items.rows(rows), items.setting_for(len(rows)), runner.during(share, 1)
        )
        change = mask * (items.unwhitened(apart) - removed[rows])
        removed[rows] += change * (1 - _APART_ERROR / (change * change + _APART_ERROR))
    strengths = np.sqrt(principal.energies / choices.once("edge", lambda: items.edge))
    return removed, Components(loadings.shape[1], basis, strengths)


def _without_outliers(
    items: Items, principal: Principal, choices: Choices
) -> tuple[Array | None, Array, Array]:
    """The residual from components that no single item has set, and each row's variance in it.

    First come the scores on those components, if they are not the principal ones.
    """
    centred, loadings = principal.centred, principal.loadings
    count, leverage = len(centred), np.vecdot(loadings, loadings)
    outliers = choices.once("outliers", lambda: _outliers(loadings, leverage))
    scores, inflation = None, 1 - leverage - 1 / count
    if not outliers.any():
        explained = loadings @ (loadings.T @ centred)
    else:
        usual = (~outliers).astype(centred.dtype)
        inside = (loadings - usual @ loadings / usual.sum()) * usual[:, None]
        vectors, lengths, _ = np.linalg.svd(inside, full_matrices=False)
        mixes = (vectors * (lengths > 1e-3)).T @ centred
        parts, rank = choices.decomposed("usual", mixes, lambda: items.edge)
        basis = unit_columns(mixes.T @ parts.loadings(rank))
        mean = usual @ centred / usual.sum()
        scores = centred @ basis - mean @ basis
        explained = np.column_stack([scores, np.ones_like(usual)]) @ np.vstack([basis.T, mean])
        leverage = np.square(scores) @ (1 / parts.energies[:rank]) + 1 / usual.sum()
        inflation = np.where(outliers, 1 + leverage, 1 - leverage)
    residual = np.subtract(centred, explained, out=explained).reshape(items.values.shape)
    return scores, residual, inflation.clip(0.05).astype(residual.dtype)


def _outliers(loadings: Array, leverage: Array) -> Array:
    """The rows that have far more say in the components than the others have."""
    count, rank = loadings.shape
    # Among Gaussian scores, count · leverage is a chi-square with `rank` degrees of freedom.
    sways = (count * leverage > rank + 4 * math.sqrt(2 * rank)) | (count * np.square(loadings) > 14).any(
        axis=1
    )
    sways |= leverage > 0.6
    outliers: Array = sways & (leverage > np.sort(leverage)[(count * 2) // 3 - 1]) & (count > 3)
    return outliers


def _own(items: Items, residual: Array, inflation: Array) -> tuple[Array, Array]:
    levels, drawn = spread(inflation, residual), items.drawn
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
    parts, count = choices.decomposed(
        "smooth", coarse, lambda: edge_of(coarse, drawn) * (cell if drawn is None else 1)
    )
    return np.column_stack([loadings, parts.loadings(count)])


def _projected(
    items: Items, values: Array, loadings: Array, method: Method, choices: Choices, runner: Runner
) -> tuple[Array, Array]:
    """The estimate in the span of the denoised mean and components, and the first few of the latter."""
    count, matrix = len(values), flat(values)
    loadings = np.column_stack([np.full(count, count**-0.5, values.dtype), loadings])
    turn = _detail_axes((loadings.T @ matrix).reshape(-1, *values.shape[1:]))
    mixes = items.mixed(loadings @ turn, values)
    removed = choices.removed("components", method, mixes, items.setting_for(len(mixes.values)), runner)
    denoised, removed = (turn @ flat(items.unwhitened(stack)) for stack in (mixes.values - removed, removed))
    # A trace of the noisy component gives a direction to one that the method removed whole.
    gram = (kept := (denoised[1:] + 1e-3 * removed[1:]).astype(np.float64)) @ kept.T
    ridge = np.diag(1e-9 * gram.diagonal() + 1e-30)
    basis = (np.linalg.inv(np.linalg.cholesky(gram + ridge)) @ kept).astype(values.dtype)
    scores = matrix @ basis.T
    scores -= scores.mean(axis=0)

    noise, total = np.ones(len(basis)), float(items.size)
    if items.drawn is not None:
        drawn = flat(items.drawn)
        noise, total = (
            np.square(drawn @ basis.T).mean(axis=0).clip(1e-6),
            float(np.vecdot(drawn, drawn).mean()),
        )
    # A denoiser removes about as much energy as there is noise in the dimensions that it drops.
    dimensions = ((total - np.vecdot(removed[1:], removed[1:])) / noise).clip(0)
    levels = np.sqrt(noise)
    shrunk = _shrunk(scores / levels, dimensions, choices) * levels
    weights = np.column_stack([np.full(count, count**-0.5), shrunk]).astype(values.dtype)
    estimate = (weights @ np.vstack([denoised[:1], basis])).reshape(values.shape)
    shown = basis[:_SHOWN] * (1 if items.places is None else flat(items.places))
    return estimate, unit_columns(shown.T).T.reshape(len(shown), *values.shape[1:])


def _detail_axes(mixes: Array) -> Array:
    """The rotation that gathers the components' edges and peaks into as few of them as it can."""
    mixes = halved(mixes)
    steps = np.hstack([flat(np.diff(mixes, axis=axis)) for axis in range(2, mixes.ndim)])
    axes: Array = np.linalg.eigh(steps @ steps.T)[1][:, ::-1]
    return axes


def _shrunk(scores: Array, dimensions: Array, choices: Choices) -> Array:
    """Scores of unit noise, on components that were fitted in so many dimensions."""
    count, energies = len(scores), np.vecdot(scores.T, scores.T)
    shares = spiked_share(energies, count - 1, dimensions)
    shrunk: Array = scores * shares
    if (smooth := choices.once("smooth scores", lambda: _are_smooth(scores))).any():
        series = Whitened(scores[:, smooth].T[:, None, None])
        change = choices.removed("scores", SureShrink(), series, Setting((count,), shifts=4), SERIAL)
        # What the share takes beyond James–Stein's is for the error in the component, which is still there.
        beyond = shares / spiked_share(energies, count - 1, 0).clip(1e-6)
        shrunk[:, smooth] = (series.values - change)[:, 0, 0].T * beyond[smooth]
    return shrunk


def _are_smooth(scores: Array) -> Array:
    """The components whose scores change slowly from item to item, as they do along time or wavelength."""
    if len(scores) < _ORDERED_ITEMS:
        return np.zeros(scores.shape[1], bool)
    bends = np.median(np.abs(np.diff(scores, 2, axis=0)), axis=0) / (0.6745 * math.sqrt(6))
    smooth: Array = (bends < _MOST_BEND) & (scores.std(axis=0) > _LEAST_SPREAD * bends)
    return smooth
