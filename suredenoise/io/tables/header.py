"""The names of a table's columns."""

import re

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.layout import SHORTEST_AXIS
from suredenoise.core.series.roles import KEY_ROWS, TIME, words_of
from suredenoise.io.tables.grid import COMMENT, COMMENT_MARK, NUMBER, TEXT, VALUE, Grid

_UNIT = re.compile(
    r"|[(\[].*[)\]]|\W+|\S*[°^²³Ω]\S*|[pnuµμmckMG]?(s|m|V|A|W|g|l|N|Hz|Pa|eV|bar|Ohm)(/\w+)?|.?[CFK]"
    r"|[Dd]eg ?[CF]?|cm-1|1/cm|a\.?u\.?|ppm"
    r"|(?i:sec|seconds?|min|volts?|amperes?|counts|cps|ts|rn|avg|smp|dbm?)"
)
_COUNTER = re.compile(r"(time|date|index|id|name|no|n|sample)\b", re.IGNORECASE)
_LINES_SEARCHED = 6


@np.errstate(over="ignore", invalid="ignore")
def find_names(
    grid: Grid, rows: Array, numbers: Array, others: dict[int, Array], *, spaced: bool
) -> tuple[list[str], int | None]:
    """A name for each column, perhaps empty, and their line. `spaced` says that blanks separate cells."""
    width, row_width = len(numbers), grid.widths[rows[0]]
    names: list[str] = []
    header = None
    for line in range(rows[0] - 1, max(rows[0] - 1 - _LINES_SEARCHED, -1), -1):
        cells = _header_cells(grid, line, width, row_width, spaced=spaced)
        swept = _is_sweep(grid.values[grid.line(line)])
        if not any(re.search(r"\w|%", cell) for cell in cells) or (
            not swept and _is_bad_row(grid, line, numbers)
        ):
            continue
        if swept and grid.kinds[grid.first[line]] == NUMBER and len(cells) >= width - SHORTEST_AXIS:
            cells = [""] * (width - len(cells)) + cells  # An x axis with no corner above the coordinates.
        fits = len(cells) == width or (width > 2 and len(cells) == width - 1)
        if not (fits or (not spaced and (width <= len(cells) <= row_width + 2 or swept))):
            if not names and (grid.contents[line] == NUMBER or (width >= SHORTEST_AXIS and not spaced)):
                continue
            break
        if width == 2 and line and grid.contents[line] == grid.contents[line - 1] == TEXT | NUMBER:
            break  # The last of a list of settings.
        # Words between blanks, or in a remark, may come to the right number by chance.
        by_chance = spaced or grid.contents[line] == COMMENT or header != line + 1
        if names and not _names_rather_than(cells, names, bool(grid.contents[line] & VALUE), by_chance):
            break
        names, header = cells, line
        if swept:
            break
    if names and len(names) == width - 1 and _first_is_unnamed(numbers, others, names[0]):
        names = ["", *names]
    return (names + [""] * width)[:width], header


def _names_rather_than(upper: list[str], lower: list[str], numeric: bool, by_chance: bool) -> bool:
    """Whether the upper of two header lines has the names, and the lower one their units or types."""
    units = [bool(_UNIT.fullmatch(cell)) for cell in lower]
    names_time = bool(TIME.search(words_of(lower[0]))) and not TIME.search(words_of(upper[0]))
    if len(lower) <= 2:  # A setting has two cells too.
        channels = not numeric or upper[-1] in ("1", "2", "3", "4")
        return any(units) and channels and not (upper[0].endswith(":") or names_time)
    if all(units) or 2 * len(set(lower)) <= len(lower) + 1:
        return True
    distinct = len(set(upper)) == len(upper) and all(upper[1:])
    return (
        distinct
        and not (numeric or names_time)
        and (units[0] or 2 * sum(units) > len(units) or not by_chance)
    )


def _is_sweep(values: Array) -> bool:
    """Whether the numbers of a line go one way in steady steps, as an x axis does after a corner cell."""
    steps = np.diff(values[np.isfinite(values)])
    unsteady = np.count_nonzero(np.abs(np.diff(steps)) >= 0.35 * np.abs(steps[1:]))
    return bool(len(steps) >= SHORTEST_AXIS - 1 and unsteady <= 1 + 0.1 * len(steps))


def is_numeric_header(grid: Grid, rows: Array) -> bool:
    """Whether the first of these rows names the columns with numbers: wavelengths, or 0, 1, 2."""
    line, following = grid.line(rows[0]), rows[1 : SHORTEST_AXIS + 1]
    top, kinds = grid.values[line], grid.kinds[line]
    cells = grid.columns(following, np.arange(len(top)))
    below, numeric = grid.values[cells], (grid.kinds[cells] == NUMBER).all(axis=1)
    compared = numeric & (kinds == NUMBER)
    far = (np.abs(top - below[:, 0]) > 3 * np.ptp(below, axis=1))[compared]
    steps = np.diff(top[compared])
    if _is_sweep(top):  # So is a spectrum without noise, but its steps are not even.
        bends = [
            np.median(np.abs(np.diff(row[compared], 2))) if len(steps) > 1 else 0
            for row in (top, below[:, 0])
        ]
        apart = len(following) > 3 and far.mean() > 0.9 if len(far) else False
        straighter = (100 if _is_sweep(below[:, 0]) else 4) * bends[0] <= bends[1]
        return bool(not kinds[0] or apart or (straighter and (bends[1] > 0 or not _is_sweep(below[:, 0]))))
    above = grid.contents[: rows[0]][-1:]
    if len(following) < SHORTEST_AXIS or (np.any(above == TEXT) and grid.widths[rows[0] - 1] == len(top)):
        return False
    ordered = len(steps) > 0 and (np.all(steps > 0) or np.all(steps < 0))
    if not kinds[0] & VALUE and (grid.kinds[cells[0]] & VALUE).all():  # An empty corner above x.
        return bool(ordered or np.any(numeric & (kinds == TEXT)) or far.all())
    if numeric[0] and np.all(np.diff(below[0], prepend=top[0]) > 0) and not far[:1].any():
        return False  # The x column takes this row in.
    if len(steps) and np.all(steps == 1) and top[compared][0] in (0, 1):
        return bool(far.all() or np.mean(below[compared] % 1 > 0) > 0.5)
    return bool(len(far) > 2 and far.all() and ordered)


def _is_bad_row(grid: Grid, line: int, numbers: Array) -> bool:
    """Whether a line holds a measurement like those below it, and so is a row with a damaged first cell."""
    for value, column in zip(grid.values[grid.line(line)].tolist(), numbers[:, :KEY_ROWS], strict=False):
        if value % 1 > 0:
            low, high = float(np.fmin.reduce(column)), float(np.fmax.reduce(column))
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


def _first_is_unnamed(numbers: Array, others: dict[int, Array], name: str) -> bool:
    """Whether a header one name short skips the row names, as R's do, or names date and time at once."""
    first, second = (others[i].dtype.kind if i in others else "f" for i in (0, 1))
    if first in "Mm":
        return second == "m"
    steps = np.diff(numbers[:2, :KEY_ROWS])
    counts = bool(
        np.all((steps[0] >= 1) & (steps[0] % 1 == 0)) and np.mean(steps[0] == 1) > 0.5
        if steps.size
        else False
    )
    if not _COUNTER.match(name):
        return first != "f" or counts
    return (first != "f" or counts) and (second != "f" or bool(np.all(steps[1] > 0)))
