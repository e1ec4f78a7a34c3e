"""Running a job on this process's threads."""

from typing import Any

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.threads import Runner
from suredenoise.engine.job import Group, Job
from suredenoise.engine.pipeline import Account
from suredenoise.engine.source import Source
from suredenoise.engine.tasks import (
    Portion,
    denoise_items,
    model_batch,
    plan_batch,
    portions,
    store_portion,
)
from suredenoise.noise import NoiseModel


def run(job: Job, source: Source, runner: Runner) -> tuple[Array, Account | None]:
    if not job.is_tiled:
        return denoise_items(job, 0, source, runner)
    out = np.empty(job.layout.shape, job.dtype)
    return out, run_into(out, job, source, runner)


def run_into(out: Any, job: Job, source: Source, runner: Runner) -> Account | None:
    """Assign each portion to its region of `out`. They take turns, so more threads need no more memory."""

    def one_batch(parts: list[Portion], threads: Runner) -> Account | None:
        batch = parts[0].batch
        plan = plan_batch(job, batch, source.sample(job, batch), threads) if job.is_tiled else None
        return Account.of_tiles(
            threads.in_turn(
                lambda part, threads: store_portion(job, out, part, plan, source[part.outer], threads), parts
            )
        )

    return Account.of_items(runner.in_turn(one_batch, portions(job)))


def fit_noise_model(job: Job, source: Source, runner: Runner) -> NoiseModel:
    def fit(batch: Group) -> NoiseModel:
        return model_batch(job, batch, source.sample(job, batch))

    in_memory = isinstance(source.values, np.ndarray)
    return NoiseModel.concatenate(runner.map(fit, job.groups() if in_memory else job.batches()))
