"""Related items as one matrix whose noise is as even as scaling its rows and columns can make it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from suredenoise.core.arrays import Array, Region, cut, spread
from suredenoise.methods.base import Setting, noise_like
from suredenoise.methods.frame import as_rows
from suredenoise.methods.joint.decomposition import flat, gram_of, noise_edge, wide_enough
from suredenoise.noise import Spectrum, Whitened
from suredenoise.stein.probe import probe_stream, signs

_LEAST_VARIANCE = 0.02
"""Relative to the mean. Quieter places get no more weight, or they alone would set the components."""
_DRAWN_MARGIN = 1.04


class Bulk(NamedTuple):
    """What the noise alone does in a matrix."""

    edge: float
    """The squared singular value that it hardly reaches."""
    level: float
    """Its mean square."""

    @staticmethod
    def of(matrix: Array, drawn: Array | None, white_level: float = 1) -> "Bulk":
        if drawn is None:
            return Bulk(white_level * noise_edge(*matrix.shape), white_level)
        energies = np.linalg.eigvalsh(gram_of(flat(drawn)))
        return Bulk(_DRAWN_MARGIN * float(energies[-1]), float(energies.sum()) / drawn.size)


@dataclass(frozen=True)
class Items:
    """Arrays have the shape ``(rows, pieces, *space)``, or broadcast to it."""

    values: Array
    setting: Setting
    """With the spectrum that the rows share."""
    variance: Array | None = None
    """Of each value's noise, if that is not 1."""
    places: Array | None = None
    """What the values at each place were divided by."""
    drawn: Array | None = None
    """Simulated noise like that in the values. White noise needs none, since theory says what it does."""

    @staticmethod
    def of(data: Whitened, setting: Setting) -> "tuple[Items, Array | None]":
        """The items less their means, and what their values were divided by."""
        values = as_rows(data.values)
        means = values.mean(axis=tuple(range(2, values.ndim)), keepdims=True, dtype=np.float64)
        values = np.subtract(values, means.astype(values.dtype), order="C")
        if data.variance is None and setting.spectrum is None:
            return Items(wide_enough(values), setting), None
        levels, places, variance = spread(np.ones(len(values)), values), None, None
        drawn = as_rows(noise_like(data, setting, signs(probe_stream(1), data.values.shape)))
        if setting.spectrum is not None:
            totals, power = setting.spectrum.total.ravel().clip(1e-12), as_rows(setting.spectrum.power)
            shared = (power / spread(totals, power)).mean(axis=0)[None, None]
            levels, setting = spread(totals, values), replace(setting, spectrum=Spectrum(shared))
        if data.variance is not None:
            variance = as_rows(np.broadcast_to(data.variance, data.values.shape))
            own = spread(flat(variance).mean(axis=1), values).clip(1e-12)
            across = (variance / own).mean(axis=0, keepdims=True).clip(_LEAST_VARIANCE)
            variance, levels, places = variance / own / across, levels * own, np.sqrt(across)
        unit = np.sqrt(levels).astype(values.dtype) * (1 if places is None else places)
        return Items(wide_enough(values / unit), setting, variance, places, drawn / unit), unit

    def __getitem__(self, region: Region) -> "Items":
        values = np.ascontiguousarray(cut(self.values, region))
        others = (None if x is None else cut(x, region) for x in (self.variance, self.places, self.drawn))
        return Items(values, replace(self.setting, shape=values.shape[2:]), *others)

    @property
    def size(self) -> int:
        """The samples in a row."""
        return math.prod(self.values.shape[1:])

    @cached_property
    def bulk(self) -> Bulk:
        return Bulk.of(flat(self.values), self.drawn)

    def mixed(self, loadings: Array, values: Array | None = None) -> Whitened:
        """Combinations of the rows, one for each unit column of `loadings`, as a method takes them."""
        shape = (loadings.shape[1], *self.values.shape[1:])
        mixes = (loadings.T @ flat(self.values if values is None else values)).reshape(shape)
        if self.variance is None:
            return self.whitened(mixes, None)
        return self.whitened(mixes, (np.square(loadings.T) @ flat(self.variance)).reshape(shape))

    def rows(self, index: Array) -> Whitened:
        return self.whitened(self.values[index], None if self.variance is None else self.variance[index])

    def whitened(self, values: Array, variance: Array | None) -> Whitened:
        """With the scaling of places undone, which would put its own detail into smooth signals."""
        if self.places is None or variance is None:
            return Whitened(values[:, None])
        return Whitened((values * self.places)[:, None], (variance * self.places**2).clip(1e-12)[:, None])

    def unwhitened(self, stack: Array) -> Array:
        return stack[:, 0] if self.places is None else stack[:, 0] / self.places

    def setting_for(self, rows: int) -> Setting:
        spectrum = self.setting.spectrum
        return (
            self.setting
            if spectrum is None
            else replace(self.setting, spectrum=Spectrum(spectrum.power.repeat(rows, axis=0)))
        )
