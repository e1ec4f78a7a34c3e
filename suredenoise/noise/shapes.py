"""Fitting each shape that the level could have, all on the same blocks and with the same robust weights."""

import math
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.noise.blocks import TINY, grid_of, mean_of, numbers, picked, quantiles, weighted_mean
from suredenoise.noise.evidence import Survey, facts
from suredenoise.noise.level import (
    FLOOR,
    KNOTS,
    MOST_OVER,
    RADII,
    Level,
    detail,
    local_power,
    looked_up,
    pilot_radius,
    purity,
)
from suredenoise.noise.sample import Sample

SHAPES = ("flat", "photons", "speckle", "curve", "bursts", "drift")
"""The variance is even; a line, the square of a line, or any smooth curve of the intensity; or local."""

_FITTED_KNOTS = 9
_HIGH_COEFFICIENTS = {1: 4, 2: 43}
_PAIRS = np.triu_indices(len(SHAPES) + 1, 1)
"""Among the shapes that vary, and the high and the low detail."""


@dataclass(frozen=True)
class Shapes:
    """Each of `SHAPES` for each row, scaled to a mean of 1."""

    origin: Array
    extent: Array
    bounds: Array
    parabolas: Array
    """Of the first three, as ``(rows, shapes, coefficients)``."""
    table: Array
    local: Array
    unit: Array
    radius: Array
    logs: Array
    """The logarithm of each at each block."""
    bands: Array
    """The power of each block in each band of frequencies."""
    chance: Array
    """How far noise alone spreads those, for each shape."""
    evidence: Array
    """How well each explains the blocks, and what it looks like."""

    def blended(self, weights: Array) -> Level:
        """The level that is a weighted sum of the shapes."""
        return Level(
            self.origin,
            self.extent,
            self.bounds,
            np.einsum("rs,rsc->rc", weights[:, :3], self.parabolas),
            weights[:, 3:4] * looked_up(self.table, np.linspace(np.zeros(len(weights)), 1, KNOTS, axis=1)),
            weights[:, 4:] * self.local,
            self.unit,
            weights[:, 4:].sum(axis=1),
            np.where(weights[:, 1:].any(axis=1), FLOOR, 0),
            self.radius * weights[:, 1:4].any(axis=1),
        )


def fit_shapes(sample: Sample, survey: Survey) -> Shapes:
    rows, index, blocks = len(sample.values), sample.index, sample.blocks
    low, high = _whitened(survey, sample.ndim)
    weights = purity(low, high)

    mean = picked(blocks.mean, index)
    origin, top = quantiles(mean, (0.005, 0.995)).T
    extent = np.maximum(top - origin, 1e-3 * sample.unit)
    u = ((mean - origin[:, None]) / extent[:, None]).clip(-1e6, 1e6)
    reach = (sample.unit / extent)[:, None]
    least = (u + reach * picked(blocks.centred.min(axis=1), index)).min(axis=1)
    greatest = (u + reach * picked(blocks.centred.max(axis=1), index)).max(axis=1)

    table = _curve(u, high, weights)
    curve = looked_up(table, u)
    line, root = _line(u, high, weights, curve), _line(u, np.sqrt(high), weights, np.sqrt(curve))
    parabolas = np.zeros((rows, 3, 3))
    parabolas[:, 0, 0], parabolas[:, 1, :2] = 1, line
    parabolas[:, 2] = np.stack([root[:, 0] ** 2, 2 * root[:, 0] * root[:, 1], root[:, 1] ** 2], axis=1)
    local = local_power(*detail(blocks, (rows, sample.values.shape[1], *grid_of(sample.values))))
    local = picked(local.reshape(2, rows, -1).swapaxes(0, 1), index)

    powers = np.stack([np.ones_like(u), u, u * u], axis=1)
    fitted = np.concatenate([parabolas @ powers, curve[:, None], local], axis=1)
    means = np.maximum(mean_of(fitted), TINY)
    fitted = np.maximum(fitted / means[..., None], FLOOR)
    parabolas /= means[:, :3, None]
    table /= means[:, 3:4]

    # The share by which a sample's own noise moves the line, which is 1 / √counts for photons.
    swing = parabolas[:, 1, 1] * reach[:, 0] * np.sqrt(survey.flattest[:, -1, 2])
    radius = pilot_radius(swing, sample.ndim)

    looks = [
        np.log(table + FLOOR),
        parabolas[:, 1, :2].clip(-5, 20),
        np.log(np.stack([swing + 1e-3, reach[:, 0], greatest - least + 1e-3, 0.01 - least.clip(None, 0)], 1)),
        quantiles(u, (0.15, 0.5, 0.85)),
        survey.values(survey.reference),
        facts(sample, survey.reference),
    ]
    evidence = np.concatenate([_agreement(fitted, low, high, weights), *looks], axis=1)
    windows = [math.prod(min(2 * r + 1, n) for n in grid_of(sample.values)) for r in RADII[sample.ndim]]
    chance = np.array([0, 0, 0, 0, *np.sqrt(2 / _HIGH_COEFFICIENTS[sample.ndim] / np.array(windows))])
    bounds = np.stack([least, greatest], axis=1)
    return Shapes(
        origin,
        extent,
        bounds,
        parabolas,
        table,
        1 / means[:, 4:],
        sample.unit,
        radius,
        np.log(fitted),
        survey.bands[:, :-2],
        chance,
        evidence,
    )


def _whitened(survey: Survey, ndim: int) -> tuple[Array, Array]:
    """Each block's low and high detail, over what is usual at each frequency, whatever the spectrum."""
    if ndim == 1:
        bands = survey.bands[:, -2:] / survey.reference[:, None, None]
    else:
        order = (numbers(2)[:, ::2].reshape(2, 8, 4)[:, ::2] // 2).sum(axis=0).ravel()
        usual = survey.flattest[:, :-2, 2] + 0.05 * survey.reference[:, None]
        shares = np.stack([order == 1, order > 1]) / usual[:, None]
        bands = (shares / np.array([[2], [13]])).astype(np.float32) @ survey.bands[:, :-2]
    return bands[:, 0].astype(np.float64), bands[:, 1] + np.float64(1e-6)


def _curve(u: Array, power: Array, weights: Array) -> Array:
    """Robust means of the power near each knot. Where blocks are few it stays near the mean of all."""
    knots = np.linspace(0, 1, _FITTED_KNOTS)[:, None]
    near = np.maximum(1 - (_FITTED_KNOTS - 1) * np.abs(u.clip(0, 1)[:, None] - knots), 0)
    near = (near + 1 / u.shape[1]) * weights[:, None]
    near /= np.add.reduce(near, axis=-1)[..., None]
    table: Array = np.exp(np.vecdot(near, np.log(power)[:, None]))
    for _ in range(2):
        table = np.vecdot(near, np.minimum(power, MOST_OVER * looked_up(table, u))[:, None])
    return table


def _line(u: Array, power: Array, weights: Array, fitted: Array) -> Array:
    """The intercept and the rising slope of least relative error, by reweighting from a first fit."""
    for _ in range(3):
        over = power / fitted
        trust = weights / (np.square(fitted) * (1 + np.square(np.square(over / MOST_OVER))))
        middle, level = weighted_mean(u, trust), weighted_mean(power, trust)
        offsets = u - middle[:, None]
        slope = np.maximum(weighted_mean(offsets * power, trust), 0) / (
            weighted_mean(offsets * offsets, trust) + 1e-9
        )
        fitted = np.maximum(level[:, None] + slope[:, None] * offsets, 0.3 * fitted)
    return np.stack([level - slope * middle, slope], axis=1)


def _agreement(fitted: Array, low: Array, high: Array, weights: Array) -> Array:
    """How far each shape varies, what it explains of the high and the low detail, and its overlap."""
    logs = np.log(fitted[:, 1:])
    shares = (weights / np.add.reduce(weights, axis=-1)[:, None])[:, None]
    series = np.concatenate([logs, np.log(np.stack([high, low + 1e-6], axis=1))], axis=1)
    columns = []
    for weight in (shares, 1 / high.shape[1]):
        centred = series - np.add.reduce(series * weight, axis=-1)[..., None]
        products = (centred * weight) @ centred.swapaxes(1, 2)
        spreads = np.sqrt(products.diagonal(axis1=1, axis2=2)) + 0.02
        correlations = products / (spreads[:, None] * spreads[..., None])
        columns += [np.log(spreads), correlations[:, *_PAIRS]]
    ratios = high[:, None] / fitted
    typical = np.exp(np.vecdot(np.log(ratios), shares))[..., None]
    # The deviance of a gamma variable, which is what a wrong level costs.
    deviance = np.log(np.vecdot(np.minimum(ratios, 2 * MOST_OVER * typical), shares) / typical[..., 0])
    return np.concatenate([*columns, np.arcsinh(30 * (deviance[:, :1] - deviance[:, 1:]))], axis=1)
