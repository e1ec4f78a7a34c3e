"""What the values of an array show it to be. Only a few crops are read, however large it is."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array, Region, Shape
from suredenoise.core.layout import SHORTEST_AXIS
from suredenoise.core.lazy_array import loaded, whole

_CROP_SAMPLES = 2**16
_MOST_CODES = 16
"""Flags, labels and settings seldom take more values than this. Noise takes more, unless counts are low."""
_BEYOND_CHANCE = 4.0
"""In standard errors of a correlation."""
_SMOOTH = 0.1
"""Fourth differences over first ones. White noise gives 5.9."""
_CLEAR_RESEMBLANCE = 0.2


def crops(shape: Shape) -> Iterator[Region]:
    """The whole of a small array. Of a large one, its middle and two places along its diagonal."""
    if math.prod(shape) <= _CROP_SAMPLES:
        yield whole(shape)
        return
    sides = list(shape)
    while math.prod(sides) > _CROP_SAMPLES:
        sides[int(np.argmax(sides))] = -(-max(sides) // 2)
    for place in (0.5, 0.15, 0.85):
        starts = [int((length - side) * place) for length, side in zip(shape, sides, strict=True)]
        yield tuple(slice(start, start + side) for start, side in zip(starts, sides, strict=True))


def sample_of(values: Any, region: Region) -> Array:
    """A region's real values as floats, with NaN in the gaps."""
    block = loaded(values[region])
    numbers = np.asarray(block).real.astype(float)
    numbers[getattr(block, "mask", False) | ~np.isfinite(numbers)] = np.nan
    return numbers


def is_axis(values: Any) -> bool:
    """Whether this is a time or x array, which runs one way."""
    if sum(length > 1 for length in values.shape) != 1 or values.dtype.kind == "c":
        return False
    steps = np.diff(sample_of(values, next(crops(values.shape))).ravel())
    return bool((steps > 0).all() or (steps < 0).all())


def is_measured(values: Any, *, ordered: bool) -> bool:
    """Whether an array shows noise on a series or an image.

    Its neighbours must resemble each other, unless the file gives it an `ordered` axis and its values are
    too many to be codes.
    """
    return any(_shows_measurement(sample_of(values, region), ordered) for region in crops(values.shape))


def unrelated_axes(values: Any) -> list[int]:
    """The axes across which neighbours resemble each other far less than along another: those of items."""
    sample = sample_of(values, next(crops(values.shape)))
    if np.isnan(sample).all():
        return []
    sample = _tamed(sample)
    # Less the mean along the axis, or spectra that share their peaks would pass for neighbours.
    alike = {a: abs(_correlation(sample - sample.mean(a, keepdims=True), a)) for a in _long_axes(sample)}
    best = max(alike.values(), default=0)
    return [axis for axis in alike if alike[axis] < best / 2] if best > _CLEAR_RESEMBLANCE else []


def _long_axes(sample: Array) -> list[int]:
    return [axis for axis, length in enumerate(sample.shape) if length >= SHORTEST_AXIS]


def _shows_measurement(sample: Array, ordered: bool) -> bool:
    levels = len(np.unique(sample[~np.isnan(sample)]))
    axes = _long_axes(sample)
    if levels < 3 or not axes or not any(_is_noisy(sample, axis) for axis in axes):
        return False
    return (ordered and levels > _MOST_CODES) or any(_neighbours_resemble(sample, axis) for axis in axes)


def _is_noisy(sample: Array, axis: int) -> bool:
    """Not so for labels, which change only at borders, nor for grids and models, which are smooth."""
    lines = np.moveaxis(sample, axis, -1)
    steps = np.abs(np.diff(lines))
    moves = steps > 0
    # A noisy sample differs from both its neighbours, so half the changes or more are followed by another.
    if np.count_nonzero(moves[..., 1:] & moves[..., :-1]) <= np.count_nonzero(moves) / 4:
        return False
    roughness = np.abs(np.diff(lines, 4))
    live = moves[..., 1:-2] & ~np.isnan(roughness)
    return bool(live.any() and np.median(roughness[live]) > _SMOOTH * np.median(steps[..., 1:-2][live]))


def _neighbours_resemble(sample: Array, axis: int) -> bool:
    """Tried on single samples, on means that bring out a faint slow signal, and with wild values tamed."""
    filled = np.where(np.isnan(sample), np.nanmedian(sample), sample)
    for values in (_tamed(sample), filled / np.abs(filled).max()):
        lines, count = np.moveaxis(values, axis, -1), np.count_nonzero(~np.isnan(sample))
        while lines.shape[-1] >= SHORTEST_AXIS:
            if abs(_correlation(lines - lines.mean(), -1)) * math.sqrt(count) > _BEYOND_CHANCE:
                return True
            usable = lines[..., : lines.shape[-1] // 8 * 8]
            lines, count = usable.reshape(*lines.shape[:-1], -1, 8).mean(-1), count // 8
    return False


def _tamed(sample: Array) -> Array:
    """With the gaps filled, and the farthest hundredth on each side drawn in."""
    low, middle, high = np.nanpercentile(sample, [1, 50, 99])
    tamed: Array = (np.clip(np.nan_to_num(sample, nan=middle), low, high) - middle) / (high - low or 1)
    return tamed


def _correlation(centred: Array, axis: int) -> float:
    lines = np.moveaxis(centred, axis, -1)
    return float((lines[..., 1:] * lines[..., :-1]).mean() / (np.square(lines).mean() or 1))
