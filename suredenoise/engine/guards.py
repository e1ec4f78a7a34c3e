"""For every method: totals are kept, no value turns negative, and no result is known to be worse."""

import math
from dataclasses import dataclass, replace

import numpy as np

from suredenoise.core.arrays import Array, spread
from suredenoise.core.threads import Runner
from suredenoise.methods import Fit, Removal
from suredenoise.methods.base import HeadStart
from suredenoise.methods.rules.rule import row_means
from suredenoise.noise import Whitened

_TOTAL_TOLERANCE = 1e-3
_MOST_ROUNDS = 30
_LONG_ROW = 2**14
_NEARLY_WORSE = 1.9


def conserve(out: Array, stack: Array, fixed: Array | None, unsigned: Array, sigma: Array | None) -> None:
    """Move `out` to the nearest values that have the total of `stack`, and no negatives in `unsigned` rows.

    The truth has both, up to the noise in the total, so this lowers the error. The total of signed data
    may be off by that noise, for which `sigma` is needed. Samples that are `fixed` take no part.
    `out` must be contiguous.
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
    rows = out.reshape(over.size, -1)
    movable = np.broadcast_to(free, out.shape).reshape(rows.shape)
    least = np.where(unsigned, 0, -np.inf).astype(out.dtype).reshape(-1, 1)
    left, slack = (excess - np.copysign(allowed, excess)).ravel(), 1e-3 * allowed.ravel()
    (chosen,) = over.ravel().nonzero()
    # Long rows are changed where they lie, and short ones together in a copy.
    for some in [slice(at, at + 1) for at in chosen] if rows.shape[1] > _LONG_ROW else [chosen]:
        rows[some] = _shifted(rows[some], movable[some], least[some], left[some], slack[some])


def _shifted(rows: Array, movable: Array, least: Array, left: Array, slack: Array) -> Array:
    """Take what is `left` off each row's total, by Newton's method on one shift for all its values.

    Values that reach their `least` stop, so the others must go further.
    """
    change = np.empty_like(rows)
    for _ in range(_MOST_ROUNDS):
        moving = movable & (rows > np.where(left[:, None] < 0, -np.inf, least))
        shift = (left / np.maximum(row_means(moving) * rows.shape[1], 1)).astype(rows.dtype)
        np.subtract(rows, least, out=change).clip(-np.inf, shift[:, None], out=change)
        change *= moving
        rows -= change
        left -= change.sum(axis=1)
        left *= np.abs(left) > slack
        if not left.any():
            break
    np.copyto(rows, least, where=movable & (rows < least))
    return rows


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
