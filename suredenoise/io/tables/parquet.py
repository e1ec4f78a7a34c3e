"""Parquet files."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from suredenoise.core.arrays import Array
from suredenoise.io.limits import require_memory
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.tables.columns import (
    KEY_ROWS,
    NoTable,
    Selection,
    as_record,
    column_label,
    select_columns,
)
from suredenoise.io.tables.grid import MISSING, kind_of_text
from suredenoise.io.tables.sheet import Sheet, new_values, only_sheet

NOTES_KEY = b"suredenoise.notes"
"""The schema metadata that holds a converted file's titles, settings and units, as a JSON list of rows."""


@dataclass(frozen=True, eq=False)
class _Parquet:
    table: Any
    selection: Selection
    compression: str
    row_group_size: int

    def updated(self, data: Array) -> Any:
        """The table with new values. A column of integers that changes becomes float64."""
        table, changed = self.table, self.selection.changed(data)
        for k, index in enumerate(self.selection.indices):
            if not changed[:, k].any():
                continue
            field, old = table.field(index), table.column(index)
            if not pa.types.is_floating(field.type):
                field = field.with_type(pa.float64())
                table = _retype_for_pandas(table, field.name)
            before = _array(old)
            values = np.where(changed[:, k], data[:, k], before).astype(field.type.to_pandas_dtype())
            nulls = old.is_null().to_numpy(zero_copy_only=False) & ~changed[:, k]
            table = table.set_column(index, field, pa.array(values, field.type, mask=nulls))
        return table

    def sheets(self, arrays: Sequence[Array]) -> list[Sheet]:
        table = self.updated(*arrays)
        rows = [table.column_names, *zip(*map(_python_values, table.columns), strict=True)]
        return [Sheet("", rows, table.column_names, range(1, len(rows)))]


def read(path: Path, options: ReadOptions) -> Record:
    """Read the measured columns."""
    with path.open("rb") as stream:
        try:
            file = pq.ParquetFile(stream)
            require_memory([((file.metadata.num_rows, file.metadata.num_columns), np.float64)])
            table = file.read()
        except (pa.ArrowException, OSError) as error:
            raise FileError(f"not a readable Parquet file: {error}") from error
    if not (table.num_rows and table.num_columns):
        raise NoTable("the table is empty")
    index = (table.schema.pandas_metadata or {}).get("index_columns", ())
    fixed = [i for i, name in enumerate(table.column_names) if name in index]
    selection = select_columns(table.column_names, [_array(c) for c in table.columns], options, fixed=fixed)
    group = file.metadata.row_group(0)
    compression = group.column(0).compression.replace("UNCOMPRESSED", "NONE")
    source = _Parquet(table, selection, compression, group.num_rows or table.num_rows)
    return as_record([("", selection)], "parquet", {"source": source})


def write(path: Path, record: Record) -> None:
    """Write the table that the record came from with its new values, or else a new one."""
    source = record.metadata.get("source")
    if isinstance(source, _Parquet):
        table = source.updated(*new_values(record))
        pq.write_table(table, path, compression=source.compression, row_group_size=source.row_group_size)
    else:
        pq.write_table(_from_sheet(only_sheet(record)), path)


def _array(column: Any) -> Array:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return np.asarray(column.to_numpy(), np.float64)
    if (
        pa.types.is_timestamp(column.type)
        or pa.types.is_date(column.type)
        or pa.types.is_duration(column.type)
    ):
        return np.asarray(column.to_numpy())
    return np.array([str(cell) for cell in column[:KEY_ROWS]])


def _retype_for_pandas(table: Any, name: str) -> Any:
    """Or pandas would cast the column back to its nullable integer type."""
    if not (described := table.schema.pandas_metadata):
        return table
    for column in described["columns"]:
        if column.get("field_name") == name:
            column.update(pandas_type="float64", numpy_type="float64")
    return table.replace_schema_metadata(table.schema.metadata | {b"pandas": json.dumps(described)})


def _python_values(column: Any) -> list[Any]:
    if column.type == pa.float32():  # 0.1, not 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_timestamp(column.type):
        try:
            column = column.cast(pa.timestamp("us", column.type.tz))
        except pa.ArrowInvalid:  # Python's times have no nanoseconds.
            column = column.cast(pa.string())
    return list(column.to_pylist())


def _from_sheet(sheet: Sheet) -> Any:
    if sheet.tables > 1:
        raise FileError(f"the input has {sheet.tables} tables, and Parquet holds one; write .xlsx or .csv")
    body = [sheet.rows[i] for i in sheet.body]
    columns = [
        [row[i] if i < len(row) else None for row in body] for i in range(max(map(len, body), default=0))
    ]
    while len(columns) > len(sheet.names) and all(cell is None for cell in columns[-1]):
        columns.pop()
    given = [*sheet.names, *[""] * len(columns)]
    labels = [column_label(given, i) for i in range(len(columns))]
    names = [label if label not in labels[:i] else f"{label} ({i + 1})" for i, label in enumerate(labels)]
    others = (sheet.rows[i] for i in sorted(set(range(len(sheet.rows))) - set(sheet.body)))
    notes = [list(row) for row in others if any(cell is not None for cell in row) and list(row) != names]
    metadata = {NOTES_KEY: json.dumps(notes, default=str)} if notes else None
    return pa.table([_column(cells) for cells in columns], names=names, metadata=metadata)


def _column(cells: list[Any]) -> Any:
    """Cells of one type as that type, with null for markers such as n/a. A mixture becomes text."""
    values = [None if isinstance(cell, str) and kind_of_text(cell) == MISSING else cell for cell in cells]
    if not any(isinstance(value, str) for value in values):
        try:
            return pa.array(values)
        except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
            pass
    blank = (cell is None or (isinstance(cell, float) and math.isnan(cell)) for cell in cells)
    return pa.array(
        [None if empty else str(cell) for cell, empty in zip(cells, blank, strict=True)], pa.string()
    )
