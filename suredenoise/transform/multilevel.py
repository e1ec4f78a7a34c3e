"""The multilevel wavelet transform of any dimension, length and number of shifts."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from suredenoise.core.arrays import Array, Region, Shape
from suredenoise.core.geometry import Reach
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.transform import phases
from suredenoise.transform.level import Step
from suredenoise.transform.phases import Spin
from suredenoise.transform.wavelets import PERIODIC_MODES, Wavelet, cascade


@dataclass(frozen=True)
class Band:
    """One level and orientation of details. Level 1 is the finest."""

    level: int
    orientation: str
    """For each axis, ``d`` for detail or ``a`` for approximation, as in PyWavelets."""
    filters: tuple[int, ...]
    """For each axis, the row of `Transform.filter_banks` that gives this band."""
    share: float
    """The part of the data's dimensions that the band spans."""


@dataclass(frozen=True)
class Transform:
    """Takes arrays of shape ``(rows, pieces, *space)`` to detail bands of the same form.

    Shifted copies become further pieces. The coarsest approximation is never shrunk, so it is not returned:
    `reconstruct` builds the part of the data that is *removed*.
    """

    wavelet: Wavelet
    depths: Shape
    """Levels along each axis. A short axis drops out before the others."""
    mode: str = "symmetric"
    shifts: int = 1

    @cached_property
    def _levels(self) -> list[Step]:
        periodic = self.mode in PERIODIC_MODES
        return [
            Step(
                self.wavelet,
                self.mode,
                tuple(d >= number for d in self.depths),
                Spin(self.shifts, number, periodic),
            )
            for number in range(1, max(self.depths) + 1)
        ]

    @cached_property
    def _phase_counts(self) -> list[Shape]:
        levels = range(1, max(self.depths) + 1)
        return [
            tuple(phases.count(self.shifts, min(level, depth)) for depth in self.depths) for level in levels
        ]

    @cached_property
    def bands(self) -> list[Band]:
        bands = []
        for number, level in enumerate(self._levels, 1):
            split = [axis for axis, active in enumerate(level.active) if active]
            reached = [min(number, depth) for depth in self.depths]
            for code in range(1, 2 ** len(split)):
                detail = [axis in split and code >> split.index(axis) & 1 for axis in range(len(reached))]
                filters = tuple(max(2 * depth - 1, 0) + d for depth, d in zip(reached, detail, strict=True))
                bands.append(Band(number, "".join("ad"[d] for d in detail), filters, 0.5 ** sum(reached)))
        return bands

    @property
    def filter_banks(self) -> list[Array]:
        """For each axis, the filters that take samples to coefficients, one per row."""
        return [cascade(*self.wavelet.filters[:2], depth) for depth in self.depths]

    @cached_property
    def white_levels(self) -> list[float]:
        """Each band's standard deviation under unit white noise: 1, unless the wavelet is biorthogonal."""
        norms = [np.linalg.norm(bank, axis=1).round(9) for bank in self.filter_banks]
        return [math.prod(float(n[row]) for n, row in zip(norms, b.filters, strict=True)) for b in self.bands]

    @cached_property
    def is_orthonormal(self) -> bool:
        return set(self.white_levels) == {1}

    @lru_cache(maxsize=256)  # noqa: B019
    def _shapes(self, shape: Shape) -> tuple[Shape, ...]:
        """The shape of space, and then that of each level's bands."""
        return tuple(
            itertools.accumulate(self._levels, lambda last, level: level.band_shape(last), initial=shape)
        )

    def band_sizes(self, shape: Shape) -> list[int]:
        """The number of coefficients in each band, for one shift of one item."""
        shapes = self._shapes(shape)
        return [math.prod(shapes[band.level]) for band in self.bands]

    @lru_cache(maxsize=1024)  # noqa: B019
    def interior(self, band: Band, shape: Shape) -> Region:
        """The coefficients of a band that are centred on the data, and not on its extension past the ends."""
        if self.mode == "periodization":
            return ()
        spans, axes = [], zip(self._centres, band.filters, self.depths, shape, strict=True)
        for (centres, row, depth, length), room in zip(axes, self._shapes(shape)[band.level], strict=True):
            step = 2 ** min(band.level, depth)
            delay, count = (min(self.shifts, step) - 1) / 2, max(round(length / step), 1)
            start = max(min(round((centres[row] + delay - (step - 1) / 2) / step), room - count), 0)
            spans.append(slice(start, start + count))
        return tuple(spans)

    @cached_property
    def _centres(self) -> list[list[float]]:
        energies = map(np.square, self.filter_banks)
        return [(e @ np.arange(e.shape[1]) / e.sum(axis=1)).tolist() for e in energies]

    @cached_property
    def redundancy(self) -> float:
        """About how many coefficients there are for each sample."""
        return sum(band.share * math.prod(self._phase_counts[band.level - 1]) for band in self.bands)

    def reach(self, shape: Shape, neighbours: int = 0, grid: int = 1) -> Reach:
        """The tile geometry for a rule that sees `neighbours` on each side, in blocks fixed to a `grid`."""
        if self.mode in PERIODIC_MODES:
            return Reach(shape, (1,) * len(shape))
        halo = tuple(
            (self.wavelet.taps - 1) * (2**depth - 1) + neighbours * 2**depth for depth in self.depths
        )
        return Reach(halo, tuple(grid * 2**depth for depth in self.depths))

    def decompose(self, x: Array, runner: Runner = SERIAL) -> list[Array]:
        """The coefficients of each of `bands`."""
        ndim, rows = len(self.depths), len(x)
        x = x.reshape(x.shape[:2] + (1,) * ndim + x.shape[2:])
        details = []
        for level in self._levels:
            x, *bands = level.analyse(x, runner)
            details += [band.reshape(rows, -1, *band.shape[-ndim:]) for band in bands]
        return details

    def variances(self, variance: Array, runner: Runner = SERIAL) -> list[Array]:
        """The local mean of the samples' variances under each coefficient."""
        mode = self.mode if self.mode in PERIODIC_MODES else "symmetric"
        return replace(self, wavelet=self.wavelet.averaging, mode=mode).decompose(variance, runner)

    def reconstruct(self, details: list[Array], shape: Shape, runner: Runner = SERIAL) -> Array:
        """The array of `shape` with these details and no approximation. Empties `details` to free them."""
        shapes, x = self._shapes(shape[2:]), None
        for index, level in reversed(list(enumerate(self._levels))):
            full = shape[:2] + self._phase_counts[index] + shapes[index + 1]
            bands = [details.pop().reshape(full) for _ in range(2 ** len(level.axes) - 1)][::-1]
            x = level.synthesise([np.zeros_like(bands[0]) if x is None else x, *bands], shapes[index], runner)
        assert x is not None
        return x.reshape(shape)
