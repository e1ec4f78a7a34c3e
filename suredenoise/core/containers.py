"""Taking the values out of the caller's container, and putting the result back in one like it.

A container's library is looked up among the modules already imported, so none is ever imported here.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from suredenoise.core.lazy_array import LazyArray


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
    columns: tuple[int, ...] = ()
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
        contents = _frame(data, argument)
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


def _frame(frame: Any, argument: str) -> Contents:
    """The numeric columns, each a signal of its own. Text, dates and flags pass through."""
    numeric = [index for index, dtype in enumerate(frame.dtypes) if dtype.kind in "iufc"]
    if not numeric:
        raise TypeError(f"{argument} has no numeric column")
    block = frame.iloc[:, numeric]
    plain = all(isinstance(dtype, np.dtype) for dtype in block.dtypes)

    def wrap(values: Any) -> Any:
        if len(numeric) == frame.shape[1]:
            denoised = type(frame)(values, index=frame.index, columns=frame.columns)
            denoised.attrs = frame.attrs
            return denoised
        denoised = frame.copy()
        denoised.isetitem(numeric, values)
        return denoised

    return Contents(
        block.to_numpy() if plain else block.to_numpy(np.float64, na_value=np.nan), wrap, default_axes=0
    )
