"""For every method: totals are kept, no value turns negative, and no result is known to be worse."""

import math
from dataclasses import dataclass, replace

import numpy as np

from suredenoise.core.arrays import Array, spread
from suredenoise.core.threads import Runner
from suredenoise.methods import Fit, Removal
from suredenoise.methods.base import HeadStart
from suredenoise.noise import Whitened

_TOTAL_TOLERANCE = 1e-3
_MOST_ROUNDS = 30
_NEARLY_WORSE = 1.9


def conserve(out: Array, stack: Array, fixed: Array | None, unsigned: Array, sigma: Array | None) -> None:
    """Move `out` to the nearest values that have the total of `stack`, and no negatives in `unsigned` rows.

    The truth has both, up to the noise in the total, so this lowers the error. The total of signed data
    may be off by that noise, for which `sigma` is needed. Samples that are `fixed` take no part.
    """
    axes, free = tuple(range(2, out.ndim)), True if fixed is None else ~fixed
    if unsigned.any():
        negative = out < 0
        negative[~unsigned] = False
        places = np.flatnonzero(negative)
        out.flat[places] = np.maximum(out.flat[places], np.minimum(stack.flat[places], 0))
    with np.errstate(over="ignore", invalid="ignore"):
        total = stack.sum(axis=axes, dtype=out.dtype, where=free).astype(np.float64)
        excess = out.sum(axis=axes, where=free) - total
    chance = np.inf if sigma is None else sigma * math.sqrt(out[0, 0].size)
    allowed = _TOTAL_TOLERANCE * np.abs(total) + np.where(unsigned, 0, chance)
    over = np.abs(excess) > allowed
    if not over.any():
        return
    rows = out[over].reshape(over.sum(), -1)
    movable = np.broadcast_to(free, out.shape)[over].reshape(rows.shape)
    least = np.where(unsigned[over], 0, -np.inf)[:, None]
    left = (excess - np.copysign(allowed, excess))[over]
    # Newton's method on the shift: values that reach zero stop, so the others must go further.
    for _ in range(_MOST_ROUNDS):
        moving = movable & ((rows > least) | (left < 0)[:, None])
        shift = (left / np.maximum(moving.sum(axis=1), 1))[:, None]
        change = np.minimum(shift, rows - least) * moving
        rows -= change
        left -= change.sum(axis=1)
        left *= np.abs(left) > 1e-3 * allowed[over]
        if not left.any():
            break
    out[over] = np.maximum(rows, np.where(movable, least, -np.inf)).reshape(-1, *out.shape[2:])


@dataclass(frozen=True)
class Tempered(Fit):
    """A fit that removes only a `share` of what it would, in each item and channel."""

    fit: Fit
    share: Array
    head_start: HeadStart[Removal]

    @staticmethod
    def of(fit: Fit, data: Whitened, runner: Runner) -> "Tempered":
        """By SURE, removing r does harm where ‖r‖² is over twice its covariance with the noise.

        Fixed thresholds do that to busy data. The share then falls to the one of least risk.
        """
        removal = fit.apply(data, runner, surveyed=True)
        squares = np.square(removal.values) if data.variance is None else removal.values**2 / data.variance
        residual = squares.mean(axis=tuple(range(2, squares.ndim)), dtype=np.float64)
        assert removal.covariance is not None
        ratio = np.maximum(residual / np.maximum(1 - removal.covariance, 1e-12), 1)
        share = np.minimum(np.maximum(3 * _NEARLY_WORSE - 2 * ratio, 1) / ratio, 1)
        return Tempered(fit, share, HeadStart(data, removal))

    def apply(self, data: Whitened, runner: Runner, surveyed: bool = False) -> Removal:
        removal = self.head_start.take(data) or self.fit.apply(data, runner, surveyed)
        runner.report(1)
        if (self.share == 1).all():
            return removal
        values = removal.values * spread(self.share, removal.values).astype(removal.values.dtype)
        divergence, covariance = (
            None if each is None else 1 - self.share * (1 - each)
            for each in (removal.divergence, removal.covariance)
        )
        return replace(removal, values=values, divergence=divergence, covariance=covariance)
