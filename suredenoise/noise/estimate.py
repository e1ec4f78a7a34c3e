"""Choosing and fitting a noise model. Cheap tests on all items at once let white noise take a short path."""

from dataclasses import replace

import numpy as np

from suredenoise.core.arrays import LEADING, Array
from suredenoise.core.threads import Runner
from suredenoise.noise import notes
from suredenoise.noise.blocks import block_sides, masked_quantile
from suredenoise.noise.channels import choose_basis
from suredenoise.noise.curves import Curve
from suredenoise.noise.detailed import fit_detailed, with_curves
from suredenoise.noise.flattest import Floor, image_floor
from suredenoise.noise.intensity import Scatter, fit_lines, is_clear
from suredenoise.noise.model import NoiseModel
from suredenoise.noise.sample import Sample
from suredenoise.noise.signals import signal_floor

KINDS = ("auto", "white", "colored", "poisson")

_SAMPLES = {1: (2**15, 1024), 2: (2**17, 32)}
"""By dimension, the samples of each row to look at, and the side of the pieces that they come in."""
_OTHER_SAMPLES = (2**17, 16)
_ROUNDING = 1e-14


def known_noise(stack: Array, sigma: Array) -> NoiseModel:
    """The white model with a given `sigma`, of shape ``(items, channels)``. Constant channels get none."""
    axes = tuple(range(2, stack.ndim))
    corner = stack[(slice(None),) * LEADING + (slice(8),) * (stack.ndim - LEADING)]
    for row in zip(*np.nonzero(corner.min(axis=axes) == corner.max(axis=axes)), strict=True):
        if stack[row].min() == stack[row].max():
            sigma = sigma.copy()
            sigma[row] = 0
    return NoiseModel(sigma, np.zeros_like(sigma), choose_basis(stack, sigma))


def fit_noise(stack: Array, missing: Array | None, kind: str, runner: Runner) -> NoiseModel:
    """The model of each item of a finite stack. `missing` marks the samples that were filled in."""
    form, space = stack.shape[:2], stack.shape[LEADING:]
    is_signal = len(space) == 1
    sample = Sample.of(
        stack, missing, *_SAMPLES.get(len(space), _OTHER_SAMPLES), block_sides(space, volume=64)
    )
    floor = signal_floor(sample) if is_signal else image_floor(sample)
    model = _white(stack, sample, floor)
    if kind == "white" or (kind == "auto" and not (floor.rises | floor.varies).any()):
        return model

    noisy = model.scale > 0
    rises = (floor.rises.reshape(form) & noisy).sum(axis=1) > 0
    varies = (floor.varies.reshape(form) | (kind == "poisson")) & noisy
    if kind == "colored":
        detailed = noisy.sum(axis=1) > 0
    elif is_signal:
        model = replace(model, notes=(*model.notes, notes.TRY_COLORED)) if rises.any() else model
        model = _with_lines(model, sample, np.flatnonzero(varies), kind == "poisson")
        detailed = np.zeros(len(stack), bool)
    else:
        detailed = rises | varies.any(axis=1)

    def fit_item(item: int) -> NoiseModel:
        one = slice(item, item + 1)
        white = model.for_items(one, len(stack), form[1], len(space))
        if not detailed[item]:
            return white
        gaps, rows = None if missing is None else missing[one], slice(item * form[1], (item + 1) * form[1])
        return fit_detailed(stack[one], gaps, kind, white, rises[item], sample.blocks[rows])

    if detailed.any():
        model = NoiseModel.concatenate(runner.map(fit_item, range(len(stack))))
    if kind == "poisson" and model.kind != kind:
        return replace(model, curves=np.full(form, None), notes=(*model.notes, notes.EVEN))
    return model


def _white(stack: Array, sample: Sample, floor: Floor) -> NoiseModel:
    form, sigma, uncertainty = stack.shape[:2], np.sqrt(floor.variance), floor.uncertainty
    remarks: tuple[str, ...] = ()
    if (sigma <= _ROUNDING * np.abs(sample.blocks.mean).max(axis=1)).any():
        sigma *= sigma > _ROUNDING * masked_quantile(np.abs(sample.blocks.mean), sample.blocks.live, 0.5)
    if (sigma < (steps := sample.step / 12**0.5)).any():
        sigma, remarks = np.maximum(sigma, steps), (notes.QUANTISED,)
    scale = sigma.reshape(form)
    if not sigma.all() and not scale.any(axis=1).all():
        remarks += (notes.NOISE_FREE,)
    # The model claims noise in filled and clipped regions too.
    uncertainty = np.hypot(uncertainty, sample.silent_share / 2).reshape(form)
    return NoiseModel(scale, uncertainty, choose_basis(stack, scale), notes=remarks)


def _with_lines(model: NoiseModel, sample: Sample, rows: Array, insist: bool) -> NoiseModel:
    """The model of signals, with photon noise in those of `rows` that show it."""
    if not len(rows):
        return model
    sample = sample[rows]
    scatter = Scatter.of(sample.blocks)
    lines = fit_lines(scatter)
    clear = lines.rise > 2 * lines.error if insist else is_clear(scatter, lines, 0.4)
    curves: list[Curve | None] = [lines.curve(row) if found else None for row, found in enumerate(clear)]
    return with_curves(model, rows, curves, sample)
