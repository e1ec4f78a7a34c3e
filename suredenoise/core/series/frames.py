"""The series of a pandas data frame, chosen as those of a file are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.series.choice import (
    Choice,
    TwoReadings,
    choose_series,
    direction_of,
)
from suredenoise.core.series.order import MixedSeries, NoSeries
from suredenoise.core.series.roles import KEY_ROWS, Columns


def numeric_places(frame: Any) -> list[int]:
    return [place for place, dtype in enumerate(frame.dtypes) if dtype.kind in "iufc"]


def as_array(frame: Any) -> Array:
    """Numeric columns as one array, with NaN for missing values."""
    if all(isinstance(dtype, np.dtype) for dtype in frame.dtypes):
        return np.asarray(frame.to_numpy())
    kinds = {"c": np.complex128}
    return np.stack(
        [c.to_numpy(kinds.get(c.dtype.kind, np.float64), na_value=np.nan) for _, c in frame.items()], axis=1
    )


@dataclass(frozen=True, eq=False)
class FrameSeries:
    """A frame, and the choice among its columns. The `choice` counts the index as a first column."""

    frame: Any
    choice: Choice

    @classmethod
    def of(cls, frame: Any, argument: str, axes: Any) -> "FrameSeries":
        try:
            return cls(frame, choose_series(_columns(frame), direction_of(axes), in_order=True))
        except NoSeries as cause:
            raise ValueError(
                f"{argument}: {cause}; pass the Series or array that is to be denoised"
            ) from None
        except MixedSeries as cause:
            raise ValueError(
                f"{argument}: {cause}, or give axes=0 to denoise down the rows as they are"
            ) from None
        except TwoReadings as cause:
            raise ValueError(f"{argument}: {cause}; give axes=0 for columns, or axes=1 for rows") from None

    @cached_property
    def places(self) -> list[int]:
        return [index - 1 for index in self.choice.indices]

    @cached_property
    def _complex(self) -> Array:
        """Which of the chosen columns are complex."""
        return np.array([dtype.kind == "c" for dtype in self.frame.dtypes])[self.places]

    @property
    def _is_split(self) -> bool:
        """Beside real columns, which would take on a phase, a complex one goes as two real ones."""
        return bool(self._complex.any() and not self._complex.all() and not self.choice.axis)

    @property
    def labels(self) -> tuple[str, ...]:
        labels = self.choice.labels
        return labels + tuple(
            f"{labels[k]} (imaginary)" for k in np.flatnonzero(self._complex & self._is_split)
        )

    def take(self, frame: Any) -> Array:
        """The chosen cells of this frame, or of one with the same numeric columns."""
        own, numeric = numeric_places(self.frame), numeric_places(frame)
        if len(numeric) != len(own) or len(frame) != len(self.frame):
            return as_array(frame.iloc[:, numeric])
        block = as_array(frame.iloc[:, np.array(numeric)[np.searchsorted(own, self.places)]])
        block = block if self.choice.rows is None else block[self.choice.rows]
        return np.hstack([block.real, block.imag[:, self._complex]]) if self._is_split else block

    @cached_property
    def values(self) -> Array:
        """The series, with NaN for the codes of missing data, and with angles unwound."""
        block, data = self.take(self.frame), self.choice.data
        if self._complex.any() or np.array_equal(block, data, equal_nan=True):
            return block
        return data.astype(np.result_type(block, np.float32))

    def put(self, values: Array) -> Any:
        """This frame with new values. Each column stays real or complex, and nullable if it was."""
        frame, rows = self.frame, slice(None) if self.choice.rows is None else self.choice.rows
        if self._is_split:
            values, imaginary = values[:, : len(self.places)] + 0j, values[:, len(self.places) :]
            values[:, self._complex] += 1j * imaginary
        if self._complex.any():
            block = as_array(frame.iloc[:, self.places]).astype(values.dtype)
            block[rows] = values
        else:
            block = self.choice.whole_columns(*self.choice.changes(values))[1].astype(values.dtype)
        dtypes = frame.dtypes.iloc[self.places].tolist()
        new = type(frame)(block, index=frame.index)
        if len(set(dtypes)) > 1 or not isinstance(dtypes[0], np.dtype):
            columns = {k: _as_kind(new[k], dtype) for k, dtype in enumerate(dtypes)}
            new = type(frame)(columns, index=frame.index)
        denoised = frame.copy()
        if len(self.places) == frame.shape[1]:
            denoised, new.columns, new.attrs = new, frame.columns, frame.attrs
        else:
            denoised.isetitem(self.places, new)
        return denoised


def _as_kind(column: Any, dtype: Any) -> Any:
    if column.dtype.kind == "c" and dtype.kind != "c":
        column = type(column)(column.to_numpy().real, index=column.index)
    if dtype.kind in "fc":
        return column.astype(dtype)
    return column if isinstance(dtype, np.dtype) else column.astype("Float64")


def _columns(frame: Any) -> Columns:
    numeric = numeric_places(frame)
    numbers = np.full((frame.shape[1] + 1, len(frame)), np.nan)
    numbers[np.add(numeric, 1)] = as_array(frame.iloc[:, numeric]).real.T
    rest = {place + 1: frame.iloc[:, place] for place in set(range(frame.shape[1])) - set(numeric)}
    index = frame.index
    if index.dtype.kind not in "iuf":
        rest[0] = index
    elif index.name is not None or not np.array_equal(index, np.arange(len(index))):
        numbers[0] = index.to_numpy(np.float64, na_value=np.nan)
    others = {
        place: cells.to_numpy(f"{cells.dtype.kind}8[us]")
        if cells.dtype.kind in "Mm"
        else np.array([str(cell)[:100] for cell in cells.to_numpy()[:KEY_ROWS]])
        for place, cells in sorted(rest.items())
    }
    return Columns([str(index.name or ""), *map(str, frame.columns)], numbers, others, fixed=[0])
