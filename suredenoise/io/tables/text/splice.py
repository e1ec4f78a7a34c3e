"""Put new numbers into a text, and leave every other byte where it is."""

from collections.abc import Iterator, Sequence

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.record import FileError
from suredenoise.io.tables.grid import ABSENT
from suredenoise.io.tables.tables import Table
from suredenoise.io.tables.text.digits import Style, choose_style, format_numbers
from suredenoise.io.tables.text.document import Document
from suredenoise.io.tables.text.shapes import Number
from suredenoise.io.tables.text.split import CHUNK
from suredenoise.io.tables.timeline import sample


def splice(document: Document, arrays: Sequence[Array]) -> bytes:
    """The document's text with one array of new values for each table."""
    source = np.frombuffer(document.content, np.uint8)
    pieces, done = [], 0
    for starts, stops, texts in _replacements(document, arrays):
        kept = starts - np.concatenate(([done], stops[:-1]))
        is_new = np.tile([False, True], len(starts))
        old = np.repeat(is_new, np.stack([kept, stops - starts], axis=1).ravel())
        used = texts != 0
        lengths = np.einsum("ij->i", used.view(np.uint8))
        new = np.repeat(is_new, np.stack([kept, lengths], axis=1).ravel())
        piece = np.empty(len(new), np.uint8)
        piece[new] = texts[used]
        piece[~new] = source[done : stops[-1]][~old]
        pieces.append(piece.data)
        done = stops[-1]
    return b"".join([*pieces, source[done:].data])


def _replacements(document: Document, arrays: Sequence[Array]) -> Iterator[tuple[Array, Array, Array]]:
    """The spans of the changed numbers and their new text, a chunk at a time, in the order of the text."""
    begins, ends, quoted = np.array([(s.start, s.stop, s.quoted) for s in document.shapes]).T
    for table, data in zip(document.tables, arrays, strict=True):
        changed = table.selection.changed(data)
        order = np.argsort(table.selection.indices)
        styles = [_style(document, table, data, column) for column in order]
        all_cells = table.cells
        step = max(CHUNK // len(order), 256)
        for low in range(0, len(data), step):
            rows = slice(low, low + step)
            picked = np.flatnonzero(changed[rows, order])
            if not len(picked):
                continue
            cells = all_cells[rows, order].ravel()[picked]
            if cells.min() == ABSENT:
                raise FileError("a value was given for a cell that its line does not have")
            texts = _side_by_side(
                [format_numbers(data[rows, c], s) for c, s in zip(order, styles, strict=True)]
            )
            texts = texts.take(picked, axis=0)
            ids, starts = document.cells.shape_ids[cells], document.cells.starts[cells]
            if document.decimal == document.separator:
                quotes = np.where(quoted[ids], 0, ord('"')).astype(np.uint8)[:, None]
                texts = np.hstack([quotes, texts, quotes])
            yield starts + begins[ids], starts + ends[ids], texts


def _style(document: Document, table: Table, data: Array, column: int) -> Style:
    cells = sample(table.block.cells[table.selection.indices[column]])
    counts = np.bincount(document.cells.shape_ids[cells[cells != ABSENT]])
    shapes = [
        (s, int(counts[i])) for i in np.flatnonzero(counts) if isinstance(s := document.shapes[i], Number)
    ]
    return choose_style(shapes, document.decimal, table.selection.data[:, column], data[:, column])


def _side_by_side(columns: Sequence[Array]) -> Array:
    """The texts of several columns, row by row."""
    texts = np.zeros((len(columns[0]), len(columns), max(column.shape[1] for column in columns)), np.uint8)
    for index, column in enumerate(columns):
        texts[:, index, : column.shape[1]] = column
    return texts.reshape(-1, texts.shape[2])
