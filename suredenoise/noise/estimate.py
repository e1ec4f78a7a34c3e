"""Fitting a noise model to all items at once: the level's shape, then the spectrum, then the audit."""

from dataclasses import replace
from typing import Any

import numpy as np

from suredenoise.core.arrays import LEADING, Array
from suredenoise.core.threads import Runner
from suredenoise.noise import choice, notes
from suredenoise.noise.blocks import SIDE, block_means, mean_of, picked
from suredenoise.noise.channels import choose_basis
from suredenoise.noise.evidence import Survey
from suredenoise.noise.level import FLOOR, Level
from suredenoise.noise.model import NoiseModel
from suredenoise.noise.planes import main_axes
from suredenoise.noise.power import assembled, judged_power, scores_of, through_depth, with_doubt
from suredenoise.noise.rows import Mixing
from suredenoise.noise.sample import Sample
from suredenoise.noise.screen import Screening
from suredenoise.noise.shapes import fit_shapes

KINDS = ("auto", "white", "colored", "poisson", "uneven", "rician")

_STEADY_UNCERTAINTY = 0.15
_PLAIN = np.array([1.0, 0, 0, 0, 0, 0, 1, 0, 1, 0])
"""The weight of each candidate in plain white noise."""


def known_noise(stack: Array, sigma: Array) -> NoiseModel:
    """The white model with a given `sigma`, of shape ``(items, channels)``. Constant channels get none."""
    axes = tuple(range(2, stack.ndim))
    corner = stack[(slice(None),) * LEADING + (slice(8),) * (stack.ndim - LEADING)]
    for row in zip(*np.nonzero(corner.min(axis=axes) == corner.max(axis=axes)), strict=True):
        if stack[row].min() == stack[row].max():
            sigma = sigma.copy()
            sigma[row] = 0
    return NoiseModel(sigma, np.zeros_like(sigma), choose_basis(stack, sigma))


def fit_noise(stack: Array, missing: Array | None, kind: str, runner: Runner) -> NoiseModel:
    """The model of each item of a finite stack. `missing` marks the samples that were filled in."""
    form, space = stack.shape[:2], stack.shape[LEADING:]
    if max(space) < SIDE:
        return NoiseModel(np.zeros(form), np.zeros(form), notes=(notes.NOISE_FREE,))
    sample = Sample.of(stack, missing, main_axes(space))
    survey = Survey.of(sample.blocks, sample.index, None)
    # Channels can share their noise, and planes can hide it, so those always get the full fit.
    if form[1] > 1 or len(space) > 2 or kind not in ("auto", "white"):
        return _full_fit(stack, missing, kind, sample, survey, None)
    screening = Screening.of(sample, survey)
    (others,) = (screening.weight < 1).nonzero()
    if len(others) == len(stack):
        return _full_fit(stack, missing, kind, sample, survey, screening)
    scale = (np.sqrt(screening.floor) * sample.unit)[:, None]
    scores = np.empty((*form, len(_PLAIN), 2))
    scores[..., 0], scores[..., 1] = np.multiply.outer(1 + screening.odds[:, None], _PLAIN - 1), _PLAIN
    remarks = _remarks(sample, survey, scale, np.ones(len(scale), bool), kind)
    plain = with_doubt(scale, screening.doubt, scores=scores, **remarks)
    if not len(others):
        return plain
    stack, missing = stack[others], None if missing is None else missing[others]
    sample = Sample.of(stack, missing, main_axes(space))
    survey = Survey.of(sample.blocks, sample.index, None)
    both = NoiseModel.concatenate([plain, _full_fit(stack, missing, kind, sample, survey, screening[others])])
    order = np.arange(form[0])
    order[others] = form[0] + np.arange(len(others))
    return both.for_items(order, len(both.scale), 1, len(space))


def _full_fit(
    stack: Array,
    missing: Array | None,
    kind: str,
    sample: Sample,
    survey: Survey,
    screening: Screening | None,
) -> NoiseModel:
    form, space = stack.shape[:2], stack.shape[LEADING:]
    axes, shapes = main_axes(space), fit_shapes(sample, survey)
    odds, weights = choice.weigh_shapes(shapes, len(axes), kind)
    flat = np.where(sample.live.any(axis=1), 0 if screening is None else screening.weight, 1)[:, None]
    weights = (1 - flat) * weights + flat * _PLAIN[: weights.shape[1]]
    is_flat = ~weights[:, 1:].any(axis=1)
    level = None if is_flat.all() and kind != "poisson" else shapes.blended(weights)
    variance = _variance(level, sample)
    mixing = Mixing.of(sample, variance, form[1]) if form[1] > 1 else None
    summary = choice.level_summary(shapes, weights)

    power = judged_power(sample, variance, mixing, summary, survey, kind, screening)
    if len(axes) < len(space):
        across = {}
        for axis in (a for a in range(len(space)) if a not in axes and space[a] >= 2 * SIDE):
            other = Sample.of(stack, missing, (axis, axes[-1]))
            across[axis] = judged_power(other, _variance(level, other), mixing, summary, None, kind)
        power = through_depth(power, across, axes, len(space))

    model = assembled(power, mixing, form, len(space))
    if level is not None and variance is not None:
        mean = np.where(is_flat, 1, mean_of(picked(block_means(variance), sample.index)).astype(float))
        level = replace(level.times(1 / mean), floor=np.where(is_flat & (kind != "poisson"), 0, FLOOR))
        model = replace(model, scale=model.scale * np.sqrt(mean).reshape(form), level=level)
    if kind == "colored":  # The judges did not see this spectrum, so they cannot say how far off it is.
        model = replace(model, doubt=None, uncertainty=np.minimum(model.uncertainty, _STEADY_UNCERTAINTY))
    scores = np.concatenate([np.stack([odds, weights], axis=-1), scores_of(power)], axis=1)
    return replace(
        model, scores=scores.reshape(*form, -1, 2), **_remarks(sample, survey, model.scale, is_flat, kind)
    )


def _variance(level: Level | None, sample: Sample) -> Array | None:
    return None if level is None else level.over(sample.values, np.dtype(np.float32))


def _remarks(sample: Sample, survey: Survey, scale: Array, is_flat: Array, kind: str) -> dict[str, Any]:
    noted = notes.remarks(sample, survey, scale, is_flat, kind)
    wild = sample.limit.reshape(scale.shape) if notes.WILD in noted else None
    return {"notes": tuple(noted), "noted": noted, "wild": wild}
