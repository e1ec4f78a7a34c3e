"""The noise level that a file states for its own data."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.lazy_array import LazyArray, loaded
from suredenoise.io.choice.evidence import crops, sample_of
from suredenoise.io.record import Record

_LEAST_SCATTER = 0.3
"""Errors over three times the data's own scatter are in other units, or are not those of its noise."""
_MEDIAN_STEP = 0.954
"""The median size of the difference between two samples of unit noise."""


def with_sigma(part: Record, name: str, stated: Any, power: float) -> Record:
    """The part with `stated` to this power as its sigma, unless its values belie that."""
    if stated.shape != part.data.shape or "c" in (stated.dtype.kind, part.data.dtype.kind):
        return part
    axis = int(np.argmax(part.data.shape))
    levels, scatter = [], []
    for region in crops(stated.shape):
        sigma = _sigma(power, np.nan, sample_of(stated, region))
        steps = np.abs(np.diff(sample_of(part.data, region), axis=axis)) / np.delete(sigma, 0, axis)
        levels.append(sigma[sigma > 0])
        scatter.append(steps[steps > 0])
    if not sum(map(len, scatter)) or np.median(np.concatenate(scatter)) < _LEAST_SCATTER * _MEDIAN_STEP:
        note = f"{name} does not match the scatter of {part.name}, so the noise was estimated from the data"
        return replace(part, notes=(*part.notes, note))
    convert = partial(_sigma, power, float(np.median(np.concatenate(levels))))
    lazy = isinstance(part.data, LazyArray)
    return replace(
        part, sigma=stated.map(convert, np.dtype(float)) if lazy else convert(loaded(stated)), sigma_name=name
    )


def _sigma(power: float, typical: float, stated: Array) -> Array:
    """Files put zero, a negative number or NaN where they do not know. Such samples get the typical level."""
    numbers = np.asarray(stated, float)
    known = (numbers > 0) & np.isfinite(numbers) & ~getattr(stated, "mask", np.False_)
    sigma = np.full(numbers.shape, typical)
    np.power(numbers, power, out=sigma, where=known)
    return sigma
