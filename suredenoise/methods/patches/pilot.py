"""The first estimate, made by `blend` along all the axes or plane by plane."""

from dataclasses import dataclass, replace

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Shape
from suredenoise.core.threads import Runner
from suredenoise.methods.base import Fit, Removal, Setting
from suredenoise.methods.blend.method import Blend
from suredenoise.noise import Spectrum, Whitened
from suredenoise.noise.spectrum import along_axes, hats, knots

PILOT = Blend()


def _turned(stack: Array, order: Shape) -> Array:
    return stack.transpose(*range(LEADING), *(LEADING + axis for axis in order))


def _planes(data: Whitened, order: Shape) -> Whitened:
    """With each plane as a piece. The last two axes in `order` span the planes."""
    plane = [data.values.shape[LEADING + axis] for axis in order[-2:]]
    return data.map(lambda stack: _turned(stack, order).reshape(*stack.shape[: LEADING - 1], -1, *plane))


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
        removed = self.fit.apply(_planes(data, self.order), runner).values
        removed = removed.reshape(_turned(data.values, self.order).shape)
        return Removal(_turned(removed, tuple(np.argsort(self.order))))


def fit_pilot(data: Whitened, setting: Setting, planes: Shape | None, runner: Runner) -> Fit:
    """Along all the axes, or plane by plane if `planes` gives an order of the axes."""
    if planes is None:
        return PILOT.fit(data, setting, runner)
    spectrum = setting.spectrum and _within_planes(setting.spectrum, planes)
    flat = replace(setting, shape=tuple(setting.shape[axis] for axis in planes[-2:]), spectrum=spectrum)
    return _PlaneByPlane(PILOT.fit(_planes(data, planes), flat, runner), planes)
