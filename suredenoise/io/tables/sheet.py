"""A table as plain rows, on its way from one format to another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.record import FileError, Record


@dataclass(frozen=True)
class Sheet:
    """Every row of a page, of which those numbered in `body` are data, under the column names `names`.

    A cell is None, text, a number, a truth value, a date or a time. `tables` counts the tables on the page;
    `body` and `names` are those of the first.
    """

    name: str
    rows: Sequence[Sequence[Any]]
    names: Sequence[str]
    body: Sequence[int]
    tables: int = 1


@runtime_checkable
class Convertible(Protocol):
    """What a table format keeps under ``metadata["source"]``."""

    def sheets(self, arrays: Sequence[Array]) -> list[Sheet]:
        """The whole file, with `arrays` in place of the values that were read."""


def new_values(record: Record) -> list[Array]:
    """The values of each part as float64, with NaN where they are masked."""
    if any(part.data.dtype.kind not in "biuf" for part in record.parts):
        raise FileError("a table holds only real numbers; write these values to .npy")
    return [np.ma.filled(part.data.astype(np.float64, copy=False), np.nan) for part in record.parts]


def sheets_of(record: Record) -> list[Sheet]:
    """The pages of a record from any format."""
    arrays = new_values(record)
    if isinstance(source := record.metadata.get("source"), Convertible):
        return source.sheets(arrays)
    return [_array_sheet(part, values) for part, values in zip(record.parts, arrays, strict=True)]


def only_sheet(record: Record) -> Sheet:
    """The page of a record, for a format that holds one."""
    sheets = [sheet for sheet in sheets_of(record) if sheet.tables]
    if len(sheets) > 1:
        raise FileError(f"the input has {len(sheets)} tables, and this format holds one; write .xlsx")
    return sheets[0]


def _array_sheet(part: Record, values: Array) -> Sheet:
    if values.ndim not in (1, 2):
        raise FileError(f"a table holds 1 or 2 dimensions, and this array has {values.ndim}")
    if part.data.dtype.kind in "iu" and not np.ma.is_masked(part.data):
        values = np.asarray(part.data)
    elif part.data.dtype == np.float32:
        values = values.astype(np.float32).astype(str).astype(np.float64)  # 0.1, not 0.10000000149.
    values = values.T if part.axes == "CN" else values.reshape(len(values), -1)
    width = values.shape[1]
    header = [list(part.labels)] if len(part.labels) == width else []
    body = range(len(header), len(header) + len(values))
    return Sheet(part.name, header + values.tolist(), header[0] if header else [""] * width, body)
