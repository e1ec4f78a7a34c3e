"""The curves in a `NoiseModel` that release 0.1.0 pickled, and their migration to a `Level`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.noise.level import KNOTS, Level


@dataclass(frozen=True)
class PhotonCurve:
    gain: float
    offset: float
    span: tuple[float, float]

    def level(self, unit: float) -> Level:
        return Level.line(self.gain / unit, self.offset / unit, self.span)


@dataclass(frozen=True)
class ToneCurve:
    intensities: Array
    variances: Array

    def level(self, unit: float) -> Level:
        low, high = self.intensities[[0, -1]]
        table = np.interp(np.linspace(low, high, KNOTS), self.intensities, self.variances / unit)
        return replace(Level.line(0, 0, (low, high)), table=table[None])


def migrated(state: dict[str, Any]) -> dict[str, Any]:
    """The pickled fields, with one `level` for each channel's own curve and each item's `shading`."""
    curves, shading, scale = state.pop("curves"), state.pop("shading"), state["scale"]
    levels = []
    for (item, channel), sigma in np.ndenumerate(scale):
        own, shared = (
            None if curves is None else curves[item, channel],
            None if shading is None else shading[item],
        )
        levels.append(own.level(sigma**2 or 1) if own else shared.level(1) if shared else Level.flat(1))
    return state | {"level": None if curves is None and shading is None else Level.concatenate(levels)}
