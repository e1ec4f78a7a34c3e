"""A file as lines of cells, before anything is known about its tables."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.tables.columns import KEY_ROWS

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

    def column(self, lines: Array, index: int) -> Array:
        """The cells at one position in each of `lines`."""
        cells: Array = self.first[lines]
        cells += index
        cells[self.widths[lines] <= index] = ABSENT
        return cells

    def line(self, line: int) -> range:
        """The cells of one line."""
        return range(self.first[line], self.first[line + 1])

    def texts(self, line: int) -> list[str]:
        """The text of each cell of one line."""
        return [self.text(cell) for cell in self.line(line)]

    def array(self, cells: Array) -> Array:
        """A column in the type of most of its cells, with the others missing. Text is cut short."""
        kinds = self.kinds[cells]
        filled = np.count_nonzero(kinds & (VALUE | TEXT))
        for kind, dtype in ((NUMBER, None), (DATE, "M8[ms]"), (CLOCK, "m8[ms]")):
            matches = kinds == kind
            if 2 * np.count_nonzero(matches) > filled:
                values = np.where(matches, self.values[cells], np.nan)
                return values if dtype is None else np.rint(values * 1000).astype("m8[ms]").view(dtype)
        return np.array([self.text(cell) if self.kinds[cell] else "" for cell in cells[:KEY_ROWS]])
