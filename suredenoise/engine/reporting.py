"""Turning a job's account into the `Result` that the caller sees."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from suredenoise.core.layout import SHORTEST_AXIS
from suredenoise.engine.despike import spike_mask
from suredenoise.engine.job import Job
from suredenoise.engine.pipeline import Account
from suredenoise.noise import NoiseModel
from suredenoise.noise.notes import MOSAIC
from suredenoise.result import Components, Result

_LITTLE_REMOVED = 0.25
"""Of the noise's variance."""


def presented(noise: NoiseModel, job: Job) -> NoiseModel:
    """The model with its values shaped by the caller's axes."""
    if job.is_mosaic:
        notes = tuple(dict.fromkeys((MOSAIC, *noise.notes)))
        return replace(noise, shape=(*job.layout.items, job.channels), notes=notes, is_mosaic=True)
    return replace(noise, shape=job.layout.row_shape, is_complex=job.setting.is_complex)


def report(data: Any, job: Job, account: Account, is_lazy: bool = False) -> Result:
    noise, tally = presented(account.noise, job), account.tally
    counts = tally.count / (1 + job.setting.is_complex)
    samples = max(float(counts.sum()), 1)
    # Where the fit saw no noise, there may still be some that it cannot tell from the signal.
    has_risk = job.method.is_continuous and (noise.doubt is None or bool(noise.scale.any()))
    transform = job.method.transform(job.setting)
    notes = noise.notes
    if tally.residual.sum() < _LITTLE_REMOVED * tally.noise.sum():
        notes += (
            "Little was removed, since detail outweighs the noise at every scale. "
            "The methods 'blend' and, for images, 'nonlocal' separate the two best.",
        )
    errors, (low, high) = tally.estimate(noise, job.method.follows_risk) if has_risk else (counts, (0, 0))
    return Result(
        data=data,
        noise=noise,
        risk=float(errors.sum()) / samples if has_risk else None,
        risk_interval=(low / samples, high / samples) if has_risk else None,
        dof=float(tally.dof.sum()) if has_risk else None,
        bands=tally.shown_bands(noise),
        removed=math.sqrt((tally.residual if account.changed is None else account.changed).sum() / samples),
        item_risks=noise.shown(errors / np.maximum(counts, 1)) if has_risk else None,
        missing=math.prod(job.layout.shape) - round(counts.sum()),
        method=job.method.name,
        wavelet=transform.wavelet.name if transform else None,
        levels=max(transform.depths) if transform else None,
        notes=notes,
        axes=job.layout.space_axes,
        channel_axis=job.layout.channel_axis,
        spikes=None if account.spikes is None else spike_mask(account.spikes, job.layout, is_lazy),
        **_shared(account.components),
    )


def _shared(blocks: tuple[Components, ...]) -> dict[str, Any]:
    if not blocks:
        return {}
    basis = blocks[0].basis if len(blocks) == 1 else None
    if basis is not None:
        basis = (
            None if not len(basis) else basis[:, 0] if basis.shape[1] == 1 else basis[:, 0] + 1j * basis[:, 1]
        )
    count = round(float(np.median([block.count for block in blocks])))
    way, values = Counter(block.way for block in blocks).most_common(1)[0][0], blocks[0].singular_values
    return {"joint": way, "components": count, "basis": basis, "singular_values": values}


def untouched(data: Any, job: Job) -> Result:
    """The result for data too short to denoise."""
    nothing = np.zeros((1, 1))
    return Result(
        data=data,
        noise=NoiseModel(nothing, nothing),
        risk=None,
        risk_interval=None,
        dof=None,
        bands=(),
        removed=0.0,
        item_risks=None,
        missing=0,
        method=job.method.name,
        wavelet=None,
        levels=None,
        notes=(f"Nothing was removed, since no axis to denoise has {SHORTEST_AXIS} samples.",),
        spikes=np.zeros(job.layout.shape, bool) if job.despikes else None,
    )
