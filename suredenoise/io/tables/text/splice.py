"""Put new numbers into a text, each in its series' own style, and leave every other byte where it is."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.series.timeline import sample, typical
from suredenoise.io.record import FileError
from suredenoise.io.tables.columns import changes
from suredenoise.io.tables.grid import ABSENT
from suredenoise.io.tables.text import jcamp
from suredenoise.io.tables.text.document import Document
from suredenoise.io.tables.text.shapes import Number
from suredenoise.io.tables.text.split import CHUNK, inside

_FEWEST_DIGITS, _MOST_DIGITS = 6, 15
_FINER = 1000
"""The last digit is worth at most this fraction of what denoising usually changed."""

# Python writes no D exponent, so such a format is e with the letter after it, which is then moved.
_FORTRAN = re.compile(rb"(?:e([-+]\d+))?([dD])")


def splice(document: Document, arrays: Sequence[Array]) -> bytes:
    """The document's text with one array of new values for each table."""
    begins, ends, quoted = np.array([(s.start, s.stop, s.quoted) for s in document.shapes]).T
    source = np.frombuffer(document.content, np.uint8)
    pieces, done = [], 0
    for cells, values, wanted in _edits(document, arrays):
        ids, at = document.cells.shape_ids[cells], document.cells.starts[cells] - done
        starts, stops = at + begins[ids], at + ends[ids]
        if document.decimal == document.separator:
            wanted = [one if has else b'"%s"' % one for one, has in zip(wanted, quoted[ids], strict=True)]
        texts = np.frombuffer(_format(values, wanted, document.decimal), np.uint8)
        lengths = np.diff(np.flatnonzero(texts == ord("\n")), prepend=-1) - 1
        new_stops = stops + np.cumsum(lengths - (stops - starts))
        new = inside(new_stops - lengths, new_stops)
        piece = np.empty(len(new), np.uint8)
        piece[new] = texts[texts != ord("\n")]
        piece[~new] = source[done : done + stops[-1]][~inside(starts, stops)]
        pieces.append(piece.data)
        done += stops[-1]
    text = b"".join([*pieces, source[done:].data])
    return jcamp.wrap_lines(text, document.decimal) if pieces and jcamp.is_jcamp(text) else text


def _format(values: Array, formats: list[bytes], decimal: str) -> bytes:
    """The values, each on a line."""
    text = b"\n".join([*formats, b""]) % tuple(values.tolist())
    if b"d" in text or b"D" in text:
        text = _FORTRAN.sub(lambda found: found[2] + found[1] if found[1] else b"", text)
    return text.replace(b".", decimal.encode())


def _edits(document: Document, arrays: Sequence[Array]) -> Iterator[tuple[Array, Array, list[bytes]]]:
    """The cells that change, with their new values and formats, a chunk at a time in the text's order."""
    for table, data in zip(document.tables, arrays, strict=True):
        choice = table.choice
        (changed, values), cells = changes(choice, data), choice.take(table.section.cells)
        each = (np.moveaxis(array, choice.axis, -1) for array in (cells, choice.data, data))
        formats = np.array([_choose_format(document, *one) for one in zip(*each, strict=True)], object)
        series = np.broadcast_to(np.expand_dims(np.arange(len(formats)), choice.axis), data.shape)
        order, step = np.argsort(choice.indices[: data.shape[1]]), CHUNK // data.shape[1] + 1
        for low in range(0, len(data), step):
            picked, *chunks = (
                array[low : low + step].take(order, axis=1).ravel()
                for array in (changed, cells, values, series)
            )
            own, new, numbers = (chunk[picked] for chunk in chunks)
            if np.any(own == ABSENT):
                raise FileError("a value was given for a cell that its line does not have")
            if len(own):
                yield own, new, formats[numbers].tolist()


def _choose_format(document: Document, cells: Array, before: Array, new: Array) -> bytes:
    """A format for the `new` values of a series: in the style of its `cells`, with enough digits."""
    sizes, moved = np.abs(new), np.abs(new - before)
    largest = float(sizes.max(where=np.isfinite(sizes), initial=0)) or 1.0
    whole = math.floor(math.log10(largest)) + 1
    change = typical(moved[(moved > 0) & (moved < np.inf)]) or largest / 10**_MOST_DIGITS or largest
    digits = max(_FEWEST_DIGITS, whole - math.floor(math.log10(change) - math.log10(_FINER)))

    ids = document.cells.shape_ids[sample(cells[cells != ABSENT], 32)].tolist()
    old = [shape for i in ids if isinstance(shape := document.shapes[i], Number)]
    sign = b"+" * (2 * sum(s.plus for s in old) > sum(not s.negative for s in old))
    powered = [s for s in old if s.letter]
    if 2 * len(powered) > len(old) or not -8 < whole < _MOST_DIGITS:
        digits = min(max([digits, *(s.digits for s in powered)]), _MOST_DIGITS)
        letter = powered[0].letter if powered else b"e"
        return b"%%%s.%d%s" % (sign, digits - 1, letter if letter in b"eE" else b"e" + letter)
    usual = sorted(s.decimals for s in old)[len(old) // 2] if old else 0
    return b"%%%s.%df" % (sign, min(max(digits - whole, usual), _MOST_DIGITS - whole))
