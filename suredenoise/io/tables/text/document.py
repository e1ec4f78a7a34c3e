"""A text file with its tables found."""

import re
from dataclasses import dataclass, replace

import numpy as np

from suredenoise.io.record import ReadOptions
from suredenoise.io.tables.columns import NoTable
from suredenoise.io.tables.grid import EMPTY, NUMBER, Grid
from suredenoise.io.tables.tables import GridTable, select_tables
from suredenoise.io.tables.text import jcamp
from suredenoise.io.tables.text.dialect import (
    Marks,
    check_digits,
    check_options,
    check_unquoted_commas,
    find_separator,
)
from suredenoise.io.tables.text.encoding import Encoding
from suredenoise.io.tables.text.layout import text_sections
from suredenoise.io.tables.text.shapes import Shape, describe
from suredenoise.io.tables.text.split import BLANKS, Cells, split
from suredenoise.io.tables.text.values import cell_values

_CONTROL = bytes([*range(1, 9), *range(14, 26), *range(28, 32)])


@dataclass(frozen=True, eq=False)
class Document:
    """The text as UTF-8, how it is written, and where its tables are."""

    content: bytes
    encoding: Encoding
    separator: str
    decimal: str
    cells: Cells
    shapes: list[Shape]
    grid: Grid
    tables: list[GridTable]
    left: list[str]
    """The runs of numbers that are in no table."""


def read_document(raw: bytes, options: ReadOptions) -> Document:
    """Find the tables in the bytes of a text file."""
    given = check_options(options)
    encoding = Encoding.of(raw, options.encoding)
    content = encoding.to_utf8(raw)
    head = content[:65536]
    if not head.strip():
        raise NoTable("the file is empty")
    if len(head) - len(head.translate(None, _CONTROL)) > len(head) / 50:
        raise NoTable("the file is binary, and not in a known format")
    if re.match(rb'\s*(\{\s*"|<\?xml|<!DOCTYPE|%PDF)', head):
        raise NoTable("the file is JSON, markup or PDF, not a table")

    spectra = jcamp.is_jcamp(content)
    separator = BLANKS if spectra else given or find_separator(content, options.decimal)
    stated = options.decimal or (jcamp.find_decimal(content) if spectra else None)
    cells = split(jcamp.blanked(content, stated or ".") if spectra else content, separator)
    marks = None if stated else Marks(cells, separator)
    decimal = marks.decimal if marks else stated or "."
    shapes = [describe(shape, decimal) for shape in cells.shapes]
    kinds = np.array([shape.kind for shape in shapes], np.uint8)
    if marks:
        kinds[marks.foreign] = NUMBER  # So that their rows are found, and refused.
    grid = Grid(
        np.append(kinds[cells.shape_ids], np.uint8(EMPTY)),
        cell_values(cells, shapes, decimal),
        cells.first,
        cells.text,
    )

    sections = jcamp.find_spectra(cells, grid) if spectra else text_sections(cells, shapes, grid, separator)
    if not sections:
        wide = head.count(0) > len(head) / 3
        hint = "; if it is UTF-16, give --encoding utf-16-le or utf-16-be" if wide else ""
        raise NoTable(f"no table of numbers was found{hint}")
    if not options.columns:
        check_digits(cells, sections)
    if marks:
        for section in sections:
            marks.check(section, grid.values)
            if separator == "," and not given:
                check_unquoted_commas(cells, grid, section)
    if spectra:  # The file says that y is a spectrum.
        options = replace(options, columns=options.columns or ("y",), axes=None)
    tables = select_tables(sections, options)
    left = [
        "lines {} to {}".format(*map(cells.line_number, grid.first[section.lines[[0, -1]]]))
        for number, section in enumerate(sections)
        if number not in tables
    ]
    return Document(content, encoding, separator, decimal, cells, shapes, grid, list(tables.values()), left)
