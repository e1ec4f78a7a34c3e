"""Telling whether a job's images are raw colour mosaics. `Job.as_mosaic` then takes each as four channels."""

from dataclasses import replace

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.mosaic import shows_mosaic, window_places
from suredenoise.engine.job import Job
from suredenoise.engine.source import Source, plain

_MOST_PLANES = 8


def recognised(job: Job, parts: list[Source]) -> Job:
    """The job with the question settled, by a few planes of these regions: half of them are enough."""
    if job.is_mosaic is not None:
        return job
    parts = parts[:: len(parts) // _MOST_PLANES + 1]
    shown = np.concatenate([mosaic_planes(job, plain(part.values), _MOST_PLANES) for part in parts])
    return job.as_mosaic() if 2 * shown.sum() >= len(shown) else replace(job, is_mosaic=False)


def mosaic_planes(job: Job, values: Array, most: int | None = None) -> Array:
    """Whether each plane of a region with the caller's axes is a mosaic, or each of a few evenly spread."""
    axes = job.layout.space_axes[-2:]
    planes = values.transpose([axis for axis in range(values.ndim) if axis not in axes] + list(axes))[None]
    count = planes.size // (planes.shape[-2] * planes.shape[-1])
    most = min(most or count, count)
    picks = np.unravel_index(
        (2 * np.arange(most)[:, None, None] + 1) * count // (2 * most), planes.shape[:-2]
    )
    return shows_mosaic(planes[*picks, *window_places(*planes.shape[-2:])])
