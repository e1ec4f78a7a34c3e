"""Excel workbooks."""

import datetime as dt
import io
import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import numpy as np
import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils import get_column_letter

from suredenoise.core.arrays import Array
from suredenoise.io.limits import require_table_memory
from suredenoise.io.quiet import quiet
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.tables.columns import NoTable, as_record
from suredenoise.io.tables.grid import CLOCK, DATE, EMPTY, NUMBER, TEXT, Grid
from suredenoise.io.tables.sections import find_runs
from suredenoise.io.tables.sheet import Sheet, new_values, sheets_of
from suredenoise.io.tables.tables import GridTable, Section, cells_by_column, read_section, select_tables
from suredenoise.io.tables.text.values import read_texts
from suredenoise.io.tables.workbook_xml import Position, SheetXml, scan_sheets, write_patched

# Excel's limits.
_MAX_ROWS, _MAX_COLUMNS, _MAX_TEXT, _MAX_TITLE, _MAX_DIGITS = 1_048_576, 16_384, 32_767, 31, 15
_EPOCH = dt.datetime(1970, 1, 1)


@dataclass(frozen=True, eq=False)
class _Page:
    name: str
    rows: list[Sequence[Any]]
    grid: Grid
    xml: SheetXml
    spelled: Array
    """Which cells are numbers stored as text."""

    def address(self, position: Position) -> str:
        return f"{self.name}!{get_column_letter(position[1])}{position[0]}"

    def positions(self, cells: Array) -> list[Position]:
        rows = np.searchsorted(self.grid.first, cells, side="right")
        return list(zip(rows.tolist(), (cells - self.grid.first[rows - 1] + 1).tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class _Workbook:
    content: bytes
    pages: list[_Page]
    tables: list[tuple[_Page, GridTable]]

    def edits(self, arrays: Sequence[Array]) -> Iterator[tuple[_Page, Position, float]]:
        for (page, table), data in zip(self.tables, arrays, strict=True):
            cells, values = table.edits(data)
            for position, value in zip(page.positions(cells), values.tolist(), strict=True):
                if position not in page.xml.numbers:
                    raise FileError(
                        f"a value was given for {page.address(position)}, which holds no plain number"
                    )
                yield page, position, value

    def sheets(self, arrays: Sequence[Array]) -> list[Sheet]:
        rows = {page: [list(row) for row in page.rows] for page in self.pages}
        for page, (row, column), value in self.edits(arrays):
            rows[page][row - 1][column - 1] = value
        sheets = []
        for page in self.pages:
            if own := [table.section for owner, table in self.tables if owner is page]:
                sheets.append(
                    Sheet(page.name, rows[page], own[0].columns.names, own[0].lines.tolist(), len(own))
                )
        return sheets


def read(path: Path, options: ReadOptions) -> Record:
    """Read the measured columns of every sheet."""
    content = path.read_bytes()
    try:
        pages = _read_pages(content)
    except FileError:
        raise
    except (
        zipfile.BadZipFile,
        KeyError,
        StopIteration,
        ParseError,
        ExpatError,
        ValueError,
        TypeError,
    ) as error:
        raise FileError(f"not a readable xlsx workbook: {error}") from error
    found = [(page, _section(page, lines)) for page in pages for lines in find_runs(page.grid)]
    if not found:
        raise NoTable("no sheet has a table of numbers (numbers stored as text do not count)")
    selected = select_tables([section for _, section in found], options)
    tables = [(found[n][0], table) for n, table in selected.items()]
    left = [
        f"{p.name}, rows {s.lines[0] + 1} to {s.lines[-1] + 1}"
        for n, (p, s) in enumerate(found)
        if n not in selected
    ]
    for page, table in () if options.columns else tables:
        _check_no_spelled_numbers(page, table)
    parts = [(page.name, table.choice) for page, table in tables]
    return as_record(parts, "xlsx", {"source": _Workbook(content, pages, tables)}, left)


def write(path: Path, record: Record) -> None:
    """Write the workbook that the record came from with its new values, or else a new one."""
    source = record.metadata.get("source")
    if not isinstance(source, _Workbook):
        _write_new(path, sheets_of(record))
        return
    edits: dict[str, dict[tuple[int, int], bytes]] = {}
    for page, position, value in source.edits(new_values(record)):
        text = repr(value).encode() if math.isfinite(value) else b""
        edits.setdefault(page.xml.member, {})[page.xml.numbers[position]] = text
    write_patched(path, source.content, edits)


def _read_pages(content: bytes) -> list[_Page]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        require_table_memory(sum(member.file_size for member in archive.infolist()))
        xml = scan_sheets(archive)
    pages = []
    with quiet():  # openpyxl warns of what it would drop on saving, and it does not do the saving.
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # Some programs declare a wrong size.
            if rows := [row or (None,) for row in sheet.iter_rows(values_only=True)]:
                pages.append(_page(sheet.title, rows, xml[sheet.title]))
    return pages


def _page(name: str, rows: list[Sequence[Any]], xml: SheetXml) -> _Page:
    cells = [*(cell for row in rows for cell in row), None]
    kinds, values = map(np.array, zip(*map(_classify, cells), strict=True))
    spelled = np.zeros(len(cells), bool)
    if texts := [i for i, cell in enumerate(cells) if isinstance(cell, str)]:
        kinds[texts], values[texts] = read_texts([str(cells[i]) for i in texts])
        spelled[texts] = kinds[texts] == NUMBER
        kinds[spelled], values[spelled] = TEXT, np.nan
    first = np.cumsum([0, *map(len, rows)])
    grid = Grid(
        kinds.astype(np.uint8), values, first, lambda i: "" if cells[i] is None else str(cells[i]).strip()
    )
    return _Page(name, rows, grid, xml, spelled)


def _classify(cell: Any) -> tuple[int, float]:
    if cell is None:
        return EMPTY, math.nan
    if type(cell) in (int, float):
        return NUMBER, float(cell)
    if isinstance(cell, dt.datetime):
        return DATE, (cell - _EPOCH).total_seconds()
    if isinstance(cell, dt.time):
        cell = dt.datetime.combine(_EPOCH, cell) - _EPOCH
    if isinstance(cell, dt.timedelta):
        return CLOCK, cell.total_seconds()
    return TEXT, math.nan


def _section(page: _Page, lines: Array) -> Section:
    """A section whose formulas can serve as an axis or as error bars, but are not denoised."""
    section = read_section(page.grid, lines, cells_by_column(page.grid, lines))
    if not page.xml.formulas:
        return section
    places = page.positions(section.cells.ravel())
    formulas = np.reshape([place in page.xml.formulas for place in places], section.cells.shape)
    computed = 2 * formulas.sum(axis=1) > np.count_nonzero(page.grid.kinds[section.cells] == NUMBER, axis=1)
    numbers = np.where(formulas & ~computed[:, None], np.nan, section.columns.numbers)
    return replace(
        section, columns=replace(section.columns, numbers=numbers, fixed=np.flatnonzero(computed).tolist())
    )


def _check_no_spelled_numbers(page: _Page, table: GridTable) -> None:
    """Refuse measurements that would be passed over as text. Columns of plain digits are identifiers."""
    selected = set(table.choice.indices)
    for index, cells in enumerate(table.section.cells):
        spelled = cells[page.spelled[cells]]
        text_column = 2 * len(spelled) > len(cells) and not all(
            page.grid.text(c).isdecimal() for c in spelled
        )
        if len(spelled) and (text_column or index in selected):
            raise FileError(
                f"{page.address(page.positions(spelled)[0])} is a number stored as text; convert it in the "
                "workbook, or give --columns to leave such cells as they are"
            )


def _write_new(path: Path, sheets: Sequence[Sheet]) -> None:
    for sheet in sheets:
        if len(sheet.rows) > _MAX_ROWS or max(map(len, sheet.rows), default=0) > _MAX_COLUMNS:
            raise FileError(
                f"a sheet holds {_MAX_ROWS:,} rows of {_MAX_COLUMNS:,} cells; write .csv or .parquet"
            )
        if any(isinstance(cell, str) and len(cell) > _MAX_TEXT for row in sheet.rows for cell in row):
            raise FileError(f"a cell holds {_MAX_TEXT:,} characters; write .csv or .parquet")
    book = openpyxl.Workbook(write_only=True)
    for number, sheet in enumerate(sheets, 1):
        page = book.create_sheet(
            re.sub(r"[\\*?:/\[\]'\x00-\x1f]", "_", sheet.name)[:_MAX_TITLE] or f"Sheet{number}"
        )
        for row in sheet.rows:
            page.append([_cell(page, value) for value in row])
    book.save(path)


def _cell(page: Any, value: Any) -> Any:
    """A value as Excel can hold it: what it would round or reject becomes text."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, float) and math.isfinite(value):
        cell = WriteOnlyCell(page, repr(value))  # openpyxl would round it to 16 digits.
        cell.data_type = "n"
        return cell
    if isinstance(value, int | float | Decimal):
        if math.isfinite(value) and not (isinstance(value, int) and abs(value) >= 10**_MAX_DIGITS):
            return value
    elif isinstance(value, dt.date | dt.time | dt.timedelta) and getattr(value, "tzinfo", None) is None:
        return value
    # XML has no control characters. The format spells them _x0000_.
    cell = WriteOnlyCell(page, ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value)))
    cell.data_type = "s"  # Or openpyxl makes a formula of "=A1" and an error of "#N/A".
    return cell
