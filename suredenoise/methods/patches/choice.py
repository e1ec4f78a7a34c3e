"""Choosing the patches' shape and the way they lie, by a trial on a few blocks of the data."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Shape, cut
from suredenoise.core.geometry import sample
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.methods.base import Setting, noise_like
from suredenoise.methods.patches.noise import PatchNoise, without_dips
from suredenoise.methods.patches.pilot import fit_pilot
from suredenoise.methods.patches.schedule import IMAGE, MOVIE, VOLUME, Style
from suredenoise.noise import Whitened
from suredenoise.stein.probe import probe_stream

_ROOMY = 16
"""An axis this long has room for patches side by side."""
_BLOCK_SAMPLES = 24**3
_BLOCKS_SEEN, _BLOCKS_TRIED = 24, 3
_TRIAL_STREAM = 2**31
"""Sets the trial's noise apart from the probes, whose streams are named by positions."""


@dataclass(frozen=True)
class Arrangement:
    style: Style
    order: Shape
    """Of the axes of space. The last two span the planes, and the search moves from plane to plane."""
    pilot_planes: Shape | None = None
    """The same order, if the pilot is made plane by plane."""


def _plane_orders(shape: Shape) -> list[Shape]:
    """An order of the axes for each pair that has the most room for patches. Later axes are preferred."""
    axes = range(len(shape))
    room = {pair: math.prod(min(shape[a], _ROOMY) for a in pair) for pair in itertools.combinations(axes, 2)}
    pairs = [pair for pair in reversed(room) if room[pair] == max(room.values())]
    return [(*sorted(set(axes) - set(pair), key=lambda axis: shape[axis]), *pair) for pair in pairs]


def _candidates(shape: Shape) -> list[Arrangement]:
    """The first suits any stack, even one of unrelated planes."""
    orders = _plane_orders(shape)
    movies = [Arrangement(MOVIE, order) for order in orders]
    return [Arrangement(IMAGE, orders[0], pilot_planes=orders[0]), *movies, Arrangement(VOLUME, orders[0])]


def _busiest_blocks(data: Whitened) -> Whitened:
    """For each item, the blocks whose values spread most. Empty space has nothing to say about patches."""
    shape = data.values.shape[LEADING:]
    side = next(
        side
        for side in itertools.count(_ROOMY // 2, 2)
        if math.prod(min(side, length) for length in shape) >= min(_BLOCK_SAMPLES, math.prod(shape))
    )
    # `sample` cuts blocks only from data that is over its budget.
    budget = min(_BLOCKS_SEEN * _BLOCK_SAMPLES, data.values[0, 0].size - 1)
    seen = data.map(lambda stack: sample(stack, budget, side))
    low, high = np.quantile(seen.values[:, :1], (0.1, 0.9), axis=tuple(range(-len(shape), 0)), keepdims=True)
    best = np.argsort(low - high, axis=LEADING - 1, kind="stable")[:, :, :_BLOCKS_TRIED]
    return seen.map(lambda stack: np.take_along_axis(stack, best, LEADING - 1))


def choose(data: Whitened, setting: Setting, runner: Runner) -> list[Arrangement]:
    """For each item, the arrangement under which one round leaves the least error in its first channel.

    With n a fresh draw of the noise, y + n and y − n are two copies of the data whose noises are independent.
    So each candidate denoises the one, and is scored by its distance from the other.
    """
    from suredenoise.methods.patches.rounds import refine

    if len(setting.shape) == 2:
        return [Arrangement(IMAGE, (0, 1))] * len(data.values)
    candidates, blocks = _candidates(setting.shape), _busiest_blocks(data)
    form = blocks.values.shape
    white = probe_stream(_TRIAL_STREAM).standard_normal(form[1:], np.float32)
    fresh = noise_like(blocks, setting, np.broadcast_to(white, form))
    noisier = Whitened((blocks.values + fresh) / math.sqrt(2), blocks.variance)
    # Fitting costs twice as much as applying. On so little, the pilots keep their usual weights.
    corner = noisier.map(lambda stack: cut(stack[:, :, :1], (slice(_ROOMY // 2),) * len(setting.shape)))
    firsts = {
        planes: fit_pilot(corner, setting, planes, runner).apply(noisier, runner).values
        for planes in {candidate.pilot_planes for candidate in candidates}
    }
    variance = np.broadcast_to(np.float32(1) if blocks.variance is None else blocks.variance, form)

    def losses(item: int, candidate: Arrangement) -> Array:
        # A single round takes the middle patch, and no later round fills the gaps in its grid.
        style = candidate.style
        style = replace(style, steps=tuple(map(min, style.steps, style.patches[len(style.patches) // 2])))
        scale, noise = PatchNoise.of_item(setting.spectrum, item, form[1], candidate.order)
        first, removed = firsts[candidate.pilot_planes], np.empty(form[2:])
        for piece in range(form[2]):
            out, values, rough, local = (
                stack[piece].transpose(candidate.order)[None]
                for stack in (removed, noisier.values[item, 0], first[item, 0], variance[item, 0])
            )
            given = values / scale[0], rough / scale[0], without_dips(local)
            out[...] = scale[0] * refine(*given, noise.first_channel, style, 1, SERIAL)
        # (y + n) − √2·removed − (y − n), over √2.
        squares: Array = np.square(math.sqrt(2) * fresh[item, 0] - removed)
        return squares

    def best(item: int) -> Arrangement:
        tried = np.stack(runner.map(partial(losses, item), candidates)).reshape(len(candidates), -1)
        excess = tried - tried[0]
        # The first candidate stands unless another is better by more than chance.
        scores = excess.mean(axis=1)
        winner = int(np.argmin(scores))
        return candidates[winner if -scores[winner] > excess[winner].std() / math.sqrt(tried.shape[1]) else 0]

    return [best(item) for item in range(form[0])]
