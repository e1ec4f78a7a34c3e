"""Fitting a noise model to all items at once: the level's shape, then the spectrum, then the audit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Shape, spread
from suredenoise.core.threads import Runner
from suredenoise.noise import choice, notes
from suredenoise.noise.blocks import SIDE, cut, mean_of, picked, quantiles, ramp
from suredenoise.noise.channels import choose_basis
from suredenoise.noise.evidence import Survey
from suredenoise.noise.level import FLOOR, Level
from suredenoise.noise.model import NoiseModel
from suredenoise.noise.planes import main_axes
from suredenoise.noise.rows import Mixing, row_evidence
from suredenoise.noise.sample import Sample
from suredenoise.noise.shapes import fit_shapes
from suredenoise.noise.spectrum import Spectrum, knots
from suredenoise.noise.steady import EVEN, steady_power

KINDS = ("auto", "white", "colored", "poisson", "uneven")

_ROUNDING = 1e-10
"""Of the squared difference between neighbours: below this, a floor is the rounding of our own sums."""
_ALIKE = (0.15, 0.3)
"""Over this range, the logarithms of decorrelated channels' white levels come to count as different."""


def known_noise(stack: Array, sigma: Array) -> NoiseModel:
    """The white model with a given `sigma`, of shape ``(items, channels)``. Constant channels get none."""
    axes = tuple(range(2, stack.ndim))
    corner = stack[(slice(None),) * LEADING + (slice(8),) * (stack.ndim - LEADING)]
    for row in zip(*np.nonzero(corner.min(axis=axes) == corner.max(axis=axes)), strict=True):
        if stack[row].min() == stack[row].max():
            sigma = sigma.copy()
            sigma[row] = 0
    return NoiseModel(sigma, np.zeros_like(sigma), choose_basis(stack, sigma))


@dataclass(frozen=True)
class _Power:
    """The noise of each decorrelated row. It is in the data's units, or else in those of the `Mixing`."""

    total: Array
    shape: Array | None
    """The spectrum over its mean, at the `knots`, unless all rows are white."""
    colored: Array
    """The weight of the correlated candidate."""
    verdict: choice.Verdict


def fit_noise(stack: Array, missing: Array | None, kind: str, runner: Runner) -> NoiseModel:
    """The model of each item of a finite stack. `missing` marks the samples that were filled in."""
    form, space = stack.shape[:2], stack.shape[LEADING:]
    axes = main_axes(space)
    if space[axes[0]] < SIDE:
        return NoiseModel(np.zeros(form), np.zeros(form), notes=(notes.NOISE_FREE,))
    sample = Sample.of(stack, missing, axes)
    survey = Survey.of(sample.blocks, sample.index, None)
    shapes = fit_shapes(sample, survey)
    odds, weights = choice.weigh_shapes(shapes, len(axes), kind)
    weights[~sample.live.any(axis=1)] = np.eye(weights.shape[1])[0]
    level = shapes.blended(weights) if kind == "poisson" or (weights[:, 0] < 1).any() else None
    variance = _variance(level, sample)
    mixing = Mixing.of(sample, variance, form[1]) if form[1] > 1 else None
    summary = choice.level_summary(shapes, weights)

    power = _judged(sample, variance, mixing, summary, survey, kind)
    if len(axes) < len(space):
        across = {}
        for axis in (a for a in range(len(space)) if a not in axes and space[a] >= 2 * SIDE):
            other = Sample.of(stack, missing, (axis, axes[-1]))
            across[axis] = _judged(other, _variance(level, other), mixing, summary, None, kind)
        power = _through_depth(power, across, axes, len(space))

    model = _assembled(power, mixing, form, len(space))
    if level is not None and variance is not None:
        mean = mean_of(picked(cut(variance).mean(axis=1), sample.index)).astype(np.float64)
        floor = np.where(level.is_used | (kind == "poisson"), FLOOR, 0)
        mean = np.where(level.is_used, mean, 1)
        level = replace(level.times(1 / mean), floor=floor)
        model = replace(model, scale=model.scale * np.sqrt(mean).reshape(form), level=level)
    remarks = {
        notes.NOISE_FREE: ~model.scale.any(axis=1).repeat(form[1]),
        notes.QUANTISED: _is_quantised(sample, model.scale.ravel()) & (weights[:, 0] == 1),
        notes.EVEN: (weights[:, 0] == 1) & (kind == "poisson"),
        notes.WILD: (sample.wild > 0) & (model.scale.ravel() > 0),
        notes.TRY_COLORED: _is_steady_and_red(sample, survey, power.total) & (kind == "auto"),
    }
    noted = {note: rows.reshape(form).any(axis=1) for note, rows in remarks.items() if rows.any()}
    wild = sample.limit.reshape(form) if notes.WILD in noted else None
    scores = np.concatenate([np.stack([odds, weights], axis=-1), _scores(power)], axis=1)
    return replace(model, notes=tuple(noted), noted=noted, wild=wild, scores=scores.reshape(*form, -1, 2))


def _variance(level: Level | None, sample: Sample) -> Array | None:
    return None if level is None else level.over(sample.values, np.dtype(np.float32))


def _judged(
    sample: Sample,
    variance: Array | None,
    mixing: Mixing | None,
    summary: Array,
    survey: Survey | None,
    kind: str,
) -> _Power:
    if mixing is not None:
        sample, survey = mixing.mixed(sample), None
        variance, summary = None if variance is None else mixing.averaged(variance), mixing.averaged(summary)
    found, ndim = row_evidence(sample, variance, mixing, summary, survey), sample.ndim
    verdict = choice.weigh_spectrum(found, ndim)
    logs: Any = verdict.colored
    colored = choice.weight_of(verdict.colored_odds) * (ndim > 1 and kind != "white")
    if kind == "colored":
        steady, flat_share = steady_power(sample)
        steady, colored = np.log(steady.reshape(len(steady), -1)), np.ones(len(steady))
        logs = (
            steady
            if ndim == 1
            else logs + ramp(flat_share, EVEN - 0.1, EVEN + 0.1)[:, None] * (steady - logs)
        )
    total, shape = verdict.white, None
    if colored.any():
        power = np.exp(colored[:, None] * (logs - np.log(total)[:, None]).clip(-40, 40))
        power = power.reshape(-1, *knots(ndim).shape * ndim)
        mean = np.where(colored > 0, Spectrum(power[None]).total[0], 1)
        total, shape = total * mean, power / spread(mean, power)
    is_seen = sample.live.any(axis=1) & (found.reference > _ROUNDING)
    trust = np.square(choice.weight_of(verdict.noise_odds)) * is_seen
    return _Power(total * trust * np.square(sample.unit), shape, colored, verdict)


def _through_depth(main: _Power, across: dict[int, _Power], axes: Shape, ndim: int) -> _Power:
    """The noise of a volume, from its main planes and from planes that cut through them along other axes.

    Structure can pass for noise in one kind of plane only, as a still texture does in a movie's frames. So
    the least variance holds.
    """
    total = np.min(
        [main.total, *(np.where(each.total > 0, each.total, np.inf) for each in across.values())], 0
    )
    parts = [] if main.shape is None else [Spectrum(main.shape[None]).within(axes, ndim).power]
    for axis, each in across.items():
        if each.shape is not None:
            profile = np.trapezoid(each.shape, knots(2), axis=-1) * 2
            profile = np.where(each.colored[:, None] > 0, profile, 1)
            parts.append(Spectrum(profile[None]).within((axis,), ndim, knots(2)).power)
    if not parts:
        return replace(main, total=total)
    power = np.prod(parts, axis=0)
    is_white = np.isclose(power, 1).reshape(len(total), -1).all(axis=1)
    shape = (power / spread(Spectrum(power).total, power))[0]
    shape[is_white] = 1
    return replace(main, total=total, shape=shape)


def _assembled(power: _Power, mixing: Mixing | None, form: Shape, ndim: int) -> NoiseModel:
    """The model of an even level."""
    total, doubt = power.total.reshape(form), power.verdict.doubt
    shape = None if power.shape is None else power.shape.reshape(*form, *power.shape.shape[1:])
    if mixing is None:
        scale, basis = np.sqrt(total), None
    else:
        doubt, basis = mixing.averaged_back(doubt), mixing.basis
        noisy = (mixing.scale > 0) & (total > 0).any(axis=1, keepdims=True)
        total = np.maximum(total, 1e-6 * total.max(axis=1, keepdims=True)) + 1e-300
        # Channels that are not mixed keep their own levels. Mixed ones share one, and differ in the spectrum.
        mean = (total * noisy).sum(axis=1, keepdims=True) / np.maximum(noisy.sum(axis=1, keepdims=True), 1)
        is_apart = (basis == np.eye(form[1])).all(axis=(1, 2))[:, None]
        common = np.where(is_apart | ~noisy, total, mean)
        logs = np.log(total / common)
        chance = np.median((doubt[:, 2] - doubt[:, 0]).reshape(form), axis=1) / 4
        differs = ramp(np.abs(logs).max(axis=1) - chance, *_ALIKE)
        differs = np.maximum(differs, power.colored.reshape(form).max(axis=1))
        if (ratios := np.exp(logs * differs[:, None]) - 1).any():
            shape = Spectrum.white(form, ndim).power if shape is None else shape
            shape = shape * spread(1 + ratios, shape)
        scale = mixing.scale * np.sqrt(common) * noisy
    uncertainty = (doubt[:, 2] - doubt[:, 0]).reshape(form) / (4 * 1.96) * (scale > 0)
    spectrum = None if shape is None else Spectrum(shape)
    return NoiseModel(scale, uncertainty, basis, spectrum, doubt=doubt.reshape(*form, -1))


def _scores(power: _Power) -> Array:
    """The score and the weight of white and correlated noise, and of denoising and leaving alone."""
    colored, noise = power.verdict.colored_odds, power.verdict.noise_odds
    colored = colored * (power.verdict.colored is not None)
    trust = choice.weight_of(noise) * (power.total > 0)
    odds = np.minimum(np.stack([-colored, colored, noise, -noise], axis=1), 0)
    return np.stack([odds, np.stack([1 - power.colored, power.colored, trust, 1 - trust], axis=1)], axis=-1)


def _is_quantised(sample: Sample, scale: Array) -> Array:
    is_quantised: Array = (scale > 0) & (scale < 0.33 * sample.step * sample.unit) & (sample.ties > 0.3)
    return is_quantised


def _is_steady_and_red(sample: Sample, survey: Survey, total: Array) -> Array:
    """Whether a signal's lower frequencies stand above its floor, and scatter as Gaussian noise would.

    Beats and peaks scatter more than that, and hum less. Calling either noise would destroy the signal.
    """
    if sample.ndim > 1 or sample.live.shape[1] < 64:
        return np.zeros(len(total), bool)
    shares = (0.2, 0.5, 0.98)
    levels = quantiles(survey.bands[:, -2], shares) / -np.log1p(np.negative(shares))
    high = quantiles(survey.bands[:, -1], (0.5,))[:, 0] / 0.84
    is_red: Array = (
        (levels[:, 1] > 1.7 * high) & (levels.max(axis=1) < 1.4 * levels.min(axis=1)) & (total > 0)
    )
    return is_red
