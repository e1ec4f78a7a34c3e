"""The units of work that threads, a Dask graph and a cluster share, so that all give the same result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array, Region
from suredenoise.core.containers import unwrap
from suredenoise.core.geometry import Tile
from suredenoise.core.lazy_array import loaded, within
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.engine.job import Group, Job
from suredenoise.engine.mosaic import recognised
from suredenoise.engine.pipeline import Account, Plan, denoise_block, make_plan, model_noise
from suredenoise.engine.source import Source, block_of, plain
from suredenoise.noise import NoiseModel
from suredenoise.transform.wavelets import PERIODIC_MODES

RunInto = Callable[[Any, Job, Source, Runner], Account | None]
"""Runs a job, assigning its values to regions of the first argument."""


@dataclass(frozen=True)
class Portion:
    """What is in memory at one time: a batch of whole items, or one tile of a large item."""

    batch: Group
    tile: Tile | None
    core: Region
    outer: Region
    """Like `core`, a region of the caller's array."""


def portions(job: Job) -> list[list[Portion]]:
    """The portions of each batch."""
    region = job.layout.region
    if not job.is_tiled:
        return [[Portion(batch, None, region(batch.region), region(batch.region))] for batch in job.batches()]
    grid = job.tiles()
    return [
        [Portion(batch, t, region(batch.region, t.core), region(batch.region, t.outer)) for t in grid]
        for batch in job.batches()
    ]


def require_tiles(job: Job) -> None:
    """Refuse a job that would have to hold a large item whole."""
    if job.is_tiled and job.setting.mode in PERIODIC_MODES:
        raise ValueError(
            f"mode={job.setting.mode!r} joins the ends of the data, so data of the shape {job.layout.space} "
            "cannot be denoised in tiles; use another mode, or load the data into memory"
        )


def plan_batch(job: Job, batch: Group, sample: list[Source], runner: Runner = SERIAL) -> Plan:
    """The plan of a large item, from its `Job.fitted_regions`."""
    job = recognised(job, sample)
    return make_plan(job, batch, block_of(job, sample), runner)


def model_batch(job: Job, batch: Group, sample: list[Source]) -> NoiseModel:
    """The noise of a batch, from its `Job.fitted_regions`."""
    if job.is_tiled:
        return model_noise(job, batch, block_of(job, sample), SERIAL)
    source = _in_memory(sample[0])
    return NoiseModel.concatenate(
        [
            model_noise(job, group, source.read(job, [job.layout.region(group.region)]), SERIAL)
            for group in _groups(job, batch.places.start, source)
        ]
    )


def denoise_portion(
    job: Job, portion: Portion, plan: Plan | None, source: Source, runner: Runner = SERIAL
) -> tuple[Array, Account | None]:
    """The values of a portion's core, given its outer region. They are masked where the input is."""
    given = loaded(source.values)
    source = _in_memory(replace(source, values=given))
    if plan:
        if job.is_mosaic is None:
            job = job.as_mosaic() if plan.is_mosaic else replace(job, is_mosaic=False)
        values, account = denoise_block(
            job, portion.batch, block_of(job, [source]), runner, plan, portion.tile
        )
    else:
        values, account = denoise_items(recognised(job, [source]), portion.batch.places.start, source, runner)
    return unwrap(given[within(portion.core, portion.outer)]).wrap(values), account


def store_portion(
    job: Job, out: Any, portion: Portion, plan: Plan | None, source: Source, runner: Runner = SERIAL
) -> Account | None:
    values, account = denoise_portion(job, portion, plan, source, runner)
    if out is not None:
        out[portion.core] = values
    return account


def denoise_items(job: Job, first: int, source: Source, runner: Runner) -> tuple[Array, Account | None]:
    """Denoise whole items, of which the first has the place `first` among the job's."""
    groups = _groups(job, first, source)
    if len(groups) == 1:
        return denoise_block(job, groups[0], block_of(job, [source]), runner)
    out = np.empty(source.values.shape, job.dtype)

    def one(group: Group, threads: Runner) -> Account | None:
        region = job.layout.region(group.region)
        out[region], account = denoise_block(job, group, source.read(job, [region]), threads)
        return account

    # Whole groups go to threads when there are enough to share out, and their memory is no concern.
    if len(groups) >= 2 * runner.workers and job.layout.item_size <= 2**22 and not job.is_joint:
        return out, Account.of_items(runner.map(lambda group: one(group, SERIAL), groups))
    return out, Account.of_items(runner.in_turn(one, groups))


def _in_memory(source: Source) -> Source:
    return Source(plain(source.values), None if source.sigma is None else plain(source.sigma))


def _groups(job: Job, first: int, source: Source) -> list[Group]:
    """The groups of a run of items, with regions of that run and places among all the job's items."""
    if source.values.shape == job.layout.shape:
        return job.groups()
    return replace(job, layout=replace(job.layout, shape=source.values.shape)).groups(first=first)
