"""The part of an array that a figure shows: a few signals, or one plane of an image or a stack."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter

from suredenoise.core.arrays import Array
from suredenoise.core.layout import Layout
from suredenoise.plot.style import INK, LITERAL

_MOST_PIXELS = 1024
_MOST_POINTS = 4096


@dataclass(frozen=True)
class View:
    layout: Layout
    rows: range
    """Of the items and channels, counted together."""

    @staticmethod
    def of(layout: Layout, signals: int) -> "View":
        """The first few `signals`, or the middle image with its first three channels if it is in colour."""
        if not layout.space:
            shape = layout.shape or (1,)
            layout = Layout(shape, (int(np.argmax(shape)),), None)
        if len(layout.space) == 1:
            return View(layout, range(min(signals, math.prod(layout.row_shape))))
        first = math.prod(layout.items) // 2 * layout.channels
        return View(layout, range(first, first + (3 if layout.channels in (3, 4) else 1)))

    @property
    def is_image(self) -> bool:
        return len(self.layout.space) > 1

    @property
    def aspect(self) -> float:
        """An image's height over its width, kept within what makes a readable panel."""
        height, width = self.layout.space[-2:]
        return min(max(height / width, 0.3), 1.6)

    def _place(self, row: int) -> dict[int, Any]:
        layout = self.layout
        place = dict(zip(layout.row_axes, map(int, np.unravel_index(row, layout.row_shape)), strict=True))
        return place | {axis: layout.shape[axis] // 2 for axis in layout.space_axes[:-2]}

    def name(self, row: int) -> str:
        """The index of what is shown, such as ``[3, :, :]``, or nothing if that is all there is."""
        place = self._place(row)
        if self.is_image and len(self.rows) > 1:
            place = {axis: at for axis, at in place.items() if axis != self.layout.channel_axis}
        index = ", ".join(str(place.get(axis, ":")) for axis in range(len(self.layout.shape)))
        return f"[{index}]" if place else ""

    def take(self, values: Any) -> Array:
        """The rows in double precision, with NaN for gaps. Skipping pixels keeps the look of the noise."""
        shape = self.layout.shape
        values = values if values.shape else np.reshape(values, shape)
        steps = [math.ceil(length / _MOST_PIXELS) if self.is_image else 1 for length in shape]
        rows = [
            np.asarray(
                values[tuple(place.get(axis, slice(None, None, step)) for axis, step in enumerate(steps))]
            )
            for place in map(self._place, self.rows)
        ]
        taken = np.array(rows, np.result_type(rows[0], np.float64))
        return np.where(np.isfinite(taken), taken, np.nan)

    def draw_image(self, axes: Axes, planes: Array, limits: tuple[float, float], title: str) -> None:
        """Grey or colour `planes` from `take`. Gaps are left blank."""
        scaled = np.clip((real(planes) - limits[0]) / (limits[1] - limits[0]), 0, 1)
        colours = np.broadcast_to(np.nan_to_num(scaled), (3, *scaled.shape[1:]))
        pixels = np.dstack([*colours, np.isfinite(scaled).all(axis=0)])
        axes.imshow(np.uint8(255 * pixels + 0.5), interpolation="nearest", aspect="auto", origin="upper")
        axes.set_box_aspect(self.aspect)
        axes.set_anchor("N")
        axes.set_axis_off()
        axes.set_title(title, loc="left", fontsize=10, color=INK, **LITERAL)


def real(values: Array) -> Array:
    """What is drawn of values: themselves, or their magnitudes if they are complex."""
    return np.abs(values) if values.dtype.kind == "c" else values


def shared_limits(noisy: Array, denoised: Array) -> tuple[float, float]:
    """Black and white for the output, widened where heavy noise would saturate the input."""
    ends = (*grey_limits(denoised), *grey_limits(noisy, percent=5))
    return min(ends), max(ends)


def grey_limits(planes: Array, percent: float = 0.2) -> tuple[float, float]:
    """Black and white, set so that a few hot pixels do not darken the rest."""
    present = real(planes[np.isfinite(planes)])
    if not present.size:
        return 0, 1
    low, high = np.percentile(present[:: present.size // 2**16 | 1], [percent, 100 - percent]).tolist()
    if low == high:
        low, high = present.min(), present.max()
    margin = 0 if low < high else abs(low) or 1
    return low - margin, high + margin


def draw_signal(
    axes: Axes, values: Array, colour: str, positions: Array | None = None, width: float = 0.9
) -> None:
    """A line that keeps every peak of a long signal, by drawing the least and greatest of each run."""
    values = real(values)
    positions = np.arange(len(values)) if positions is None else positions
    if len(values) > _MOST_POINTS:
        starts = np.linspace(0, len(values), _MOST_POINTS // 2, endpoint=False).astype(np.intp)
        values = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)]).ravel()
        positions = positions[starts].repeat(2)
    axes.plot(positions, values, color=colour, linewidth=width, marker="." if len(values) < 50 else "")
    axes.margins(x=0.01)
    if positions.dtype.kind == "M":
        axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))  # type: ignore[no-untyped-call]
