"""The method, and its way through stacks, planes and tiles."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Shape, cut
from suredenoise.core.geometry import Reach, Tile, tiles
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.methods.base import Fit, Method, Removal, Setting
from suredenoise.methods.patches.choice import Arrangement, choose
from suredenoise.methods.patches.faint import without_flashes, without_sources
from suredenoise.methods.patches.noise import PatchNoise, without_dips
from suredenoise.methods.patches.pilot import PILOT, fit_pilot
from suredenoise.methods.patches.schedule import WINDOW
from suredenoise.noise import Whitened

_PILOT_SHARE = 0.2
"""Of the time."""
_STACK_HALO = 8
"""In more than two axes a wider halo would cost much, and a group finds enough patches on one side."""
_TILE_SAMPLES = 2**22
_SMALL_ITEM = 2**16
"""Up to this size, threads share out the items and not the work within one."""


def _halo(ndim: int) -> Shape:
    return (WINDOW if ndim == 2 else _STACK_HALO,) * ndim


@dataclass(frozen=True)
class NonLocal(Method):
    """James–Stein shrinkage across groups of similar patches, in images, volumes and movies.

    Parameters
    ----------
    rounds
        The passes over which the noise is taken out. Time grows in proportion.
    """

    name = "nonlocal"
    summary = "shrinkage across groups of similar patches; the best for images and volumes, and the slowest"
    # A longer step adds noise that the groups keep, and a shorter one feels each change of match.
    probe_step = 0.05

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
        PILOT.check(setting)

    def reach(self, setting: Setting) -> Reach:
        """Enough for tiles to be as good as the whole, though not equal to it.

        Each round reaches a window further, but a patch two windows away has next to no say.
        """
        pilot = PILOT.reach(setting)
        return Reach(tuple(map(max, pilot.halo, _halo(len(setting.shape)))), pilot.alignment)

    def fit(self, data: Whitened, setting: Setting, runner: Runner) -> "NonLocalFit":
        arrangements = choose(data, setting, runner.quiet)
        wanted = {arrangement.pilot_planes for arrangement in arrangements}
        pilots = {planes: fit_pilot(data, setting, planes, runner.quiet) for planes in wanted}
        return NonLocalFit(self, setting, arrangements, pilots)


@dataclass(frozen=True)
class NonLocalFit(Fit):
    method: NonLocal
    setting: Setting
    arrangements: list[Arrangement]
    """One for each item."""
    pilots: dict[Shape | None, Fit]
    """By the `pilot_planes` of the arrangements."""

    def apply(self, data: Whitened, runner: Runner, surveyed: bool = False) -> Removal:
        removals = runner.during(0, _PILOT_SHARE).in_turn(
            lambda pilot, threads: pilot.apply(data, threads).values, list(self.pilots.values())
        )
        firsts = dict(zip(self.pilots, removals, strict=True))
        chosen = [firsts[each.pilot_planes][item] for item, each in enumerate(self.arrangements)]
        return Removal(self._refined(data, chosen, runner.during(_PILOT_SHARE, 1)))

    def _refined(self, data: Whitened, first: list[Array], runner: Runner) -> Array:
        """What to remove, given what the pilot removes from each item."""
        from suredenoise.methods.patches.rounds import refine

        out = np.empty(data.values.shape, first[0].dtype)
        variance = np.broadcast_to(np.float32(1) if data.variance is None else data.variance, out.shape)
        (items, channels, pieces), shape = data.values.shape[:LEADING], data.values.shape[LEADING:]
        grid = tiles(shape, Reach(_halo(len(shape)), (1,) * len(shape)), _TILE_SAMPLES // channels)

        def work(task: tuple[int, int, Tile], threads: Runner) -> None:
            item, piece, tile = task
            style, order = self.arrangements[item].style, self.arrangements[item].order
            scale, noise = PatchNoise.of_item(self.setting.spectrum, item, channels, order)
            turn = (0, *(1 + axis for axis in order))
            values, pilot, local = (
                np.ascontiguousarray(cut(stack[:, piece], tile.outer).transpose(turn))
                for stack in (data.values[item], first[item], variance[item])
            )
            local = without_dips(local)
            values, level = values / scale, np.sqrt(local)
            removed = refine(values, pilot / scale, local, noise, style, self.method.rounds, threads)
            if style.joins_planes:
                removed = without_flashes(removed, values, level, noise)
            removed = without_sources(removed, level, noise)
            removed = (scale * removed).transpose(np.argsort(turn))
            cut(out[item, :, piece], tile.core)[...] = cut(removed, tile.inner)

        tasks = [(item, piece, tile) for item, piece in np.ndindex(items, pieces) for tile in grid]
        if len(tasks) > 1 and math.prod(shape) <= _SMALL_ITEM:
            runner.map(lambda task: work(task, SERIAL), tasks)
        else:
            runner.in_turn(work, tasks)
        return out
