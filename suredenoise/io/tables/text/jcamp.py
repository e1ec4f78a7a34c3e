"""JCAMP-DX spectra, whose lines may each hold several points."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.series.roles import Columns
from suredenoise.io.record import FileError
from suredenoise.io.tables.columns import NoTable
from suredenoise.io.tables.grid import ABSENT, COMMENT, MISSING, NUMBER, Grid
from suredenoise.io.tables.tables import Section
from suredenoise.io.tables.text.split import Cells

_LINE_LENGTH = 80
_START = re.compile(rb"\s*##TITLE\s*=.*?##JCAMP", re.IGNORECASE | re.DOTALL)
# A record marked PEAKS is a list of separate lines, and no series.
_DATA = re.compile(
    rb"##(?:XYDATA|XYPOINTS|DATA ?TABLE)\s*=\s*\((?:(?P<run>X\+\+)|XY\.\.)(?![^\r\n]*PEAKS)[^\r\n]*"
    rb"(?P<body>(?:[^#]++|#(?!#))*+)",
    re.IGNORECASE,
)
_COUNT = re.compile(rb"##NPOINTS\s*=\s*(\d+)", re.IGNORECASE)
_PEAK_CLASS = re.compile(rb"##DATA ?CLASS\s*=\s*PEAK", re.IGNORECASE)
_REMARK = re.compile(rb"(?:\$\$|//|[#%!])[^\r\n]*")
_WORD = {".": re.compile(rb"[^\s,;]+"), ",": re.compile(rb"[^\s,;]+(?:,\d[^\s,;]*)?")}


def is_jcamp(content: bytes) -> bool:
    """Whether the text begins as JCAMP-DX must."""
    return bool(_START.match(content, 0, 4096))


def find_decimal(content: bytes) -> str:
    """The format's commas separate numbers, unless only decimal commas give the stated number of points."""
    record = _DATA.search(content)
    body = _REMARK.sub(b"", record["body"]) if record else b""
    if not record or b"." in body or not re.search(rb"\d,\d", body):
        return "."
    stated = [int(count) for count in _COUNT.findall(content, 0, record.start())[-1:]]
    for mark, word in _WORD.items():
        lines = [len(word.findall(line)) for line in body.splitlines()]
        if [sum(lines) - np.count_nonzero(lines) if record["run"] else sum(lines) / 2] == stated:
            return mark
    if not record["run"] and all(len(_WORD["."].findall(g)) in (0, 2) for g in re.split(rb"[;\r\n]", body)):
        return "."
    raise FileError("##NPOINTS does not tell whether the commas are decimal marks; give --decimal ',' or '.'")


def blanked(content: bytes, decimal: str) -> bytes:
    """The text with blanks for its separators: the format takes blanks, commas and semicolons alike."""
    if decimal == ".":
        return content.translate(bytes.maketrans(b",;", b"  "))
    return re.sub(rb"(\d,\d+)|[,;]", lambda found: found[1] or b" ", content)


def find_spectra(cells: Cells, grid: Grid) -> list[Section]:
    """Each record as the columns x and y. In ``(X++(Y..Y))`` only the first point of a line states its x."""
    sections, line_starts, done = [], cells.starts[grid.first], 0
    for record in _DATA.finditer(cells.content):
        labels, done = cells.content[done : record.start()].rpartition(b"##TITLE")[2], record.end()
        lines = np.arange(*np.searchsorted(line_starts, record.span("body")))
        numbers = np.fromiter(_numbers(cells, grid, lines), np.intp)
        if record["run"]:
            is_x = np.isin(numbers, grid.first[lines])
            y = numbers[~is_x]
            x = _between(np.flatnonzero(is_x) - np.arange(is_x.sum()), grid.values[numbers[is_x]], len(y))
            factor = re.search(rb"##XFACTOR\s*=\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)\s", labels)
            x, by_column = x * float(factor[1] if factor else 1), np.stack([np.full_like(y, ABSENT), y])
        elif len(numbers) % 2:
            raise FileError(
                f"line {cells.line_number(numbers[-1])}: the JCAMP-DX points are not pairs of x and y"
            )
        else:
            by_column = numbers.reshape(-1, 2).T
            x = grid.values[by_column[0]]
        if len(x) and not _PEAK_CLASS.search(labels):
            sections.append(
                Section(lines, by_column, Columns(["x", "y"], np.stack([x, grid.values[by_column[1]]])))
            )
    if not sections:
        raise NoTable(
            "this JCAMP-DX file has no spectrum in ##XYDATA or ##XYPOINTS; a list of peaks is no series"
        )
    return sections


def _between(points: Array, stated: Array, count: int) -> Array:
    """The x of every point, from those that are stated. The format's steps are even."""
    if len(points) < 2 or points[-1] == points[0]:
        return np.arange(float(count))
    step = (stated[-1] - stated[0]) / (points[-1] - points[0])
    return np.asarray(stated[0] + step * (np.arange(count) - points[0]))


def _numbers(cells: Cells, grid: Grid, lines: Array) -> Iterator[int]:
    for line in lines.tolist():
        for cell in grid.line(line):
            kind = grid.kinds[cell]
            if kind == COMMENT:
                break
            # In the compressed forms E and D are digits, and only a sign after them makes an exponent.
            if kind in (NUMBER, MISSING) and not re.search(r"[deDE]\d", cells.text(cell)):
                yield cell
            elif kind:
                raise FileError(
                    f"line {cells.line_number(cell)}: compressed JCAMP-DX (PAC, SQZ, DIF) is not supported; "
                    "export the spectrum as plain numbers (AFFN)"
                )


def wrap_lines(content: bytes, decimal: str) -> bytes:
    """Break the data lines that have grown past the format's 80 characters."""

    def wrap(record: re.Match[bytes]) -> bytes:
        lines, run = record["body"].splitlines(keepends=True), bool(record["run"])
        words = [list(_WORD[decimal].finditer(_REMARK.sub(b"", line))) for line in lines]
        points = np.cumsum([0, *(max(len(own) - 1, 0) for own in words)])
        stated = {i: float(own[0][0].replace(b",", b".")) for i, own in enumerate(words) if own and run}
        x = _between(points[list(stated)], np.array(list(stated.values())), points[-1])
        for i, (line, own) in enumerate(zip(lines, words, strict=True)):
            starts = [word.start() for word in own[2 :: 1 if run else 2]]
            pieces = [line[start:stop] for start, stop in pairwise([0, *starts, len(line)])]
            done = [pieces[0]]
            for k, piece in enumerate(pieces[1:], 1):
                if len((done[-1] + piece).rstrip()) > _LINE_LENGTH:
                    lead = b"%.10g " % x[points[i] + k] if run else b""
                    done[-1:] = [done[-1].rstrip(b" \t,;"), lead.replace(b".", decimal.encode())]
                done[-1] += piece
            lines[i] = (line[len(line.rstrip(b"\r\n")) :] or b"\n").join(done)
        return record[0][: record.start("body") - record.start()] + b"".join(lines)

    return _DATA.sub(wrap, content)
