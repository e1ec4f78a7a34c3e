"""Several shrinkers in different bases, combined with the weights that minimise SURE."""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from suredenoise.core.arrays import LEADING, Array, cut, spread
from suredenoise.core.geometry import Reach, Tile, sample, tiles
from suredenoise.core.threads import Runner
from suredenoise.methods.base import Fit, HeadStart, Method, Removal, Setting, noise_like
from suredenoise.methods.blend.members import Cosines, Member, Wavelets
from suredenoise.noise import Whitened
from suredenoise.stein.probe import Probe, probe_stream, signs


@dataclass(frozen=True)
class Stage:
    """Members with the weights expected of them. What is missing from a sum of 1 goes to the stage before."""

    members: dict[Member, float]
    spread: float
    """How far the best weights usually lie from those."""


_SIGNAL_PILOTS = (
    Wavelets("haar", block=1, penalty=9),
    Wavelets("db2", block=1, penalty=9),
    Wavelets("sym4", block=2, penalty=4.5),
    Wavelets("sym8", block=3, penalty=3.2),
)
_STAGES = {
    1: (
        Stage(dict.fromkeys((*_SIGNAL_PILOTS, Cosines(256, 64, 10)), 0.2), 0.6),
        Stage(dict.fromkeys((*_SIGNAL_PILOTS, Cosines(128, 16)), 0.2), 0.4),
    ),
    2: (
        Stage({Wavelets("sym4", shifts=1): 0.4, Cosines(8, 4, 8): 0.3, Cosines(16, 8, 8): 0.3}, 0),
        Stage({Cosines(4, 2): 0.5, Cosines(8, 4): 0.3, Cosines(16, 8): 0.4}, 0),
        Stage({Cosines(4, 1): 1.1, Cosines(16, 4): 0.65, Cosines(2, 1): 0.2}, 0.3),
    ),
    3: (
        Stage({Wavelets("db2", shifts=1, penalty=1.3): 0.4, Cosines(4, 2, 8): 0.3, Cosines(8, 4, 9): 0.3}, 0),
        Stage({Cosines(8, 4): 0.6, Cosines(4, 2): 0.6, Cosines(2, 1): 0.3}, 0.3),
    ),
}
_FITTED_SAMPLES = 2**16
_TILE_SAMPLES = 2**20
_MOST_REMOVED = 8
"""In noise levels. More than that is rounding error, beside values that are huge."""


def _stages(setting: Setting) -> tuple[Stage, ...]:
    return _STAGES[min(len(setting.shape), 3)]


@dataclass(frozen=True)
class Blend(Method):
    """Shrinkers in several bases make a pilot, Wiener filters refine it, and SURE weighs their results."""

    name = "blend"
    summary = "shrinkers in several bases, weighted by SURE; the best for signals"
    probe_step = 0.1

    def reach(self, setting: Setting) -> Reach:
        halo, alignment = np.zeros(len(setting.shape), int), np.ones(len(setting.shape), int)
        for index, stage in enumerate(_stages(setting)):
            reaches = [member.reach(setting, index > 0) for member in stage.members]
            halo += np.max([reach.halo for reach in reaches], axis=0)
            alignment = np.lcm(alignment, np.lcm.reduce([reach.alignment for reach in reaches]))
        return Reach(tuple(halo.tolist()), tuple(alignment.tolist()))

    def fit(self, data: Whitened, setting: Setting, runner: Runner) -> "BlendFit":
        """Run the stages on the data and on a nudged copy, which ride together as twice the pieces."""
        if math.prod(data.values.shape[LEADING - 1 :]) > 1.5 * _FITTED_SAMPLES:
            side = 2 ** math.ceil(math.log2(_FITTED_SAMPLES / 8) / len(setting.shape))
            data = data.map(lambda stack: sample(stack, _FITTED_SAMPLES, side))
        stack, pieces = data.values, data.values.shape[LEADING - 1]
        # Every item gets the same probe, so that its result does not depend on its neighbours.
        white = np.broadcast_to(signs(probe_stream(), stack.shape[1:]), stack.shape).astype(stack.dtype)
        probe = Probe(noise_like(data, setting, white), self.probe_step)
        both = data.map(lambda each: np.concatenate([each, each], axis=LEADING - 1))
        both.values[:, :, pieces:] = probe.nudged(stack)
        weights, removed = [], None
        for stage in _stages(setting):
            parts = _parts(stage, both, removed, setting, runner.quiet)
            plain, nudged = np.split(np.stack(parts, axis=2), 2, axis=LEADING)
            expected = np.array([*stage.members.values(), 1 - sum(stage.members.values())][: len(parts)])
            responses = probe.response(nudged, plain)
            weights.append(best_weights(plain, responses, probe.direction, expected, stage.spread))
            removed = _combined(parts, weights[-1])
        assert removed is not None
        return BlendFit(setting, weights, HeadStart(data, removed[:, :, :pieces]))


def best_weights(parts: Array, responses: Array, probe: Array, expected: Array, deviation: float) -> Array:
    """For each item and channel, the weights with a sum of 1 that minimise SURE.

    `parts` holds what each member removes, along axis 2, and `responses` its derivative along the probe.
    SURE is wᵀGw − 2wᵀb plus a constant, for their Gram matrix G and divergences b. Chance moves b with a
    covariance of about 2G, so weights within `deviation` of those `expected` give a ridge of 2/deviation².
    """
    rows, count = parts.shape[:2], len(expected)
    if deviation == 0:
        return np.broadcast_to(expected, (*rows, count))
    flat = parts.reshape(*rows, count, -1).astype(np.float64)
    gram = flat @ flat.swapaxes(-1, -2)
    divergences = responses.reshape(flat.shape) @ probe.reshape(*rows, -1, 1).astype(np.float64)
    centring = np.eye(count) - 1 / count
    system = centring @ gram @ centring + 2 / deviation**2 * np.eye(count)
    weights: Array = (
        expected + np.linalg.solve(system, centring @ (divergences - gram @ expected[:, None]))[..., 0]
    )
    return weights


def _part(member: Member, data: Whitened, pilot: Array | None, setting: Setting) -> Array:
    limit = _MOST_REMOVED if data.variance is None else _MOST_REMOVED * np.sqrt(data.variance)
    return member.removed(data, pilot, setting).clip(-limit, limit)


def _parts(
    stage: Stage, data: Whitened, before: Array | None, setting: Setting, runner: Runner
) -> list[Array]:
    """What each member removes, and then what the stage before did."""
    pilot = None if before is None else data.values - before
    parts = runner.map(lambda member: _part(member, data, pilot, setting), stage.members)
    return parts if before is None else [*parts, before]


def _weighted(part: Array, weight: Array) -> Array:
    weighted: Array = part * spread(weight, part).astype(part.dtype)
    return weighted


def _combined(parts: list[Array], weights: Array) -> Array:
    return reduce(np.add, (_weighted(part, weights[..., at]) for at, part in enumerate(parts)))


@dataclass(frozen=True)
class BlendFit(Fit):
    setting: Setting
    weights: list[Array]
    head_start: HeadStart[Array]

    def apply(self, data: Whitened, runner: Runner, surveyed: bool = False) -> Removal:
        if (removed := self.head_start.take(data)) is not None:
            return Removal(removed)
        steps = list(zip(_stages(self.setting), self.weights, strict=True))
        is_small = math.prod(data.values.shape[LEADING - 1 :]) <= _TILE_SAMPLES
        for index, (stage, weights) in enumerate(steps):
            if is_small:
                removed = _combined(_parts(stage, data, removed, self.setting, runner.quiet), weights)
            else:
                share = runner.during(index / len(steps), (index + 1) / len(steps))
                removed = self._in_tiles(stage, weights, data, removed, share)
        assert removed is not None
        return Removal(removed)

    def _in_tiles(
        self, stage: Stage, weights: Array, data: Whitened, before: Array | None, runner: Runner
    ) -> Array:
        """One stage. Each member gets tiles for its own reach, which is mostly far less than the method's."""
        shape = data.values.shape
        total = np.zeros_like(data.values) if before is None else _weighted(before, weights[..., -1])

        def add_member(index: int, member: Member, threads: Runner) -> None:
            def add_tile(tile: Tile) -> None:
                outer = data[tile.outer]
                pilot = None if before is None else outer.values - cut(before, tile.outer)
                part = cut(_part(member, outer, pilot, self.setting), tile.inner)
                cut(total, tile.core)[...] += _weighted(part, weights[..., index])

            reach = member.reach(self.setting, before is not None)
            roomy = np.clip(math.prod(8 * halo for halo in reach.halo), _TILE_SAMPLES // 4, 4 * _TILE_SAMPLES)
            threads.map(add_tile, tiles(shape[LEADING:], reach, int(roomy) // shape[LEADING - 1]))

        runner.in_turn(
            lambda numbered, threads: add_member(*numbered, threads), list(enumerate(stage.members))
        )
        return total
