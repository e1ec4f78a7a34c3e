"""Which values of a file's array are denoised, and along which axes."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from suredenoise.batch.settings import Settings
from suredenoise.core.arrays import Region
from suredenoise.core.layout import SHORTEST_AXIS, Layout, choose_layout
from suredenoise.io import FileError, Record

_SPACE = "XYZN"


@dataclass(frozen=True)
class Selection:
    """The values of a record that are to be denoised: all but its alpha planes."""

    index: Region
    data: Any
    layout: Layout

    @property
    def axes(self) -> dict[str, Any]:
        """The arguments of `denoise` that give this layout. With no space, the short first axis stands in."""
        if not self.layout.space_axes:
            return {"axes": int(np.argmin(self.data.shape))}
        return {"axes": self.layout.space_axes, "channel_axis": self.layout.channel_axis}


def _require_axes(part: Record, option: str, axes: tuple[int | str, ...]) -> None:
    letters, count = part.axes.replace("?", ""), part.data.ndim
    for axis in axes:
        if axis not in (*letters, *range(-count, count)):
            names = f"the axes {part.axes}" if letters else "no names for its axes"
            raise FileError(
                f"{option} {axis}: the array has the shape {part.data.shape} and {names}; "
                f"give {'those letters, or ' * bool(letters)}numbers from 0 to {count - 1}"
            )


def require_items(selection: Selection) -> None:
    """Raise unless there are several items or channels to denoise jointly."""
    layout = selection.layout
    if layout.space and math.prod(layout.row_shape) == 1:
        way = "give several files"
        if len(layout.space) > 1:
            way += ", or name the axes within one item, such as --axes -1 for a spectrum in each row"
        raise FileError(f"--joint needs several items, and the array {layout.shape} is one; {way}")


def select(part: Record, settings: Settings) -> Selection:
    letters, index = part.axes, [slice(None)] * part.data.ndim
    colour = letters.find("S")
    if part.alpha:
        index[colour] = slice(-part.alpha)
    data = part.data[*index] if part.alpha else part.data
    _require_axes(part, "--axes", settings.axes or ())
    _require_axes(part, "--channel-axis", () if settings.channel_axis is None else (settings.channel_axis,))
    channel = settings.channel_axis
    if channel is None:
        channel = colour if colour >= 0 else None
    else:
        channel = choose_layout(data.shape, None, channel, tuple(letters)).channel_axis
    axes: Any = settings.axes
    if axes is None and letters.strip("?"):
        space = [axis for axis, letter in enumerate(letters) if letter in _SPACE and axis != channel]
        axes = [axis for axis in space if data.shape[axis] >= SHORTEST_AXIS] or space or None
    layout = choose_layout(data.shape, axes, channel, tuple(letters))
    return Selection(tuple(index), data, layout)
