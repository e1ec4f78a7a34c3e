"""The cheap, nearly shift-invariant shrinkers that `blend` combines.

Without a pilot, a member judges each coefficient by the noisy ones. With a pilot estimate it is an empirical
Wiener filter, which removes 1/(1 + q²) of a coefficient whose value in the pilot is q.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Region
from suredenoise.core.geometry import Reach, join, round_up, tiles
from suredenoise.core.threads import SERIAL
from suredenoise.methods.base import Setting
from suredenoise.methods.frame import Frame, as_rows, choose_transform
from suredenoise.methods.rules.blocks import BlockShrinker, block_sides
from suredenoise.noise import Whitened
from suredenoise.transform import PERIODIC_MODES, SlidingCosines, cosine_basis, find_wavelet

_CACHED_COEFFICIENTS = 2**18


def _wiener_share(pilot: Array) -> Array:
    """Overwrites the pilot's squared coefficients."""
    pilot += 1
    return np.reciprocal(pilot, out=pilot)


class Member(ABC):
    @abstractmethod
    def reach(self, setting: Setting, piloted: bool) -> Reach: ...

    @abstractmethod
    def removed(self, data: Whitened, pilot: Array | None, setting: Setting) -> Array: ...


@dataclass(frozen=True)
class Wavelets(Member):
    """Shifted wavelet transforms, with James–Stein on overlapping blocks if there is no pilot."""

    wavelet: str
    shifts: int | None = None
    levels: int | None = None
    block: int = 3
    penalty: float = 1.5
    """λ per coefficient of a block."""

    def _frame(self, setting: Setting) -> Frame:
        wavelet, levels = setting.wavelet or find_wavelet(self.wavelet), setting.levels
        if levels is None and self.levels is not None:
            levels = min(self.levels, max(choose_transform(setting).depths))
        chosen = replace(setting, wavelet=wavelet, levels=levels, shifts=self.shifts)
        return Frame(choose_transform(chosen), setting.spectrum)

    def reach(self, setting: Setting, piloted: bool) -> Reach:
        return self._frame(setting).transform.reach(setting.shape, 0 if piloted else self.block - 1)

    def removed(self, data: Whitened, pilot: Array | None, setting: Setting) -> Array:
        analysis = self._frame(setting).analyse(data)
        bands = analysis.bands
        if pilot is None:
            rows = np.ones(len(bands[0]), int)
            for index, z in enumerate(bands):
                penalty = self.penalty * math.prod(block_sides(self.block, z))
                bands[index] = BlockShrinker(rows * self.block, rows * penalty, overlap=True).removed(z)
            return analysis.synthesise()
        for z, guide in zip(bands, analysis.of(pilot).bands, strict=True):
            z *= _wiener_share(np.square(guide)) - 1
            z += guide
        # Written as a change to the pilot, which thereby supplies the scales below the last level.
        removed: Array = analysis.synthesise() + (data.values - pilot)
        return removed


@dataclass(frozen=True)
class Cosines(Member):
    """Cosine transforms in sliding windows. A window counts for less the more noise it lets through."""

    side: int
    step: int
    penalty: float = 7.0
    """Without a pilot, the squared coefficient of which half is removed."""

    def _transform(self, setting: Setting) -> SlidingCosines:
        sides = tuple(min(self.side, 1 << length.bit_length() - 1) for length in setting.shape)
        return SlidingCosines(sides, tuple(max(side * self.step // self.side, 1) for side in sides))

    def reach(self, setting: Setting, piloted: bool) -> Reach:
        transform = self._transform(setting)
        return Reach(setting.shape if setting.mode in PERIODIC_MODES else transform.sides, transform.steps)

    def removed(self, data: Whitened, pilot: Array | None, setting: Setting) -> Array:
        transform, stack = self._transform(setting), data.values
        shape, margins = stack.shape[LEADING:], transform.margins
        covered = tuple(map(round_up, shape, transform.steps))
        padding = [(0, 0)] + [(m, m + c - n) for m, c, n in zip(margins, covered, shape, strict=True)]

        def padded(x: Array | None) -> Array | None:
            if x is None:
                return None
            return np.pad(
                x.reshape(-1, *shape), padding, "wrap" if setting.mode in PERIODIC_MODES else "symmetric"
            )

        sources, table = [padded(x) for x in (stack, pilot, data.variance)], None
        if setting.spectrum is not None:
            table = as_rows(setting.spectrum.variances([cosine_basis(side) for side in transform.sides]))
            table = transform.per_frequency(table.repeat(stack.shape[2], axis=0).astype(stack.dtype))

        def part(region: Region) -> Array:
            wider = [slice(span.start, span.stop + 2 * m) for span, m in zip(region, margins, strict=True)]
            return self._shrink(transform, table, *(None if x is None else x[:, *wider] for x in sources))

        rows = math.prod(stack.shape[:LEADING])
        budget = max(_CACHED_COEFFICIENTS // (transform.redundancy * rows), math.prod(6 * m for m in margins))
        grid = tiles(covered, Reach((0,) * len(shape), transform.steps), budget)
        out = join(part, grid, np.empty((rows, *covered), stack.dtype), SERIAL)
        return out[:, *map(slice, shape)].reshape(stack.shape)

    def _shrink(
        self,
        transform: SlidingCosines,
        table: Array | None,
        x: Array | None,
        pilot: Array | None,
        variance: Array | None,
    ) -> Array:
        assert x is not None
        size, lowest = math.prod(transform.sides), transform.lowest
        coefficients = transform.analyse(x)
        guide = coefficients.copy() if pilot is None else transform.analyse(pilot)
        # A window's mean follows the pilot, which has seen the coarser scales.
        mean = coefficients[lowest] - guide[lowest]
        np.square(guide, out=guide)
        if table is not None:
            guide /= table
        if variance is not None:
            guide /= transform.analyse(variance, lowest_only=True) / math.sqrt(size)
        if pilot is None:
            # A smooth step, which keeps strong coefficients whole as a hard threshold does.
            np.minimum(guide, 1e3, out=guide)
            guide *= 1 / self.penalty
            np.square(np.square(guide, out=guide), out=guide)
        share = _wiener_share(guide)
        coefficients *= share
        coefficients[lowest], share[lowest] = mean, 0
        passed = np.square(np.subtract(1, share, out=share), out=share)
        for axis in reversed(transform.frequency_axes):
            passed = passed.sum(axis=axis, keepdims=True)
        weights = np.reciprocal(passed)
        coefficients *= weights
        removed: Array = transform.synthesise(coefficients) / transform.synthesise(weights * math.sqrt(size))
        return removed
