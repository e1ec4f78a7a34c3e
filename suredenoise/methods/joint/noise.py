"""The noise of related items, from what their shared components leave."""

import math
from dataclasses import replace

import numpy as np

from suredenoise.core.arrays import LEADING, Array, spread
from suredenoise.core.geometry import sample
from suredenoise.core.threads import Runner
from suredenoise.methods.frame import as_rows
from suredenoise.methods.joint.decomposition import SHORT, Decomposition, bulk_of, flat
from suredenoise.methods.joint.gaps import bridged, spikes
from suredenoise.methods.joint.remainder import remainder
from suredenoise.methods.windows import blurred
from suredenoise.noise import NoiseModel, fit_noise

_LEAST_ITEMS = 5
_SAMPLED_VALUES = 2**17
_LEAST_SAMPLES = 1024
_POOLED_VALUES = 2**15
_LEAST_POOLED = 4
_PLAIN = 0.96, 0.985
"""The level of a residual's flattest parts over that of the whole: from holding detail, to holding none."""
_MOSTLY_DETAIL = 0.7
_WHITE = 0.015
"""How far the remainder's excess may be from 1 for it to be taken as white without more ado."""
_ROUNDING = 1e-14
_HIDDEN = 0.06
_SAME_LEVEL = 0.1
_LEAST_DOUBT, _LINE_DOUBT = 0.008, 0.02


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
    seen, gaps = sampled[live].astype(np.float64, copy=False), None if gaps is None else gaps[live]
    matrix = flat(bridged(seen, spiky := spikes(seen)))
    scale = np.zeros(len(rows))
    if matrix.shape[1] <= SHORT and kind in ("auto", "white"):
        matrix = matrix - matrix.mean(axis=1, keepdims=True)
        size = np.abs(matrix).max() or 1
        rank, variance = bulk_of(
            Decomposition(matrix / size, width=SHORT).energies, len(live), matrix.shape[1]
        )
        if 3 * rank >= min(matrix.shape) or variance < _ROUNDING:
            return None
        scale[live] = size * math.sqrt(variance)
        return NoiseModel(scale.reshape(form), np.full(form, math.hypot(_LINE_DOUBT, matrix.size**-0.5)))
    if (rest := remainder(matrix, gaps)) is None:
        return None
    levels, agree = _steadied(rest.levels, counts[live])
    # The more components show, the more are hidden in the bulk, where they pass for noise.
    hidden = _HIDDEN * rest.loadings.shape[1] / min(matrix.shape)
    doubt = math.hypot(_LEAST_DOUBT, hidden, rest.excess - 1, (2 * counts.sum()) ** -0.5)
    if kind in ("auto", "white") and abs(rest.excess - 1) < _WHITE:
        scale[live] = levels
        return NoiseModel(scale.reshape(form), np.full(form, doubt))
    gain, offset = (kind != "colored" and rest.line(matrix, gaps)) or (0, 0)
    if not gain and offset and kind != "poisson":
        scale[live] = math.sqrt(offset)
        return NoiseModel(scale.reshape(form), np.full(form, _LINE_DOUBT))
    if gain and kind != "white":
        model = NoiseModel.poisson(gain, baseline=-offset / gain)
        model = model.for_items(slice(0, form[0]), form[0], form[1], rows.ndim - 2).lit_by(stack)
        return replace(model, uncertainty=np.full(form, _LINE_DOUBT))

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
    if model.kind != "white" or flatness < (_MOSTLY_DETAIL if agree else _PLAIN[0]):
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


def _steadied(levels: Array, samples: Array) -> tuple[Array, bool]:
    """The levels shrunk toward each other by James–Stein, and whether they are as good as equal."""
    logs = np.log(levels)
    deviations, chance = logs - np.median(logs), 0.85 / samples
    if np.mean(deviations**2) < 2 * chance.mean() + 0.05**2:
        return np.full(len(levels), levels.max() * np.sqrt(np.mean((levels / levels.max()) ** 2))), True
    real = np.mean(deviations**2) - chance.mean()
    return np.exp(logs - deviations * chance / (chance + real)), False
