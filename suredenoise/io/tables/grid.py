"""A file as lines of cells, before anything is known about its tables."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.series.roles import KEY_ROWS

# The kinds of cell. They are bits, so that one number tells which kinds a line holds.
EMPTY, NUMBER, DATE, CLOCK, MISSING, TEXT, COMMENT = 0, 1, 2, 4, 8, 16, 32
VALUE = NUMBER | DATE | CLOCK

ABSENT = -1
"""The index of a cell that a short line does not have. It points at an empty cell."""

COMMENT_MARK = re.compile(r"\s*(?:#+|//+|[%!;]+|\$\$)\s*")
_MISSING = re.compile(
    r"[-+]?(nan|inf|infinity|1\.#\w+|0\.#\w+)|n/?a|n\.a\.|<na>|nat|null|none|missing|-+|[?.]|\*+|#n/a|#[\w/]+[!?]",
    re.IGNORECASE,
)


def kind_of_text(text: str) -> int:
    """The kind of a stripped cell that is neither a number nor a time."""
    if not text:
        return EMPTY
    if _MISSING.fullmatch(text):
        return MISSING
    return COMMENT if COMMENT_MARK.match(text) else TEXT


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells in reading order, with one empty cell after the last.

    Attributes
    ----------
    kinds, values
        For each cell. Dates and times of day are in seconds, and cells without a value are NaN.
    first
        The first cell of each line, and then the number of cells. Every line has at least one.
    text
        Gives a cell's text, without padding or quotes.
    """

    kinds: Array
    values: Array
    first: Array
    text: Callable[[int], str]

    @cached_property
    def widths(self) -> Array:
        """How many cells each line has."""
        return np.diff(self.first)

    @cached_property
    def contents(self) -> Array:
        """The kinds in each line. A comment line holds nothing else."""
        held = np.bitwise_or.reduceat(self.kinds, self.first[:-1])
        held[(held & COMMENT) > 0] ^= COMMENT
        held[self.kinds[self.first[:-1]] == COMMENT] = COMMENT
        return held

    def columns(self, lines: Array, places: Array) -> Array:
        """For each of `places`, a row of the cells at that position in `lines`."""
        cells: Array = self.first[lines] + places[:, None]
        cells[self.widths[lines] <= places[:, None]] = ABSENT
        return cells

    def line(self, line: int) -> range:
        """The cells of one line."""
        return range(self.first[line], self.first[line + 1])

    def texts(self, line: int) -> list[str]:
        """The text of each cell of one line."""
        return [self.text(cell) for cell in self.line(line)]

    def contents_of(self, cells: Array) -> tuple[Array, dict[int, Array]]:
        """The numbers in each row of `cells`, and the rows that are mostly times or text, as in `Columns`."""
        kinds, numbers = self.kinds[cells], self.values[cells]
        filled = np.count_nonzero(kinds & (VALUE | TEXT), axis=1)
        others: dict[int, Array] = {}
        for i in np.flatnonzero(2 * np.count_nonzero(kinds == NUMBER, axis=1) <= filled).tolist():
            for kind, dtype in ((DATE, "M8[ms]"), (CLOCK, "m8[ms]")):
                if 2 * np.count_nonzero(matches := kinds[i] == kind) > filled[i]:
                    others[i] = (
                        np.rint(np.where(matches, numbers[i], np.nan) * 1000).astype("m8[ms]").view(dtype)
                    )
            if filled[i] and i not in others:
                others[i] = np.array(
                    [self.text(c)[:100] if self.kinds[c] else "" for c in cells[i, :KEY_ROWS]]
                )
            kinds[i] = EMPTY
        numbers[kinds != NUMBER] = np.nan
        return numbers, others
