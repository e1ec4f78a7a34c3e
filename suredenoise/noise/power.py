"""The noise's power in each decorrelated row, and the model of an even level that has it."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array, Shape, spread
from suredenoise.noise import choice
from suredenoise.noise.blocks import SIDE, TINY, mean_of, picked, quantiles, ramp, waves
from suredenoise.noise.evidence import BINS, Survey, groups
from suredenoise.noise.floor import white_floor
from suredenoise.noise.model import NoiseModel
from suredenoise.noise.rows import Mixing, row_evidence
from suredenoise.noise.sample import Sample
from suredenoise.noise.screen import Screening
from suredenoise.noise.spectrum import Spectrum, hats, knots, responses
from suredenoise.noise.steady import EVEN, steady_power

_ROUNDING = 1e-10
"""Of the squared difference between neighbours: below this, a floor is the rounding of our own sums."""
_WHITE_RISE = (0.55, 0.3)
_WHITE_SLANT = (0.35, 0.2)
_GAUSSIAN_TAILS = (3.8, 3.5)
_ROOM = 1.12
_ALIKE = (0.15, 0.3)
"""Over this range, the logarithms of decorrelated channels' white levels come to count as different."""


@dataclass(frozen=True)
class Power:
    """The noise of each decorrelated row. It is in the data's units, or else in those of the `Mixing`."""

    total: Array
    shape: Array | None
    """The spectrum over its mean, at the `knots`, unless all rows are white."""
    colored: Array
    """The weight of the correlated candidate."""
    trust: Array
    """The share of the noise's level that passed the audit."""
    verdict: choice.Verdict


def judged_power(
    sample: Sample,
    variance: Array | None,
    mixing: Mixing | None,
    summary: Array,
    survey: Survey | None,
    kind: str,
    screening: Screening | None = None,
) -> Power:
    if mixing is not None:
        sample, survey = mixing.mixed(sample), None
        variance, summary = None if variance is None else mixing.averaged(variance), mixing.averaged(summary)
    found, ndim = row_evidence(sample, variance, mixing, summary, survey), sample.ndim
    verdict = choice.weigh_spectrum(found, ndim)
    logs: Any = verdict.colored
    if ndim > 1 and (verdict.colored_odds > -1).any():
        logs = _within(logs, found.bands[:, :-2])
    colored = choice.weight_of(verdict.colored_odds) * (ndim > 1 and kind != "white")
    if kind == "colored":
        steady, flat_share = steady_power(sample)
        steady, colored = np.log(steady.reshape(len(steady), -1)), np.ones(len(steady))
        logs = (
            steady
            if ndim == 1
            else logs + ramp(flat_share, EVEN - 0.1, EVEN + 0.1)[:, None] * (steady - logs)
        )
    total, shape, trust = verdict.white, None, np.square(choice.weight_of(verdict.noise_odds))
    if ndim > 1 and survey is not None:
        floor, plain = white_floor(sample, None), _shows_plain_floor(sample, survey, found.tails)
        plain *= 1 - summary[:, 1:4].sum(axis=1)
        colored = colored * (1 - plain * (kind != "colored"))
        even = plain * summary[:, 0]
        total = total * np.minimum(floor / total, 1).clip(1e-12) ** even
    if kind == "auto" and mixing is None:
        # Without colours to compare, correlated noise whose level wanders cannot be told from texture.
        colored = colored * (1 - summary[:, 4:6].sum(axis=1)).clip(0)
    if screening is not None:
        plain = screening.weight
        total = total * ((screening.floor + 1e-12) / total) ** plain
        colored, trust = colored * (1 - plain), np.maximum(trust, plain)
        verdict = replace(verdict, doubt=verdict.doubt + plain[:, None] * (screening.doubt - verdict.doubt))
    if colored.any():
        power = np.exp(colored[:, None] * (logs - np.log(total)[:, None]).clip(-40, 40))
        power = power.reshape(-1, *knots(ndim).shape * ndim)
        mean = np.where(colored > 0, Spectrum(power[None]).total[0], 1)
        total, shape = total * mean, power / spread(mean, power)
    if kind != "auto":  # The caller says that there is noise, so only a drawing is left alone.
        trust = np.maximum(trust, ramp(mean_of(sample.live), 0.3, 0.6))
    elif ndim == 1:
        trust = trust * (1 - _lacks_floor(found.values[:, 1 : 1 + BINS[1]], np.log(total / found.reference)))
    if variance is None and (rounded := ramp(sample.ties, 0.3, 0.5)).any():
        # Steps through many levels are rounding, which leaves at least this much. Counts have few levels.
        levels = np.ptp(sample.values.reshape(len(total), -1), axis=1) / (sample.step * sample.unit + 1e-300)
        rounded *= ramp(levels, 8, 16) * ramp(sample.step, 0.5, 0.9)
        total, trust = np.maximum(total, rounded * np.square(sample.step) / 12), np.maximum(trust, rounded)
    is_seen = sample.live.any(axis=1) & (found.reference > _ROUNDING)
    return Power(
        total * trust * is_seen * np.square(sample.unit), shape, colored, np.sqrt(trust) * is_seen, verdict
    )


@cache
def _between_knots_and_bands() -> tuple[Array, Array]:
    """How much of each knot's power reaches each band of a block, and the interpolation back."""
    passed, back = responses(waves(SIDE), 2), hats(knots(2), (np.arange(4) + 0.5) / 8)
    return (groups(2)[:-2] @ np.kron(passed, passed)).T, np.kron(back, back).T


def _within(logs: Array, bands: Array) -> Array:
    """The logarithm of a spectrum, lowered wherever it claims more noise than the image has power."""
    to_bands, to_knots = _between_knots_and_bands()
    lowered: Array = (
        logs + np.minimum(np.log((_ROOM * bands + TINY) / (np.exp(logs) @ to_bands)), 0) @ to_knots
    )
    return lowered


def _shows_plain_floor(sample: Sample, survey: Survey, tails: Array) -> Array:
    """How surely an image's flattest blocks hold white Gaussian noise alone.

    That audits the judge: the noise is then not correlated, and an even level is no higher than theirs.
    The rest is texture. Rounding, clipping, gaps and heavy tails make the flattest blocks too quiet.
    """
    bands = survey.flattest[:, :-2, 0].reshape(-1, 4, 4) + TINY
    down, across = np.indices((4, 4))
    low, high = bands[:, (down + across > 0) & (down + across < 3)], bands[:, down + across > 4]
    slant = np.abs(np.log(mean_of(bands[:, down > across]) / mean_of(bands[:, down < across])))
    is_white = ramp(np.abs(np.log(mean_of(low) / mean_of(high))), *_WHITE_RISE) * ramp(slant, *_WHITE_SLANT)
    is_white *= ramp(mean_of(high) / np.square(sample.step), 2, 4)
    is_whole = ramp(sample.ties, 0.05, 0.025) * ramp(
        mean_of(picked(sample.present, sample.index)), 0.95, 0.99
    )
    plain: Array = is_white * is_whole * ramp(tails, *_GAUSSIAN_TAILS)
    return plain


def _lacks_floor(spectrum: Array, level: Array) -> Array:
    """How surely a signal's steady spectrum falls all the way, so that no white level is its noise.

    Both are logarithms. Hardly any bands then lie near the level, or few do and the lower ones lie far above.
    """
    offsets = spectrum - level[:, None]
    near = np.exp(-np.square(offsets / 0.8) / 2).sum(axis=1)
    above = quantiles(offsets[:, 1:4], (0.5,))[:, 0]
    lacks: Array = np.maximum(
        ramp(near, 3.7, 3.2), ramp(near - 1.5 * (above - 3).clip(0, 1.6), 5.2, 4.2) * ramp(above, 2.5, 3.3)
    )
    return lacks


def through_depth(main: Power, across: dict[int, Power], axes: Shape, ndim: int) -> Power:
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


def assembled(power: Power, mixing: Mixing | None, form: Shape, ndim: int) -> NoiseModel:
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
    return with_doubt(scale, doubt, basis=basis, spectrum=None if shape is None else Spectrum(shape))


def with_doubt(scale: Array, doubt: Array, **others: Any) -> NoiseModel:
    """A fitted model, given the `Verdict.doubt` of each of its rows."""
    uncertainty = (doubt[:, 2] - doubt[:, 0]).reshape(scale.shape) / (4 * 1.96) * (scale > 0)
    return NoiseModel(scale, uncertainty, doubt=doubt.reshape(*scale.shape, -1), **others)


def scores_of(power: Power) -> Array:
    """The score and the weight of white and correlated noise, and of denoising and leaving alone."""
    colored, noise = power.verdict.colored_odds, power.verdict.noise_odds
    colored = colored * (power.verdict.colored is not None)
    trust = power.trust
    odds = np.minimum(np.stack([-colored, colored, noise, -noise], axis=1), 0)
    return np.stack([odds, np.stack([1 - power.colored, power.colored, trust, 1 - trust], axis=1)], axis=-1)
