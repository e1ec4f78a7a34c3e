"""Taking the noise out a part at a time, with a pilot that improves each round."""

import math

import numpy as np

from suredenoise.core.arrays import Array, Shape
from suredenoise.core.threads import Runner
from suredenoise.methods.patches.noise import PatchNoise
from suredenoise.methods.patches.schedule import Round, Style, for_axes, schedule
from suredenoise.methods.patches.sweep import sweep
from suredenoise.methods.windows import window_sums

_LARGEST_RESOLVED = 2.0**21
"""In noise levels. Beyond it, the steps of float32 are not small beside the noise."""
_LEAST_VARIANCE = 1e-12
_LEAST_STEP = 0.02
_MOST_MATCHED_CHANNELS = 3
_DETAIL_SIDE = 8
_PILOT_POWER, _NOISE_POWER, _DITHER_POWER = -0.45, -0.7, 0.45
"""Of the noise's coarseness: factors on the local means of the pilot and the noise, and on the dither."""


def local_means(x: Array, sides: Shape) -> Array:
    """Over a block of odd `sides`, in the last axes of an image."""
    sides = for_axes(sides, x.ndim - 1)
    sums = window_sums(np.pad(x, [(0, 0), *((side // 2,) * 2 for side in sides)], "symmetric"), sides)
    sums *= 1 / math.prod(sides)
    return sums


def _emphasis(pilot: Array, coarseness: Array) -> tuple[Array, Array]:
    """The channels to match on and a factor for each: those in which detail stands out from the noise."""
    lag = min(_DETAIL_SIDE, *pilot.shape[-2:]) // 2
    changes = pilot[..., lag::2, lag::2] - pilot[..., : -lag or None : 2, : -lag or None : 2]
    sizes = np.log1p(np.square(np.nan_to_num(changes)))
    detail = np.expm1(sizes.mean(axis=tuple(range(1, pilot.ndim)), keepdims=True)) + 1e-6
    weights = detail / (detail + coarseness)
    chosen = np.argsort(-weights.ravel(), kind="stable")[:_MOST_MATCHED_CHANNELS]
    return chosen, np.sqrt(weights[chosen] / weights.max()).astype(np.float32)


def _guide(pilot: Array, rest: Array, coarseness: Array, plan: Round) -> Array:
    """What patches are matched on. Coarse noise turns the weight from low frequencies to high ones."""
    style = plan.style
    sharp = 1 - plan.on(style.softening)
    guide = sharp * pilot + (coarseness**_PILOT_POWER - sharp) * local_means(pilot, (3, 3))
    low = (1 - plan.on(style.whitening)) * coarseness**_NOISE_POWER - 1
    guide += plan.on(style.dither) * coarseness**_DITHER_POWER * (rest + low * local_means(rest, (5, 5)))
    return guide


def refine(
    values: Array,
    removed: Array,
    variance: Array,
    noise: PatchNoise,
    style: Style,
    count: int,
    runner: Runner,
) -> Array:
    """A better estimate than `removed` of the noise in `values`, of shape ``(channels, *space)``."""
    # No group takes in a NaN, so there the first estimate stands.
    values = np.where(np.abs(values) < _LARGEST_RESOLVED, values, np.nan).astype(np.float32)
    removed, variance = removed.astype(np.float32), np.maximum(variance, _LEAST_VARIANCE, dtype=np.float32)
    # A map that follows the noisy intensity is itself noisy. The limits keep its steps.
    variance = local_means(variance, (3, 3)).clip(variance / 2, 4 * variance)
    coarseness = noise.coarseness(for_axes((_DETAIL_SIDE,) * 2, values.ndim - 1))
    matched, emphasis = _emphasis(values - removed, coarseness)
    taken = np.zeros_like(values)
    for index, plan in enumerate(schedule(style, count, values.shape[1:])):
        # Where there is texture, less has been taken than was planned.
        left = 1 - np.sqrt(local_means(np.square(taken) / variance, style.level_window))
        left = np.maximum(left, plan.left + _LEAST_STEP)
        pilot, rest = values - removed, removed - taken
        guide = emphasis * _guide(pilot[matched], rest[matched], coarseness[matched], plan)
        pilot += plan.on(style.roughening) * rest
        remaining = plan.on(style.caution) * np.square(left) * variance
        share = runner.during(index / count, (index + 1) / count)
        sweep(rest, (values - taken, pilot, remaining, variance), guide, noise, plan, share)
        removed = taken + rest
        taken += (1 - plan.left / left) * rest
    return removed
