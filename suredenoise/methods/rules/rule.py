"""Shrinkage rules: methods that treat each wavelet band on its own.

A rule fits a `Shrinker` to each band. Both see coefficients ``z`` of shape ``(rows, pieces, *space)``, with
their own parameters for each row. The noise in ``z`` has unit variance; complex ``z`` has that in each part.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Region
from suredenoise.core.geometry import Reach, join, tiles
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.methods.base import Fit, HeadStart, Method, Removal, Setting
from suredenoise.methods.frame import Analysis, Frame, choose_transform
from suredenoise.methods.rules.bundles import Bundle, bundles_of, each_bundle
from suredenoise.noise import Whitened
from suredenoise.result import BandReport
from suredenoise.transform import Transform

_TILE_COEFFICIENTS = 2**23
_SMALL_BAND = 1100


@dataclass(frozen=True)
class Sizes:
    """Counts for one whole item, which a sample or shifted copies would misstate."""

    band: int
    samples: int
    is_shifted: bool = False


class Shrinker(ABC):
    """A rule's parameters for one band."""

    @abstractmethod
    def removed(self, z: Array) -> Array:
        """``z`` less its estimate."""

    @abstractmethod
    def divergence(self, z: Array) -> Array:
        """For each row, the estimate's mean derivative per real coordinate."""

    def under(self, local: Array) -> "Shrinker":
        """The shrinker for coefficients whose noise had these `local` levels before it was divided out."""
        return self

    def parameters(self) -> dict[str, Array]:
        """Values for each row to report, named ``threshold``, ``block`` or ``penalty``."""
        return {}


class Rule(Method):
    """The base of methods that shrink each wavelet band on its own. A subclass writes `fit_band`."""

    follows_risk = False

    @abstractmethod
    def fit_band(self, z: Array, sizes: Sizes) -> Shrinker:
        """The shrinker for coefficients of unit noise, of shape ``(rows, pieces, *space)``."""

    def fit_small_bands(self, bands: list[Array], sizes: list[Sizes]) -> list[Shrinker]:
        """The same for several bands, where calls cost more than the work. A rule may share its calls."""
        return list(map(self.fit_band, bands, sizes))

    def graded(self, shrinker: Shrinker, z: Array, local: Array) -> Shrinker:
        """The band's shrinker, adapted to noise whose `local` level varies, if the rule has a way."""
        return shrinker

    def transform(self, setting: Setting) -> Transform:
        return choose_transform(setting)

    def reach(self, setting: Setting) -> Reach:
        return self.transform(setting).reach(setting.shape)

    def fit(self, data: Whitened, setting: Setting, runner: Runner) -> "RuleFit":
        frame = Frame(self.transform(setting), setting.spectrum, setting.mode is None)
        analysis = _held(frame, data).analyse(data, runner.quiet)
        bundles = bundles_of(frame.transform, setting.shape, setting.is_complex)
        bands, samples = analysis.bands, math.prod(setting.shape)
        sizes = [Sizes(bundle.size, samples, frame.transform.shifts > 1) for bundle in bundles]
        large = sum(bands[bundle.places.start].size > _SMALL_BAND for bundle in bundles)
        shrinkers = each_bundle(
            lambda at: self.fit_band(bundles[at].take(bands), sizes[at]), bundles[:large], bands, runner
        )
        if large < len(bundles):
            shrinkers += self.fit_small_bands(
                [bundle.take(bands) for bundle in bundles[large:]], sizes[large:]
            )
        if (local := analysis.local) is not None and not setting.is_complex:
            pairs = zip(shrinkers, bundles, strict=True)
            shrinkers = [self.graded(each, bundle.take(bands), bundle.take(local)) for each, bundle in pairs]
        return RuleFit(self, setting, frame, bundles, shrinkers, HeadStart(data, analysis))


def _held(frame: Frame, data: Whitened) -> Frame:
    """Data too large to hold with its shifted copies settles the parameters and the survey without them."""
    transform = frame.transform
    is_large = transform.shifts > 1 and data.values[0].size * transform.redundancy > _TILE_COEFFICIENTS // 4
    return frame.unshifted if is_large else frame


@dataclass(frozen=True)
class RuleFit(Fit):
    rule: Rule
    setting: Setting
    frame: Frame
    bundles: tuple[Bundle, ...]
    shrinkers: list[Shrinker]
    """One for each bundle."""
    head_start: HeadStart[Analysis]

    def apply(self, data: Whitened, runner: Runner, surveyed: bool = False) -> Removal:
        frame, analysis, survey = _held(self.frame, data), self.head_start.take(data), tuple[Any, ...]()
        if surveyed or frame is self.frame:
            analysis = analysis or frame.analyse(data, runner.quiet)
            survey = self._shrink(analysis, runner, surveyed)
            if frame is self.frame:
                return Removal(analysis.synthesise(runner.quiet), *survey)
        del analysis  # the tiles can take its memory
        shape = data.values.shape
        budget = _TILE_COEFFICIENTS / self.frame.transform.redundancy / math.prod(shape[1:LEADING])
        grid = tiles(shape[LEADING:], self.rule.reach(self.setting), int(budget))
        threads = SERIAL if len(grid) > 1 else runner.quiet

        def shifted(region: Region) -> Array:
            part = self.frame.analyse(data[region], threads)
            self._shrink(part, threads, surveyed=False)
            return part.synthesise(threads)

        return Removal(join(shifted, grid, np.empty_like(data.values), runner), *survey)

    def parameters(self) -> list[dict[str, Array]]:
        """For each band, the shrinker's parameters for each row."""
        return [
            {name: v.reshape(len(bundle.places), -1)[at] for name, v in shrinker.parameters().items()}
            for bundle, shrinker in zip(self.bundles, self.shrinkers, strict=True)
            for at in range(len(bundle.places))
        ]

    def _shrink(self, analysis: Analysis, runner: Runner, surveyed: bool) -> tuple[Any, ...]:
        """Replace each band by the part of it to remove. Gives the survey's fields, if asked."""
        bands, shape = analysis.bands, analysis.shape

        def replace_bundle(index: int) -> list[Array]:
            bundle, shrinker, measured = self.bundles[index], self.shrinkers[index], []
            here = shrinker if analysis.local is None else shrinker.under(bundle.take(analysis.local))
            part = here.removed(z := bundle.take(bands))
            if surveyed:
                inside = bundle.interior(bands, analysis.frame.transform, shape[LEADING:])
                measured = [row_means(part != z), shrinker.divergence(inside)]
            bundle.put(bands, part)
            return measured

        # A threshold for each coefficient takes as much memory as its band, so those bands take turns.
        threads = runner if analysis.local is None else SERIAL
        measured = each_bundle(replace_bundle, self.bundles, bands, threads)
        if not surveyed:
            return ()
        return self._survey(*np.concatenate(measured, axis=1).reshape(2, len(bands), *shape[:2]))

    def _survey(self, kept: Array, divergences: Array) -> tuple[tuple[BandReport, ...], Array, Array]:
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
        return tuple(reports), 1 - lost.sum(axis=0), 1 - (lost * variances).sum(axis=0)


def row_means(values: Array) -> Array:
    size = values[0].size
    if values.dtype == bool and size > 64 * len(values):  # Counting along an axis is several times slower.
        return np.array([np.count_nonzero(row) / size for row in values])
    means: Array = values.sum(axis=tuple(range(1, values.ndim)), dtype=np.float64) / size
    return means
