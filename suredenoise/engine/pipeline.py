"""Denoising one block: model the noise, whiten, shrink and restore. Every way of running a job comes here."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array, cut
from suredenoise.core.blas import single_threaded_blas
from suredenoise.core.geometry import Tile
from suredenoise.core.layout import Layout
from suredenoise.core.threads import Runner
from suredenoise.engine.account import take_account
from suredenoise.engine.block import Block
from suredenoise.engine.guards import Tempered
from suredenoise.engine.job import Group, Job
from suredenoise.methods import Fit, Setting
from suredenoise.methods.joint import pooled_noise
from suredenoise.noise import NoiseModel, Whitened, fit_noise, known_noise
from suredenoise.result import Components
from suredenoise.risk.tally import Tally
from suredenoise.stein.formulas import shrunk_share, unbiased_risk


@dataclass(frozen=True)
class Plan:
    """All that is settled globally for a large item."""

    noise: NoiseModel
    fit: Fit | None
    """`None` for related items, whose tiles each find their own components."""
    unsigned: Array


@dataclass(frozen=True)
class Account:
    noise: NoiseModel
    tally: Tally
    components: tuple[Components, ...] = ()
    """What each block of related items has."""

    def for_items(self, items: slice, layout: Layout) -> "Account":
        """The share of a run of the items."""
        noise = self.noise.for_items(items, len(self.tally.count), layout.channels, len(layout.space))

        def part(record: Any) -> Any:
            return replace(
                record, **{k: v[items] for k, v in vars(record).items() if isinstance(v, np.ndarray)}
            )

        return Account(
            noise, replace(part(self.tally), bands=tuple(map(part, self.tally.bands))), self.components
        )

    @staticmethod
    def of_tiles(parts: "list[Account | None]") -> "Account | None":
        taken = [part for part in parts if part]
        if not taken:
            return None
        return Account(taken[0].noise, Tally.of_tiles([part.tally for part in taken]), _found(taken))

    @staticmethod
    def of_items(parts: "list[Account | None]") -> "Account | None":
        taken = [part for part in parts if part]
        if not taken:
            return None
        noise = NoiseModel.concatenate([part.noise for part in taken])
        return Account(noise, Tally.of_items([part.tally for part in taken]), _found(taken))


def _found(parts: list[Account]) -> tuple[Components, ...]:
    return tuple(found for part in parts for found in part.components)


@single_threaded_blas
def model_noise(job: Job, group: Group, block: Block, runner: Runner) -> NoiseModel:
    layout = job.layout
    if isinstance(job.noise, NoiseModel):
        given = job.noise.for_items(group.places, math.prod(layout.items), layout.channels, len(layout.space))
        return given.lit_by(block.filled)
    if block.sigma is not None:
        mean_square = np.square(block.sigma, dtype=np.float64).mean(axis=tuple(range(2, block.sigma.ndim)))
        return known_noise(block.filled, np.sqrt(mean_square))
    if job.sigma is not None:
        return known_noise(block.filled, job.sigma[group.places] / math.sqrt(1 + job.setting.is_complex))
    return (pooled_noise if job.is_joint else fit_noise)(block.filled, block.missing, job.noise, runner.quiet)


def prepare(
    job: Job, group: Group, block: Block, runner: Runner, noise: NoiseModel | None = None
) -> tuple[NoiseModel, Whitened, Setting]:
    """The block's noise model, unless that is given, and the data and setting as a method sees them."""
    noise = noise or model_noise(job, group, block, runner)
    return noise, block.whiten(noise, job, runner), replace(job.setting, spectrum=noise.spectrum)


@single_threaded_blas
def make_plan(job: Job, group: Group, sample: Block, runner: Runner) -> Plan:
    noise = model_noise(job, group, sample, runner)
    _, data, setting = prepare(job, group, sample.sparing(noise), runner, noise)
    return Plan(
        noise, None if job.is_joint else _fit(job, noise, data, setting, runner.quiet), sample.unsigned
    )


def _fit(job: Job, noise: NoiseModel, data: Whitened, setting: Setting, runner: Runner) -> Fit:
    """The method's fit. Told the noise, a classic rule runs as published; otherwise it is kept from harm."""
    fit = job.method.fit(data, setting, runner)
    may_harm = job.method.is_continuous and not job.method.follows_risk and noise.doubt is not None
    return Tempered.of(fit, data, runner) if may_harm else fit


@single_threaded_blas
def denoise_block(
    job: Job, group: Group, block: Block, runner: Runner, plan: Plan | None = None, tile: Tile | None = None
) -> tuple[Array, Account | None]:
    """Denoise whole items, or one tile of an item with the plan made for it.

    The values are those of the tile's core, with the caller's axes.
    """
    noise = plan.noise if plan else model_noise(job, group, block, runner)
    block = block.sparing(noise)
    _, data, setting = prepare(job, group, block, runner, noise)
    fit = plan.fit if plan and plan.fit else _fit(job, noise, data, setting, runner.quiet)
    removal = fit.apply(data, runner.during(0, 0.55 if job.with_account else 1), surveyed=job.with_account)
    del data  # the output can take its memory
    account = None
    if job.with_account:
        tally = take_account(job, block, noise, fit, removal, tile, runner.during(0.55, 1))
        tally = _shared_out(tally) if job.is_joint else tally
        account = Account(noise, tally, (removal.components,) if removal.components else ())

    restored = block.restore(noise, removal.values, runner, plan.unsigned if plan else None)
    runner.report(1)
    region = job.layout.region(group.region, tile.core if tile else None)
    shape = tuple(part.stop - part.start for part in region)
    return job.layout.unstack(cut(restored, tile.inner) if tile else restored, shape), account


def _shared_out(tally: Tally) -> Tally:
    """The same total error, with the rows' shares shrunk toward each other by James–Stein.

    Related items are left with less error than one row's SURE can resolve, and its floor would add up.
    """
    if not tally.noise.any():
        return tally
    errors = unbiased_risk(tally.residual, tally.noise, tally.covariance)
    deviations = np.nan_to_num(errors - tally.noise * (errors.sum() / tally.noise.sum()))
    energy = np.sum(np.square(deviations / tally.noise.clip(1e-300)) * tally.count / 2, keepdims=True)
    residual = tally.residual - deviations * shrunk_share(energy, 1.5 * errors.size)
    return replace(tally, residual=residual.clip(0))
