"""Denoising one block: model the noise, whiten, shrink and restore. Every way of running a job comes here."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suredenoise.core import mosaic
from suredenoise.core.arrays import Array, cut
from suredenoise.core.blas import single_threaded_blas
from suredenoise.core.geometry import Tile
from suredenoise.core.lazy_array import shape_of
from suredenoise.core.threads import Runner
from suredenoise.engine.account import take_account
from suredenoise.engine.block import Block
from suredenoise.engine.despike import despiked, spikes_of
from suredenoise.engine.guards import Tempered
from suredenoise.engine.halos import WithoutHalos
from suredenoise.engine.job import Group, Job
from suredenoise.engine.offers import with_offers
from suredenoise.methods import Fit, Setting
from suredenoise.methods.joint import pooled_noise
from suredenoise.methods.rules.rule import Rule
from suredenoise.noise import NoiseModel, Whitened, fit_noise, known_noise
from suredenoise.noise.rician import fit_rician, floor_left, require_magnitudes, rician_model
from suredenoise.noise.sensor import fit_sensor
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
    is_mosaic: bool


@dataclass(frozen=True)
class Account:
    noise: NoiseModel
    tally: Tally
    components: tuple[Components, ...] = ()
    """What each block of related items has."""
    changed: Array | None = None
    """Each item's sum of squared changes, where more than the `tally`'s noise was removed."""
    spikes: Array | None = None
    """A row for each: its item, its channel and its place in space."""

    def for_items(self, items: slice, job: Job) -> "Account":
        """The share of a run of the items."""
        noise = self.noise.for_items(items, len(self.tally.count), job.channels, len(job.layout.space))

        def part(record: Any) -> Any:
            return replace(
                record, **{k: v[items] for k, v in vars(record).items() if isinstance(v, np.ndarray)}
            )

        tally, spikes = replace(part(self.tally), bands=tuple(map(part, self.tally.bands))), self.spikes
        if spikes is not None:
            spikes = spikes[(items.start <= spikes[:, 0]) & (spikes[:, 0] < items.stop)]
            spikes[:, 0] -= items.start
        return Account(
            noise, tally, self.components, None if self.changed is None else self.changed[items], spikes
        )

    @staticmethod
    def of_tiles(parts: "list[Account | None]") -> "Account | None":
        taken = [part for part in parts if part]
        if not taken:
            return None
        return _joined(taken, taken[0].noise, Tally.of_tiles([part.tally for part in taken]), sum)

    @staticmethod
    def of_items(parts: "list[Account | None]") -> "Account | None":
        taken = [part for part in parts if part]
        if not taken:
            return None
        noise = NoiseModel.concatenate([part.noise for part in taken])
        return _joined(taken, noise, Tally.of_items([part.tally for part in taken]), np.concatenate)


def _joined(parts: list[Account], noise: NoiseModel, tally: Tally, join: Any) -> Account:
    changed = [part.changed for part in parts if part.changed is not None]
    spikes = [part.spikes for part in parts if part.spikes is not None]
    components = tuple(found for part in parts for found in part.components)
    return Account(
        noise,
        tally,
        components,
        join(changed) if changed else None,
        np.concatenate(spikes) if spikes else None,
    )


@single_threaded_blas
def model_noise(job: Job, group: Group, block: Block, runner: Runner) -> NoiseModel:
    """With `despike`, the noise of what a first model's spikes leave."""
    noise = _model(job, group, block, runner)
    is_fitted = isinstance(job.noise, str) and job.sigma is None and block.sigma is None
    if job.despikes and is_fitted and (spikes := spikes_of(job, block, noise, is_doubted=True)).any():
        gaps = spikes if block.missing is None else spikes | block.missing
        noise = _model(job, group, replace(despiked(job, block, spikes), missing=gaps), runner)
    if noise.is_rician:
        require_magnitudes(block.filled, noise.scale)
    return with_offers(job, block, noise) if is_fitted and job.with_account else noise


def _model(job: Job, group: Group, block: Block, runner: Runner) -> NoiseModel:
    layout = job.layout
    if isinstance(job.noise, NoiseModel):
        given = job.noise.for_items(group.places, math.prod(layout.items), job.channels, len(layout.space))
        # The doubt is that of a fit to the data at hand.
        return replace(given.lit_by(block.filled, spares=not job.is_joint), doubt=None)
    if block.sigma is not None:
        mean_square = np.square(block.sigma, dtype=np.float64).mean(axis=tuple(range(2, block.sigma.ndim)))
        return known_noise(block.filled, np.sqrt(mean_square))
    if job.sigma is not None and job.noise == "rician":
        return rician_model(job.sigma[group.places], 0 * job.sigma[group.places], len(layout.space))
    if job.sigma is not None:
        return known_noise(block.filled, job.sigma[group.places] / math.sqrt(1 + job.setting.is_complex))

    def fit(stack: Array, missing: Array | None, kind: str) -> NoiseModel:
        return (pooled_noise if job.is_joint else fit_noise)(stack, missing, kind, runner.quiet)

    if job.is_mosaic and job.noise in ("auto", "white", "poisson"):
        return fit_sensor(block.filled, block.missing, may_rise=job.noise != "white")
    if job.noise == "rician":
        return fit_rician(block.filled, block.missing, fit, job.is_joint)
    return fit(block.filled, block.missing, job.noise)


def prepare(
    job: Job, group: Group, block: Block, runner: Runner, noise: NoiseModel | None = None
) -> tuple[NoiseModel, Whitened, Setting]:
    """The block's noise model, unless that is given, and the data and setting as a method sees them."""
    if noise is None:
        noise = model_noise(job, group, block, runner)
        block, _ = _without_spikes(job, block, noise)
    return noise, block.whiten(noise, job, runner), replace(job.setting, spectrum=noise.spectrum)


def _without_spikes(job: Job, block: Block, noise: NoiseModel) -> tuple[Block, Array | None]:
    if not job.despikes:
        return block, None
    spikes = spikes_of(job, block, noise)
    return despiked(job, block, spikes), spikes


@single_threaded_blas
def make_plan(job: Job, group: Group, sample: Block, runner: Runner) -> Plan:
    noise = model_noise(job, group, sample, runner)
    sample, _ = _without_spikes(job, sample, noise)
    _, data, setting = prepare(job, group, sample.sparing(noise), runner, noise)
    fit = None if job.is_joint else _fit(job, noise, data, setting, runner.quiet)
    return Plan(noise, fit, sample.unsigned, bool(job.is_mosaic))


def _fit(job: Job, noise: NoiseModel, data: Whitened, setting: Setting, runner: Runner) -> Fit:
    """The method's fit. Told the noise, a classic rule runs as published; otherwise it is kept from harm."""
    fit = job.method.fit(data, setting, runner)
    may_harm = job.method.is_continuous and not job.method.follows_risk and noise.scores is not None
    fit = Tempered.of(fit, data, runner) if may_harm else fit
    if data.variance is None:
        return fit
    return WithoutHalos(fit, np.ones(noise.scale.shape) if noise.spectrum is None else noise.spectrum.total)


@single_threaded_blas
def denoise_block(
    job: Job, group: Group, block: Block, runner: Runner, plan: Plan | None = None, tile: Tile | None = None
) -> tuple[Array, Account | None]:
    """Denoise whole items, or one tile of an item with the plan made for it.

    The values are those of the tile's core, with the caller's axes.
    """
    noise = plan.noise if plan else model_noise(job, group, block, runner)
    given = block.raw
    block, spikes = _without_spikes(job, block, noise)
    block = block.sparing(noise)
    _, data, setting = prepare(job, group, block, runner, noise)
    data.is_read_once = isinstance(job.method, Rule) and job.method.follows_risk and setting.shifts == 1
    if not job.with_account:
        block = block.without_copies()
    fit = plan.fit if plan and plan.fit else _fit(job, noise, data, setting, runner.quiet)
    removal = fit.apply(data, runner.during(0, 0.55 if job.with_account else 1), surveyed=job.with_account)
    del data  # the output can take its memory
    account = None
    if job.with_account:
        own = Tile(*map(mosaic.halved_region, (tile.core, tile.outer))) if tile and job.is_mosaic else tile
        tally = take_account(job, block, noise, fit, removal, own, runner.during(0.55, 1))
        tally = _shared_out(tally) if job.is_joint else tally
        account = Account(noise, tally, (removal.components,) if removal.components else ())

    restored = block.restore(noise, removal.values, runner, plan.unsigned if plan else None)
    runner.report(1)
    values = _core(job, restored, tile)
    if account and noise.is_rician:
        account = replace(account, tally=_with_error(account.tally, floor_left(values, noise.scale)))
    if account and (job.despikes or noise.is_rician):
        with np.errstate(over="ignore", invalid="ignore"):
            change = np.nan_to_num(values - _core(job, given, tile), copy=False).reshape(len(values), -1)
            account = replace(account, changed=np.einsum("in,in->i", change, change, dtype=np.float64))
    if account and spikes is not None:
        places = np.argwhere(_core(job, spikes, tile)[:, :, 0])
        places[:, 0] += group.places.start
        places[:, 2:] += [span.start for span in tile.core] if tile else 0
        account = replace(account, spikes=places)
    region = job.layout.region(group.region, tile.core if tile else None)
    return job.layout.unstack(values, shape_of(region)), account


def _core(job: Job, stack: Array, tile: Tile | None) -> Array:
    """The part of a block that the tile answers for, with a mosaic put together again."""
    if job.is_mosaic:
        stack = mosaic.merged(stack, shape_of(tile.outer) if tile else job.layout.space)
    return cut(stack, tile.inner) if tile else stack


def _with_error(tally: Tally, more: Array) -> Tally:
    """The tally whose errors are so much higher."""
    shortfall = tally.errors - unbiased_risk(tally.residual, tally.noise, tally.covariance)
    return replace(tally, residual=tally.residual + np.nan_to_num(shortfall) + more)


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
