"""The first estimate, made by `blend` along all the axes or plane by plane."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Shape
from suredenoise.core.threads import Runner
from suredenoise.methods.base import Fit, Removal, Setting
from suredenoise.methods.blend.method import Blend
from suredenoise.noise import Spectrum, Whitened
from suredenoise.noise.spectrum import along_axes, hats, knots

PILOT = Blend()
_FITTED_SAMPLES = 2**16
_BATCH_SAMPLES = 2**18


def _turned(stack: Array, order: Shape) -> Array:
    return stack.transpose(*range(LEADING), *(LEADING + axis for axis in order))


def _batches(stack: Array, order: Shape, samples: int) -> list[tuple[Any, ...]]:
    """Indices into the turned stack, each of which picks planes from all over it as pieces."""
    *places, height, width = _turned(stack, order).shape[LEADING - 1 :]
    planes = np.arange(math.prod(places))
    count = -(-len(planes) // max(samples // (height * width), 1))
    return [np.s_[:, :, *np.unravel_index(planes[first::count], places)] for first in range(count)]


def _planes(data: Whitened, order: Shape, batch: tuple[Any, ...]) -> Whitened:
    return data.map(lambda stack: np.ascontiguousarray(_turned(stack, order)[batch]))


def _within_planes(spectrum: Spectrum, order: Shape) -> Spectrum:
    """The mean of a spectrum over the frequencies across planes."""
    power, grid = spectrum.power.transpose(0, 1, *(2 + axis for axis in order)), knots(spectrum.ndim)
    for _ in order[:-2]:
        power = np.trapezoid(power, grid, axis=2) / grid[-1]
    return Spectrum(along_axes([hats(knots(2), grid)] * 2, power))


@dataclass(frozen=True)
class _PlaneByPlane(Fit):
    fit: Fit
    order: Shape

    def apply(self, data: Whitened, runner: Runner, surveyed: bool = False) -> Removal:
        removed = np.empty_like(data.values)

        def fill(batch: tuple[Any, ...], threads: Runner) -> None:
            planes = _planes(data, self.order, batch)
            _turned(removed, self.order)[batch] = self.fit.apply(planes, threads).values

        runner.in_turn(fill, _batches(removed, self.order, _BATCH_SAMPLES))
        return Removal(removed)


def fit_pilot(data: Whitened, setting: Setting, planes: Shape | None, runner: Runner) -> Fit:
    """Along all the axes, or plane by plane if `planes` orders the axes, with a plane's two last."""
    if planes is None:
        return PILOT.fit(data, setting, runner)
    spectrum = setting.spectrum and _within_planes(setting.spectrum, planes)
    flat = replace(setting, shape=tuple(setting.shape[axis] for axis in planes[-2:]), spectrum=spectrum)
    batches = _batches(data.values, planes, _FITTED_SAMPLES)
    return _PlaneByPlane(PILOT.fit(_planes(data, planes, batches[len(batches) // 2]), flat, runner), planes)
