"""Shrinkage rules: methods that treat each wavelet band on its own.

A rule fits one `Shrinker` to each band. Both see coefficients ``z`` of shape ``(rows, pieces, *space)``, with
their own parameters for each row. The noise in ``z`` has unit variance; complex ``z`` has that in each part.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from suredenoise.arrays import LEADING, Array, cut
from suredenoise.geometry import Reach, join, tiles
from suredenoise.methods.base import Fit, Method, Setting, Survey
from suredenoise.methods.frame import Frame, choose_transform
from suredenoise.noise import Whitened
from suredenoise.result import BandReport
from suredenoise.threads import SERIAL, Runner

Answer = TypeVar("Answer")

_THREADED_COEFFICIENTS = 2**18
_TILE_COEFFICIENTS = 2**23


@dataclass(frozen=True)
class Sizes:
    """Counts for one whole item, which a sample or shifted copies would misstate."""

    band: int
    samples: int


class Shrinker(ABC):
    """A rule's parameters for one band."""

    @abstractmethod
    def removed(self, z: Array) -> Array:
        """``z`` less its estimate."""

    @abstractmethod
    def divergence(self, z: Array) -> Array:
        """For each row, the estimate's mean derivative per real coordinate."""

    @abstractmethod
    def parameters(self) -> dict[str, Array]:
        """Values for each row, under the names of `BandReport`'s fields."""


class Rule(Method):
    @abstractmethod
    def fit_band(self, z: Array, sizes: Sizes) -> Shrinker: ...

    def reach(self, setting: Setting) -> Reach:
        return choose_transform(setting).reach(setting.shape)

    def fit(self, data: Whitened, setting: Setting, runner: Runner) -> "RuleFit":
        # Enough data settles the parameters without its shifted copies.
        frame = Frame(choose_transform(setting), setting.spectrum)
        if self._needs_tiles(data, frame):
            frame = replace(frame, transform=replace(frame.transform, shifts=1))
        bands = frame.analyse(data.values, frame.noise_levels(data, runner.quiet), runner.quiet)
        return self._fit_bands(bands, setting, runner)

    def solve(self, data: Whitened, setting: Setting, runner: Runner) -> tuple[Fit, Array]:
        frame = Frame(choose_transform(setting), setting.spectrum)
        if self._needs_tiles(data, frame):
            return super().solve(data, setting, runner)
        runner = runner.quiet
        levels = frame.noise_levels(data, runner)
        bands = frame.analyse(data.values, levels, runner)
        fit = self._fit_bands(bands, setting, runner)
        fit.shrink(bands, runner)
        return fit, frame.synthesise(bands, levels, data.values.shape, runner)

    @staticmethod
    def _needs_tiles(data: Whitened, frame: Frame) -> bool:
        transform = frame.transform
        return transform.shifts > 1 and data.values[0].size * transform.redundancy > _TILE_COEFFICIENTS // 4

    def _fit_bands(self, bands: list[Array], setting: Setting, runner: Runner) -> "RuleFit":
        transform, pieces = choose_transform(setting), _pairs(bands, setting)
        sizes = [Sizes(size, math.prod(setting.shape)) for size in transform.band_sizes(setting.shape)]
        shrinkers = _each_band(lambda index: self.fit_band(pieces(index), sizes[index]), bands, runner)
        return RuleFit(self, setting, Frame(transform, setting.spectrum), shrinkers)


def _each_band(function: Callable[[int], Answer], bands: list[Array], runner: Runner) -> list[Answer]:
    """Map over the bands' indices. The first bands are the largest, and only those are worth threads."""
    large = sum(band.size >= _THREADED_COEFFICIENTS for band in bands)
    first = runner.quiet.map(function, range(large)) if large else []
    return [*first, *map(function, range(large, len(bands)))]


def _pairs(bands: list[Array], setting: Setting) -> Callable[[int], Array]:
    """Gives a band as a rule sees it: with real and imaginary pieces joined, for complex data."""
    if not setting.is_complex:
        return bands.__getitem__

    def joined(index: int) -> Array:
        real, imaginary = np.split(bands[index], 2, axis=1)
        z: Array = real + 1j * imaginary
        return z

    return joined


@dataclass(frozen=True)
class RuleFit(Fit):
    rule: Rule
    setting: Setting
    frame: Frame
    shrinkers: list[Shrinker]

    def shrink(self, bands: list[Array], runner: Runner) -> None:
        """Replace each band by the part of it to remove."""
        seen = _pairs(bands, self.setting)

        def replace_band(index: int) -> None:
            part = self.shrinkers[index].removed(seen(index))
            bands[index] = np.concatenate([part.real, part.imag], axis=1) if self.setting.is_complex else part

        _each_band(replace_band, bands, runner)

    def removed(self, data: Whitened, runner: Runner) -> Array:
        if self.frame.transform.shifts == 1:
            return self._removed(data, runner.quiet)
        shape = data.values.shape
        budget = _TILE_COEFFICIENTS / self.frame.transform.redundancy / math.prod(shape[1:LEADING])
        grid = tiles(shape[LEADING:], self.rule.reach(self.setting), int(budget))
        if len(grid) == 1:
            return self._removed(data, runner.quiet)
        return join(
            lambda region: self._removed(data[region], SERIAL), grid, np.empty_like(data.values), runner
        )

    def _removed(self, data: Whitened, runner: Runner) -> Array:
        levels = self.frame.noise_levels(data, runner)
        bands = self.frame.analyse(data.values, levels, runner)
        self.shrink(bands, runner)
        return self.frame.synthesise(bands, levels, data.values.shape, runner)

    def survey(self, data: Whitened, runner: Runner) -> Survey:
        frame, form = self.frame, data.values.shape[:2]
        if self.rule._needs_tiles(data, frame):
            frame = replace(frame, transform=replace(frame.transform, shifts=1))
        transform = frame.transform
        bands = frame.analyse(data.values, frame.noise_levels(data, runner), runner)
        seen = _pairs(bands, self.setting)
        sizes = transform.band_sizes(self.setting.shape)

        def measure(index: int) -> tuple[BandReport, Array]:
            z, shrinker, band = seen(index), self.shrinkers[index], transform.bands[index]
            level = np.broadcast_to(frame.band_levels[index], len(z)).reshape(form)
            fields = {name: values.reshape(form) for name, values in shrinker.parameters().items()}
            if "threshold" in fields:
                fields["threshold"] = fields["threshold"] * level
            kept = row_means(shrinker.removed(z) != z).reshape(form)
            report = BandReport(band.level, band.orientation, sizes[index], level, kept, **fields)
            inside = cut(z, transform.interior(band, data.values.shape[LEADING:]))
            return report, band.share * (1 - shrinker.divergence(inside))

        reports, lost = zip(*_each_band(measure, bands, runner), strict=True)
        shares = np.reshape(lost, (-1, *form))
        variances = np.square(
            [r.sigma / white for r, white in zip(reports, transform.white_levels, strict=True)]
        )
        return Survey(reports, 1 - shares.sum(axis=0), 1 - (shares * variances).sum(axis=0))


def row_means(values: Array) -> Array:
    means: Array = values.mean(axis=tuple(range(1, values.ndim)), dtype=np.float64)
    return means
