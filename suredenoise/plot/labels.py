"""The names of the signals in a figure, and where their samples lie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.containers import Contents
from suredenoise.plot.view import View

_MOST_UNEVEN = 0.5
"""How far nine steps in ten may be from the median step, as a share of it, for frequencies to have a unit."""


@dataclass(frozen=True)
class Labels:
    names: list[str]
    """One for each row of the view."""
    positions: Array | None = None
    axis: str = "Sample"

    def at(self, positions: Array, axis: str) -> "Labels":
        """The same with these positions, if they are numbers or times that run one way."""
        if positions.dtype.kind not in "iufMm":
            return self
        if (positions[1:] > positions[:-1]).any() and (positions[1:] < positions[:-1]).any():
            return self
        if positions.dtype.kind == "m":
            return Labels(self.names, positions / np.timedelta64(1, "h"), f"{axis} (hours)".lstrip())
        return Labels(self.names, positions, axis)

    def frequency(self) -> tuple[float, str]:
        """What one cycle per sample amounts to, and the label of such frequencies."""
        positions, unit = self.positions, f"Cycles per unit of {self.axis or 'x'}"
        if positions is not None and len(positions) > 1:
            if positions.dtype.kind == "M":
                positions, unit = (positions - positions[0]) / np.timedelta64(1, "D"), "Cycles per day"
            elif self.axis.endswith(("(s)", "[s]")):
                unit = "Frequency (Hz)"
            steps = np.abs(np.diff(positions.astype(float)))
            step = np.median(steps)
            if step > 0 and np.quantile(np.abs(steps - step), 0.9) <= _MOST_UNEVEN * step:
                return float(1 / step), unit
        return 1, "Cycles per sample"


def find_labels(
    data: Any, contents: Contents, view: View, names: Sequence[str], positions: Any, positions_label: str
) -> Labels:
    """The names and positions given, or else those of a pandas or xarray object."""
    labels, count = _own_labels(data, view), int(np.prod(view.layout.row_shape))
    if len(given := names if len(names) else contents.labels) == count:
        labels = replace(labels, names=[str(given[row]) for row in view.rows])
    elif len(names):
        raise ValueError(f"names must have one entry for each of the {count} signals, not {len(names)}")
    if positions is None:
        return labels
    if np.shape(positions) != tuple(view.shape):
        raise ValueError(f"positions must have one entry for each of the {view.shape[0]} samples")
    return labels.at(np.asarray(positions), positions_label)


def _own_labels(data: Any, view: View) -> Labels:
    names = [view.name(row) for row in view.rows]
    index = getattr(data, "index", None)
    if hasattr(data, "dims"):
        index = data.indexes.get(data.dims[view.layout.space_axes[-1]]) if data.dims else None
    elif hasattr(data, "columns"):
        if view.layout.space_axes != (0,):
            return Labels(names)
        numeric = [name for name, dtype in data.dtypes.items() if dtype.kind in "iufc"]
        names = [str(numeric[row]) for row in view.rows]
    if names == [""] and hasattr(index, "dtype") and getattr(data, "name", None) is not None:
        names = [str(data.name)]
    if index is None or not hasattr(index, "dtype"):
        return Labels(names)
    positions = np.asarray(index.tz_localize(None) if index.dtype.kind == "M" else index)
    return Labels(names).at(positions, "" if index.name is None else str(index.name))
