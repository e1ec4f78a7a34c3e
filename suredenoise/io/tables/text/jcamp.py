"""JCAMP-DX spectra, whose lines may each hold several points."""

import re

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.record import FileError
from suredenoise.io.tables.columns import NoTable
from suredenoise.io.tables.grid import COMMENT, MISSING, NUMBER, Grid
from suredenoise.io.tables.tables import Block
from suredenoise.io.tables.text.split import Cells

TO_BLANKS = bytes.maketrans(b",;", b"  ")
"""The format separates numbers with blanks, commas and semicolons alike."""

_START = re.compile(rb"\s*##TITLE\s*=.*?##JCAMP", re.IGNORECASE | re.DOTALL)
_DATA = re.compile(rb"##(?:XYDATA|XYPOINTS|DATA ?TABLE)\s*=\s*\((X\+\+|XY\.\.)[^\r\n]*", re.IGNORECASE)


def is_jcamp(content: bytes) -> bool:
    """Whether the text begins as JCAMP-DX must."""
    return bool(_START.match(content, 0, 4096))


def find_spectra(cells: Cells, grid: Grid) -> list[Block]:
    """Each ``(XY..XY)`` record as columns x and y, and each ``(X++(Y..Y))`` record as a column y."""
    blocks = []
    for record in _DATA.finditer(cells.content):
        stop = cells.content.find(b"##", record.end())
        span = np.searchsorted(
            cells.starts[grid.first], [record.end(), stop if stop >= 0 else len(cells.content)]
        )
        lines = np.arange(*span)
        numbers = _numbers(cells, grid, lines)
        if not len(numbers):
            continue
        if record[1].upper() == b"X++":
            names, columns = ["y"], [numbers[~np.isin(numbers, grid.first[lines])]]
        elif len(numbers) % 2:
            raise FileError(
                f"line {cells.line_number(numbers[-1])}: the JCAMP-DX points are not pairs of x and y"
            )
        else:
            names, columns = ["x", "y"], [numbers[::2], numbers[1::2]]
        blocks.append(Block(lines, columns, names, [grid.values[column] for column in columns]))
    if not blocks:
        raise NoTable("this JCAMP-DX file has no ##XYDATA or ##XYPOINTS record")
    return blocks


def _numbers(cells: Cells, grid: Grid, lines: Array) -> Array:
    numbers = []
    for line in lines.tolist():
        for cell in grid.line(line):
            kind = grid.kinds[cell]
            if kind == COMMENT:
                break
            # In the compressed forms E and D are digits, and only a sign after them makes an exponent.
            if kind in (NUMBER, MISSING) and not re.search(r"[deDE]\d", cells.text(cell)):
                numbers.append(cell)
            elif kind:
                raise FileError(
                    f"line {cells.line_number(cell)}: compressed JCAMP-DX (PAC, SQZ, DIF) is not supported; "
                    "export the spectrum as plain numbers (AFFN)"
                )
    return np.array(numbers, np.intp)
