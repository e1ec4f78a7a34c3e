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

from suredenoise.arrays import LEADING, Array, Shape, cut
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
        frame = frame.unshifted if _needs_tiles(data, frame) else frame
        bands = frame.analyse(data.values, frame.noise_levels(data, runner.quiet), runner.quiet)
        return self._fit_bands(bands, setting, runner)

    def solve(self, data: Whitened, setting: Setting, runner: Runner) -> tuple[Fit, Array]:
        return self._solve(data, setting, runner, with_survey=False)[:2]

    def solve_surveyed(self, data: Whitened, setting: Setting, runner: Runner) -> tuple[Fit, Array, Survey]:
        return self._solve(data, setting, runner, with_survey=True)

    def _solve(
        self, data: Whitened, setting: Setting, runner: Runner, with_survey: bool
    ) -> tuple[Fit, Array, Survey]:
        frame, shape = Frame(choose_transform(setting), setting.spectrum), data.values.shape
        if _needs_tiles(data, frame):
            fit, runner = self.fit(data, setting, runner), runner.during(0.3, 1)
            return fit, *(
                fit.surveyed(data, runner) if with_survey else (fit.removed(data, runner), Survey())
            )
        runner = runner.quiet
        levels = frame.noise_levels(data, runner)
        bands = frame.analyse(data.values, levels, runner)
        fit = self._fit_bands(bands, setting, runner)
        survey = fit.shrink(bands, shape, runner, with_survey)
        return fit, frame.synthesise(bands, levels, shape, runner), survey

    def _fit_bands(self, bands: list[Array], setting: Setting, runner: Runner) -> "RuleFit":
        transform, pieces = choose_transform(setting), _pairs(bands, setting)
        sizes = [Sizes(size, math.prod(setting.shape)) for size in transform.band_sizes(setting.shape)]
        shrinkers = _each_band(lambda index: self.fit_band(pieces(index), sizes[index]), bands, runner)
        return RuleFit(self, setting, Frame(transform, setting.spectrum), shrinkers)


def _needs_tiles(data: Whitened, frame: Frame) -> bool:
    transform = frame.transform
    return transform.shifts > 1 and data.values[0].size * transform.redundancy > _TILE_COEFFICIENTS // 4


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

    def shrink(self, bands: list[Array], shape: Shape, runner: Runner, with_survey: bool) -> Survey:
        """Replace each band of a stack of `shape` by the part of it to remove."""
        seen = _pairs(bands, self.setting)

        def replace_band(index: int) -> tuple[BandReport, Array] | None:
            z = seen(index)
            part = self.shrinkers[index].removed(z)
            bands[index] = np.concatenate([part.real, part.imag], axis=1) if self.setting.is_complex else part
            return self._measure(index, z, part, shape) if with_survey else None

        measured = [each for each in _each_band(replace_band, bands, runner) if each]
        if not measured:
            return Survey()
        reports, lost = zip(*measured, strict=True)
        shares = np.reshape(lost, (-1, *shape[:2]))
        whites = np.reshape(self.frame.transform.white_levels, (-1, 1, 1))
        variances = np.square([report.sigma for report in reports] / whites)
        return Survey(reports, 1 - shares.sum(axis=0), 1 - (shares * variances).sum(axis=0))

    def _measure(self, index: int, z: Array, part: Array, shape: Shape) -> tuple[BandReport, Array]:
        """A band's report, and the share of the data's dimensions that are removed in it."""
        transform, shrinker, form = self.frame.transform, self.shrinkers[index], shape[:2]
        band, size = transform.bands[index], transform.band_sizes(self.setting.shape)[index]
        level = np.full(len(z), self.frame.band_levels[index]).reshape(form)
        fields = {name: values.reshape(form) for name, values in shrinker.parameters().items()}
        if "threshold" in fields:
            fields["threshold"] = fields["threshold"] * level
        report = BandReport(
            band.level, band.orientation, size, level, row_means(part != z).reshape(form), **fields
        )
        inside = cut(z, transform.interior(band, shape[LEADING:]))
        return report, band.share * (1 - shrinker.divergence(inside))

    def removed(self, data: Whitened, runner: Runner) -> Array:
        shape, transform = data.values.shape, self.frame.transform
        if transform.shifts > 1:
            budget = _TILE_COEFFICIENTS / transform.redundancy / math.prod(shape[1:LEADING])
            if len(grid := tiles(shape[LEADING:], self.rule.reach(self.setting), int(budget))) > 1:
                out = np.empty_like(data.values)
                return join(lambda region: self._apply(data[region], SERIAL)[0], grid, out, runner)
        return self._apply(data, runner.quiet)[0]

    def surveyed(self, data: Whitened, runner: Runner) -> tuple[Array, Survey]:
        if not _needs_tiles(data, self.frame):
            return self._apply(data, runner.quiet, with_survey=True)
        _, survey = replace(self, frame=self.frame.unshifted)._apply(data, runner.quiet, with_survey=True)
        return self.removed(data, runner), survey

    def _apply(self, data: Whitened, runner: Runner, with_survey: bool = False) -> tuple[Array, Survey]:
        levels = self.frame.noise_levels(data, runner)
        bands = self.frame.analyse(data.values, levels, runner)
        survey = self.shrink(bands, data.values.shape, runner, with_survey)
        return self.frame.synthesise(bands, levels, data.values.shape, runner), survey


def row_means(values: Array) -> Array:
    size = values[0].size
    if values.dtype == bool and size > 64 * len(values):  # Counting along an axis is several times slower.
        return np.array([np.count_nonzero(row) / size for row in values])
    means: Array = values.sum(axis=tuple(range(1, values.ndim)), dtype=np.float64) / size
    return means
