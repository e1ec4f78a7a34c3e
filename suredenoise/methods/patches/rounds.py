"""Taking the noise out of an image a part at a time, with a pilot that improves each round."""

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.threads import Runner
from suredenoise.methods.patches.noise import PatchNoise
from suredenoise.methods.patches.schedule import LARGEST_SIDE, schedule
from suredenoise.methods.patches.sweep import sweep
from suredenoise.methods.windows import window_sums

_LARGEST_RESOLVED = 2.0**21
"""In noise levels. Beyond it, the steps of float32 are not small beside the noise."""
_CAUTION = 1.2
"""The noise's variance is overstated by this, since some of it has leaked into the pilot."""
_NOISY_SHARE = 0.55
"""Patches are matched on a mix with the noisy image, which still has the texture that the pilot lost."""
_LEVEL_SIDE = 15
"""Of the square over which the noise that is left is measured."""
_LEAST_STEP = 0.02
_MOST_MATCHED_CHANNELS = 3


def _local_means(x: Array, side: int) -> Array:
    margins = ((0, 0),) + ((side // 2, side // 2),) * 2
    return window_sums(np.pad(x, margins, "symmetric"), (side, side)) / side**2


def _emphasis(pilot: Array, noise: PatchNoise) -> tuple[Array, Array]:
    """The channels to match on and a factor for each: those in which detail stands out from the noise."""
    lag = min(LARGEST_SIDE, *pilot.shape[1:]) // 2
    changes = pilot[:, lag::2, lag::2] - pilot[:, : -lag or None : 2, : -lag or None : 2]
    detail = np.expm1(np.log1p(np.square(np.nan_to_num(changes))).mean(axis=(1, 2))) + 1e-6
    weights = detail / (detail + noise.coarseness(LARGEST_SIDE))
    chosen = np.argsort(-weights, kind="stable")[:_MOST_MATCHED_CHANNELS]
    return chosen, np.sqrt(weights[chosen] / weights.max()).astype(np.float32)[:, None, None]


def refine(
    values: Array, removed: Array, variance: Array, noise: PatchNoise, count: int, runner: Runner
) -> Array:
    """A better estimate than `removed` of the noise in `values`, of shape ``(channels, height, width)``."""
    # No group takes in a NaN, so there the first estimate stands.
    values = np.where(np.abs(values) < _LARGEST_RESOLVED, values, np.nan).astype(np.float32)
    removed, variance = removed.astype(np.float32), variance.astype(np.float32)
    matched, emphasis = _emphasis(values - removed, noise)
    taken = np.zeros_like(values)
    for index, plan in enumerate(schedule(count, values.shape[1:])):
        # Where there is texture, less has been taken than was planned.
        left = 1 - np.sqrt(_local_means(np.square(taken) / variance, _LEVEL_SIDE))
        left = np.maximum(left, plan.left + _LEAST_STEP)
        noisy, pilot = values - taken, values - removed
        guide = emphasis * (pilot[matched] + _NOISY_SHARE * (removed - taken)[matched])
        rest = removed - taken
        sweep(rest, noisy, pilot, guide, _CAUTION * np.square(left) * variance, noise, plan, runner.quiet)
        removed = taken + rest
        taken += (1 - plan.left / left) * rest
        runner.report((index + 1) / count)
    return removed
