"""The names of a block's columns."""

import re
from collections.abc import Sequence

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.tables.columns import KEY_ROWS
from suredenoise.io.tables.grid import COMMENT, COMMENT_MARK, VALUE, Grid

_UNIT = re.compile(
    r"|[(\[].*[)\]]|\W+|[pnuµμmkMG]?(s|m|V|A|W|g|Hz|Pa|eV|bar|Ohm)(/\w+)?|.?[CFK]"
    r"|[Dd]eg ?[CF]?|cm-1|1/cm|a\.?u\.?|ppm"
    r"|(?i:sec|seconds?|min|volts?|amperes?|counts|cps|ts|rn|avg|smp|dbm?)"
)
_LINES_SEARCHED = 6


def find_names(
    grid: Grid, rows: Array, columns: Sequence[Array], *, spaced: bool = False
) -> tuple[list[str], int | None]:
    """A name for each column, perhaps empty, and their line. `spaced` says that blanks separate cells."""
    width = len(columns)
    names: list[str] = []
    header = None
    for line in range(rows[0] - 1, max(rows[0] - 1 - _LINES_SEARCHED, -1), -1):
        cells = _header_cells(grid, line, width, grid.widths[rows[0]], spaced=spaced)
        if not any(re.search(r"\w|%", cell) for cell in cells) or _is_bad_row(grid, line, columns):
            continue
        fits = len(cells) == width or (width > 2 and len(cells) == width - 1)
        if not (fits or (not spaced and width <= len(cells) <= grid.widths[rows[0]] + 2)):
            break
        if names and grid.contents[line] & VALUE and width == 2 and cells[1] not in ("1", "2", "3", "4"):
            break  # A setting, not the number of a channel.
        names, header = cells, line
        if not all(_UNIT.fullmatch(cell) for cell in cells):
            break
    if names and len(names) == width - 1 and _first_is_unnamed(columns, names[0]):
        names = ["", *names]
    return (names + [""] * width)[:width], header


def _is_bad_row(grid: Grid, line: int, columns: Sequence[Array]) -> bool:
    """Whether a line holds a measurement like those below it, and so is a row with a damaged first cell."""
    for value, column in zip(grid.values[grid.line(line)].tolist(), columns, strict=False):
        if value % 1 > 0 and column.dtype.kind == "f":
            low, high = np.fmin.reduce(column[:KEY_ROWS]), np.fmax.reduce(column[:KEY_ROWS])
            return bool(2 * low - high <= value <= 2 * high - low)
    return False


def _header_cells(grid: Grid, line: int, width: int, row_width: int, *, spaced: bool) -> list[str]:
    cells = [text.strip() for text in grid.texts(line)]
    if grid.contents[line] == COMMENT:
        cells = [cell[mark.end() :] if (mark := COMMENT_MARK.match(cell)) else cell for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    if spaced or len(cells) > row_width:
        filled = [cell for cell in cells if cell]
        cells = filled if spaced or len(filled) == width else cells
    if len(cells) == 1 < width and grid.contents[line] == COMMENT:
        cells, spaced = cells[0].split(), True
    if spaced and len(cells) > width:
        # Units belong to the name before them, and a leading "Columns:" to none.
        cells = re.split(r"\n(?![(\[])", "\n".join(cells))
        cells = [cell.replace("\n", " ") for cell in cells[cells[0].endswith(":") :]]
    return cells


def _first_is_unnamed(columns: Sequence[Array], name: str) -> bool:
    """Whether a header one name short skips the row names, as R's do, or names date and time at once."""
    first, second = columns[:2]
    if first.dtype.kind in "Mm":
        return second.dtype.kind == "m"
    if re.match(r"(?i)(time|date|index|id|name|no|n|sample)\b", name):
        return False
    return bool(first.dtype.kind != "f" or np.all(np.diff(first) == 1))
