"""Running a job on threads, with the output in memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from suredenoise.arrays import Array, Region
from suredenoise.execution.block import Block
from suredenoise.execution.job import Group, Job
from suredenoise.execution.pipeline import Account, denoise_block, make_plan, model_noise
from suredenoise.geometry import Tile
from suredenoise.noise import NoiseModel
from suredenoise.threads import SERIAL, Runner


@dataclass(frozen=True)
class Source:
    """The caller's values, and their noise levels if given sample by sample. Both only need to be sliceable."""

    values: Any
    sigma: Any = None

    def read(self, job: Job, regions: list[Region]) -> Block:
        def cut(array: Any) -> list[Array]:
            return [np.asarray(array[region]) for region in regions]

        return Block.of(job, cut(self.values), None if self.sigma is None else cut(self.sigma))


def run(job: Job, source: Source, runner: Runner) -> tuple[Array, Account | None]:
    groups = job.groups()
    if len(groups) == 1 and not job.is_tiled:
        return denoise_block(job, groups[0], source.read(job, [job.layout.region(groups[0].region)]), runner)
    out = np.empty(job.layout.shape, job.dtype)

    def whole(group: Group, threads: Runner) -> Account | None:
        region = job.layout.region(group.region)
        out[region], account = denoise_block(job, group, source.read(job, [region]), threads)
        return account

    def tiled(group: Group, threads: Runner) -> Account | None:
        plan = make_plan(job, group, source.read(job, job.fitted_regions(group)), threads)

        def one(tile: Tile, threads: Runner) -> Account | None:
            block = source.read(job, [job.layout.region(group.region, tile.outer)])
            core = job.layout.region(group.region, tile.core)
            out[core], account = denoise_block(job, group, block, threads, plan, tile)
            return account

        return Account.of_tiles(threads.in_turn(one, job.tiles()))

    # Whole groups go to threads when there are enough to share out, and their memory is no concern.
    if len(groups) >= 2 * runner.workers and job.layout.item_size <= 2**22:
        return out, Account.of_items(runner.map(lambda group: whole(group, SERIAL), groups))
    return out, Account.of_items(runner.in_turn(tiled if job.is_tiled else whole, groups))


def fit_noise_model(job: Job, source: Source, runner: Runner) -> NoiseModel:
    def fit(group: Group) -> NoiseModel:
        return model_noise(job, group, source.read(job, job.fitted_regions(group)), SERIAL)

    return NoiseModel.concatenate(runner.map(fit, job.groups()))
