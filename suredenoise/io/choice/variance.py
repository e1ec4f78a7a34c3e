"""The noise level that a file states for its own data."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.layout import SHORTEST_AXIS
from suredenoise.core.lazy_array import LazyArray, loaded
from suredenoise.io.choice.evidence import crops, sample_of
from suredenoise.io.record import Record

_LEAST_SCATTER = 0.3
"""Errors over three times the data's own scatter are in other units, or are not those of its noise."""
_DOUBTFUL_SCATTER = 0.7
_MEDIAN_STEP = 0.954
"""The median size of the difference between two samples of unit noise."""


def with_sigma(part: Record, name: str, stated: Any, power: float) -> Record:
    """The part with `stated` to this power as its sigma, unless its values belie that."""
    if stated.shape != part.data.shape or "c" in (stated.dtype.kind, part.data.dtype.kind):
        return part
    samples = [
        (sample_of(part.data, r), _sigma(power, np.nan, sample_of(stated, r))) for r in crops(stated.shape)
    ]
    scatter = _scatter(samples)
    if scatter < _LEAST_SCATTER:
        note = f"{name} does not match the scatter of {part.name}, so the noise was estimated from the data"
        return replace(part, notes=(*part.notes, note))
    if scatter < _DOUBTFUL_SCATTER:
        note = (
            f"{name} states {1 / scatter:.1f} times the noise that neighbours in {part.name} show, as after "
            "resampling, so more detail may go than is reported; --noise colored estimates it from the data"
        )
        part = replace(part, notes=(*part.notes, note))
    levels = [sigma[sigma > 0] for _, sigma in samples]
    convert = partial(_sigma, power, float(np.median(np.concatenate(levels))))
    lazy = isinstance(part.data, LazyArray)
    return replace(
        part, sigma=stated.map(convert, np.dtype(float)) if lazy else convert(loaded(stated)), sigma_name=name
    )


def _scatter(samples: list[tuple[Array, Array]]) -> float:
    """The noise that neighbours show, in stated sigmas, along the axis with least detail. 0 if unknown."""
    medians = []
    for axis, length in enumerate(samples[0][0].shape):
        steps = np.concatenate(
            [np.abs(np.diff(values, axis=axis)) / np.delete(sigma, 0, axis) for values, sigma in samples],
            axis=None,
        )
        if length >= SHORTEST_AXIS and (steps > 0).any():
            medians.append(np.median(steps[steps > 0]))
    return float(min(medians, default=0) / _MEDIAN_STEP)


def _sigma(power: float, typical: float, stated: Array) -> Array:
    """Files put zero, a negative number or NaN where they do not know. Such samples get the typical level."""
    numbers = np.asarray(stated, float)
    known = (numbers > 0) & np.isfinite(numbers) & ~getattr(stated, "mask", np.False_)
    sigma = np.full(numbers.shape, typical)
    np.power(numbers, power, out=sigma, where=known)
    return sigma
