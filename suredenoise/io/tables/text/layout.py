"""The sections of a text table, with what only their spelling and spacing can tell."""

import re
from dataclasses import replace

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.series.timeline import sample
from suredenoise.io.tables.grid import ABSENT, EMPTY, Grid
from suredenoise.io.tables.sections import find_runs
from suredenoise.io.tables.tables import Section, cells_by_column, read_section
from suredenoise.io.tables.text.shapes import Number, Shape
from suredenoise.io.tables.text.split import BLANKS, Cells


def text_sections(cells: Cells, shapes: list[Shape], grid: Grid, separator: str) -> list[Section]:
    """Every run of data rows."""
    sections = []
    with_error = np.array([isinstance(shape, Number) and shape.with_error for shape in shapes])
    for lines in find_runs(grid):
        by_column = cells_by_column(grid, lines)
        if separator == BLANKS:
            _place_short_rows(cells, grid, by_column)
        section = read_section(grid, lines, by_column, spaced=separator == BLANKS)
        some = sample(section.cells.T, 20).T
        whole = np.flatnonzero(~np.any(grid.values[some] % 1 > 0, axis=1)).tolist()
        padded = [i for i in whole if _is_padded(grid, some[i])]
        # New digits would change what an uncertainty in brackets means.
        checked = section.cells if with_error.any() else some
        fixed = np.flatnonzero(with_error[cells.shape_ids[checked]].any(axis=1)).tolist()
        sections.append(replace(section, columns=replace(section.columns, padded=padded, fixed=fixed)))
    return sections


def _is_padded(grid: Grid, cells: Array) -> bool:
    """Whether whole numbers are padded with zeros, as in 007."""
    return any(re.fullmatch(r"0\d+", grid.text(c)) for c in cells[~np.isnan(grid.values[cells])].tolist())


def _place_short_rows(cells: Cells, grid: Grid, columns: Array) -> None:
    """Between blanks an empty cell leaves only its space. Move the later cells to where they belong."""
    short = grid.kinds[columns[-1]] == EMPTY
    if not short.any() or short.all():
        return
    full = sample(columns.T[~short], 50)
    edges = cells.starts[full + 1] - cells.starts[full[:, :1]]
    aligned = bool(np.all(edges[:, :-1] == edges[0, :-1]))
    single = not any(cells.shapes[i].startswith((b" ", b"\t")) for i in np.unique(cells.shape_ids[full]))
    if not (aligned or single):
        return
    for row in np.flatnonzero(short):
        own = columns[grid.kinds[columns[:, row]] != EMPTY, row]
        if single:
            raws = [cells.raw(cell, cell + 1) for cell in own]
            places = np.cumsum([1 + len(raw) - len(raw.lstrip()) for raw in raws]) - 1
        else:
            ends = cells.starts[own + 1] - cells.starts[own[0]]
            places = np.searchsorted((edges[0, 1:] + edges[0, :-1]) / 2, ends)
        if places[-1] < len(columns) and np.all(np.diff(places) > 0):
            columns[:, row] = ABSENT
            columns[places, row] = own
