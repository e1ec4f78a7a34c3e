"""The method, and its way through stacks, planes and tiles."""

import itertools
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Shape, cut
from suredenoise.core.geometry import Reach, Tile, tiles
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.methods.base import Fit, Method, Removal, Setting
from suredenoise.methods.blend.method import Blend
from suredenoise.methods.patches.noise import PatchNoise
from suredenoise.methods.patches.schedule import LARGEST_SIDE, WINDOW
from suredenoise.noise import Whitened

_PILOT = Blend()
_PILOT_SHARE = 0.15
"""Of the time."""
_HALO = WINDOW
_LEAST_VARIANCE = 1e-12
_TILE_SAMPLES = 2**21
_SMALL_PLANE = 2**16
"""Up to this size, threads share out the planes and not the work within one."""


def plane_axes(shape: Shape) -> Shape:
    """The last two axes with room for patches side by side, or failing that the two longest."""
    ranked = sorted(range(len(shape)), key=lambda axis: min(shape[axis], 2 * LARGEST_SIDE))
    return tuple(sorted(ranked[-2:]))


@dataclass(frozen=True)
class NonLocal(Method):
    """James–Stein shrinkage across groups of similar patches, for images and for stacks plane by plane.

    Parameters
    ----------
    rounds
        The passes over which the noise is taken out. Time grows in proportion.
    """

    name = "nonlocal"
    summary = "shrinkage across groups of similar patches; the best for images, and the slowest"
    # A longer step adds noise that the groups keep, and a shorter one feels each change of match.
    probe_step = 0.08

    rounds: int = 6

    def __post_init__(self) -> None:
        if isinstance(self.rounds, bool) or not isinstance(self.rounds, Integral) or self.rounds < 1:
            raise ValueError(f"rounds must be a whole number of 1 or more, not {self.rounds!r}")

    def check(self, setting: Setting) -> None:
        if len(setting.shape) < 2:
            raise ValueError(
                "the method 'nonlocal' compares patches of images, so it needs two axes to work on; "
                "for signals use 'blend'"
            )
        _PILOT.check(setting)

    def reach(self, setting: Setting) -> Reach:
        """Enough for tiles to be as good as the whole, though not equal to it.

        Each round reaches a window further, but a patch two windows away has next to no say.
        """
        pilot, axes = _PILOT.reach(setting), plane_axes(setting.shape)
        halo = tuple(max(each, _HALO * (axis in axes)) for axis, each in enumerate(pilot.halo))
        return Reach(halo, pilot.alignment)

    def fit(self, data: Whitened, setting: Setting, runner: Runner) -> "NonLocalFit":
        return NonLocalFit(self, setting, _PILOT.fit(data, setting, runner))


@dataclass(frozen=True)
class NonLocalFit(Fit):
    method: NonLocal
    setting: Setting
    pilot: Fit

    def apply(self, data: Whitened, runner: Runner, surveyed: bool = False) -> Removal:
        first = self.pilot.apply(data, runner.during(0, _PILOT_SHARE)).values
        return Removal(self.refined(data, first, runner.during(_PILOT_SHARE, 1)))

    def refined(self, data: Whitened, first: Array, runner: Runner) -> Array:
        """What to remove, given what the pilot removes."""
        from suredenoise.methods.patches.rounds import refine

        out = np.empty_like(first)
        variance = np.broadcast_to(np.float32(1) if data.variance is None else data.variance, out.shape)
        moved = (1, *(LEADING + axis for axis in plane_axes(self.setting.shape)))
        planes = [np.moveaxis(stack, moved, (-3, -2, -1)) for stack in (out, data.values, first, variance)]
        *places, channels, height, width = planes[0].shape
        grid = tiles((height, width), Reach((_HALO, _HALO), (1, 1)), _TILE_SAMPLES // channels)
        noises = self._noises(len(out), channels)

        def work(task: tuple[Shape, Tile], threads: Runner) -> None:
            place, tile = task
            scale, noise = noises[place[0]]
            values, pilot, local = (cut(stack[place], tile.outer) for stack in planes[1:])
            better = refine(values / scale, pilot / scale, local, noise, self.method.rounds, threads)
            cut(planes[0][place], tile.core)[...] = scale * cut(better, tile.inner)

        tasks = list(itertools.product(np.ndindex(*places), grid))
        if len(tasks) > 1 and height * width <= _SMALL_PLANE:
            runner.map(lambda task: work(task, SERIAL), tasks)
        else:
            runner.in_turn(work, tasks)
        return out

    def _noises(self, items: int, channels: int) -> list[tuple[Array, PatchNoise]]:
        """For each item, the noise's level in each channel, and its form within a plane."""
        if self.setting.spectrum is None:
            return [(np.ones((channels, 1, 1), np.float32), PatchNoise(channels))] * items
        lags, axes = LARGEST_SIDE - 1, plane_axes(self.setting.shape)
        within = (slice(None) if axis in axes else lags for axis in range(len(self.setting.shape)))
        covariances = self.setting.spectrum.autocovariance(lags)[:, :, *within]
        variances = np.maximum(covariances[:, :, lags, lags, None, None], _LEAST_VARIANCE)
        return [
            (np.sqrt(variance).astype(np.float32), PatchNoise(channels, covariance / variance))
            for covariance, variance in zip(covariances, variances, strict=True)
        ]
