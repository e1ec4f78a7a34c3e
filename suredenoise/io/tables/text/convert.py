"""A text table as rows, for other formats and other separators."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.tables.grid import ABSENT, COMMENT, EMPTY, MISSING, NUMBER
from suredenoise.io.tables.sheet import Sheet
from suredenoise.io.tables.tables import Section
from suredenoise.io.tables.text import jcamp
from suredenoise.io.tables.text.document import Document
from suredenoise.io.tables.text.shapes import PADDING, Number
from suredenoise.io.tables.text.splice import splice
from suredenoise.io.tables.text.split import BLANKS, split


@dataclass(frozen=True, eq=False)
class TextFile:
    """A document, and the extension of its file if it had one."""

    document: Document
    suffix: str | None

    def sheets(self, arrays: Sequence[Array]) -> list[Sheet]:
        """The lines as rows of numbers and text. JCAMP-DX spectra get a page each, of their points alone."""
        tables = self.document.tables
        values = _typed_cells(self.document)
        for table, data in zip(tables, arrays, strict=True):
            for cell, value in zip(*(array.tolist() for array in table.edits(data)), strict=True):
                values[cell] = value
        if jcamp.is_jcamp(self.document.content):
            return [_points(table.section, values) for table in tables]
        first, rows = tables[0].section, _rows(self.document, values, "replace")
        return [Sheet("", rows, first.columns.names, first.lines.tolist(), len(tables))]


def with_separator(document: Document, arrays: Sequence[Array], separator: str) -> bytes:
    """The document with new values and another separator. Each cell keeps its spelling."""
    cells = split(splice(document, arrays), document.separator)
    texts = [cells.text(cell, "surrogateescape") for cell in range(len(cells.shape_ids))]
    return document.encoding.from_utf8(delimited(_rows(document, texts, "surrogateescape"), separator))


def delimited(rows: Iterable[Sequence[Any]], separator: str) -> bytes:
    """Rows as UTF-8 text."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows(() if len(row) == 1 and row[0] in (None, "") else row for row in rows)
    return text.getvalue().encode("utf-8", "surrogateescape")


def _rows(document: Document, values: list[Any], errors: str) -> list[list[Any]]:
    """`values`, one for each cell, line by line. Comments and free text stay in one piece."""
    grid, first = document.grid, document.grid.first.tolist()
    rows = [values[start:stop] for start, stop in pairwise(first)]
    whole = grid.contents == COMMENT
    if document.separator == BLANKS:
        whole = grid.contents != EMPTY
        for section in (table.section for table in document.tables):
            whole[section.lines] = False
            for k in np.flatnonzero(np.any(section.cells == ABSENT, axis=0)):
                rows[section.lines[k]] = [None if c[k] == ABSENT else values[c[k]] for c in section.cells]
            if section.header is not None and grid.contents[section.header] != COMMENT:
                whole[section.header], rows[section.header] = False, list(section.columns.names)
    else:
        whole[[table.section.header for table in document.tables if table.section.header is not None]] = False
    for line in np.flatnonzero(whole):
        rows[line] = [document.cells.raw(first[line], first[line + 1]).strip(PADDING).decode("utf-8", errors)]
    return rows if grid.contents[-1] else rows[:-1]


def _typed_cells(document: Document) -> list[Any]:
    cells, grid = document.cells, document.grid
    values: list[Any] = grid.values.tolist()
    floats = [
        isinstance(shape, Number)
        and bool(shape.marked or shape.letter)
        and b"%" not in raw
        and not shape.with_error
        for shape, raw in zip(document.shapes, cells.shapes, strict=True)
    ]
    for cell in np.flatnonzero(~np.array(floats)[cells.shape_ids]).tolist():
        values[cell] = _typed(cells.text(cell), grid.kinds[cell], values[cell])
    return values


def _typed(text: str, kind: int, value: float) -> Any:
    """Whole numbers as integers. What a number would lose, such as 007 or 5%, stays text."""
    if kind == NUMBER and value % 1 == 0 and not re.search(r"%|\d\(|^0\d+$", text):
        return int(text) if text.isdecimal() else int(value)
    if kind == MISSING and text.lower() in ("nan", "inf", "+inf", "-inf", "infinity", "-infinity"):
        return float(text)
    return text or None


def _points(section: Section, values: Sequence[Any]) -> Sheet:
    points = zip(section.columns.numbers[0].tolist(), section.cells[1].tolist(), strict=True)
    rows = [[x, values[cell]] for x, cell in points]
    return Sheet("", [section.columns.names, *rows], section.columns.names, range(1, len(rows) + 1))
