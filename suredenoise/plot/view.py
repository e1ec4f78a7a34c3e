"""The part of an array that a figure shows: a few signals, or one plane of an image or a stack."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.layout import Layout

_MOST_PIXELS = 1024

Window = tuple[slice, ...]
"""A span along each axis that is shown."""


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
    def axes(self) -> list[int]:
        """Those that are shown: the two longest in space, and among equals the later."""
        return sorted(sorted(self.layout.space_axes, key=lambda axis: self.layout.shape[axis])[-2:])

    @property
    def shape(self) -> list[int]:
        return [self.layout.shape[axis] for axis in self.axes]

    @property
    def whole(self) -> Window:
        """All of a signal, or as much of an image as a panel holds. Skipping keeps the look of the noise."""
        return tuple(slice(0, n, math.ceil(n / _MOST_PIXELS) if self.is_image else 1) for n in self.shape)

    def index(self, row: int) -> tuple[int, ...]:
        """A row's place along the item and channel axes."""
        return tuple(map(int, np.unravel_index(row, self.layout.row_shape)))

    def _place(self, row: int) -> dict[int, int]:
        layout = self.layout
        middles = {axis: layout.shape[axis] // 2 for axis in layout.space_axes if axis not in self.axes}
        return dict(zip(layout.row_axes, self.index(row), strict=True)) | middles

    def name(self, row: int) -> str:
        """The index of what is shown, such as ``[3, :, :]``, or nothing if that is all there is."""
        place = self._place(row)
        if self.is_image and len(self.rows) > 1:
            place = {axis: at for axis, at in place.items() if axis != self.layout.channel_axis}
        index = ", ".join(str(place.get(axis, ":")) for axis in range(len(self.layout.shape)))
        return f"[{index}]" if any(self.layout.shape[axis] > 1 for axis in place) else ""

    def take(self, values: Any, window: Window | None = None) -> Array:
        """The rows in double precision, with NaN for gaps."""
        values = values if values.shape else np.reshape(values, self.layout.shape)
        spans = dict(zip(self.axes, window or self.whole, strict=True))
        rows = [
            values[tuple(at for _, at in sorted((spans | self._place(row)).items()))] for row in self.rows
        ]
        taken = np.array([np.asarray(row) for row in rows], np.result_type(rows[0].dtype, np.float64))
        masked = np.array([np.ma.getmaskarray(row) for row in rows])
        return np.where(np.isfinite(taken) & ~masked, taken, np.nan)

    def marked(self, mask: Any) -> list[Array]:
        """For each row, the coordinates along the shown axes at which a mask of the data's shape is set."""
        if mask is None or not mask.shape:
            return [np.empty((len(self.axes), 0), np.intp)] * len(self.rows)
        found = np.array(mask.nonzero())
        places = [self._place(row) for row in self.rows]
        inside = [np.equal(found[list(at)].T, list(at.values())).all(axis=1) for at in places]
        return [found[self.axes][:, each] for each in inside]


def real(values: Array) -> Array:
    """What is drawn of values: themselves, or their magnitudes if they are complex."""
    return np.abs(values) if values.dtype.kind == "c" else values


def busiest(values: Array, sides: list[int]) -> Window:
    """The window around the densest detail, which is where denoising has most to spoil."""
    values = np.nan_to_num(real(values), nan=np.nanmedian(real(values)) if np.isfinite(values).any() else 0)
    detail = np.zeros(values.shape)
    for axis, side in enumerate(sides):
        # The bend over several samples, which a peak has more of than a slope or the noise that is left.
        lag, along = side // 16 + 1, np.moveaxis(values, axis, 0)
        if len(along) > 2 * lag:
            bend = along[: -2 * lag] - 2 * along[lag:-lag] + along[2 * lag :]
            np.moveaxis(detail, axis, 0)[lag:-lag] += np.abs(bend)
    for _ in range(2):  # two running sums of half the length weigh the samples as a triangle
        for axis, side in enumerate(sides):
            sums = np.moveaxis(np.cumsum(detail, axis=axis), axis, 0)
            at, reach = np.arange(len(sums)), side // 4 + 1
            around = sums[np.minimum(at + reach, len(sums) - 1)] - sums[np.maximum(at - reach, 0)]
            detail = np.moveaxis(around, 0, axis)
    centre = np.unravel_index(np.argmax(detail), values.shape)
    return tuple(window_at(int(at), side, n) for at, side, n in zip(centre, sides, values.shape, strict=True))


def window_at(centre: int, side: int, length: int) -> slice:
    start = max(min(centre - side // 2, length - side), 0)
    return slice(start, min(start + side, length))
