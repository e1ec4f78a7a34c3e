"""Noticing, at next to no cost, that items denoised apart would gain much together."""

import math

import numpy as np

from suredenoise.engine.job import Job
from suredenoise.engine.pipeline import Account
from suredenoise.engine.source import Source
from suredenoise.methods.joint.decomposition import noise_edge

_LEAST_ROWS, _MOST_ROWS = 6, 32
_PLACES = 256
_DOUBT = 1.5
"""Raises the noise's edge, since the levels were estimated item by item."""


def joint_hint(job: Job, source: Source, account: Account) -> tuple[str, ...]:
    """A note if a few places of a few rows have a rank so low that `joint` should halve the error."""
    layout, tally = job.layout, account.tally
    count, size = tally.count.size, math.prod(layout.space)
    if (
        job.is_joint
        or count < _LEAST_ROWS
        or not isinstance(source.values, np.ndarray)
        or not tally.noise.any()
    ):
        return ()
    rows = np.arange(0, count, math.ceil(count / _MOST_ROWS))
    rows = rows[tally.noise.ravel()[rows] > 0]
    places = np.arange(0, size, math.ceil(size / _PLACES) | 1)
    index = *np.unravel_index(rows[:, None], layout.row_shape), *np.unravel_index(places, layout.space)
    values = source.values.transpose(layout.row_axes + layout.space_axes)[index].real
    values = values / np.sqrt(tally.noise.ravel()[rows] / tally.count.ravel()[rows])[:, None]
    values = values[:, (np.abs(values) < 1e100).all(axis=0)]
    if min(values.shape) < _LEAST_ROWS:
        return ()
    values -= values.mean(axis=1, keepdims=True)
    rank = np.count_nonzero(np.linalg.eigvalsh(values @ values.T) > _DOUBT * noise_edge(*values.shape))
    # A component is denoised less well than an item, since it is stronger, and each item needs its score.
    apart = tally.errors.sum() / tally.noise.sum()
    together = rank * (min(3 * apart, 1) / count + 1 / size)
    if not 0 < 3 * rank <= len(values) or not together < apart / 2:
        return ()
    return ("The items look related. With joint=True (--joint) the error should fall by half or more.",)
