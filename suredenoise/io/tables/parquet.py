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
from suredenoise.core.series.choice import Choice
from suredenoise.core.series.roles import KEY_ROWS, Columns
from suredenoise.io.limits import require_memory
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.tables.columns import NoTable, as_record, changes, select_columns
from suredenoise.io.tables.grid import MISSING, kind_of_text
from suredenoise.io.tables.sheet import Sheet, new_values, only_sheet

NOTES_KEY = b"suredenoise.notes"
"""The schema metadata that holds a converted file's titles, settings and units, as a JSON list of rows."""


@dataclass(frozen=True, eq=False)
class _Parquet:
    table: Any
    choice: Choice
    storage: dict[str, Any]
    """The arguments with which `pq.write_table` stores it as it was."""

    def updated(self, data: Array) -> Any:
        """The table with new values. A column of integers that changes becomes float64."""
        changed, values = self.choice.whole_columns(*changes(self.choice, data))
        fields, columns, widened = list(self.table.schema), self.table.columns, set()
        for index, new, cells in zip(self.choice.indices, values.T, changed.T, strict=True):
            if not cells.any():
                continue
            if not pa.types.is_floating(fields[index].type):
                fields[index] = fields[index].with_type(pa.float64())
                widened.add(fields[index].name)
            kind, nulls = fields[index].type, columns[index].null_count
            mask = columns[index].is_null().to_numpy(zero_copy_only=False) & ~cells if nulls else None
            columns[index] = pa.array(new.astype(kind.to_pandas_dtype()), kind, mask=mask)
        return pa.table(columns, schema=pa.schema(fields, _metadata(self.table.schema, widened)))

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
            int96 = any(column.physical_type == "INT96" for column in file.schema)
            table = _read_int96(stream, file) if int96 else file.read()
        except (pa.ArrowException, OSError) as error:
            raise FileError(f"not a readable Parquet file: {error}") from error
    if not (table.num_rows and table.num_columns):
        raise NoTable("the table is empty")
    names, index = table.column_names, (table.schema.pandas_metadata or {}).get("index_columns", ())
    fixed = [i for i, name in enumerate(names) if name in index]
    choice = select_columns(Columns.of(names, [_array(c) for c in table.columns], fixed), options)
    group = file.metadata.row_group(0)
    storage = {
        "compression": group.column(0).compression.replace("UNCOMPRESSED", "NONE"),
        "row_group_size": group.num_rows or table.num_rows,
        "use_deprecated_int96_timestamps": int96,
    }
    source = _Parquet(table, choice, storage)
    return as_record([("", choice)], "parquet", {"source": source})


def write(path: Path, record: Record) -> None:
    """Write the table that the record came from with its new values, or else a new one."""
    source = record.metadata.get("source")
    if isinstance(source, _Parquet):
        pq.write_table(source.updated(*new_values(record)), path, **source.storage)
    else:
        pq.write_table(_from_sheet(only_sheet(record)), path)


def _read_int96(stream: Any, file: Any) -> Any:
    """INT96 holds nanoseconds of any year. In 64 bits they wrap round outside 1677 to 2262."""
    fine, coarse = file.read(), pq.ParquetFile(stream, coerce_int96_timestamp_unit="us").read()
    for ns, us in zip(fine.columns, coarse.columns, strict=True):
        if pa.types.is_timestamp(ns.type) and ns.type != us.type:
            ticks = [column.cast(pa.int64()).drop_null().to_numpy() for column in (ns, us)]
            if np.any(ticks[0] // 1000 != ticks[1]):
                return coarse
    return fine


def _array(column: Any) -> Array:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return np.asarray(column.to_numpy(), np.float64)
    if (
        pa.types.is_timestamp(column.type)
        or pa.types.is_date(column.type)
        or pa.types.is_duration(column.type)
    ):
        return np.asarray(column.to_numpy())
    return np.array([str(cell)[:100] for cell in column[:KEY_ROWS]])


def _metadata(schema: Any, widened: set[str]) -> Any:
    """Without this, pandas would cast a column that became float64 back to its nullable integer type."""
    if not (widened and (described := schema.pandas_metadata)):
        return schema.metadata
    for column in described["columns"]:
        if column.get("field_name") in widened:
            column.update(pandas_type="float64", numpy_type="float64")
    return schema.metadata | {b"pandas": json.dumps(described)}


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
    given, taken = [*sheet.names, *[""] * len(columns)], dict[str, int]()
    labels = [given[i] or f"column {i + 1}" for i in range(len(columns))]
    names = [
        label if taken.setdefault(label, i) == i else f"{label} ({i + 1})" for i, label in enumerate(labels)
    ]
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
