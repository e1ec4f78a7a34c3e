"""One level of a separable transform, in strips that stay in cache and run on threads.

PyWavelets is twice as fast on a transposed copy as along a strided axis, so each axis is brought to the end
in turn. Details stay in the memory order that this leaves them in, which is where synthesis starts from.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pywt

from suredenoise.core.arrays import Array, Shape, along, cut
from suredenoise.core.geometry import Tile, strips
from suredenoise.core.threads import Runner
from suredenoise.transform.halves import halves
from suredenoise.transform.phases import Spin
from suredenoise.transform.wavelets import Wavelet

_STRIP_COEFFICIENTS = 2**15


@dataclass(frozen=True)
class Step:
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
    def _is_plain(self) -> bool:
        """Whether it is one call to PyWavelets, which on a short signal costs less than our loops."""
        return len(self.active) == 1 and not self.spin.added

    def band_shape(self, shape: Shape) -> Shape:
        growth = self.spin.growth + (1 if self.mode == "periodization" else self.wavelet.taps - 1)
        return tuple((n + growth) // 2 if active else n for n, active in zip(shape, self.active, strict=True))

    def _strips(self, x: Array, shape: Shape) -> list[Tile]:
        """Cuts of the bands of data of `shape`, or none where the work is done in one piece."""
        if x.size < 2 * _STRIP_COEFFICIENTS or self.spin.periodic or self.spin.added:
            return []
        budget = _STRIP_COEFFICIENTS // math.prod(x.shape[: -len(shape)])
        # Thick enough to dwarf their overlap. A volume's strips are large even so, and set the peak memory.
        grid = strips(self.band_shape(shape), budget, 8 * max(self.wavelet.taps - 3, 1))
        return grid if len(grid) > 1 else []

    def analyse(self, x: Array, runner: Runner) -> list[Array]:
        if self._is_plain and x.size < 2 * _STRIP_COEFFICIENTS:
            return list(map(np.ascontiguousarray, halves(x, self.wavelet, self.mode, x.shape[-1])))
        ndim, first = len(self.active), self.axes[0]
        size = math.prod(x.shape[-ndim:])
        if not (grid := self._strips(x, x.shape[-ndim:])):
            return [band.copy(order="K") for band in self._split(x, size)]
        shape = [*x.shape[:-ndim], *self.band_shape(x.shape[-ndim:])]
        bands = [np.empty(shape, x.dtype)]
        shape[first], shape[-1] = shape[-1], shape[first]
        bands += [np.empty(shape, x.dtype).swapaxes(first, -1) for _ in range(2 ** len(self.axes) - 1)]

        def fill(strip: Tile) -> None:
            rows, *rest = strip.core
            source, wanted = rows, slice(None)
            if self.active[0]:
                source = slice(max(2 * rows.start - self.wavelet.taps + 2, 0), 2 * rows.stop)
                wanted = slice(rows.start - source.start // 2, rows.stop - source.start // 2)
            parts = self._split(along(x, -ndim, source.start, source.stop), size)
            for band, part in zip(bands, parts, strict=True):
                cut(band, strip.core)[...] = cut(part, (wanted, *rest))

        runner.map(fill, grid)
        return bands

    def synthesise(self, bands: list[Array], shape: Shape, runner: Runner) -> Array:
        """The array of `shape` that has these bands."""
        ndim, first = len(self.active), bands[0]
        if self._is_plain and first.size < 2 * _STRIP_COEFFICIENTS:
            line: Array = pywt.idwt(*bands, self.wavelet.native, self.mode)[..., : shape[0]]
            return line
        if not (grid := self._strips(first, shape)):
            return self._merge(bands, shape)
        out = np.empty(first.shape[:-ndim] + shape, first.dtype)

        def fill(strip: Tile) -> None:
            rows, *rest = strip.core
            source = target = rows
            if self.active[0]:
                source = slice(rows.start, rows.stop + self.wavelet.taps // 2 - 1)
                target = slice(2 * rows.start, 2 * rows.stop)
            part = along(out, -ndim, target.start, target.stop)
            part[...] = self._merge([cut(band, (source, *rest)) for band in bands], part.shape[-ndim:])

        runner.map(fill, grid)
        return out

    def _split(self, x: Array, item_size: int) -> list[Array]:
        parts = [x]
        for axis in reversed(self.axes):
            lines = (self.spin.spread(part.swapaxes(axis, -1), axis - len(self.active)) for part in parts)
            pairs = (halves(line, self.wavelet, self.mode, item_size) for line in lines)
            parts = [half.swapaxes(axis, -1) for pair in pairs for half in pair]
        return parts

    def _merge(self, parts: list[Array], shape: Shape) -> Array:
        for axis in self.axes:
            copies = (np.ascontiguousarray(part.swapaxes(axis, -1)) for part in parts)
            lines = (pywt.idwt(low, next(copies), self.wavelet.native, self.mode) for low in copies)
            parts = [
                self.spin.gather(line, axis - len(self.active), shape[axis]).swapaxes(axis, -1)
                for line in lines
            ]
        return parts[0]
