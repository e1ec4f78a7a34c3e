"""From a sample of the data's own channels to decorrelated rows, whose spectrum can be judged."""

from dataclasses import dataclass, replace

import numpy as np

from suredenoise.core.arrays import Array, spread
from suredenoise.noise.blocks import block_means, mostly, numbers, picked, ramp
from suredenoise.noise.channels import choose_basis, mix
from suredenoise.noise.evidence import Evidence, Survey, evidence
from suredenoise.noise.floor import white_floor
from suredenoise.noise.sample import Sample

_SHARED = (0.2, 0.45)
"""As the correlation of the channels' finest detail rises over this range, they come to share one unit."""


@dataclass(frozen=True)
class Mixing:
    """How the channels of each item are scaled and decorrelated."""

    scale: Array
    basis: Array

    @staticmethod
    def of(sample: Sample, variance: Array | None, channels: int) -> "Mixing":
        floor = white_floor(sample, None if variance is None else block_means(variance))
        sigma = sample.unit * np.sqrt(np.maximum(floor, np.square(sample.step) / 12) + 1e-12)
        noisy = sample.live.any(axis=1).reshape(-1, channels)
        logs = np.log(sigma).reshape(noisy.shape)
        # A camera's colours share their noise. Their finest detail then says little of their levels, and
        # unequal units would leak brightness into colour.
        common = (logs * noisy).sum(axis=1, keepdims=True) / np.maximum(noisy.sum(axis=1, keepdims=True), 1)
        alike = 1 - ramp(np.abs((logs - common) * noisy).max(axis=1), 0.7, 1.4)
        shared = alike * ramp(_correlation(sample, noisy), *_SHARED)
        scale = np.exp(logs + shared[:, None] * (common - logs)) * noisy
        basis = choose_basis(sample.values.reshape(*scale.shape, *sample.values.shape[1:]), scale)
        assert basis is not None
        return Mixing(scale, basis)

    def averaged(self, by_row: Array) -> Array:
        """For each decorrelated row, the mean of a property of the channels that make it up."""
        stack = by_row.reshape(*self.scale.shape, *by_row.shape[1:])
        return mix(self.basis**2, stack.astype(np.result_type(stack, np.float32))).reshape(by_row.shape)

    def averaged_back(self, by_row: Array) -> Array:
        """The reverse: for each channel, the mean over the decorrelated rows that it goes into."""
        return replace(self, basis=self.basis.swapaxes(1, 2)).averaged(by_row)

    def mixed(self, sample: Sample) -> Sample:
        gain = np.divide(1, self.scale, out=np.zeros_like(self.scale), where=self.scale > 0).ravel()
        scaled = sample.values * spread(gain, sample.values)
        return replace(
            sample,
            values=mix(self.basis, scaled.reshape(*self.scale.shape, -1)).reshape(scaled.shape),
            unit=np.ones(len(gain)),
            step=self.averaged(sample.step * sample.unit * gain),
            live=mostly(self.averaged(sample.live)),
            ties=self.averaged(sample.ties),
            wild=self.averaged(sample.wild),
        )


def _correlation(sample: Sample, noisy: Array) -> Array:
    """The mean correlation of each item's channels, in the finer detail of its flattest blocks."""
    items, channels = noisy.shape
    fine = sample.blocks.coefficients[:, numbers(sample.ndim).sum(axis=0) >= 2 * sample.ndim + 2]
    power = np.where(sample.live, np.square(fine).sum(axis=1), 1e30).reshape(items, channels, -1)
    busy = (np.log(power + 1e-12) * noisy[..., None]).sum(axis=1)
    flattest = np.argsort(busy, axis=1)[:, : max(busy.shape[1] // 4, 1)]
    fine = picked(fine, np.repeat(flattest, channels, axis=0)).reshape(items, channels, -1)
    fine = fine / np.sqrt(np.square(fine).sum(axis=-1, keepdims=True) + 1e-12) * noisy[..., None]
    count = noisy.sum(axis=1)
    pairs: Array = (np.square(fine.sum(axis=1)).sum(axis=-1) - count) / np.maximum(count * (count - 1), 1)
    return pairs


def row_evidence(
    sample: Sample, variance: Array | None, mixing: Mixing | None, level: Array, first: Survey | None
) -> Evidence:
    """The evidence on each decorrelated row, with that on its `level` and on its place among the channels.

    `first` is the survey of the sample's blocks at an even level, if it has been made.
    """
    found = evidence(sample, variance, first if variance is None else None)
    if mixing is None:
        company = np.zeros((len(level), 4))
    else:
        # Colour rows have far less of the scene than brightness has, and nearly as much noise.
        logs = np.log(np.stack([found.reference, found.bands[:, 0], found.bands[:, -2]], axis=1) + 1e-12)
        logs = logs.reshape(*mixing.scale.shape, -1)
        company = (logs - logs.max(axis=1, keepdims=True)).clip(-8).reshape(len(level), -1)
        company = np.column_stack([company, np.ones(len(level))])
    # Signals are judged alone, however many channels they have.
    parts = [found.values, level] + [company] * (sample.ndim > 1)
    return replace(found, values=np.concatenate(parts, axis=1))
