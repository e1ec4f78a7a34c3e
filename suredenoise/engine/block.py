"""A region of the caller's data as a stack, and taking it to unit noise."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from suredenoise.core.arrays import LEADING, Array, cut
from suredenoise.core.gaps import fill_gaps, find_gaps
from suredenoise.core.geometry import Tile, pool, strips
from suredenoise.core.threads import Runner
from suredenoise.engine.job import Job
from suredenoise.noise import NoiseModel, Whitened

_STRIP_SAMPLES = 2**18
_DIAGONAL = np.arange(0.1, 1, 0.2)


@dataclass(frozen=True)
class Block:
    """A stack with its gaps filled."""

    raw: Array
    filled: Array
    missing: Array | None
    sigma: Array | None
    """The noise level of each sample, if the caller gave one."""

    @staticmethod
    def of(job: Job, values: list[Array], sigmas: list[Array] | None) -> "Block":
        """From one or more regions of one shape, with the caller's axes. They become the stack's pieces."""
        raw = pool([job.layout.stack(block) for block in values])
        missing, sigma = find_gaps(raw), None
        if sigmas is not None:
            sigma = pool([job.layout.stack(block) for block in sigmas])
            if np.any(sigma < 0):
                raise ValueError("sigma must be zero or more at every sample")
            if job.setting.is_complex:
                sigma = np.tile(sigma / math.sqrt(2), (1, 1, 2) + (1,) * (sigma.ndim - LEADING))
            if (unknown := find_gaps(sigma)) is not None:
                sigma = fill_gaps(sigma, unknown)
                missing = unknown if missing is None else missing | unknown
        if missing is not None and job.setting.is_complex:
            missing = missing | np.roll(missing, len(values), axis=LEADING - 1)
        return Block(raw, raw if missing is None else fill_gaps(raw, missing), missing, sigma)

    def whiten(self, noise: NoiseModel, job: Job, runner: Runner) -> Whitened:
        stack, dtype = self.filled, job.precision
        # A middling value of a few along the diagonal, so that an offset costs no precision.
        diagonal = np.multiply.outer(stack.shape[LEADING:], _DIAGONAL).astype(np.intp)
        index: Any = (..., 0, *diagonal)
        origin = np.sort(stack[index])[..., len(_DIAGONAL) // 2]
        values = np.empty(stack.shape, dtype)
        _pointwise(lambda part, out: noise.whiten(part, origin, out), [stack, values], runner)
        return Whitened(
            values,
            noise.local_variance(stack, dtype)
            if self.sigma is None
            else noise.whiten_variance(self.sigma, dtype),
        )

    def restore(self, noise: NoiseModel, removed: Array, runner: Runner) -> Array:
        """The denoised stack, with its gaps and memory order as they came. It may reuse `removed`."""
        same_order = self.raw.flags.c_contiguous and removed.flags.c_contiguous
        out = removed if same_order else np.empty_like(self.raw, removed.dtype)
        _pointwise(noise.restore, [self.filled, removed, out], runner)
        if self.missing is not None:
            np.copyto(out, self.raw, where=self.missing)
        return out


def cached_strips(stack: Array) -> list[Tile]:
    """Strips small enough for pointwise work to stay in cache."""
    return strips(stack.shape[LEADING:], _STRIP_SAMPLES // math.prod(stack.shape[:LEADING]))


def _pointwise(function: Callable[..., Array], stacks: list[Array], runner: Runner) -> None:
    grid = cached_strips(stacks[0])
    runner.quiet.map(lambda strip: function(*(cut(stack, strip.core) for stack in stacks)), grid)
