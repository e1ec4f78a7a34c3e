"""The tables in a grid, with their names and the cells to denoise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.layout import SHORTEST_AXIS
from suredenoise.core.series.choice import Choice
from suredenoise.core.series.roles import Columns
from suredenoise.io.record import FileError, ReadOptions
from suredenoise.io.tables.columns import InDoubt, NoSuchColumn, NoTable, changes, select_columns
from suredenoise.io.tables.grid import NUMBER, Grid
from suredenoise.io.tables.header import find_names


@dataclass(frozen=True, eq=False)
class Section:
    """Rows of a grid: their `lines`, a row of `cells` for each of the `columns`, and the line of names."""

    lines: Array
    cells: Array
    columns: Columns
    header: int | None = None


@dataclass(frozen=True, eq=False)
class GridTable:
    """A section and the choice among its cells."""

    section: Section
    choice: Choice

    def edits(self, data: Array) -> tuple[Array, Array]:
        """The cells that `data` changes, and their new values."""
        changed, values = changes(self.choice, data)
        return self.choice.take(self.section.cells)[changed], values[changed]


def cells_by_column(grid: Grid, lines: Array) -> Array:
    """The cells of each column, without empty last columns and the overhang of a few long lines."""
    longest = len(lines) - min(SHORTEST_AXIS // 2, (len(lines) + 1) // 2)
    cells = grid.columns(lines, np.arange(np.partition(grid.widths[lines], longest)[longest]))
    return cells[: max(np.flatnonzero(grid.kinds[cells].any(axis=1)), default=0) + 1]


def read_section(grid: Grid, lines: Array, cells: Array, *, spaced: bool = False) -> Section:
    """The names and values of `cells`. A lone row with no names above it is read as one column."""
    numbers, others = grid.contents_of(cells)
    names, header = find_names(grid, lines, numbers, others, spaced=spaced)
    if len(lines) == 1 and header is None and np.count_nonzero(grid.kinds[cells] == NUMBER) >= SHORTEST_AXIS:
        return Section(lines, cells.T, Columns([""], *grid.contents_of(cells.T)))
    return Section(lines, cells, Columns(names, numbers, others), header)


def select_tables(sections: Sequence[Section], options: ReadOptions) -> dict[int, GridTable]:
    """The table of each section that has something to denoise, by the section's number. At least one must."""
    main = max(sections, key=lambda section: section.cells.size)
    vouching = bool(options.columns or options.axes) and len(sections) > 1
    shows_itself = vouching and _shows_series(main)
    tables, failures = {}, {}
    for number, section in enumerate(sections):
        aside = len(section.cells) != len(main.cells)
        named = set(options.columns or ()) & set(section.columns.names)
        # Options that vouch for the main table do not vouch for a list of settings beside it.
        if vouching and (aside or shows_itself) and not (named or _shows_series(section)):
            continue
        try:
            tables[number] = GridTable(section, select_columns(section.columns, options))
        except (NoTable, NoSuchColumn, InDoubt) as failure:
            if isinstance(failure, InDoubt) and not aside:
                raise
            failures[section] = failure
    if not tables:
        raise failures[main]
    return tables


def _shows_series(section: Section) -> bool:
    try:
        select_columns(section.columns, ReadOptions())
    except FileError:
        return False
    return True
