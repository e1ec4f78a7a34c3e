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

    def total(term: Callable[..., Array], *stacks: Array) -> Array:
        def part(strip: Tile) -> Array:
            values = term(*(cut(cut(each, core), strip.core) for each in stacks))
            if block.missing is not None:
                values = values * ~cut(cut(block.missing, core), strip.core)
            repeats = cut(cores, strip.core).size / values.size
            sums: Array = repeats * values.sum(axis=tuple(range(2, stack.ndim)), dtype=np.float64)
            return sums

        return reduce(np.add, runner.quiet.map(part, grid))

    def change(values: Array, part: Array) -> Array:
        difference = noise.restore(values, part, np.empty(part.shape))
        difference -= values
        return difference

    def variance(source: Array) -> Array:
        if block.sigma is None:
            return noise.variance(source)
        known: Array = np.square(source * spread(noise.scale > 0, source), dtype=np.float64)
        return known

    source = stack if block.sigma is None else block.sigma
    unit = spread(np.where(noise.scale > 0, noise.scale, 1) ** 2, stack)
    count = total(lambda _: np.ones_like(unit), stack)
    energy = total(variance, source)

    passed = np.zeros_like(count)
    if not job.method.is_continuous:
        slope = np.full_like(count, np.nan)
    elif (
        removal.divergence is not None
        and noise.kind == "white"
        and block.sigma is None
        and block.missing is None
    ):
        slope = (
            removal.divergence
            if noise.basis is None
            else np.einsum("ikc,ik->ic", noise.basis**2, removal.divergence)
        )
    else:
        white = signs(probe_stream(*(part.start for part in (tile.core if tile else ()))), stack.shape)
        direction = noise.draw(stack, white) if block.sigma is None else white * np.sqrt(variance(source))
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
            total(np.multiply, moved, other) / np.where(drawn > 0, drawn, 1) for other in (direction, moved)
        )

    slope = np.where(noise.scale > 0, slope, 1)
    return Tally(
        count=count,
        residual=total(lambda *pair: np.square(change(*pair)), stack, removed),
        noise=energy,
        covariance=energy * slope,
        passed=energy * passed,
        dof=count * slope,
        unevenness=total(lambda values: np.square(variance(values) / unit), source),
        bands=removal.bands,
    )
