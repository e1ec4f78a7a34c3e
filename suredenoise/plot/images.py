"""Panels that show an image: the whole of it, and a crop with every pixel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from suredenoise.core.arrays import Array
from suredenoise.plot.style import ORANGE, SPIKE, write
from suredenoise.plot.view import View, Window, busiest, real, window_at

_CROP_SHAPE = (150, 200)
_LEAST_CROPPED = 300
"""An image with no longer side is shown large enough as a whole."""
_MOST_RINGS = 100
_MOST_CHANGES = 60
"""Over a range of more times the typical change, the eye cannot see it."""

Limits = tuple[float, float]


@dataclass(frozen=True)
class Shown:
    """How the versions of one image are shown, so that they can be compared."""

    view: View
    windows: list[Window]
    """The whole, and then the crop if there is one."""

    @staticmethod
    def of(view: View, denoised: Any) -> "Shown":
        if max(view.shape) <= _LEAST_CROPPED:
            return Shown(view, [view.whole])
        steps = [span.step for span in view.whole]
        sides = [math.ceil(side / step) for side, step in zip(_CROP_SHAPE, steps, strict=True)]
        found = busiest(real(view.take(denoised)).mean(axis=0), sides)
        centres = [(span.start + span.stop) * step // 2 for span, step in zip(found, steps, strict=True)]
        return Shown(view, [view.whole, tuple(map(window_at, centres, _CROP_SHAPE, view.shape))])

    @property
    def aspects(self) -> list[float]:
        return [aspect(*(span.stop - span.start for span in window)) for window in self.windows]

    def take(self, values: Any) -> list[Array]:
        return [self.view.take(values, window) for window in self.windows]

    def draw(self, panels: Sequence[Axes], taken: list[Array], limits: Limits, title: str) -> None:
        """A panel for each window, with a frame on the whole that shows where the crop lies."""
        for axes, planes, window in zip(panels, taken, self.windows, strict=True):
            draw_image(axes, planes, limits, window)
        write(panels[0].set_title, title, 10, 48, loc="left")
        for rows, columns in self.windows[1:]:
            corner = columns.start - 0.5, rows.start - 0.5
            size = columns.stop - columns.start, rows.stop - rows.start
            panels[0].add_patch(Rectangle(corner, *size, fill=False, edgecolor=ORANGE, linewidth=1.2))

    def mark(self, panels: Sequence[Axes], spikes: Array) -> None:
        """Ring the pixels at some rows and columns, or dot them where rings would cover the panel."""
        for axes, window in zip(panels, self.windows, strict=True):
            inside = [(span.start <= at) & (at < span.stop) for span, at in zip(window, spikes, strict=True)]
            rows, columns = spikes[:, inside[0] & inside[1]]
            size = 7 if len(rows) <= _MOST_RINGS else max(20 / math.sqrt(len(rows)), 0.2)
            look: dict[str, Any] = SPIKE | {"markersize": size, "mew": min(size, 0.8), "rasterized": True}
            axes.plot(columns, rows, **look)


def aspect(height: int, width: int) -> float:
    """A panel's height over its width, kept within what is readable."""
    return min(max(height / width, 0.3), 1.6)


def draw_image(axes: Axes, planes: Array, limits: Limits, window: Window) -> None:
    """Grey or colour `planes`, at the coordinates of their window. Gaps are left blank."""
    scaled = np.clip((real(planes) - limits[0]) / (limits[1] - limits[0]), 0, 1)
    colours = np.broadcast_to(np.nan_to_num(scaled), (3, *scaled.shape[1:]))
    pixels = np.uint8(255 * np.dstack([*colours, np.isfinite(scaled).all(axis=0)]) + 0.5)
    rows, columns = window
    extent = (columns.start - 0.5, columns.stop - 0.5, rows.stop - 0.5, rows.start - 0.5)
    axes.imshow(pixels, interpolation="nearest", aspect="auto", origin="upper", extent=extent)
    axes.set_autoscale_on(False)
    axes.set_box_aspect(aspect(rows.stop - rows.start, columns.stop - columns.start))
    axes.set_anchor("N")
    axes.set_axis_off()


def shared_limits(noisy: Array, denoised: Array) -> Limits:
    """Black and white for the output, widened where heavy noise would saturate the input.

    A few stars or tracks are left to saturate, where their range would hide the noise in all the rest.
    """
    (low, high), changes = grey_limits(denoised), np.abs(noisy - denoised)
    if (changes > 0).any():
        most = max(
            2 * (grey_limits(denoised, percent=2)[1] - low), _MOST_CHANGES * np.median(changes[changes > 0])
        )
        high = min(high, low + float(most))
    ends = (low, high, *grey_limits(noisy, percent=5))
    return min(ends), max(ends)


def grey_limits(planes: Array, percent: float = 0.2) -> Limits:
    """Black and white, set so that a few hot pixels do not darken the rest."""
    present = real(planes[np.isfinite(planes)])
    if not present.size:
        return 0, 1
    low, high = np.percentile(present[:: present.size // 2**16 | 1], [percent, 100 - percent]).tolist()
    if low == high:
        low, high = present.min(), present.max()
    margin = 0 if low < high else abs(low) or 1
    return low - margin, high + margin
