"""Panels that show a noise model: its level against scale, and against intensity."""

import math

import numpy as np
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D

from suredenoise.core.arrays import Array, energy
from suredenoise.methods import Setting
from suredenoise.methods.frame import choose_transform
from suredenoise.noise import NoiseModel
from suredenoise.plot.images import grey_limits
from suredenoise.plot.style import BLUE, GREEN, GREY, RED, SERIES, style
from suredenoise.plot.view import View, real

_COLOUR_CHANNELS = (RED, GREEN, BLUE)
_BINS = 16
_LEAST_IN_BIN = 12


def draw_noise(view: View, noise: NoiseModel, output: Array, removed: Array, part: SubFigure) -> None:
    """A line for each row of the view, given its `output` and what was `removed` from it."""
    layout = view.layout
    by_scale, by_intensity = part.subplots(1, 2)
    in_colour = view.is_image and len(view.rows) > 1
    levels = np.arange(1, max(choose_transform(Setting(layout.space)).depths) + 1)

    def of_row(values: Array, row: int) -> Array:
        """A raw mosaic has a level for each of its colours, which one line stands for."""
        own = values.reshape(math.prod(layout.row_shape), -1, values.shape[-1])[row]
        largest = own.max() or 1
        pooled: Array = largest * np.sqrt(np.square(own / largest).mean(axis=0))
        return pooled

    by_level = noise.sigma_by_level(len(levels))
    for index, row in enumerate(view.rows):
        colour = (_COLOUR_CHANNELS if in_colour else SERIES)[index]
        by_scale.plot(levels, of_row(by_level, row), "o-", color=colour, markersize=4)
        by_scale.set_xticks(levels)

        edges = np.linspace(*grey_limits(output[index]), _BINS + 1)
        by_intensity.plot(edges, of_row(noise.sigma_by_intensity(edges), row), color=colour)
        by_intensity.plot(
            *_binned(output[index], removed[index], edges), "o", color=colour, markersize=4, mfc="white"
        )

    style(by_scale, "Noise against scale", "Wavelet level (1 is the finest)", "Standard deviation")
    style(by_intensity, "Noise against intensity", "Denoised value")
    for axes in (by_scale, by_intensity):
        axes.set_ylim(0, 1.3 * max(axes.dataLim.y1, 0) or 1)
    keys = [
        Line2D([], [], color=GREY),
        Line2D([], [], color=GREY, marker="o", markersize=4, mfc="white", ls=""),
    ]
    by_intensity.legend(
        keys, ["Model", "Removed (rms)"], ncols=2, loc="upper left", frameon=False, fontsize=8
    )


def _binned(output: Array, removed: Array, edges: Array) -> tuple[Array, Array]:
    """The root mean square of what was removed, at each intensity that has enough samples."""
    present = np.isfinite(removed)
    bins = np.digitize(real(output[present]), edges)
    counts = np.bincount(bins, minlength=len(edges))[1 : len(edges)]
    sums = np.bincount(bins, energy(removed[present]), len(edges))[1 : len(edges)]
    enough = counts >= _LEAST_IN_BIN
    return ((edges[1:] + edges[:-1]) / 2)[enough], np.sqrt(sums[enough] / counts[enough])
