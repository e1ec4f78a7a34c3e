"""Summing the terms of SURE over a block, in the data's own units."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np

from suredenoise.core.arrays import Array, Region, cut, spread
from suredenoise.core.gaps import fill_gaps
from suredenoise.core.geometry import Tile, join
from suredenoise.core.threads import Runner
from suredenoise.engine.block import Block, cached_strips
from suredenoise.engine.job import Job
from suredenoise.methods import Fit, Removal
from suredenoise.noise import NoiseModel
from suredenoise.risk.tally import Tally
from suredenoise.stein.probe import Probe, probe_stream, signs


def take_account(
    job: Job,
    block: Block,
    noise: NoiseModel,
    fit: Fit,
    removal: Removal,
    tile: Tile | None,
    runner: Runner,
) -> Tally:
    """The sums over the samples that are present in the tile's core, or in the whole block.

    The divergence is the method's closed form under white noise. Otherwise a probe goes through the whole
    pipeline, which is right for any noise that the model can draw.
    """
    core = tile.inner if tile else ()
    stack, removed = block.filled, removal.values

    cores = cut(stack, core)
    grid = cached_strips(cores)

    def total(term: Callable[..., Array], *stacks: Array, without: Array | None = block.fixed) -> Array:
        def part(strip: Tile) -> Array:
            values = term(*(cut(cut(each, core), strip.core) for each in stacks))
            if without is not None:
                values = np.where(cut(cut(without, core), strip.core), 0, values)
            repeats = cut(cores, strip.core).size / values.size
            sums: Array = repeats * values.sum(axis=tuple(range(2, stack.ndim)), dtype=np.float64)
            return sums

        return reduce(np.add, runner.quiet.map(part, grid))

    def change(values: Array, part: Array) -> Array:
        difference = noise.restore(values, part, np.empty(part.shape))
        difference -= values
        return difference

    if block.sigma is None:
        variance = noise.variance(stack)
    else:
        variance = np.square(block.sigma * spread(noise.scale > 0, stack), dtype=np.float64)

    def total_of(values: Array, **options: Array | None) -> Array:
        """For values that may be one for each row."""
        if values.shape == stack.shape:
            return total(lambda part: part, values, **options)
        return total(lambda _: values, stack, **options)

    unit = spread(np.where(noise.scale > 0, noise.scale, 1) ** 2, stack)
    count, energy = total_of(np.ones_like(unit), without=block.missing), total_of(variance)

    passed, slope = np.zeros_like(count), np.full_like(count, np.nan)
    probed = np.full((len(stack), 1), job.method.is_continuous)
    if job.method.is_continuous and removal.divergence is not None and block.sigma is None:
        slope = removal.divergence
        slope = slope if noise.basis is None else np.einsum("ikc,ik->ic", noise.basis**2, slope)
        probed = ~noise.white_items[:, None]
        if block.fixed is not None:
            probed |= block.fixed.reshape(len(stack), -1).any(axis=1, keepdims=True)
    if probed.any():
        # Each item gets the probe that it would get alone, unless the items are denoised together.
        stream = probe_stream(*(part.start for part in (tile.core if tile else ())))
        white = np.broadcast_to(signs(stream, stack.shape[not job.is_joint :]), stack.shape)
        direction = noise.draw(stack, white, variance)
        if block.kept is not None:
            direction = direction * ~block.kept
        if block.missing is not None:
            direction = fill_gaps(direction, block.missing)
        probe = Probe(direction, job.method.probe_step)
        nudged = probe.nudged(stack)
        response = fit.apply(replace(block, filled=nudged).whiten(noise, job, runner), runner).values

        def output_slope(region: Region) -> Array:
            after, before = (
                change(cut(values, region), cut(part, region))
                for values, part in ((nudged, response), (stack, removed))
            )
            slopes: Array = cut(direction, region) + probe.response(after, before)
            return slopes

        moved = join(output_slope, cached_strips(stack), out=nudged, runner=runner.quiet)
        drawn = total(lambda values: np.square(values, dtype=np.float64), direction)
        slope, passed = (
            np.where(probed, total(np.multiply, moved, other) / np.where(drawn > 0, drawn, 1), known)
            for other, known in ((direction, slope), (moved, passed))
        )

    slope = np.where(noise.scale > 0, slope, 1)
    return Tally(
        count=count,
        residual=total(lambda *pair: np.square(change(*pair)), stack, removed),
        noise=energy,
        covariance=energy * slope,
        passed=energy * passed,
        dof=count - total_of(np.ones_like(unit)) * (1 - slope),
        unevenness=total_of(np.square(variance / unit)),
        bands=removal.bands,
    )
