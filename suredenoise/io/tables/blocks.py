"""Find the runs of data rows among titles, settings, comments and footers."""

import re
from collections import Counter

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.tables.columns import MIN_ROWS
from suredenoise.io.tables.grid import COMMENT, EMPTY, MISSING, NUMBER, TEXT, VALUE, Grid
from suredenoise.io.tables.timeline import LONG_GAP, sample

_LAYOUTS_TRIED = 8
_COLUMNS_CHECKED = 16
_SUMMARY = re.compile(
    r"(grand )?(totals?|sum|summe|mean|average|avg|median|min|max|std|stdev)\W*", re.IGNORECASE
)

Layout = tuple[tuple[int, int], ...]
"""The position and kind of each value in a row."""


def find_blocks(grid: Grid) -> list[Array]:
    """The line numbers of each block of data rows, in the file's order."""
    free = (grid.contents & (VALUE | MISSING)) > 0
    found: list[tuple[Array, Layout]] = []
    for _ in range(_LAYOUTS_TRIED):
        lines = np.flatnonzero(free)
        if len(lines) < (MIN_ROWS if found else 1) or not (layout := _commonest_layout(grid, lines)):
            break
        rows = lines[_fits(grid, lines, layout)]
        free[rows] = False
        for run in np.split(rows, _cuts(grid, rows, layout)):
            if len(run) >= MIN_ROWS or 2 * len(run) > len(rows):
                run = _trim(grid, run, layout)
                free[run[0] : run[-1]] = False
                found.append((run, layout))
    if not found:
        return []
    main, main_layout = max(found, key=lambda block: len(block[0]) * len(block[1]) ** 2)
    if len(main) < MIN_ROWS and not _is_small_table(grid, main):
        return []
    # Beside the main table, short or labelled runs of another layout are settings and peak lists.
    blocks = [
        run
        for run, layout in found
        if run is main
        or (layout == main_layout and len(run) >= MIN_ROWS)
        or (len(run) >= 4 * MIN_ROWS and grid.kinds[grid.first[run[0]]] != TEXT)
    ]
    return sorted(blocks, key=lambda run: int(run[0]))


def _is_small_table(grid: Grid, rows: Array) -> bool:
    """Whether a few rows are a table, and not lines of prose that happen to hold numbers."""
    kinds = grid.kinds[grid.line(rows[grid.widths[rows].argmax()])]
    mostly_values = 2 * np.count_nonzero(kinds & VALUE) > np.count_nonzero(kinds)
    return bool(mostly_values and np.count_nonzero(grid.contents & (0xFF ^ COMMENT)) <= 4 * len(rows))


def _commonest_layout(grid: Grid, lines: Array) -> Layout:
    lines = sample(lines, 100)
    spans = zip(grid.first[lines].tolist(), grid.first[lines + 1].tolist(), strict=True)
    votes: Counter[Layout] = Counter()
    for kinds, count in Counter(grid.kinds[start:stop].tobytes() for start, stop in spans).items():
        if NUMBER in kinds:
            layout = tuple((i, kind) for i, kind in enumerate(kinds) if kind & VALUE)[:_COLUMNS_CHECKED]
            votes[layout] += count * min(len(layout), 2) ** 2
    return max(votes, key=votes.__getitem__, default=())


def _fits(grid: Grid, lines: Array, layout: Layout) -> Array:
    """Which lines are rows of this layout, allowing for missing cells and a stray word."""
    kinds = np.stack([grid.kinds[grid.column(lines, index)] for index, _ in layout])
    expected = np.array([[kind | MISSING] for _, kind in layout], np.uint8)
    foreign = (kinds & ~expected) > 0
    fits: Array = ~foreign[0] & (kinds & expected).any(0) & (foreign.sum(0, np.uint8) <= len(layout) // 2)
    return fits


def _cuts(grid: Grid, rows: Array, layout: Layout) -> Array:
    """Where the lines between two rows end one block and begin another."""
    joints = np.flatnonzero(np.diff(rows) > 1)
    if not len(joints):
        return joints
    before, after = rows[joints], rows[joints + 1]

    def between(lines: Array) -> Array:
        total = np.cumsum(lines)
        count: Array = total[after - 1] - total[before]
        return count

    skipped = after - before - 1
    blanks, comments = between(grid.contents == EMPTY), between(grid.contents == COMMENT)
    remark = (comments == skipped) & (comments <= 3)
    header_like = (grid.contents[before + 1] == TEXT) & (grid.widths[before + 1] >= max(len(layout), 2))
    bad_row = (skipped == 1) & ~header_like & (joints >= 2)
    joined = (blanks == skipped) | remark | bad_row

    steps = np.diff(grid.values[grid.column(rows, layout[0][0])])
    signs = np.sign(steps[np.abs(steps) > 0])
    if np.count_nonzero(np.diff(signs)) < len(signs) / 4:  # The first column is swept: see if it goes on.
        usual = np.median(steps.take(joints + np.array([[-2], [-1], [1]]), mode="wrap"), axis=0)
        ratio = np.divide(steps[joints], usual, out=np.full(len(joints), np.nan), where=usual != 0)
        same_width = grid.widths[before] == grid.widths[after]
        joined = (joined & ~((ratio < 0) & (joints >= 2))) | ((ratio > 0) & (ratio <= LONG_GAP) & same_width)
    cuts: Array = joints[~joined] + 1
    return cuts


def _trim(grid: Grid, rows: Array, layout: Layout) -> Array:
    """Drop counts, ranges, numeric headers and totals from the ends of a run."""
    widths = grid.widths[rows]
    inner = widths[3:-3] if len(rows) > MIN_ROWS else widths
    narrowest, widest = inner.min(), inner.max()

    def is_stray(row: int) -> bool:
        held, width = grid.contents[row], grid.widths[row]
        if not held & VALUE:
            return len(layout) > 1
        return bool(
            2 * width <= narrowest
            or (held == NUMBER and np.count_nonzero(grid.kinds[grid.line(row)]) > widest)
        )

    while len(rows) > 2 and is_stray(rows[0]):
        rows = rows[1:]
    while len(rows) > 2 and (is_stray(rows[-1]) or _SUMMARY.fullmatch(grid.text(grid.first[rows[-1]]))):
        rows = rows[:-1]
    return rows[1:] if len(rows) > MIN_ROWS and _is_numeric_header(grid, rows) else rows


def _is_numeric_header(grid: Grid, rows: Array) -> bool:
    """Whether the first row is wavelengths after an empty corner, or the names 0, 1, 2 that pandas writes."""
    if grid.contents[: rows[0]].any() and grid.widths[rows[0] - 1] == grid.widths[rows[0]]:
        return False
    top = grid.values[grid.line(rows[0])]
    if not (np.isnan(top[0]) or top[0] == 0):
        return False
    below = grid.first[rows[1:MIN_ROWS]]
    if grid.kinds[grid.first[rows[0]]] == EMPTY:
        return bool(len(top) > 2 and grid.kinds[below].all() and np.all(np.diff(top[1:]) > 0))
    first = grid.values[below]
    swept = np.all(np.diff(first, prepend=0) > 0)
    return bool(np.array_equal(top, np.arange(len(top))) and not swept and np.all(first % 1 > 0))
