"""One level of a separable transform, in patches that stay in cache and run on threads."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from suredenoise.core.arrays import Array, Region, Shape, cut
from suredenoise.core.threads import Runner
from suredenoise.transform.halves import merge, split
from suredenoise.transform.phases import Spin
from suredenoise.transform.wavelets import Wavelet

_WHOLE_BYTES = 2**20
"""Up to this much goes in one piece. Items that are batched are no more, so they round as they do alone."""
_PATCHES = 24
"""Of larger data, so that those at work add little to the peak memory. Each has ½ to 2 `_WHOLE_BYTES`."""
_WIDER = 6
"""Along the last axis than along the others, since long runs of memory are copied faster."""


@lru_cache(maxsize=256)
def _patches(shape: Shape, budget: int, least: int) -> list[Region]:
    """Even cuts into boxes of about `budget` samples, whose sides stay at least `least`."""
    counts, weights = [1] * len(shape), [1] * (len(shape) - 1) + [_WIDER]
    while math.prod(shape) > 1.5 * budget * math.prod(counts):
        cuttable = [axis for axis, length in enumerate(shape) if length >= least * (counts[axis] + 1)]
        if not cuttable:
            break
        counts[max(cuttable, key=lambda axis: shape[axis] / counts[axis] / weights[axis])] += 1
    spans = (
        [slice(length * at // count, length * (at + 1) // count) for at in range(count)]
        for length, count in zip(shape, counts, strict=True)
    )
    return list(itertools.product(*spans))


@dataclass(frozen=True)
class Level:
    """Splits the `active` axes of arrays of shape ``(..., *phases, *space)``.

    Bands are ordered with the first axis as the lowest bit, so the approximation comes first.
    """

    wavelet: Wavelet
    mode: str
    active: tuple[bool, ...]
    spin: Spin

    @cached_property
    def axes(self) -> list[int]:
        return [axis - len(self.active) for axis, active in enumerate(self.active) if active]

    @cached_property
    def _places(self) -> list[Region]:
        """Where each band lies among the interleaved coefficients."""
        return [
            tuple(
                slice(code >> self.axes.index(axis) & 1, None, 2) if axis in self.axes else slice(None)
                for axis in range(-len(self.active), 0)
            )
            for code in range(2 ** len(self.axes))
        ]

    def band_shape(self, shape: Shape) -> Shape:
        growth = self.spin.growth + (1 if self.mode == "periodization" else self.wavelet.taps - 1)
        return tuple((n + growth) // 2 if active else n for n, active in zip(shape, self.active, strict=True))

    def _grid(self, x: Array, shape: Shape) -> list[Region]:
        """Cuts of the bands of data of `shape`, or none where the work is done in one piece."""
        count = math.prod(x.shape[: -len(shape)])
        size = count * math.prod(shape) * x.itemsize
        if size <= _WHOLE_BYTES or self.spin.periodic or self.spin.added:
            return []
        patch = min(max(size // _PATCHES, _WHOLE_BYTES // 2), 2 * _WHOLE_BYTES)
        budget = patch // x.itemsize // count // len(self._places)
        # Thick enough to dwarf their overlap.
        grid = _patches(self.band_shape(shape), budget, 8 * max(self.wavelet.taps - 3, 1))
        return grid if len(grid) > 1 else []

    def analyse(self, x: Array, runner: Runner) -> list[Array]:
        ndim = len(self.active)
        if not (grid := self._grid(x, x.shape[-ndim:])):
            return [band.copy() for band in self._split(x)]
        bands = [np.empty(x.shape[:-ndim] + self.band_shape(x.shape[-ndim:]), x.dtype) for _ in self._places]

        def fill(patch: Region) -> None:
            source, wanted = list(patch), [slice(None)] * ndim
            for axis in self.axes:
                start = max(patch[axis].start - self.wavelet.taps // 2 + 1, 0)
                source[axis] = slice(2 * start, 2 * patch[axis].stop)
                wanted[axis] = slice(patch[axis].start - start, patch[axis].stop - start)
            for band, part in zip(bands, self._split(cut(x, source)), strict=True):
                cut(band, patch)[...] = cut(part, wanted)

        runner.map(fill, grid)
        return bands

    def synthesise(self, bands: list[Array], shape: Shape, runner: Runner) -> Array:
        """The array of `shape` that has these bands."""
        ndim, first = len(self.active), bands[0]
        if not (grid := self._grid(first, shape)):
            return self._merge(bands, shape)
        out = np.empty(first.shape[:-ndim] + shape, first.dtype)

        def fill(patch: Region) -> None:
            source, target = list(patch), list(patch)
            for axis in self.axes:
                source[axis] = slice(patch[axis].start, patch[axis].stop + self.wavelet.taps // 2 - 1)
                target[axis] = slice(2 * patch[axis].start, 2 * patch[axis].stop)
            part = cut(out, target)
            part[...] = self._merge([cut(band, source) for band in bands], part.shape[-ndim:])

        runner.map(fill, grid)
        return out

    def _split(self, x: Array) -> list[Array]:
        for axis in reversed(self.axes):
            if self.spin.added:
                x = self.spin.spread(x.swapaxes(axis, -1), axis - len(self.active)).swapaxes(axis, -1)
            x = split(x, axis, self.wavelet, self.mode)
        return [cut(x, place) for place in self._places]

    def _merge(self, bands: list[Array], shape: Shape) -> Array:
        form = list(bands[0].shape)
        for axis in self.axes:
            form[axis] *= 2
        x = np.empty(form, bands[0].dtype)
        for band, place in zip(bands, self._places, strict=True):
            cut(x, place)[...] = band
        for axis in self.axes:
            lines = merge(x, axis, self.wavelet, self.mode).swapaxes(axis, -1)
            x = self.spin.gather(lines, axis - len(self.active), shape[axis]).swapaxes(axis, -1)
        return x
