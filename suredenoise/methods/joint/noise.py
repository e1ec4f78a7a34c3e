"""The noise of related items, and the filling of their gaps, from what their shared components leave."""

import math
from dataclasses import replace

import numpy as np

from suredenoise.core.arrays import LEADING, Array, spread
from suredenoise.core.gaps import fill_gaps
from suredenoise.core.geometry import sample
from suredenoise.core.threads import Runner
from suredenoise.methods.frame import as_rows
from suredenoise.methods.joint.decomposition import Decomposition, bulk_rank, flat, noise_edge
from suredenoise.methods.windows import window_sums
from suredenoise.noise import NoiseModel, fit_noise

_LEAST_ITEMS = 5
_SAMPLED_VALUES = 2**17
_LEAST_SAMPLES = 1024
_BULK_SIDE = 64
_POOLED_VALUES = 2**16
_BLUR = 9
_PREDICTORS = 24
_LEAST_LEVEL = 1e-7
"""Of a row's range. Below it the row is a copy of others, noise and all, or has no noise."""
_LEAST_FLAT = 0.6
"""A residual whose flattest parts are much quieter than the rest still holds the items' own detail."""
_FILLING_STEPS = 3


def pooled_noise(stack: Array, missing: Array | None, kind: str, runner: Runner) -> NoiseModel:
    """One model for all the rows, with a level for each where they differ.

    Rows that are few, or that share too little to show their noise, get the models that they would apart.
    """
    rows, form = as_rows(stack), stack.shape[:2]
    seen = flat(_sampled(stack))
    present = np.ones(len(seen)) if missing is None else 1 - flat(_sampled(missing)).mean(axis=1)
    live = np.flatnonzero((seen.min(axis=1) < seen.max(axis=1)) & (present > 0))
    if len(live) < _LEAST_ITEMS or (found := _bulk(seen[live])) is None:
        return fit_noise(stack, missing, kind, runner)
    loadings, units, levels = found
    levels, agree = _steadied(levels, seen.shape[1] * present[live])

    # The usual estimator then judges the noise's kind, on a few items with their shared detail taken out.
    picked = np.linspace(0, len(live) - 1, min(max(_POOLED_VALUES // rows[0].size, 2), len(live))).astype(int)
    weights = -loadings[picked] @ loadings.T
    weights[np.arange(len(picked)), picked] += 1
    weights *= units[picked, None] / np.linalg.norm(weights, axis=1, keepdims=True).clip(0.1) / units
    mixing = np.zeros((len(picked), len(rows)))
    mixing[:, live] = weights
    residual = (mixing @ flat(rows)).reshape(len(picked), *rows.shape[1:])
    residual -= residual.mean(axis=tuple(range(2, rows.ndim)), keepdims=True)
    plain = _blurred(rows[live[picked]] - residual) + residual
    if not agree:
        plain /= spread(levels[picked], plain)
    gaps = None if missing is None else _as_pieces(as_rows(missing)[live[picked]])
    pooled = fit_noise(_as_pieces(plain), gaps, kind, runner)
    flatness = float(np.mean(pooled.sigma)) / (float(np.mean(levels)) if agree else 1)

    if flatness < _LEAST_FLAT or (pooled.kind != "white" and (form[1] > 1 or not agree)):
        return fit_noise(stack, missing, kind, runner)
    model = pooled.for_items(slice(0, len(rows)), len(rows), 1, rows.ndim - 2)
    if pooled.kind != "white":
        return model
    scale = np.zeros(len(rows))
    scale[live] = levels * np.interp(flatness, (0, 0.85, 0.92), (0, 0.85, 1))
    return replace(model, scale=scale.reshape(form), uncertainty=model.uncertainty.reshape(form))


def _sampled(stack: Array) -> Array:
    """The same places of every row."""
    budget = max(_SAMPLED_VALUES // math.prod(stack.shape[:2]), _LEAST_SAMPLES)
    return as_rows(sample(stack, budget, math.ceil((budget / 16) ** (1 / (stack.ndim - LEADING)))))


def _as_pieces(rows: Array) -> Array:
    return rows.reshape(1, 1, -1, *rows.shape[2:])


def _blurred(rows: Array) -> Array:
    sides = tuple(min(_BLUR, (length - 1) | 1) for length in rows.shape[2:])
    for _ in range(2):
        padded = np.pad(rows, [(0, 0), (0, 0), *((side // 2,) * 2 for side in sides)], "symmetric")
        rows = window_sums(padded, sides) / math.prod(sides)
    return rows


def _roughness(matrix: Array) -> Array:
    """Each row's level if it were white noise. Differences leave out its smooth features."""
    levels: Array = np.abs(np.diff(matrix)).mean(axis=1) * math.sqrt(math.pi) / 2
    return levels


def _bulk(matrix: Array) -> tuple[Array, Array, Array] | None:
    """The rows' shared directions, the units in which they were found, and each row's level beyond them.

    `None` if the shared directions take up most of the rows.
    """
    matrix = np.subtract(matrix, matrix.mean(axis=1, keepdims=True, dtype=np.float64))
    units, places = _first_levels(matrix)
    if units.min() <= _LEAST_LEVEL * np.abs(matrix).max(axis=1)[units.argmin()]:
        return None
    scaled = matrix / units[:, None]
    loadings = shared_directions(scaled / places)
    if loadings.shape[1] > 0.7 * min(matrix.shape):
        return None
    scaled -= loadings @ (loadings.T @ scaled)
    left = (1 - np.vecdot(loadings, loadings)) * (1 - loadings.shape[1] / matrix.shape[1])
    scaled /= np.sqrt(left.clip(1e-6))[:, None]
    # A row that is a component by itself has no residual to show its noise.
    rough, shows = _roughness(scaled), left > 0.3 * left.max()
    levels = np.where(shows, rough * units, np.minimum(np.median(rough * units), units))
    # Correlated noise is larger than its differences say.
    return loadings, units, levels * np.median(np.sqrt(np.vecdot(scaled, scaled) / scaled.shape[1]) / rough)


def _first_levels(matrix: Array) -> tuple[Array, Array]:
    """Rough levels of the rows and the columns, from what other rows cannot predict of each row's steps."""
    rows, columns = matrix.shape
    steps = np.diff(matrix, append=matrix[:, -2:-1])
    steps /= (sizes := np.sqrt(np.vecdot(steps, steps)))[:, None]
    width = min(_PREDICTORS, rows, max(columns // 4, 2))
    # Sets of rows from all over the matrix. The last few rows may be in a second set.
    sets = np.arange(math.ceil(rows / width))[:, None] + np.arange(width) * (rows // width)
    sets[-1] = np.arange(rows - width, rows) if rows % width else sets[-1]
    inverse = np.linalg.inv((part := steps[sets]) @ part.swapaxes(1, 2) + 1e-14 * np.eye(width))
    steps[sets] = (inverse / inverse.diagonal(axis1=1, axis2=2)[..., None]) @ part
    steps = np.abs(steps, out=steps)
    levels = steps.mean(axis=1)
    places = (1 / levels.clip(1e-300)) @ steps / rows
    places = _blurred(places[None, None])[0, 0].clip(0.3)
    return levels * sizes * math.sqrt(math.pi * columns / (columns - width + 1)) / 2, places


def shared_directions(matrix: Array) -> Array:
    """The left singular vectors that stand above the bulk, for noise of any one level."""
    rows, columns = matrix.shape
    step = math.ceil(min(rows, columns) / _BULK_SIDE)
    few = matrix[::step] if rows <= columns else matrix[:, ::step]
    parts = Decomposition(few, width=_BULK_SIDE)
    rank = bulk_rank(parts.energies, max(few.shape))
    if step == 1:
        return parts.loadings(rank)
    level = parts.energies[rank:].mean() / (max(few.shape) - rank)
    parts = Decomposition(matrix, edge := level * noise_edge(rows, columns))
    return parts.loadings(parts.count(edge))


def _steadied(levels: Array, samples: Array) -> tuple[Array, bool]:
    """The levels shrunk toward each other by James–Stein, and whether they are as good as equal."""
    logs = np.log(levels)
    deviations, chance = logs - np.median(logs), 0.85 / samples
    if np.mean(deviations**2) < 2 * chance.mean() + 0.05**2:
        return np.full(len(levels), np.sqrt(np.mean(levels**2))), True
    real = np.mean(deviations**2) - chance.mean()
    return np.exp(logs - deviations * chance / (chance + real)), False


def filled_together(stack: Array, missing: Array) -> Array:
    """A stack whose gaps follow the other rows, and join on to their own row's data."""
    gaps, filled = flat(as_rows(missing)), flat(as_rows(stack)).astype(np.float64)
    units = np.where((rough := _roughness(filled)) > 0, rough, 1)[:, None]
    filled /= units
    partial, rank = gaps.any(axis=1), 1
    most = shared_directions(
        (filled - filled.mean(axis=1, keepdims=True))[:, :: math.ceil(stack[0, 0].size / _SAMPLED_VALUES)]
    ).shape[1]
    # The rank grows slowly, or a poor first fill would become a component and stay.
    while True:
        for _ in range(_FILLING_STEPS):
            means = filled.mean(axis=1, keepdims=True)
            loadings = Decomposition(centred := filled - means, width=2 * rank + 8).loadings(rank)
            shared = loadings[partial] @ (loadings.T @ centred) + means[partial]
            filled[partial] = np.where(gaps[partial], shared, filled[partial])
        if 2 * rank > min(most, len(filled) // 3):
            break
        rank *= 2
    shape = (-1, 1, *stack.shape[2:])
    own = fill_gaps((filled[partial] - shared).reshape(shape), gaps[partial].reshape(shape))
    out = flat(as_rows(stack)).astype(np.result_type(stack.dtype, np.float32))
    out[partial] = np.where(gaps[partial], (shared + flat(own)) * units[partial], out[partial])
    return out.reshape(stack.shape)
