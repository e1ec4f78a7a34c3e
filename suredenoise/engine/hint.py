"""Noticing, at next to no cost, that items denoised apart would gain much together."""

import math

import numpy as np

from suredenoise.engine.job import Job
from suredenoise.engine.pipeline import Account
from suredenoise.engine.source import Source
from suredenoise.methods.joint.decomposition import SHORT, bulk_of, gram_of, noise_edge

_LEAST_ROWS, _MOST_ROWS = 6, 32
_PLACES = 256
_DOUBT = 1.5
"""Raises the noise's edge, since the levels were estimated item by item."""


def joint_hint(job: Job, source: Source, account: Account) -> tuple[str, ...]:
    """A note if a few places of a few rows have a rank so low that `joint` should halve the error."""
    layout, tally = job.layout, account.tally
    count, size = tally.count.size, math.prod(layout.space)
    if job.is_joint or job.is_mosaic or count < _LEAST_ROWS or not isinstance(source.values, np.ndarray):
        return ()
    rows = np.arange(0, count, math.ceil(count / (_MOST_ROWS * (4 if size <= SHORT else 1))))
    places = np.arange(0, size, math.ceil(size / _PLACES) | 1)
    index = *np.unravel_index(rows[:, None], layout.row_shape), *np.unravel_index(places, layout.space)
    values = source.values.transpose(layout.row_axes + layout.space_axes)[index].real.astype(np.float64)
    if size > SHORT:
        variances = tally.noise.ravel()[rows] / tally.count.ravel()[rows].clip(1)
        values = values[variances > 0] / np.sqrt(variances[variances > 0])[:, None]
    values = values[:, (np.abs(values) < 1e100).all(axis=0)]
    if min(values.shape) < _LEAST_ROWS:
        return ()
    energies = np.linalg.eigvalsh(gram_of(values - values.mean(axis=1, keepdims=True)))[::-1]
    if size > SHORT:
        rank = int(np.count_nonzero(energies > _DOUBT * noise_edge(*values.shape)))
        apart = tally.errors.sum() / tally.noise.sum()
    elif energies[-2] > 1e-12 * energies[0]:
        rank, apart = bulk_of(energies, *values.shape)[0], 1.0
    else:
        return ()
    # A component is denoised less well than an item, since it is stronger, and each item needs its score.
    together = rank * (min(3 * apart, 1) / count + 1 / size)
    if not 0 < 3 * rank < len(energies) or not together < apart / 2:
        return ()
    return ("The items look related. With joint=True (--joint) the error should fall by half or more.",)
