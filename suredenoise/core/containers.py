"""Taking the values out of the caller's container, and putting the result back in one like it.

A container's library is looked up among the modules already imported, so none is ever imported here.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from suredenoise.core.lazy_array import LazyArray

if TYPE_CHECKING:
    from suredenoise.core.series.frames import FrameSeries


@dataclass(frozen=True)
class Contents:
    values: Any
    """A NumPy array with NaN for what is missing, or a lazy array."""
    wrap: Callable[[Any], Any] = lambda values: values
    axis_names: tuple[Any, ...] = ()
    default_axes: int | None = None
    labels: tuple[str, ...] = ()
    """The name of each series of a data frame."""
    notes: tuple[str, ...] = ()
    series: "FrameSeries | None" = None
    """Where in a data frame the values come from."""

    @property
    def is_lazy(self) -> bool:
        return not isinstance(self.values, np.ndarray)


def output_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Single precision where it holds the input exactly, and otherwise double."""
    if dtype.kind == "c":
        return np.dtype(np.complex64 if dtype.itemsize <= 8 else np.complex128)
    return np.dtype(np.float32 if dtype.itemsize <= (4 if dtype.kind == "f" else 2) else np.float64)


def _is_a(data: Any, module: str, name: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def unwrap(data: Any, argument: str = "data", *, axes: Any = None, like: Contents | None = None) -> Contents:
    """The numbers in an array, list, masked array, pandas or xarray object, or Dask or Zarr array.

    Of a data frame, only the measured series are taken. They run along `axes`, if that is given. A frame that
    goes with another, such as its reference, gives the same cells as the one that it is `like`.
    """
    if _is_a(data, "pandas", "DataFrame"):
        contents = _frame(data, argument, axes, like)
    elif _is_a(data, "pandas", "Series"):
        contents = Contents(_column(data), lambda values: _like_column(data, values))
    elif _is_a(data, "xarray", "DataArray"):
        contents = Contents(
            unwrap(data.data, argument).values, lambda values: _like_labelled(data, values), data.dims
        )
    elif _is_a(data, "numpy.ma", "MaskedArray"):
        contents = _masked(data, argument)
    elif _is_a(data, "dask.array", "Array") or _is_a(data, "zarr", "Array") or isinstance(data, LazyArray):
        contents = Contents(data)
    else:
        try:
            contents = Contents(np.asarray(data))
        except ValueError as error:
            raise ValueError(f"{argument} must be a rectangular array of numbers: {error}") from None
    dtype, shape = np.dtype(contents.values.dtype), contents.values.shape
    if dtype.kind not in "iufc":
        raise TypeError(f"{argument} must hold integers, floats or complex numbers, not {dtype}")
    if any(length != length for length in shape):
        raise ValueError(f"{argument} has chunks of unknown size; call its compute_chunk_sizes() first")
    if 0 in shape:
        raise ValueError(
            f"{argument} is empty: its shape is {shape}, and every axis needs at least one sample"
        )
    return contents


def _masked(data: Any, argument: str) -> Contents:
    plain, mask = unwrap(data.data, argument).values, np.ma.getmaskarray(data)

    def wrap(values: Any) -> Any:
        np.copyto(values, plain, where=mask)
        return np.ma.MaskedArray(values, mask.copy(), fill_value=data.fill_value, hard_mask=data.hardmask)

    return Contents(np.where(mask, np.nan, plain.astype(output_dtype(plain.dtype), copy=False)), wrap)


def _column(series: Any) -> Any:
    if isinstance(series.dtype, np.dtype) or series.dtype.kind not in "iuf":
        return series.to_numpy()
    return series.to_numpy(np.float64, na_value=np.nan)


def _like_column(series: Any, values: Any) -> Any:
    column = type(series)(values, index=series.index, name=series.name)
    column.attrs = series.attrs
    return column


def _like_labelled(data: Any, values: Any) -> Any:
    labelled = data.copy(data=values)
    # Saving with the input's integer packing would round the result.
    for packing in ("dtype", "scale_factor", "add_offset", "_FillValue"):
        labelled.encoding.pop(packing, None)
    return labelled


def _frame(frame: Any, argument: str, axes: Any, like: Contents | None) -> Contents:
    """The measured series. Text, dates, axes and flags pass through."""
    from suredenoise.core.series.frames import FrameSeries, as_array, numeric_places

    numeric = numeric_places(frame)
    if not numeric:
        raise TypeError(f"{argument} has no numeric column")
    if like and like.series:
        return Contents(like.series.take(frame))
    if like or not len(frame):
        return Contents(as_array(frame.iloc[:, numeric]))
    series = FrameSeries.of(frame, argument, axes)
    left = [str(frame.columns[place]) for place in sorted(set(numeric) - set(series.places))]
    notes = [f"Columns that are no measured series were left as they are: {', '.join(left[:12])}."] * bool(
        left
    )
    if series.choice.axis and axes is None:
        notes.append("Each row is a spectrum, and was denoised along itself.")
    return Contents(series.values, series.put, (), series.choice.axis, series.labels, tuple(notes), series)
