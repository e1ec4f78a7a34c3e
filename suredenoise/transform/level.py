"""One level of a separable transform, in strips that stay in cache and run on threads."""

import math
from dataclasses import dataclass

import numpy as np
import pywt

from suredenoise.arrays import Array, Shape
from suredenoise.geometry import Tile, strips
from suredenoise.threads import Runner
from suredenoise.transform.wavelets import PERIODIC_MODES, Wavelet

_STRIP_COEFFICIENTS = 2**15
_STRIP_ROWS_PER_TAP = 6


def _contiguous_along(x: Array, axis: int) -> Array:
    # PyWavelets is twice as fast on a transposed copy as along a strided axis.
    return np.ascontiguousarray(x.swapaxes(axis, -1))


@dataclass(frozen=True)
class Level:
    """Splits the trailing axes that are `active`. Bands are ordered with the first axis as the lowest bit."""

    wavelet: Wavelet
    mode: str
    active: tuple[bool, ...]

    @property
    def _axes(self) -> list[int]:
        return [axis - len(self.active) for axis, active in enumerate(self.active) if active]

    def band_shape(self, shape: Shape) -> Shape:
        growth = 1 if self.mode == "periodization" else self.wavelet.taps - 1
        return tuple((n + growth) // 2 if active else n for n, active in zip(shape, self.active, strict=True))

    def _strips(self, leading: Shape, band_shape: Shape) -> list[Tile]:
        budget = _STRIP_COEFFICIENTS // math.prod(leading)
        uncut = self.mode in PERIODIC_MODES
        return strips(band_shape, budget, band_shape[0] if uncut else _STRIP_ROWS_PER_TAP * self.wavelet.taps)

    def analyse(self, x: Array, runner: Runner) -> list[Array]:
        """The approximation, then the details."""
        ndim, taps = len(self.active), self.wavelet.taps
        leading, band_shape = x.shape[:-ndim], self.band_shape(x.shape[-ndim:])
        if x.size < 4 * _STRIP_COEFFICIENTS or len(grid := self._strips(leading, band_shape)) == 1:
            return [np.ascontiguousarray(band) for band in self._split(x)]
        bands = [np.empty(leading + band_shape, x.dtype) for _ in range(2 ** sum(self.active))]

        def fill(strip: Tile) -> None:
            rows, *rest = strip.core
            source, wanted = rows, slice(None)
            if self.active[0]:
                source = slice(max(2 * rows.start - taps + 2, 0), 2 * rows.stop)
                wanted = slice(rows.start - source.start // 2, rows.stop - source.start // 2)
            parts = self._split(x[..., source, *[slice(None)] * len(rest)])
            for band, part in zip(bands, parts, strict=True):
                band[..., *strip.core] = part[..., wanted, *rest]

        runner.map(fill, grid)
        return bands

    def synthesise(self, bands: list[Array], shape: Shape, runner: Runner) -> Array:
        """The array of `shape` that has these bands."""
        ndim, first = len(self.active), bands[0]
        leading = first.shape[:-ndim]
        if (
            first.size < 2 * _STRIP_COEFFICIENTS
            or len(grid := self._strips(leading, first.shape[-ndim:])) == 1
        ):
            return self._merge(bands)[..., *map(slice, shape)]
        out = np.empty(leading + shape, first.dtype)

        def fill(strip: Tile) -> None:
            rows, *rest = strip.core
            source = target = rows
            if self.active[0]:
                source = slice(rows.start, rows.stop + self.wavelet.taps // 2 - 1)
                target = slice(2 * rows.start, 2 * rows.stop)
            part = out[..., target, *map(slice, shape[1:])]
            merged = self._merge([band[..., source, *rest] for band in bands])
            part[...] = merged[..., *map(slice, part.shape[-ndim:])]

        runner.map(fill, grid)
        return out

    def _split(self, x: Array) -> list[Array]:
        parts = [x]
        for axis in reversed(self._axes):
            parts = [
                half.swapaxes(axis, -1)
                for part in parts
                for half in pywt.dwt(_contiguous_along(part, axis), self.wavelet.native, self.mode)
            ]
        return parts

    def _merge(self, parts: list[Array]) -> Array:
        for axis in self._axes:
            parts = [
                pywt.idwt(
                    _contiguous_along(low, axis),
                    _contiguous_along(high, axis),
                    self.wavelet.native,
                    self.mode,
                ).swapaxes(axis, -1)
                for low, high in zip(parts[::2], parts[1::2], strict=True)
            ]
        return parts[0]
