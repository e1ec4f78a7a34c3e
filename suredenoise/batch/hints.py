"""Cheap trials that tell when another option would do much better."""

from typing import Any

import numpy as np

from suredenoise.api import analyze
from suredenoise.core.arrays import Region
from suredenoise.core.layout import SHORTEST_AXIS, Layout
from suredenoise.core.lazy_array import loaded
from suredenoise.result import Result

_MOST_FRAMES = 16
_CROP_SAMPLES = 48**2
_MUCH = 1
"""In decibels."""


def central(layout: Layout, more: dict[int, int] | None = None) -> Region:
    """A small crop of the middle item, with `more` samples along the axes that it names."""
    sides = dict.fromkeys(layout.space_axes, round(_CROP_SAMPLES ** (1 / len(layout.space)))) | (more or {})
    kept = [min(sides.get(axis, 1), length) for axis, length in enumerate(layout.shape)]
    return tuple(slice((n - k) // 2, (n + k) // 2) for n, k in zip(layout.shape, kept, strict=True))


def through_time(data: Any, letters: str, layout: Layout, result: Result) -> str | None:
    """The advice to denoise a series of images through time too, if SURE favours that on a central crop."""
    series = [a for a in layout.item_axes if letters[a] in "TI" and layout.shape[a] >= SHORTEST_AXIS]
    if not series or len(layout.space) < 2 or result.risk is None:
        return None
    crop = loaded(data[central(layout, {series[0]: _MOST_FRAMES})])
    apart = analyze(crop, noise="white", axes=layout.space_axes, workers=1)
    if not apart.risk:
        return None
    axes = sorted([series[0], *layout.space_axes])
    together = analyze(crop, sigma=np.sqrt(np.mean(np.square(apart.noise.sigma))), axes=axes, workers=1)
    if together.risk is None or together.risk * 10 ** (_MUCH / 10) > apart.risk:
        return None
    option = "".join(letters[axis] for axis in axes)
    return f"Neighbouring frames are alike, so denoising across them with --axes {option} would gain much."
