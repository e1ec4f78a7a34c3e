"""The tables in a grid, with their names and the columns to denoise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.record import FileError, ReadOptions
from suredenoise.io.tables.columns import MIN_ROWS, NoSuchColumn, NoTable, Selection, select_columns
from suredenoise.io.tables.grid import Grid
from suredenoise.io.tables.header import find_names
from suredenoise.io.tables.timeline import sample


@dataclass(frozen=True, eq=False)
class Block:
    """Rows of a grid: their `lines`, and the index, name and values of the cells in each column.

    `header` is the line of the names. `codes` and `fixed` are as in `select_columns`.
    """

    lines: Array
    cells: list[Array]
    names: list[str]
    columns: list[Array]
    header: int | None = None
    codes: tuple[int, ...] = ()
    fixed: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Table:
    """A block and the choice among its columns."""

    block: Block
    selection: Selection

    @property
    def cells(self) -> Array:
        """The grid's cell for each value of the selection."""
        return np.stack([self.block.cells[i] for i in self.selection.indices], axis=1)

    def edits(self, data: Array) -> dict[int, float]:
        """The new value of each cell that `data` changes."""
        changed = self.selection.changed(data)
        return dict(zip(self.cells[changed].tolist(), data[changed].tolist(), strict=True))


def cells_by_column(grid: Grid, lines: Array) -> list[Array]:
    """The cells of each column, without empty last columns and the overhang of a few long lines."""
    widths = grid.widths[lines]
    width = widths.max()
    if widths.min() < width:
        width = np.sort(widths)[-min(MIN_ROWS // 2, len(lines))]
    cells = [grid.column(lines, index) for index in range(width)]
    while not (grid.kinds[sample(cells[-1], 50)].any() or grid.kinds[cells[-1]].any()):
        cells.pop()
    return cells


def read_block(grid: Grid, lines: Array, cells: list[Array], *, spaced: bool = False) -> Block:
    """The names and values of `cells`."""
    columns = [grid.array(column) for column in cells]
    names, header = find_names(grid, lines, columns, spaced=spaced)
    return Block(lines, cells, names, columns, header)


def select_tables(blocks: Sequence[Block], options: ReadOptions) -> Iterator[tuple[int, Table]]:
    """The number and table of each block that has something to denoise. At least one must."""
    failures: list[FileError] = []
    for number, block in enumerate(blocks):
        try:
            selection = select_columns(
                block.names, block.columns, options, codes=block.codes, fixed=block.fixed
            )
            yield number, Table(block, selection)
        except (NoTable, NoSuchColumn) as failure:
            failures.append(failure)
    if len(failures) == len(blocks):
        raise failures[0]
