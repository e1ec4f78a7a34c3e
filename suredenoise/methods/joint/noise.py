"""The noise of related items, from what their shared components leave."""

import math
from dataclasses import dataclass, replace

import numpy as np

from suredenoise.core.arrays import LEADING, Array, spread
from suredenoise.core.geometry import sample
from suredenoise.core.threads import Runner
from suredenoise.methods.frame import as_rows
from suredenoise.methods.joint.decomposition import fitted_noise, flat, shared_directions
from suredenoise.methods.joint.gaps import bridged, spikes
from suredenoise.methods.windows import blurred
from suredenoise.noise import NoiseModel, fit_noise

_LEAST_ITEMS = 5
_SAMPLED_VALUES = 2**17
_LEAST_SAMPLES = 1024
_POOLED_VALUES = 2**15
_LEAST_POOLED = 4
_MOST_SHARED = 0.5
_MOST_RANK = 100
_CAP, _CAPPED_STEP = 2.5, 1.1042
"""A cap on steps, over their mean; and the mean of the capped steps of unit white noise."""
_PREDICTORS = 24
_LEAST_LEVEL = 1e-7
"""Of a row's range. Below it the row is a copy of others, noise and all, or has no noise."""
_PLAIN = 0.96, 0.985
"""The level of a residual's flattest parts over that of the whole: from holding detail, to holding none."""
_WHITE = 0.015
_SAME_LEVEL = 0.1
_LEAST_DOUBT = 0.008


def pooled_noise(stack: Array, missing: Array | None, kind: str, runner: Runner) -> NoiseModel:
    """One model for all the rows, with a level for each where they differ.

    Rows that are few, or that share too little to show their noise, get the models that they would apart.
    """
    return _pooled(stack, missing, kind, runner) or fit_noise(stack, missing, kind, runner)


def _pooled(stack: Array, missing: Array | None, kind: str, runner: Runner) -> NoiseModel | None:
    rows, form = as_rows(stack), stack.shape[:2]
    sampled = _sampled(stack)
    gaps = None if missing is None else flat(_sampled(missing))
    counts = np.full(len(rows), sampled[0].size) - (0 if gaps is None else gaps.sum(axis=1))
    live = np.flatnonzero((np.ptp(flat(sampled), axis=1) > 0) & (counts >= _LEAST_ITEMS))
    if len(live) < _LEAST_ITEMS:
        return None
    seen = sampled[live].astype(np.float64, copy=False)
    if (
        rest := _remainder(flat(bridged(seen, spiky := spikes(seen))), None if gaps is None else gaps[live])
    ) is None:
        return None
    levels, agree = _steadied(rest.levels, counts[live])
    doubt = math.hypot(_LEAST_DOUBT, rest.excess - 1, (2 * counts.sum()) ** -0.5)
    scale = np.zeros(len(rows))
    if kind in ("auto", "white") and abs(rest.excess - 1) < _WHITE:
        scale[live] = levels
        return NoiseModel(scale.reshape(form), np.full(form, doubt))

    # The usual estimator then judges the noise's kind, on a few items with their shared detail blurred.
    count = min(max(_POOLED_VALUES // rows[0].size, _LEAST_POOLED), len(live))
    picked = np.argsort(rest.levels)[((np.arange(count) + 0.5) * len(live) / count).astype(int)]
    clean = rows if spiky is None else bridged(rows, spikes(rows.astype(np.result_type(rows, np.float32))))
    mixing = np.zeros((count, len(rows)), np.result_type(rows, np.float32))
    mixing[:, live] = rest.residual_weights(picked)
    residual = (mixing @ (flat(clean) - flat(clean)[:, :1].astype(mixing.dtype))).reshape(
        count, *rows.shape[1:]
    )
    residual -= residual.mean(axis=tuple(range(2, rows.ndim)), keepdims=True)
    plain = blurred(clean[live[picked]] - residual) + residual
    absent = None if missing is None else _as_pieces(as_rows(missing)[live[picked]])

    def fitted(values: Array) -> NoiseModel:
        # What the fit says of its own error and of wild values holds for the residual, not for the items.
        model = replace(fit_noise(_as_pieces(values), absent, kind, runner), doubt=None, wild=None)
        return model.for_items(slice(0, len(rows)), len(rows), 1, rows.ndim - 2)

    model = fitted(plain)
    if model.kind != "white" and form[1] == 1:
        lit = model.lit_by(stack)
        expected = flat(lit.variance(sampled[:, None])).mean(axis=1)[live]
        if agree or np.std(np.log(rest.spreads**2 / expected.clip(1e-300))) < 2 * _SAME_LEVEL:
            return lit
    unit = levels.mean()
    if not agree:
        model, unit = fitted(plain / spread(levels[picked], plain)), 1
    flatness = float(np.mean(model.sigma)) / unit
    if model.kind == "colored" and form[1] == 1 and not agree:
        scale[live] = levels
        return replace(model, scale=model.scale * scale[:, None])
    if model.kind != "white" or (flatness < _PLAIN[0] and not agree):
        return None
    # A residual of plain noise measures the level far more exactly than its flat parts do.
    trust = np.interp(flatness, _PLAIN, (0, 1))
    scale[live] = levels * (trust + (1 - trust) * flatness)
    uncertainty = trust * doubt + (1 - trust) * model.uncertainty
    return replace(model, scale=scale.reshape(form), uncertainty=uncertainty.reshape(form), scores=None)


def _sampled(stack: Array) -> Array:
    """The same places of every row."""
    budget = max(_SAMPLED_VALUES // math.prod(stack.shape[:2]), _LEAST_SAMPLES)
    return as_rows(sample(stack, budget, math.ceil((budget / 16) ** (1 / (stack.ndim - LEADING)))))


def _as_pieces(rows: Array) -> Array:
    return rows.reshape(1, 1, -1, *rows.shape[2:])


@dataclass(frozen=True)
class _Remainder:
    """What is left of the rows beyond their shared directions."""

    loadings: Array
    """Those directions, for rows divided by their `units`."""
    units: Array
    levels: Array
    """Each row's level if the rest is white noise."""
    spreads: Array
    """Each row's root mean square."""
    excess: float
    """The `spreads` over the levels that the steps show. Colour, unevenness and detail all raise it."""

    def residual_weights(self, rows: Array) -> Array:
        """The mixes of all rows that leave the noise of each of these, at its full strength."""
        weights: Array = -self.loadings[rows] @ self.loadings.T
        weights[np.arange(len(rows)), rows] += 1
        weights *= (
            self.units[rows, None] / np.linalg.norm(weights, axis=1, keepdims=True).clip(0.1) / self.units
        )
        return weights


def _remainder(matrix: Array, gaps: Array | None) -> _Remainder | None:
    """`None` if the shared directions take up much of the rows."""
    matrix = matrix - matrix.mean(axis=1, keepdims=True)
    size = float(np.abs(matrix).max())
    units, places = _first_levels(matrix / size)
    if not (units * size > _LEAST_LEVEL * np.abs(matrix).max(axis=1)).all():
        return None
    # Errors in the rows' units widen the bulk, so they are taken as equal, or else are measured twice.
    if np.std(np.log(units)) < 1.5 * _SAME_LEVEL:
        return _beyond(matrix, np.full_like(units, np.median(units) * size), places, gaps)
    first = _beyond(matrix, units * size, places, gaps)
    return first and _beyond(matrix, first.levels, places, gaps)


def _beyond(matrix: Array, units: Array, places: Array, gaps: Array | None) -> _Remainder | None:
    matrix = matrix / units[:, None]
    loadings = shared_directions(matrix / places)
    if loadings.shape[1] > min(_MOST_SHARED * min(matrix.shape), _MOST_RANK):
        return None
    matrix -= loadings @ (components := loadings.T @ matrix)
    energies = np.vecdot(components, components) / np.mean(np.vecdot(matrix, matrix) / matrix.shape[1])
    lost = (
        loadings.shape[1]
        + 1
        + fitted_noise(energies * (1 - loadings.shape[1] / len(matrix)), *matrix.shape).sum() / len(matrix)
    )
    left = ((1 - np.vecdot(loadings, loadings)) * (1 - lost / matrix.shape[1])).clip(1e-6)

    # Steps leave out a row's smooth features, and a cap its sharp ones.
    steps, pairs, present = np.abs(np.diff(matrix)), matrix.shape[1] - 1, matrix.shape[1]
    if gaps is not None:
        steps *= (known := ~(gaps[:, 1:] | gaps[:, :-1]))
        matrix *= ~gaps
        pairs, present = known.sum(axis=1).clip(1), present - gaps.sum(axis=1)
    np.minimum(steps, (_CAP * steps.sum(axis=1) / pairs)[:, None], out=steps)
    rough = steps.sum(axis=1) / pairs / _CAPPED_STEP / np.sqrt(left)
    spreads = np.sqrt(np.vecdot(matrix, matrix) / present / left)
    # A row that is a component by itself has no residual to show its noise.
    shows = (left > 0.3 * left.max()) & (rough > 0)
    levels, spreads = (
        np.where(shows, x * units, np.minimum(np.median(x * units), units)) for x in (rough, spreads)
    )
    # The root mean square is the more exact, as long as it shows nothing that the steps do not.
    excess = math.sqrt(np.mean(np.square(spreads / levels)))
    return _Remainder(
        loadings, units, levels * np.interp(excess, (0.9, 1.01, 1.02), (0.9, 1.01, 1)), spreads, excess
    )


def _first_levels(matrix: Array) -> tuple[Array, Array]:
    """Rough levels of the rows and the columns, from what other rows cannot predict of each row's steps."""
    rows, columns = matrix.shape
    steps = np.diff(matrix, append=matrix[:, -2:-1])
    steps /= (sizes := np.sqrt(np.vecdot(steps, steps)).clip(1e-300))[:, None]
    width = min(_PREDICTORS, rows, max(columns // 4, 2))
    # Sets of rows from all over the matrix. The last few rows may be in a second set.
    sets = np.arange(math.ceil(rows / width))[:, None] + np.arange(width) * (rows // width)
    sets[-1] = np.arange(rows - width, rows) if rows % width else sets[-1]
    inverse = np.linalg.inv((part := steps[sets]) @ part.swapaxes(1, 2) + 1e-14 * np.eye(width))
    steps[sets] = (inverse / inverse.diagonal(axis1=1, axis2=2)[..., None]) @ part
    steps = np.abs(steps, out=steps)
    levels = steps.mean(axis=1)
    places = (1 / levels.clip(1e-300)) @ steps / rows
    places = blurred(places[None, None])[0, 0].clip(0.3)
    return levels * sizes * math.sqrt(math.pi * columns / (columns - width + 1)) / 2, places


def _steadied(levels: Array, samples: Array) -> tuple[Array, bool]:
    """The levels shrunk toward each other by James–Stein, and whether they are as good as equal."""
    logs = np.log(levels)
    deviations, chance = logs - np.median(logs), 0.85 / samples
    if np.mean(deviations**2) < 2 * chance.mean() + 0.05**2:
        return np.full(len(levels), levels.max() * np.sqrt(np.mean((levels / levels.max()) ** 2))), True
    real = np.mean(deviations**2) - chance.mean()
    return np.exp(logs - deviations * chance / (chance + real)), False
