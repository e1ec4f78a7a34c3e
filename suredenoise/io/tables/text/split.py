"""Cut text into lines and cells, and find the shape of each cell."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.tables.text.shapes import PADDING, TO_SHAPE

BLANKS = " "
"""The separator that stands for any run of spaces and tabs."""

CHUNK = 1 << 16
"""Cells handled at a time, so that the work stays in the processor's cache."""

_LF, _CR = b"\n\r"


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells of a text, in reading order.

    Attributes
    ----------
    starts
        Where each cell starts, and then one past the end of the text. One byte lies between cells.
    first
        The first cell of each line, and then the number of cells.
    shapes, shape_ids
        The distinct shapes, and which one each cell has.
    """

    content: bytes
    starts: Array
    first: Array
    shapes: list[bytes]
    shape_ids: Array

    @cached_property
    def counts(self) -> Array:
        """How many cells have each shape."""
        return np.bincount(self.shape_ids)

    def raw(self, start: int, stop: int) -> bytes:
        """The bytes of a range of cells."""
        return self.content[self.starts[start] : self.starts[stop] - 1]

    def text(self, cell: int, errors: str = "replace") -> str:
        """A cell without padding or quotes."""
        raw = self.raw(cell, cell + 1).strip(PADDING)
        if len(raw) > 1 and raw[0] == raw[-1] == ord('"'):
            raw = raw[1:-1].replace(b'""', b'"')
        return raw.decode("utf-8", errors)

    def line_number(self, cell: int) -> int:
        """The line of a cell, as an editor counts."""
        return int(np.searchsorted(self._line_ends, self.starts[cell], side="right")) + 1

    @cached_property
    def _line_ends(self) -> Array:
        return np.cumsum(list(map(len, (self.content + b".").splitlines(keepends=True))))


def split(content: bytes, separator: str) -> Cells:
    """Split at the separator and at line ends of every kind, except inside quotes."""
    # Line feeds at both ends, so that every cell lies between two cuts and starts at the first one's index.
    codes = np.frombuffer(b"".join((b"\n", content, b"\n")), np.uint8)
    cuts = codes == _LF
    if b"\r" in content:  # Before a line feed it is only padding.
        cuts[:-1] |= (codes[:-1] == _CR) & ~cuts[1:]
    if separator == BLANKS:
        blank = (codes == ord(" ")) | (codes == ord("\t"))
        cuts[1:] |= blank[1:] & ~(blank | cuts)[:-1]
    else:
        cuts |= codes == ord(separator)
    for start, stop in quoted_spans(content, separator):
        cuts[start + 1 : stop + 1] = False
    starts = np.flatnonzero(cuts)
    openers = codes[starts]
    first = np.flatnonzero((openers == _LF) | (openers == _CR))
    del codes, cuts
    return Cells(content, starts, first, *_shapes(content, starts))


def quoted_spans(content: bytes, separator: str) -> Iterator[tuple[int, int]]:
    """The quoted cells that hold a separator, a line end or a quote. An inch mark opens none."""
    if b'"' not in content:
        return
    cut = (r" \t" if separator == BLANKS else re.escape(separator)) + r"\r\n"
    harmless = rf'(?:[^"]++|(?<=[^{cut} ])"|"[^"{cut}]*+"(?!")){{0,1000}}+'
    quoted = rf'(?<![^{cut} ])("(?:[^"]{{1,2000}}+(?=")|"")*+")(?= *(?:[{cut}]|\Z))'
    for match in re.finditer(rf'{harmless}(?:{quoted}|"(?:[^"{cut}]*+")?)?'.encode(), content):
        if match.lastindex:
            yield match.span(1)


def _shapes(content: bytes, starts: Array) -> tuple[list[bytes], Array]:
    numbers: dict[bytes, int] = defaultdict(count().__next__)
    shape_ids = np.empty(len(starts) - 1, np.int32)
    for low in range(0, len(shape_ids), CHUNK):
        edges = starts[low : low + CHUNK + 1]
        text = bytearray(content[edges[0] : edges[-1] - 1].translate(TO_SHAPE))
        np.frombuffer(text, np.uint8)[edges[1:-1] - 1 - edges[0]] = ord("1")  # No shape holds this digit.
        shapes = bytes(text).split(b"1")
        shape_ids[low : low + CHUNK] = np.fromiter(map(numbers.__getitem__, shapes), np.int32, len(shapes))
    return list(numbers), shape_ids


def inside(starts: Array, stops: Array) -> Array:
    """Whether each byte before the last stop lies in one of these spans, which are in order."""
    edges = np.stack([starts, stops], axis=1).ravel()
    return np.repeat(np.tile([False, True], len(starts)), np.diff(edges, prepend=0))
