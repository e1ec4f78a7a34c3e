"""From sums over the data to the estimated error and its interval."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.noise import NoiseModel
from suredenoise.noise.blocks import ramp
from suredenoise.noise.judge import judge
from suredenoise.result import BandReport
from suredenoise.stein.formulas import unbiased_risk

_NORMAL_95 = 1.96
_AS_SUMMED = (0.05, 0.12)
"""The judge's correction to the logarithm of SURE comes into force over this range."""
_MANY = 10**5
_PER_ROW = ("sigma", "kept", "threshold", "block", "penalty")


@dataclass(frozen=True)
class Tally:
    """Sums over real samples, of shape ``(items, channels)``, in the data's units."""

    count: Array
    residual: Array
    """Of the squares of what was removed."""
    noise: Array
    """Of the noise's variance."""
    covariance: Array
    """Of the noise's covariance with the output. NaN where Stein's lemma fails."""
    passed: Array
    """Of the variance of a probe that reaches the output; 0 where none was sent."""
    dof: Array
    unevenness: Array
    """Of the squared variance, relative to the model's level."""
    bands: tuple[BandReport, ...]

    @staticmethod
    def of_items(tallies: Sequence["Tally"]) -> "Tally":
        return Tally._combined(tallies, np.concatenate, np.concatenate)

    @staticmethod
    def of_tiles(tallies: Sequence["Tally"]) -> "Tally":
        weights = np.array([tally.count.sum() + 1 for tally in tallies])

        def mean(values: list[Array]) -> Array:
            same = all(np.array_equal(values[0], other) for other in values)
            return values[0] if same else np.average(values, axis=0, weights=weights)

        return Tally._combined(tallies, lambda values: np.sum(values, axis=0), mean)

    @staticmethod
    def _combined(
        tallies: Sequence["Tally"],
        sums: Callable[[list[Array]], Array],
        bands: Callable[[list[Array]], Array],
    ) -> "Tally":
        if len(tallies) == 1:
            return tallies[0]
        reports = tuple(
            replace(
                same[0], **{name: bands([getattr(band, name) for band in same]) for name in _filled(same[0])}
            )
            for same in zip(*(tally.bands for tally in tallies), strict=True)
        )
        names = [field.name for field in fields(Tally) if field.name != "bands"]
        return Tally(**{name: sums([getattr(t, name) for t in tallies]) for name in names}, bands=reports)

    @property
    def errors(self) -> Array:
        """SURE, kept above a floor where chance or a wrong noise level would take it to zero or below.

        A Bayes rule's risk equals its covariance with the noise. Thresholding falls below a quarter of that
        only on pure noise. Fitted weights can cancel the covariance, but not the noise that they pass.
        """
        return np.maximum(unbiased_risk(self.residual, self.noise, self.covariance), self._floor)

    @property
    def _floor(self) -> Array:
        return np.maximum(self.covariance, self.passed) / 4

    def estimate(self, noise: NoiseModel, follows_risk: bool) -> tuple[Array, tuple[float, float]]:
        """The squared error of each item and channel, and a 95% interval for their sum.

        SURE takes the model for the truth. For a fitted model, a judge says how far off that tends to be.
        It is not asked about a fixed rule, whose error is mostly a bias that SURE measures well.
        """
        if noise.doubt is None or not follows_risk:
            return self.errors, self._interval(noise)
        low, shift, high = np.sort(judge("error")(self.evidence(noise))).T.reshape(3, *self.count.shape)
        before = self.count * np.square(noise.sigma).reshape(self.count.shape) / (1 + noise.is_complex)
        shift *= ramp(np.abs(shift), *_AS_SUMMED)
        errors = np.minimum(self.errors * np.exp(shift), np.minimum(self.noise, before))
        ends = np.minimum(self.errors * np.exp(low), errors), np.maximum(self.errors * np.exp(high), errors)
        # Errors of the model are mostly bias, which items share, so they add up without cancelling.
        return errors, (float(ends[0].sum()), float(ends[1].sum()))

    def evidence(self, noise: NoiseModel) -> Array:
        """For each row, the sums over the noise's, and how sure and how close the choice of the model was."""
        assert noise.doubt is not None
        assert noise.scores is not None
        energy, count = np.where(self.noise > 0, self.noise, 1), np.maximum(self.count, 1)
        sure = unbiased_risk(self.residual, self.noise, self.covariance) / energy
        live = energy / (count * np.where(noise.scale > 0, noise.scale, 1) ** 2)
        shares = [each / energy for each in (self.errors, self.covariance, self.residual, self.passed)]
        logs = [
            *shares,
            self.unevenness / count,
            live,
            np.minimum(count, _MANY),
            np.ptp(noise.doubt, axis=-1),
        ]
        columns = [
            *np.log(np.maximum(logs, 1e-4)),
            np.arcsinh(30 * sure),
            np.full(count.shape, count.shape[1] > 1),
        ]
        parts = (
            np.stack(columns, axis=-1),
            np.arcsinh(5 * noise.doubt),
            *np.moveaxis(noise.scores.clip(-6), -1, 0),
        )
        return np.concatenate(parts, axis=-1).reshape(count.size, -1)

    def _interval(self, noise: NoiseModel) -> tuple[float, float]:
        # SURE misses the error by about 2 tr Σ² + 4σ²‖error‖² in variance. In units of the largest level,
        # since fourth powers leave the range of floats.
        unit = float(noise.scale.max()) ** 2 or 1.0
        level, errors = noise.scale**2 / unit, self.errors / unit
        peak = level * self.unevenness / np.maximum(self.count, 1)
        # A probe that measures the divergence adds 8σ² times what it passes.
        chance = np.sum(2 * level**2 * self.unevenness + peak * (4 * errors + 8 * self.passed / unit))
        # An error in the noise level is mostly bias, which items share, so it adds up without cancelling.
        # Bands that are kept and bands that are removed offset each other only if one level serves both.
        swayed = np.abs(2 * self.covariance - self.noise) if noise.kind == "white" else self.noise
        doubt = np.sum(2 * noise.uncertainty * swayed) / unit
        margin = _NORMAL_95 * math.sqrt(chance + doubt**2) * unit
        # Parameters picked by SURE make it hopeful, by about the cube root of each band's size.
        optimism = np.sum(noise.scale**2) * sum(band.size ** (1 / 3) for band in self.bands)
        centre = float(self.errors.sum())
        return max(centre - margin, 0.0), centre + margin + float(optimism)

    def shown_bands(self, noise: NoiseModel) -> tuple[BandReport, ...]:
        """The bands in the data's units, shaped for the caller."""
        scale = noise.decorrelated_scale
        factors = {"sigma": scale * math.sqrt(1 + noise.is_complex), "threshold": scale}
        columns = {
            name: np.array([getattr(band, name) for band in self.bands]) * factors.get(name, 1)
            for name in (_filled(self.bands[0]) if self.bands else ())
        }
        return tuple(
            BandReport(
                band.level,
                band.orientation,
                band.size,
                **{name: noise.shown(column[place]) for name, column in columns.items()},
            )
            for place, band in enumerate(self.bands)
        )


def _filled(band: BandReport) -> list[str]:
    return [name for name in _PER_ROW if getattr(band, name) is not None]
