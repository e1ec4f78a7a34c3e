"""Shrinkage rules: methods that treat each wavelet band on its own.

A rule fits a `Shrinker` to each band. Both see coefficients ``z`` of shape ``(rows, pieces, *space)``, with
their own parameters for each row. The noise in ``z`` has unit variance; complex ``z`` has that in each part.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Shape
from suredenoise.core.geometry import Reach, join, tiles
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.methods.base import Fit, Method, Setting, Survey
from suredenoise.methods.frame import Frame, choose_transform
from suredenoise.methods.rules.bundles import Bundle, bundles_of, each_bundle
from suredenoise.noise import Whitened
from suredenoise.result import BandReport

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
            if with_survey:
                return fit, *fit.surveyed(data, runner)
            return fit, fit.removed(data, runner), Survey()
        runner = runner.quiet
        levels = frame.noise_levels(data, runner)
        bands = frame.analyse(data.values, levels, runner)
        fit = self._fit_bands(bands, setting, runner)
        survey = fit.shrink(bands, shape, runner, with_survey)
        return fit, frame.synthesise(bands, levels, shape, runner), survey

    def _fit_bands(self, bands: list[Array], setting: Setting, runner: Runner) -> "RuleFit":
        transform = choose_transform(setting)
        bundles = bundles_of(transform, setting.shape, setting.is_complex)

        def fit(index: int) -> Shrinker:
            bundle = bundles[index]
            return self.fit_band(bundle.take(bands), Sizes(bundle.size, math.prod(setting.shape)))

        shrinkers = each_bundle(fit, bundles, bands, runner)
        return RuleFit(self, setting, Frame(transform, setting.spectrum), bundles, shrinkers)


def _needs_tiles(data: Whitened, frame: Frame) -> bool:
    transform = frame.transform
    return transform.shifts > 1 and data.values[0].size * transform.redundancy > _TILE_COEFFICIENTS // 4


@dataclass(frozen=True)
class RuleFit(Fit):
    rule: Rule
    setting: Setting
    frame: Frame
    bundles: tuple[Bundle, ...]
    shrinkers: list[Shrinker]
    """One for each bundle."""

    def parameters(self) -> list[dict[str, Array]]:
        """For each band, the shrinker's parameters for each row."""
        return [
            dict(zip(named, values, strict=True))
            for bundle, named in zip(
                self.bundles, (each.parameters() for each in self.shrinkers), strict=True
            )
            for values in zip(*(v.reshape(len(bundle.places), -1) for v in named.values()), strict=True)
        ]

    def shrink(self, bands: list[Array], shape: Shape, runner: Runner, with_survey: bool) -> Survey:
        """Replace each band of a stack of `shape` by the part of it to remove."""

        def replace_bundle(index: int) -> list[Array]:
            bundle, shrinker, measured = self.bundles[index], self.shrinkers[index], []
            part = shrinker.removed(z := bundle.take(bands))
            if with_survey:
                inside = bundle.interior(bands, self.frame.transform, shape[LEADING:])
                measured = [row_means(part != z), shrinker.divergence(inside)]
            bundle.put(bands, part)
            return measured

        measured = each_bundle(replace_bundle, self.bundles, bands, runner)
        if not with_survey:
            return Survey()
        return self._survey(*np.concatenate(measured, axis=1).reshape(2, len(bands), *shape[:2]))

    def _survey(self, kept: Array, divergences: Array) -> Survey:
        """From the share that is kept, and the mean derivative, for each band, item and channel."""
        transform, form = self.frame.transform, kept.shape[1:]
        by_row = np.reshape(self.frame.band_levels, (len(kept), -1))
        levels = np.broadcast_to(by_row, (len(kept), math.prod(form))).reshape(kept.shape)
        sizes, reports = transform.band_sizes(self.setting.shape), []
        for place, (band, named) in enumerate(zip(transform.bands, self.parameters(), strict=True)):
            fields = {name: values.reshape(form) for name, values in named.items()}
            if "threshold" in fields:
                fields["threshold"] = fields["threshold"] * levels[place]
            reports.append(
                BandReport(band.level, band.orientation, sizes[place], levels[place], kept[place], **fields)
            )
        lost = np.reshape([band.share for band in transform.bands], (-1, 1, 1)) * (1 - divergences)
        variances = np.square(levels / np.reshape(transform.white_levels, (-1, 1, 1)))
        return Survey(tuple(reports), 1 - lost.sum(axis=0), 1 - (lost * variances).sum(axis=0))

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
        frame, quiet = self.frame.unshifted, runner.quiet
        bands = frame.analyse(data.values, frame.noise_levels(data, quiet), quiet)
        survey = replace(self, frame=frame).shrink(bands, data.values.shape, quiet, with_survey=True)
        del bands  # the tiles can take their memory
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
