"""Find the runs of data rows among titles, settings, comments and footers."""

import re
from collections import Counter
from itertools import islice

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.layout import SHORTEST_AXIS as MIN_ROWS
from suredenoise.core.series.timeline import LONG_GAP, sample
from suredenoise.io.tables.grid import COMMENT, EMPTY, MISSING, NUMBER, TEXT, VALUE, Grid
from suredenoise.io.tables.header import is_numeric_header

_LAYOUTS_TRIED = 8
_COLUMNS_CHECKED = 16
_MOST_SETTINGS = 128
_SUMMARY = re.compile(
    r"(grand )?(totals?|sum|summe|mean|average|avg|median|min|max|std|stdev)\W*", re.IGNORECASE
)

Layout = tuple[tuple[int, int], ...]
"""The position and kind of each value in a row."""


@np.errstate(over="ignore", invalid="ignore")
def find_runs(grid: Grid) -> list[Array]:
    """The line numbers of each run of data rows, in the file's order."""
    free = (grid.contents & (VALUE | MISSING)) > 0
    found: list[tuple[Array, Layout]] = []
    for _ in range(_LAYOUTS_TRIED):
        lines = np.flatnonzero(free)
        if grid.widths[lines].sum() < (MIN_ROWS if found else 1) or not (
            layout := _commonest_layout(grid, lines)
        ):
            break
        rows = lines[_fits(grid, lines, layout)]
        free[rows], size = False, grid.widths[rows].sum()
        for run in np.split(rows, _cuts(grid, rows, layout)):
            if len(run) >= MIN_ROWS or 2 * grid.widths[run].sum() > size:
                run = _trim(grid, run, layout)
                free[run[0] : run[-1]] = False
                found.append((run, layout))
    if not found:
        return []
    main, main_layout = max(found, key=lambda pair: _values_in(grid, pair[0]).sum() * min(len(pair[1]), 2))
    if len(main) < MIN_ROWS and not _is_small_table(grid, main):
        return []
    # Beside the main table, short or labelled runs of another layout are settings and peak lists.
    runs = [
        run
        for run, layout in found
        if run is main
        or (layout == main_layout and len(run) >= MIN_ROWS)
        or (len(run) >= 4 * MIN_ROWS and grid.kinds[grid.first[run[0]]] != TEXT)
    ]
    return sorted(runs, key=lambda run: int(run[0]))


def _values_in(grid: Grid, rows: Array) -> Array:
    """How many values each row holds."""
    cells = slice(grid.first[rows[0]], grid.first[rows[-1] + 1])
    starts = grid.first[rows[0] : rows[-1] + 1] - cells.start
    counts: Array = np.add.reduceat((grid.kinds[cells] & VALUE) > 0, starts, dtype=np.int32)[rows - rows[0]]
    return counts


def _is_small_table(grid: Grid, rows: Array) -> bool:
    """Whether a few rows are a table, and not lines of prose that happen to hold numbers."""
    kinds = grid.kinds[grid.line(rows[grid.widths[rows].argmax()])]
    values, lines = np.count_nonzero(kinds & VALUE), np.count_nonzero(grid.contents & (0xFF ^ COMMENT))
    return bool(2 * values > np.count_nonzero(kinds) and (values >= 2 * MIN_ROWS or lines <= 4 * len(rows)))


def _commonest_layout(grid: Grid, lines: Array) -> Layout:
    lines = sample(lines, 200)
    spans = zip(grid.first[lines].tolist(), grid.first[lines + 1].tolist(), strict=True)
    votes: Counter[Layout] = Counter()
    for kinds, count in Counter(grid.kinds[start:stop].tobytes() for start, stop in spans).items():
        if NUMBER in kinds:
            layout = tuple(
                islice(((i, kind) for i, kind in enumerate(kinds) if kind & VALUE), _COLUMNS_CHECKED)
            )
            votes[layout] += count * kinds.count(NUMBER) * min(len(layout), 2)
    return max(votes, key=votes.__getitem__, default=())


def _fits(grid: Grid, lines: Array, layout: Layout) -> Array:
    """Which lines are rows of this layout, allowing for missing cells and a stray word."""
    kinds = grid.kinds[grid.columns(lines, np.array([index for index, _ in layout]))]
    expected = np.array([[kind | MISSING] for _, kind in layout], np.uint8)
    foreign = (kinds & ~expected) > 0
    fits: Array = ~foreign[0] & (kinds & expected).any(0) & (foreign.sum(0, np.uint8) <= len(layout) // 2)
    return fits


def _cuts(grid: Grid, rows: Array, layout: Layout) -> Array:
    """Where the lines between two rows end one run and begin another."""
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

    steps = np.diff(_first_values(grid, rows, layout))
    signs = np.sign(steps[np.abs(steps) > 0])
    if np.count_nonzero(np.diff(signs)) < len(signs) / 4:  # The first column is swept: see if it goes on.
        usual = np.median(steps.take(joints + np.array([[-2], [-1], [1]]), mode="wrap"), axis=0)
        ratio = np.divide(steps[joints], usual, out=np.full(len(joints), np.nan), where=usual != 0)
        same_width = grid.widths[before] == grid.widths[after]
        restarts = (ratio < 0) | (bad_row & (blanks == 0) & (ratio > LONG_GAP))
        joined = (joined & ~(restarts & (joints >= 2))) | ((ratio > 0) & (ratio <= LONG_GAP) & same_width)
    cuts: Array = joints[~joined] + 1
    return cuts


def _first_values(grid: Grid, rows: Array, layout: Layout) -> Array:
    values: Array = grid.values[grid.columns(rows, np.array([layout[0][0]]))[0]]
    return values


def _trim(grid: Grid, rows: Array, layout: Layout) -> Array:
    """Drop settings, counts, numeric headers and totals from the ends of a run."""
    values, widths = _values_in(grid, rows), grid.widths[rows]
    # The row that holds the middle value, since short settings may outnumber the rows of data.
    middle = np.searchsorted(np.cumsum(values), values.sum() / 2)
    near = slice(max(middle - 4, 0), middle + 5)
    usual, width = np.median(values[near]) if len(rows) > 64 else values[middle], widths[middle]
    labelled = grid.kinds[grid.first[rows]] == TEXT
    stray = (values == 0) & (len(layout) > 1) | (values == 1) & (widths == 1) & (usual > 1)
    stray |= labelled & (4 * values <= usual)
    if len(rows) > MIN_ROWS:
        stray |= (grid.contents[rows] == NUMBER) & (values > widths[3:-3].max())
    start = int(np.argmin(stray | (2 * widths <= width)))
    stop = len(rows) - int(np.argmin(stray[::-1]))
    rows = rows[start:stop] if stop > start else rows
    while len(rows) > 2 and _SUMMARY.fullmatch(grid.text(grid.first[rows[-1]])):
        rows = rows[:-1]
    for _ in range(3):
        rows = rows[len(rows) > 1 and is_numeric_header(grid, rows) :]
    if layout[0][1] != NUMBER or len(layout) >= MIN_ROWS:
        return rows
    above = grid.contents[: rows[0]][-1:]
    named = len(layout) > 1 and np.any(above == TEXT) and grid.widths[rows[0] - 1] == width
    first = _first_values(grid, rows, layout)
    start = 0 if named else _count_settings(first)
    for count in np.flatnonzero(np.diff(rows[:_MOST_SETTINGS]) > 1) + 1:  # A word, such as DATA, ends them.
        if not named and _is_erratic(first[:count]) and not _is_erratic(first[count:][:_MOST_SETTINGS]):
            start = max(start, int(count))
    signs = np.sign(np.diff(first[start : start + 2 * MIN_ROWS]))
    if (
        not named
        and len(signs) > MIN_ROWS
        and abs(signs[1:].sum()) == len(signs) - 1
        and signs[0] != signs[1]
    ):
        start += 1  # The range of x, above the sweep.
    return rows[start : len(rows) - _count_settings(first[::-1])]


def _count_settings(values: Array) -> int:
    """How many of the first numbers are settings: far from the series that follows, and of all sizes."""
    window = 2 * MIN_ROWS
    values = values[: min(_MOST_SETTINGS + window, len(values) // 2 + window)]
    if len(values) < 2 * window:
        return 0
    after = np.lib.stride_tricks.sliding_window_view(values[1:], window)
    low, high = after.min(axis=1), after.max(axis=1)
    centres, reaches = (low + high) / 2, np.where(high > low, 1.5 * (high - low), np.inf)
    for count in np.flatnonzero(np.abs(values[: len(after)] - centres) > reaches)[::-1] + 1:
        head = values[:count]
        far = np.mean(np.abs(head - centres[count - 1]) > reaches[count - 1]) > 0.5
        # After a long gap, x goes on in the same steps.
        goes_on = count > 1 and np.allclose(
            np.diff(head), values[count + 1] - values[count], rtol=0.1, atol=0
        )
        if far and not goes_on and (count < 4 or _is_erratic(head)):
            return int(count)
    return 0


def _is_erratic(values: Array) -> bool:
    """Whether the numbers leap between orders of magnitude, as neither a baseline nor a decay does."""
    decades = np.log10(np.abs(values[np.abs(values) > 0]))
    return bool(
        len(decades) > 2
        and np.ptp(decades) > 1
        and np.mean(np.abs(np.diff(decades)) > 0.3) >= 0.5
        and np.mean(values < 0) < 0.25
    )
