"""Cut text into lines and cells, and sort the cells by shape."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.tables.text.shapes import LONGEST, PADDING, TO_SHAPE

BLANKS = " "
"""The separator that stands for any run of spaces and tabs."""

CHUNK = 1 << 16
"""Cells handled at a time, so that the work stays in the processor's cache."""

_LF, _CR = b"\n\r"
_FIRST_BYTES = np.array([(1 << 8 * n) - 1 for n in range(9)], np.uint64)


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
    groups
        Pairs of a shape's number and cells that have it, for the shapes with digits.
    """

    content: bytes
    starts: Array
    first: Array
    shapes: list[bytes]
    shape_ids: Array
    groups: list[tuple[int, Array]]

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
        return len((self.content[: self.starts[cell]] + b".").splitlines())

    def matrix(self, cells: Array, length: int) -> Array:
        """The first bytes of each of `cells`, as rows."""
        windows = np.ndarray(len(self.content) - length + 1, f"V{length}", self.content, strides=(1,))
        return windows[self.starts[cells]].view(np.uint8).reshape(-1, length)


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
    return Cells(content, starts, first, *_sort_by_shape(content, starts))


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


def _sort_by_shape(content: bytes, starts: Array) -> tuple[list[bytes], Array, list[tuple[int, Array]]]:
    numbers: dict[bytes, int] = {}
    shape_ids = np.empty(len(starts) - 1, np.int32)
    groups = []
    for low in range(0, len(shape_ids), CHUNK):
        edges = starts[low : low + CHUNK + 1]
        text = content[edges[0] : edges[-1]].translate(TO_SHAPE) + bytes(LONGEST + 8)
        offsets, lengths = edges[:-1] - edges[0], np.minimum(np.diff(edges) - 1, LONGEST)
        keys = _hash(text, offsets, lengths)
        # NumPy sorts 16-bit keys by radix. Shapes that agree in all 32 bits would only make shorter runs.
        order = np.lexsort((keys.astype(np.uint16), (keys >> 48).astype(np.uint16)))
        keys = keys[order]
        runs = np.concatenate(([0], np.flatnonzero(keys[1:] != keys[:-1]) + 1, [len(keys)]))
        leaders = order[runs[:-1]]
        shapes = [
            text[at : at + n]
            for at, n in zip(offsets[leaders].tolist(), lengths[leaders].tolist(), strict=True)
        ]
        ids = [numbers.setdefault(shape, len(numbers)) for shape in shapes]
        order += low
        shape_ids[order] = np.repeat(np.array(ids, np.int32), np.diff(runs))
        groups += [(ids[k], order[runs[k] : runs[k + 1]]) for k, shape in enumerate(shapes) if b"0" in shape]
    return list(numbers), shape_ids, groups


def _hash(text: bytes, offsets: Array, lengths: Array) -> Array:
    """64 bits for each cell, mixed from its bytes eight at a time."""
    words = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
    keys = lengths.astype(np.uint64)
    for at in range(0, lengths.max(), 8):
        keys *= np.uint64(0xBF58476D1CE4E5B9)
        keys += words[at:][offsets] & _FIRST_BYTES.take(lengths - at, mode="clip")
        keys ^= keys >> 29
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> 32
    return keys
