"""Find a text table's separator and decimal mark, or say why they cannot be told."""

import re
from collections import Counter
from functools import lru_cache
from itertools import takewhile

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.record import FileError, ReadOptions
from suredenoise.io.tables.grid import COMMENT, NUMBER, TEXT, Grid
from suredenoise.io.tables.tables import Section
from suredenoise.io.tables.text.shapes import TO_SHAPE, Number, describe
from suredenoise.io.tables.text.split import BLANKS, Cells

_SEPARATORS = ("\t", ";", "|", ",", BLANKS)  # By precedence: cells often hold the later ones.
_NAMES = {"tab": "\t", "\\t": "\t", "space": BLANKS, "comma": ",", "semicolon": ";"}
_OTHER_MARK = {".": ",", ",": "."}
_QUOTED = re.compile(rb'"[^"]*"')
_OTHER_DIGITS = re.compile(r"\W*(?![0-9])\d[\W\d]*")
_PAIR = re.compile(rb"(?:[^,]*\s)?([-+]?\d+),(\d+)(?:[eE][-+]?\d+)?\s*")
_WINDOWS, _WINDOW, _HEAD = 8, 512, 8192
_CELLS_SCORED = 50


def check_options(options: ReadOptions) -> str | None:
    """The separator that the options give, once they are known to make sense."""
    if options.decimal not in (None, *_OTHER_MARK):
        raise FileError(f"--decimal must be '.' or ',', not {options.decimal!r}")
    separator = options.separator and _NAMES.get(options.separator, options.separator)
    if separator and not re.fullmatch(r"[ \t!#-*,/:-@\[-`{-~]", separator):
        raise FileError(f"--separator must be tab, space or one punctuation mark, not {options.separator!r}")
    return separator


def find_separator(content: bytes, decimal: str | None) -> str:
    """The separator under which the most lines read as rows of numbers."""
    lines = _sample_lines(content)
    shapes = Counter(line.translate(TO_SHAPE) for line in lines)
    scores: dict[str, float] = {}
    evenness: dict[str, int] = {}
    weighted: dict[str, float] = {}
    for separator in _SEPARATORS:
        widths: Counter[int] = Counter()
        scores[separator] = 0
        for shape, count in shapes.items():
            if separator == BLANKS or separator.encode() in shape:
                score, width = _row_score(shape, separator)
                scores[separator] += score * count
                widths[width] += count if score else 0
        width, evenness[separator] = (widths.most_common(1) or [(0, 0)])[0]
        weighted[separator] = scores[separator] * (2 if _has_names(content, separator, width) else 1)
    separator = next(s for s in _SEPARATORS if weighted[s] >= 0.7 * max(weighted.values()))
    if separator == "\t" and scores[BLANKS] >= scores["\t"] and evenness[BLANKS] > 1.1 * evenness["\t"]:
        return BLANKS  # Runs of tabs line the columns up.
    if separator == "," and scores[BLANKS] >= scores[","] > 0 and _is_decimal_comma(content, lines, decimal):
        return BLANKS
    return separator


def _has_names(content: bytes, separator: str, width: int) -> bool:
    """Whether a line near the top has a word for each cell of a row, which speaks for this separator."""
    lines = content[:_HEAD].translate(TO_SHAPE).splitlines()[:-1] if separator != BLANKS and width > 2 else []
    fitting = (line for line in set(lines) if line.count(separator.encode()) == width - 1)
    return any(all(_cell_kind(cell) == TEXT for cell in line.split(separator.encode())) for line in fitting)


def _sample_lines(content: bytes) -> list[bytes]:
    """Whole lines from all over the text."""
    if len(content) <= _WINDOWS * _WINDOW:
        return content.splitlines()
    lines = []
    for start in range(0, len(content), len(content) // _WINDOWS + 1):
        size = _WINDOW
        while len(window := content[start : start + size].splitlines()) < 5 and start + size < len(content):
            size *= 4
        lines += window[1:-1] or window[-1:]
    return lines


@lru_cache(maxsize=1024)
def _cell_kind(shape: bytes) -> int:
    """The kind of a cell under either decimal mark."""
    kind = describe(shape, ".").kind
    return NUMBER if kind == TEXT and describe(shape, ",").kind == NUMBER else kind


def _row_score(shape: bytes, separator: str) -> tuple[float, int]:
    """How much a line looks like a data row, and how many cells it has."""
    if b'"' in shape:
        shape = _QUOTED.sub(lambda quoted: b"0" if _cell_kind(quoted[0]) == NUMBER else b"a", shape)
    cells = shape.split(None if separator == BLANKS else separator.encode())
    kinds = [_cell_kind(cell) for cell in cells[:_CELLS_SCORED]]
    if NUMBER not in kinds or kinds[0] == COMMENT:
        return 0, 0
    # Settings such as "Scans: 20" have words beside their numbers, and so has a row cut at the wrong mark.
    words = kinds.count(TEXT) / len(kinds)
    return max(0.1 * (1 - words), 1 - 8 * words), len(cells)


def _is_decimal_comma(content: bytes, lines: list[bytes], decimal: str | None) -> bool:
    """Whether lines such as ``12,5`` hold one number and not two."""
    pairs = [match for line in lines if (match := _PAIR.fullmatch(line))]
    if decimal or 2 * len(pairs) < sum(b"," in line for line in lines):
        return decimal == ","
    if any(pair[1] == b"-0" or re.match(rb"0\d", pair[2]) for pair in pairs):
        return True
    above = list(takewhile(lambda line: not _PAIR.fullmatch(line), content[:65536].splitlines()))
    header = above[-1].strip() if above else b""
    if re.match(rb'"?[A-Za-z]', header) and (b"," in header or b" " not in header):
        return b"," not in header
    steps = np.diff([float(pair[1]) for pair in pairs])
    if np.all(steps > 0) or np.all(steps < 0):
        return False
    shown = pairs[0][0].strip().decode(errors="replace")
    line = len((content[: content.find(pairs[0][0])] + b".").splitlines())
    raise FileError(
        f"line {line}: {shown!r} is one number with a decimal comma, or two columns; "
        "give --decimal ',' or --separator ','"
    )


def _readings(cells: Cells, mark: str) -> Array:
    """Which shapes are numbers with this decimal mark, and no numbers with the other."""
    return np.array(
        [
            mark.encode() in shape
            and isinstance(number := describe(shape, mark), Number)
            and number.marked
            and describe(shape, _OTHER_MARK[mark]).kind != NUMBER
            for shape in cells.shapes
        ]
    )


class Marks:
    """What the cells of a text say about its decimal mark."""

    def __init__(self, cells: Cells, separator: str) -> None:
        self._cells = cells
        self._separator = separator
        self._proofs = {mark: _readings(cells, mark) for mark in _OTHER_MARK}
        points, commas = (cells.counts[self._proofs[mark]].sum() for mark in ".,")
        self._proven = bool(points or commas)
        if not self._proven:  # Every mark is followed by three digits.
            points, commas = (cells.counts[self._marked(mark)].sum() for mark in ".,")
        self.decimal = "," if commas > points else "."
        self.foreign = self._proofs[_OTHER_MARK[self.decimal]]
        """Which shapes are numbers only with the other mark."""

    def _marked(self, mark: str) -> Array:
        shapes = (describe(shape, mark) for shape in self._cells.shapes)
        return np.array([isinstance(shape, Number) and shape.marked for shape in shapes])

    def check(self, section: Section, values: Array) -> None:
        """Refuse a section whose numbers could be read in another way."""
        if self._proven and not self.foreign.any():
            return
        marked = self._marked(self.decimal)
        for column in section.cells:
            column = column[column >= 0]
            ids = self._cells.shape_ids[column]
            if len(odd := column[self.foreign[ids]]):
                self._refuse(odd[0], f"does not have the decimal mark {self.decimal!r} of the other numbers")
            unsure = column[marked[ids]]
            if self._proven or not len(unsure) or np.abs(values[unsure]).min() < 1:
                continue
            # A mark that comes only with four digits or more groups thousands.
            bare = np.abs(values[column[~marked[ids]]]) >= 100
            if bare.any() or (self.decimal == "," and self._separator not in (";", BLANKS)):
                self._refuse(unsure[0], "has either a decimal mark or a thousands mark")

    def _refuse(self, cell: int, cause: str) -> None:
        where = f"line {self._cells.line_number(cell)}: {self._cells.text(cell)!r}"
        raise FileError(f"{where} {cause}; give --decimal '.' or --decimal ','")


def check_unquoted_commas(cells: Cells, grid: Grid, section: Section) -> None:
    """Refuse ``1,5,2,25`` under the two names ``x,y``."""
    line = section.lines[0]
    if not line or grid.contents[line - 1] != TEXT:
        return
    named, width = np.count_nonzero(grid.kinds[grid.line(line - 1)]), len(section.cells)
    if 2 <= named < width <= 2 * named and not np.any(section.columns.numbers % 1 > 0):
        raise FileError(
            f"line {cells.line_number(grid.first[line])}: {width} cells under {named} names, as if commas "
            "were both separator and decimal mark; export with another separator, or give --separator ','"
        )


def check_digits(cells: Cells, sections: list[Section]) -> None:
    """Refuse numbers in other digits than 0 to 9, such as full-width ones, which would count as missing."""
    foreign = np.array(
        [not s.isascii() and bool(_OTHER_DIGITS.fullmatch(s.decode(errors="replace"))) for s in cells.shapes]
    )
    for section in sections if foreign.any() else ():
        found = section.cells[(section.cells >= 0) & foreign[cells.shape_ids[section.cells]]]
        if len(found):
            raise FileError(
                f"line {cells.line_number(found[0])}: {cells.text(found[0])!r} is not in the digits 0 to 9; "
                "retype it, or give --columns to leave such cells as they are"
            )
