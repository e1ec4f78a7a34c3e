"""SURE against the threshold in each band, from the coefficients that SureShrink itself sees."""

import math
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, energy
from suredenoise.engine.arguments import Call
from suredenoise.engine.pipeline import prepare
from suredenoise.engine.selection import settled
from suredenoise.methods.rules.rule import row_means
from suredenoise.methods.rules.sure_search import sure_curve
from suredenoise.methods.rules.sureshrink import SureShrink
from suredenoise.methods.rules.thresholds import Soft, universal_threshold
from suredenoise.stein.formulas import unbiased_risk
from suredenoise.transform import Band

_POINTS = 120
_MOST_COEFFICIENTS = 2**17


@dataclass(frozen=True)
class SureCurve:
    """One band's SURE per coefficient, in noise variances, at thresholds in noise levels."""

    band: Band
    thresholds: Array
    risks: Array
    chosen: float
    universal: float

    def at(self, threshold: float) -> float:
        return float(np.interp(threshold, self.thresholds, self.risks))


def sure_curves(call: Call, item: int) -> list[SureCurve]:
    """The curves of an item's first channel, after decorrelation."""
    job, runner = call.job, call.runner.quiet
    if not job.layout.space:
        return []
    job = settled(call)
    group = next(group for group in job.groups() if item < group.places.stop)
    _, data, setting = prepare(job, group, call.source.read(job, job.fitted_regions(group)), runner)
    fit, row = SureShrink().fit(data, setting, runner), (item - group.places.start) * job.channels
    analysis = fit.head_start.take(data)
    assert analysis is not None
    universal, curves = universal_threshold(math.prod(job.setting.shape)), []
    for band, rows, parameters in zip(
        fit.frame.transform.bands, analysis.bands, fit.parameters(), strict=True
    ):
        chosen = float(parameters["threshold"][row])
        thresholds = np.sort([*np.linspace(0, 1.1 * universal, _POINTS), chosen, universal])
        risks = (_complex_risks if job.setting.is_complex else _real_risks)(rows[row].ravel(), thresholds)
        curves.append(SureCurve(band, thresholds, risks, chosen, universal))
    return curves


def _thinned(z: Array, most: int) -> Array:
    return z[:: math.ceil(len(z) / most) | 1]


def _real_risks(z: Array, thresholds: Array) -> Array:
    magnitudes = np.sort(np.abs(_thinned(z, _MOST_COEFFICIENTS)))
    count, below = len(magnitudes), np.searchsorted(magnitudes, thresholds, side="right")
    # From the last magnitude at or below each threshold, only the terms above it grow.
    last = np.append(0.0, magnitudes)[below]
    risks: Array = np.append(count, sure_curve(magnitudes, count))[below] + (count - below) * (
        thresholds**2 - last**2
    )
    return risks / count


def _complex_risks(parts: Array, thresholds: Array) -> Array:
    real, imaginary = (_thinned(part, _MOST_COEFFICIENTS // 16) for part in np.split(parts, 2))
    z, soft = np.broadcast_to(real + 1j * imaginary, (len(thresholds), len(real))), Soft(thresholds)
    return unbiased_risk(row_means(energy(soft.removed(z))) / 2, np.ones(len(z)), soft.divergence(z))
