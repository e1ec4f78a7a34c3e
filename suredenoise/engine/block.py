"""A region of the caller's data as a stack, and taking it to unit noise."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suredenoise.core import mosaic
from suredenoise.core.arrays import LEADING, Array, cut
from suredenoise.core.gaps import fill_gaps, find_gaps
from suredenoise.core.geometry import Tile, pool, strips
from suredenoise.core.stretches import find_stretches
from suredenoise.core.threads import Runner
from suredenoise.engine.guards import conserve
from suredenoise.engine.job import Job
from suredenoise.noise import NoiseModel, Whitened
from suredenoise.noise.planes import as_planes, from_planes
from suredenoise.noise.rician import without_floor
from suredenoise.noise.wild import find_wild

_STRIP_SAMPLES = 2**18
_FEW_CHANNELS = 4
_DIAGONAL = np.arange(0.1, 1, 0.2)


@dataclass(frozen=True)
class Block:
    """A stack with its gaps filled."""

    raw: Array
    filled: Array
    missing: Array | None
    sigma: Array | None
    """The noise level of each sample, if the caller gave one."""
    kept: Array | None = None
    """The samples that come back as they are: constant stretches and wild values."""
    known_unsigned: Array | None = None

    @staticmethod
    def of(job: Job, values: list[Array], sigmas: list[Array] | None) -> "Block":
        """From one or more regions of one shape, with the caller's axes. They become the stack's pieces."""

        def stack(blocks: list[Array]) -> Array:
            pieces = pool([job.layout.stack(block) for block in blocks])
            return mosaic.split(pieces) if job.is_mosaic else pieces

        raw = stack(values)
        missing, sigma = find_gaps(raw), None
        if sigmas is not None:
            sigma = stack(sigmas)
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

    def sparing(self, noise: NoiseModel) -> "Block":
        """The block with what is no noise marked as `kept`, and wild values out of the transform's way."""
        filled = _planar(self.filled)
        planes = as_planes(filled)
        kept = find_stretches(planes)
        if noise.wild is not None:
            planes = planes.astype(np.result_type(planes, np.float32), copy=filled is self.filled)
            with np.errstate(over="ignore"):
                limit = np.where(noise.wild > 0, noise.wild, np.inf).ravel()
                jumps = np.diff(planes)
                places, middles = find_wild(planes, np.abs(jumps, out=jumps), limit)
            kept = np.zeros(planes.shape, bool) if kept is None else kept
            planes[places], kept[places] = middles, True
            filled = from_planes(planes, filled.shape)
        return replace(self, filled=filled, kept=None if kept is None else from_planes(kept, filled.shape))

    def without_copies(self) -> "Block":
        """The block for `restore` alone, which has no use for what stands in for wild values."""
        if self.missing is not None or self.filled is self.raw:
            return self
        return replace(self, filled=self.raw, known_unsigned=self.unsigned)

    @property
    def fixed(self) -> Array | None:
        """The samples that denoising does not change."""
        if self.kept is None or self.missing is None:
            return self.missing if self.kept is None else self.kept
        fixed: Array = self.kept | self.missing
        return fixed

    @property
    def unsigned(self) -> Array:
        """Whether each item and channel has no negative value."""
        if self.known_unsigned is not None:
            return self.known_unsigned
        unsigned: Array = self.filled.min(axis=tuple(range(2, self.filled.ndim))) >= 0
        return unsigned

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
            noise.local_variance(stack, dtype, runner.quiet)
            if self.sigma is None
            else noise.whiten_variance(self.sigma, dtype),
        )

    def restore(
        self, noise: NoiseModel, removed: Array, runner: Runner, unsigned: Array | None = None
    ) -> Array:
        """The denoised stack, with its gaps and memory order as they came. It may reuse `removed`.

        A tile is told which rows of its whole item are `unsigned`.
        """
        out, stack = np.ascontiguousarray(removed), _planar(self.filled)
        _pointwise(noise.restore, [stack, out, out], runner)
        fixed = self.fixed
        if unsigned is None:
            # The total of a tile is not its own: it trades with its neighbours.
            conserve(out, stack, fixed, self.unsigned, noise.scale)
        else:
            conserve(out, stack, fixed, unsigned, None)
        if noise.is_rician:
            _pointwise(lambda part: without_floor(part, noise.scale), [out], runner)
        if fixed is not None:
            np.copyto(out, self.raw, where=fixed)
        if self.raw.flags.c_contiguous:
            return out
        ordered = np.empty_like(self.raw, out.dtype)
        # A channel at a time, or the innermost loop would run across interleaved ones.
        for channel in range(out.shape[1]) if out.shape[1] <= _FEW_CHANNELS else [slice(None)]:
            ordered[:, channel] = out[:, channel]
        return ordered


def _planar(stack: Array) -> Array:
    """Every pass over interleaved channels is many times slower than one copy."""
    return stack if stack.strides[-1] == stack.itemsize else np.ascontiguousarray(stack)


def cached_strips(stack: Array) -> list[Tile]:
    """Strips small enough for pointwise work to stay in cache."""
    return strips(stack.shape[LEADING:], _STRIP_SAMPLES // math.prod(stack.shape[:LEADING]))


def _pointwise(function: Callable[..., Array], stacks: list[Array], runner: Runner) -> None:
    grid = cached_strips(stacks[0])
    runner.quiet.map(lambda strip: function(*(cut(stack, strip.core) for stack in stacks)), grid)
