"""The blocks of a text table, with what only their spelling and spacing can tell."""

import re
from dataclasses import replace

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.tables.blocks import find_blocks
from suredenoise.io.tables.columns import MIN_ROWS
from suredenoise.io.tables.grid import ABSENT, EMPTY, Grid
from suredenoise.io.tables.tables import Block, cells_by_column, read_block
from suredenoise.io.tables.text.split import BLANKS, Cells
from suredenoise.io.tables.timeline import sample

ZERO_PADDED = re.compile(r"0\d+")


def text_blocks(cells: Cells, grid: Grid, separator: str) -> list[Block]:
    """Every block of data rows."""
    blocks = []
    for lines in find_blocks(grid):
        columns = cells_by_column(grid, lines)
        if len(lines) == 1 and len(columns) >= MIN_ROWS:  # One signal along a row.
            columns = [np.concatenate(columns)]
        elif separator == BLANKS:
            _place_short_rows(cells, grid, columns)
        block = read_block(grid, lines, columns, spaced=separator == BLANKS)
        codes = tuple(i for i, column in enumerate(columns) if _has_codes(grid, column))
        blocks.append(replace(block, codes=codes))
    return blocks


def _has_codes(grid: Grid, column: Array) -> bool:
    """Whether whole numbers are padded with zeros, as in 007."""
    some = sample(column, 20)
    some = some[~np.isnan(grid.values[some])]
    return not np.any(grid.values[some] % 1) and any(ZERO_PADDED.fullmatch(grid.text(cell)) for cell in some)


def _place_short_rows(cells: Cells, grid: Grid, columns: list[Array]) -> None:
    """Between blanks an empty cell leaves only its space. Move the later cells to where they belong."""
    short = grid.kinds[columns[-1]] == EMPTY
    if not short.any():
        return
    full = np.stack([sample(column[~short], 50) for column in columns], axis=1)
    edges = cells.starts[full + 1] - cells.starts[full[:, :1]]
    aligned = bool(np.all(edges[:, :-1] == edges[0, :-1]))
    single = not any(cells.shapes[i].startswith((b" ", b"\t")) for i in np.unique(cells.shape_ids[full]))
    if not (aligned or single):
        return
    for row in np.flatnonzero(short):
        own = np.array([column[row] for column in columns if grid.kinds[column[row]]])
        if single:
            raws = [cells.raw(cell, cell + 1) for cell in own]
            places = np.cumsum([1 + len(raw) - len(raw.lstrip()) for raw in raws]) - 1
        else:
            ends = cells.starts[own + 1] - cells.starts[own[0]]
            places = np.abs(ends[:, None] - edges[0]).argmin(axis=1)
        if places[-1] < len(columns) and np.all(np.diff(places) > 0):
            placed = dict(zip(places.tolist(), own, strict=True))
            for index, column in enumerate(columns):
                column[row] = placed.get(index, ABSENT)
