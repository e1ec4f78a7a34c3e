"""A wavelet transform whose coefficients have noise of unit variance."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from suredenoise.core.arrays import Array, Shape
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.methods.base import Setting
from suredenoise.noise import Spectrum, Whitened
from suredenoise.transform import Transform, Wavelet, find_wavelet
from suredenoise.transform.ends import end_slopes, remove_kinks

# By dimension. Filters shorten as axes multiply, since time and halos grow with their length.
_WAVELETS = {1: "sym8", 2: "sym4"}
_SHIFTED_WAVELETS = {1: "sym4", 2: "db2"}
_OTHER_WAVELET = "db2"
_MOST_LEVELS = {1: 12, 2: 5}
_MOST_SHIFTED_LEVELS = {1: 10, 2: 4}
_OTHER_MOST_LEVELS = 3


def _default_depths(shape: Shape, shifted: bool) -> Shape:
    """Stop near 32 samples for a signal and near 8 for each axis of an image."""
    most = (_MOST_SHIFTED_LEVELS if shifted else _MOST_LEVELS).get(len(shape), _OTHER_MOST_LEVELS)
    octaves = [length.bit_length() - 1 for length in shape]
    if len(shape) == 1:
        return (min(most, max(octaves[0] - 5, min(octaves[0] - 1, 4))),)
    return tuple(min(most, max(count - 3, min(count, 2))) for count in octaves)


@lru_cache(maxsize=256)
def _transform(
    shape: Shape, wavelet: Wavelet, levels: int | None, mode: str, shifts: int | None
) -> Transform:
    if levels is None:
        depths = _default_depths(shape, shifts != 1)
    else:
        depths = tuple(min(levels, length.bit_length() - 1) for length in shape)
    every_shift = 2 ** max(depths)
    return Transform(wavelet, depths, mode, min(shifts or every_shift, every_shift))


def choose_transform(setting: Setting) -> Transform:
    """The transform for a setting, with defaults for what it leaves open."""
    names = _WAVELETS if setting.shifts == 1 else _SHIFTED_WAVELETS
    wavelet = setting.wavelet or find_wavelet(names.get(len(setting.shape), _OTHER_WAVELET))
    return _transform(setting.shape, wavelet, setting.levels, setting.mode or "symmetric", setting.shifts)


def as_rows(stack: Array) -> Array:
    """A stack with its items and channels on one axis."""
    return stack.reshape(-1, *stack.shape[2:])


@dataclass(frozen=True)
class Frame:
    transform: Transform
    spectrum: Spectrum | None
    follows_ends: bool = False
    """Whether a signal goes on past its ends with their slopes, where the wavelet allows."""

    @property
    def unshifted(self) -> "Frame":
        return replace(self, transform=replace(self.transform, shifts=1))

    @cached_property
    def band_levels(self) -> list[Array] | list[float]:
        """The noise's standard deviation in each band: one for all rows, or one for each."""
        if self.spectrum is None:
            return self.transform.white_levels
        table = np.sqrt(self.spectrum.variances(self.transform.filter_banks))
        return [np.moveaxis(as_rows(table), 0, -1)[band.filters] for band in self.transform.bands]

    def _row_levels(self, data: Whitened) -> list[Array | None]:
        """`band_levels`, shaped to divide the bands, or `None` where they are 1."""
        if self.spectrum is None and self.transform.is_orthonormal:
            return [None] * len(self.transform.bands)
        dtype, form = data.values.dtype, (-1,) + (1,) * (data.values.ndim - 2)
        return [
            None if isinstance(level, float) and level == 1 else np.asarray(level, dtype).reshape(form)
            for level in self.band_levels
        ]

    def _local_levels(self, variance: Array, runner: Runner) -> list[Array]:
        """Rows of even noise get exactly 1, so that they round as they do apart from the others."""
        varies = (variance != 1).any(axis=tuple(range(1, variance.ndim))) if len(variance) > 1 else np.True_
        some = variance if varies.all() or not varies.any() else variance[varies]
        local = [np.sqrt(v, out=v) for v in self.transform.variances(some, runner)]
        if varies.all():
            return local
        whole = [np.ones((len(variance), *part.shape[1:]), part.dtype) for part in local]
        for each, part in zip(whole, local, strict=True):
            each[varies] = part[: np.count_nonzero(varies)]
        return whole

    def analyse(self, data: Whitened, runner: Runner = SERIAL) -> "Analysis":
        transform, local = self.transform, None
        bands = transform.decompose(as_rows(data.values), runner)
        has_ends = self.follows_ends and len(transform.depths) == 1 and transform.wavelet.ignores_parabolas
        if has_ends and (slopes := end_slopes(data.values, data.variance)) is not None:
            remove_kinks(bands, as_rows(slopes), transform, data.values.shape[-1])
        data.done_with_values()
        if data.variance is not None:
            local = self._local_levels(as_rows(data.variance), runner)
        return Analysis(self, self._row_levels(data), data.values.shape, bands, local).scaled(np.divide)


@dataclass
class Analysis:
    """The bands of a stack of `shape`, each divided by its level of noise."""

    frame: Frame
    levels: list[Array | None]
    """The part of each level that is the same throughout a row."""
    shape: Shape
    bands: list[Array]
    local: list[Array] | None
    """The part that changes from place to place."""

    def scaled(self, by: np.ufunc) -> "Analysis":
        """Divide or multiply the bands by their levels, in place."""
        for levels in (self.levels, self.local or ()):
            for band, level in zip(self.bands, levels, strict=False):
                if level is not None:
                    by(band, level, out=band)
        return self

    def of(self, stack: Array, runner: Runner = SERIAL) -> "Analysis":
        """The analysis of another stack, under the same noise."""
        return replace(self, bands=self.frame.transform.decompose(as_rows(stack), runner)).scaled(np.divide)

    def synthesise(self, runner: Runner = SERIAL) -> Array:
        """The stack that has these bands. It uses up the analysis, so that the output can take its memory."""
        self.scaled(np.multiply)
        self.local = None
        rows = (self.shape[0] * self.shape[1], *self.shape[2:])
        return self.frame.transform.reconstruct(self.bands, rows, runner).reshape(self.shape)
