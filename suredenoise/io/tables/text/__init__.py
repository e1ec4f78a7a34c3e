"""Text tables, as instruments and spreadsheets save them."""

from pathlib import Path

from suredenoise.io.limits import require_table_memory
from suredenoise.io.record import ReadOptions, Record
from suredenoise.io.tables.columns import as_record
from suredenoise.io.tables.sheet import new_values, only_sheet
from suredenoise.io.tables.text import jcamp
from suredenoise.io.tables.text.convert import TextFile, delimited, with_separator
from suredenoise.io.tables.text.document import read_document
from suredenoise.io.tables.text.splice import splice

__all__ = ["parse", "read", "render", "write"]

# The separators that an extension promises. The first is the one to write.
_SEPARATORS = {".csv": ",;", ".tsv": "\t", ".tab": "\t"}


def read(path: Path, options: ReadOptions) -> Record:
    """Read the measured columns of a text file."""
    require_table_memory(path.stat().st_size)
    return _record(TextFile(read_document(path.read_bytes(), options), path.suffix.lower()))


def parse(content: bytes, options: ReadOptions) -> Record:
    """Read the measured columns from the bytes of a text file."""
    require_table_memory(len(content))
    return _record(TextFile(read_document(content, options), None))


def write(path: Path, record: Record) -> None:
    """Write a text table. A change of extension to ``.csv`` or ``.tsv`` changes the separator to match."""
    suffix = path.suffix.lower()
    source = record.metadata.get("source")
    separators = _SEPARATORS.get(suffix, "\t")
    if isinstance(source, TextFile):
        document = source.document
        if suffix not in _SEPARATORS or source.suffix in (suffix, None) or document.separator in separators:
            path.write_bytes(render(record))
            return
        if not jcamp.is_jcamp(document.content):
            separator = separators[-1 if document.decimal == "," else 0]
            path.write_bytes(with_separator(document, new_values(record), separator))
            return
    path.write_bytes(delimited(only_sheet(record).rows, separators[0]))


def render(record: Record) -> bytes:
    """The bytes of the text that the record came from, with its new values. Other records become CSV."""
    source = record.metadata.get("source")
    if not isinstance(source, TextFile):
        return delimited(only_sheet(record).rows, ",")
    return source.document.encoding.from_utf8(splice(source.document, new_values(record)))


def _record(source: TextFile) -> Record:
    tables = source.document.tables
    parts = [(f"block {n}" if len(tables) > 1 else "", table.choice) for n, table in enumerate(tables, 1)]
    return as_record(parts, "text", {"source": source}, source.document.left)
