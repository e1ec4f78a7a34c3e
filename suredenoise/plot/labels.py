"""The names and positions that a pandas or xarray object gives its signals."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.plot.view import View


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


def find_labels(data: Any, view: View) -> Labels:
    names = [view.name(row) for row in view.rows]
    index = getattr(data, "index", None)
    if hasattr(data, "dims"):
        index = data.indexes.get(data.dims[view.layout.space_axes[-1]]) if data.dims else None
    elif hasattr(data, "columns"):
        if view.layout.space_axes != (0,):
            return Labels(names)
        numeric = [name for name, dtype in data.dtypes.items() if dtype.kind in "iufc"]
        names = [str(numeric[row]) for row in view.rows]
    if names == [""] and hasattr(index, "dtype") and data.name is not None:
        names = [str(data.name)]
    if index is None or not hasattr(index, "dtype"):
        return Labels(names)
    positions = np.asarray(index.tz_localize(None) if index.dtype.kind == "M" else index)
    return Labels(names).at(positions, "" if index.name is None else str(index.name))
