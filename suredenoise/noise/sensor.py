"""The noise of a raw mosaic: white, with one line from the intensity to the variance for all four filters.

Each filter sees every other pixel, so fine texture folds over and looks like noise. Knowing the noise's form,
the fit can take the highest line that no part of the frame contradicts.
"""

from dataclasses import replace

import numpy as np

from suredenoise.core.arrays import LEADING, Array
from suredenoise.noise import notes
from suredenoise.noise.blocks import averaging, cut, numbers
from suredenoise.noise.channels import choose_basis
from suredenoise.noise.level import Level
from suredenoise.noise.model import NoiseModel
from suredenoise.noise.planes import main_axes
from suredenoise.noise.sample import Sample

_ORDER = numbers(2).sum(axis=0)
_HIGH = _ORDER >= 8
_BANDS = averaging(np.stack([(_ORDER >= 2) & ~_HIGH, _HIGH]))
_MOST_BINS, _LEAST_IN_BIN = 10, 32
_FLATTEST, _LEAST_FLAT = 0.03, 4
_NEARLY_FLAT = 1.15
_RISES = np.append(1, np.geomspace(1.15, 3000, 120))
"""The variance of the brightest blocks over that of the darkest."""
_EVEN_MARGIN = 0.04
_UNCERTAINTY = 0.04


def fit_sensor(stack: Array, missing: Array | None, may_rise: bool) -> NoiseModel:
    """The model of each item of a finite stack with a mosaic's four channels."""
    form = stack.shape[:2]
    sample = Sample.of(stack, missing, main_axes(stack.shape[LEADING:]))
    bands = (_BANDS @ sample.blocks.power).astype(np.float64) * np.square(sample.unit)[:, None, None]
    # Saturation cuts the noise off.
    is_top = sample.values == sample.values.max(axis=(1, 2, 3), keepdims=True)
    live = sample.live & (cut(is_top).sum(axis=1) < 2)
    by_item = (x.reshape(len(stack), -1) for x in (sample.blocks.mean, bands[:, 0], bands[:, 1], live))
    darkest, brightest, least, most = np.transpose(
        [_line(*each, may_rise=may_rise) for each in zip(*by_item, strict=True)]
    )
    scale = np.sqrt(least)[:, None].repeat(form[1], axis=1)
    model = NoiseModel(scale, _UNCERTAINTY * (scale > 0))
    if (most > least).any():
        lines = [
            Level.line(gain := (top / low - 1) / (stop - start), 1 - gain * start, (start, stop))
            if top > low
            else Level.flat(1)
            for start, stop, low, top in zip(darkest, brightest, least, most, strict=True)
        ]
        level = Level.concatenate(lines).map(lambda part: part.repeat(form[1], axis=0))
        model = replace(model, level=level).lit_by(stack)
    is_wild = sample.wild.reshape(form).any(axis=1) & (least > 0)
    noted = {
        note: about for note, about in ((notes.NOISE_FREE, least == 0), (notes.WILD, is_wild)) if about.any()
    }
    wild = sample.limit.reshape(form) if is_wild.any() else None
    return replace(model, basis=choose_basis(stack, model.scale), notes=tuple(noted), noted=noted, wild=wild)


def _line(mean: Array, low: Array, high: Array, live: Array, *, may_rise: bool) -> tuple[float, ...]:
    """Two intensities and the variance at each, from the blocks of one item."""
    live = live & (high > 0)
    if not live.any():
        return 0, 1, 0, 0
    mean, low, high = mean[live], low[live], high[live]
    order = np.argsort(mean)
    bins = np.array_split(order, np.clip(len(order) // _LEAST_IN_BIN, 1, _MOST_BINS))
    places, variances, counts = np.transpose([_flattest(mean[at], low[at], high[at]) for at in bins])
    span = places[-1] - places[0]
    rises = _RISES if may_rise and span > 0 else _RISES[:1]
    shapes = 1 + np.outer(rises - 1, (places - places[0]) / (span or 1))
    doubt = 2 * np.sqrt(2 / (_HIGH.sum() * counts)) + 0.02
    ratios = variances / shapes
    ceiling = (ratios * (1 + doubt)).min(axis=1, keepdims=True)
    # Bins that hold only texture lie above the line, and have no say in its height.
    weights = counts * (ratios <= ceiling * (1 + doubt))
    levels = (ratios * weights).sum(axis=1) / weights.sum(axis=1)
    fits = np.log(ceiling * shapes).mean(axis=1) + _EVEN_MARGIN * (rises == 1)
    best = fits.argmax()
    return places[0], places[-1], levels[best], levels[best] * rises[best]


def _flattest(mean: Array, low: Array, high: Array) -> tuple[float, float, int]:
    """The intensity, the variance and the number of the blocks whose lower frequencies show least detail."""
    limit = lowest = np.sort(low)[min(max(int(_FLATTEST * len(low)), _LEAST_FLAT), len(low)) - 1]
    for _ in range(3):
        flat = low <= limit
        limit = max(lowest, _NEARLY_FLAT * (variance := high[flat].mean()))
    # Where even these have more at lower frequencies, some of the rest is detail too.
    return mean[flat].mean(), variance * min(_NEARLY_FLAT * variance / low[flat].mean(), 1) ** 0.5, flat.sum()
