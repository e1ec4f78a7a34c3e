"""What `analyze` returns."""

import html
import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from suredenoise.noise import NoiseModel

Way = Literal["apart", "whole", "windows"]


@dataclass(frozen=True, eq=False)
class BandReport:
    """What a rule did in one wavelet band.

    All but the first three fields are numbers for one signal or grey image. Otherwise they are arrays
    shaped like ``Result.noise.sigma``, whose channels are the decorrelated ones.

    Attributes
    ----------
    level
        1 is the finest.
    orientation
        For each transformed axis, ``d`` for detail or ``a`` for approximation.
    size
        The number of coefficients.
    sigma
        The noise level, in the data's units.
    kept
        The share of coefficients that were not set to zero.
    threshold
        In the data's units, for the rules that have one.
    block, penalty
        James–Stein's block side, and its λ for unit noise.
    """

    level: int
    orientation: str
    size: int
    sigma: Any
    kept: Any
    threshold: Any = None
    block: Any = None
    penalty: Any = None


@dataclass(frozen=True, eq=False)
class Components:
    """What denoising items together found in one block. `Result` says what the fields hold."""

    way: Way
    count: int = 0
    basis: Any = None
    singular_values: Any = None


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Denoised data with its account.

    Attributes
    ----------
    data
        What `denoise` returns.
    noise
        The noise model that was used.
    risk
        SURE's estimate of the mean squared error per sample, in the data's units squared. `None` where no
        valid estimate exists.
    risk_interval
        A 95% interval for that error, which covers the uncertainty of an estimated noise level too.
    dof
        Effective degrees of freedom: the divergence of the estimator. `None` where there is no risk.
    bands
        What a rule did in each band. Empty for ``blend`` and ``nonlocal``.
    removed
        The root mean square of what was removed.
    item_risks
        The risk of each item and channel, shaped like ``noise.sigma``.
    missing
        The number of samples that were NaN, infinite or masked.
    method, wavelet, levels
        What was used. The last two are `None` for a method that combines several transforms.
    notes
        Why little was removed, or what to try.
    axes, channel_axis
        The axes that were transformed, and the axis of the channels if there is one.
    joint
        With ``joint=True``, the way that SURE chose: components of the ``"whole"`` items, components within
        ``"windows"``, or leaving the items ``"apart"``.
    components
        How many components the items share beyond their mean: the median, over windows or tiles.
    basis
        The first few components of the whole items, of unit norm, on a first axis before the denoised ones.
        `None` where there are none, or the data was cut into several blocks.
    singular_values
        The leading ones, in units of the largest that the noise alone would give.
    spikes
        With ``despike=True``, the boolean mask of the samples that were replaced. Of a data frame it covers
        the measured series. For lazy data it is lazy too, with ``sum()`` and ``nonzero()``.
    """

    data: Any
    noise: NoiseModel
    risk: float | None
    risk_interval: tuple[float, float] | None
    dof: float | None
    bands: tuple[BandReport, ...]
    removed: float
    item_risks: Any
    missing: int
    method: str
    wavelet: str | None
    levels: int | None
    notes: tuple[str, ...]
    axes: tuple[int, ...] = ()
    channel_axis: int | None = None
    joint: Way | None = None
    components: int | None = None
    basis: Any = None
    singular_values: Any = None
    spikes: Any = None

    @property
    def gain(self) -> float | None:
        """The estimated drop in error, in decibels."""
        before = float(np.mean(np.square(self.noise.sigma)))
        return 10 * math.log10(before / self.risk) if self.risk and before else None

    def summary(self) -> dict[str, str]:
        """The account in plain words, by topic."""
        transform = f", {self.wavelet}, depth {self.levels}" if self.wavelet else ""
        lines = {
            "model": self.noise.describe(),
            "removed": f"{self.removed:.3g} rms ({self.method}{transform})",
        }
        if self.joint == "apart":
            lines["joint"] = "the items share too little, so each was denoised on its own"
        elif self.joint:
            where = ", in a typical window" if self.joint == "windows" else ""
            noun = "component" if self.components == 1 else "components"
            lines["joint"] = f"the items share a mean and {self.components} {noun}{where}"
        if self.spikes is not None:
            count = int(self.spikes.sum())
            share = f"{100 * count / self.spikes.size:.2g}%"
            lines["spikes"] = (
                f"{count:,} of the samples ({share}) were replaced" if count else "none were found"
            )
        if self.risk and self.risk_interval and self.gain is not None:
            low, high = map(math.sqrt, self.risk_interval)
            left = f"about {math.sqrt(self.risk):.3g} rms is left (95%: {low:.3g} to {high:.3g})"
            change = f"{abs(self.gain):.1f} dB {'less' if self.gain > 0 else 'more'} than"
            lines["error"] = f"{left}, {change if abs(self.gain) >= 0.05 else 'as much as'} before"
        if self.missing:
            lines["missing"] = f"{self.missing:,} of the samples, which are left as they were"
        return lines

    def _lines(self) -> list[tuple[str, str]]:
        return [*self.summary().items(), *(("note", note) for note in self.notes)]

    def __repr__(self) -> str:
        return "\n".join(f"{topic:<9}{text}" for topic, text in self._lines())

    def _repr_html_(self) -> str:
        cell = '<td style="text-align:left">'
        rows = (f"<tr><th>{topic}</th>{cell}{html.escape(text)}</td></tr>" for topic, text in self._lines())
        return f"<table>{''.join(rows)}</table>"
