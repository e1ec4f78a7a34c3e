"""What a reader hands over and a writer takes back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array


class FileError(ValueError):
    """A file cannot be read or written as asked. The message names the cause."""


@dataclass(frozen=True)
class ReadOptions:
    """Choices that settle how a file is read."""

    columns: tuple[str, ...] | None = None
    """Names or 1-based numbers of the columns to denoise. By default, every measured column."""
    sigma_columns: tuple[str, ...] | None = None
    """The columns that hold error bars: one for all denoised columns, or one for each."""
    decimal: str | None = None
    separator: str | None = None
    encoding: str | None = None
    datasets: tuple[str, ...] | None = None
    """Names of the arrays to denoise in a file that holds several. By default, every measurement."""
    lazy_above: float = math.inf
    """Data of more bytes than this, as floats, stays on disk where its format allows, even if it fits."""
    axes: tuple[int | str, ...] | None = None
    """Which way a table's series run: ``(0,)`` down the columns, ``(1,)`` along the rows."""


@dataclass(frozen=True, eq=False)
class Record:
    """An array from a file, with what is needed to write the same kind of file again.

    Attributes
    ----------
    data
        The values, in the file's own type. Missing values are NaN or masked. For a file that is too large
        for memory they are a `LazyArray`. A record to be written may hold a Dask or Zarr array too.
    axes
        One letter for each axis: ``X``, ``Y``, ``Z`` space; ``N`` the samples of a signal; ``T`` time in an
        image series; ``S`` colour; ``C`` channels or columns; ``I`` pages; ``?`` not stated.
    metadata
        The format's own description of the file.
    format
        The name of the format that `metadata` belongs to.
    name
        What the array is called, in a file that holds several.
    labels
        The names along the ``C`` axis.
    alpha
        How many of the last entries along ``S`` are not colour, and are left as they are.
    breaks
        Positions along ``N`` where a new stretch begins, after a long gap in time.
    positions, positions_label
        Where the samples along ``N`` lie, such as a table's x column, and its name with its unit.
    rate
        The samples in a second, for a recording without `positions`.
    sigma, sigma_name
        The noise level of each sample, from error bars or the file's own variance, and what the file calls
        them. It is lazy if `data` is.
    left
        The names of the file's arrays or columns that are in no part, and are left as they are.
    notes
        What the user should be told about how the part was read. `write` passes them on.
    others
        The file's further arrays: series, HDUs, sheets or blocks.
    """

    data: Any
    axes: str
    metadata: Mapping[str, Any] = field(default_factory=dict, repr=False)
    format: str = ""
    name: str = ""
    labels: tuple[str, ...] = ()
    alpha: int = 0
    breaks: tuple[int, ...] = ()
    positions: Array | None = field(default=None, repr=False)
    positions_label: str = ""
    sigma: Any = None
    others: tuple["Record", ...] = ()
    rate: float | None = None
    sigma_name: str = ""
    left: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def parts(self) -> tuple["Record", ...]:
        """Every array of the file, this one first."""
        return (self, *self.others)

    def x_axis(self) -> tuple[Array, str] | None:
        """The position of each sample of a signal, and a label for them, if the file states them."""
        if self.positions is not None:
            return self.positions, self.positions_label
        if self.rate and "N" in self.axes:
            return np.arange(self.data.shape[self.axes.index("N")]) / self.rate, "time (s)"
        return None

    def with_data(self, *arrays: Any) -> "Record":
        """The same record with new values: one array for each of `parts`."""
        parts: Sequence[Record] = [replace(p, data=a) for p, a in zip(self.parts, arrays, strict=True)]
        return replace(parts[0], others=tuple(parts[1:]))
