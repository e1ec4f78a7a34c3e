"""TIFF's directories of tags, as raw entries. tifffile can overwrite a tag, but not add or remove one."""

import os
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import IO, Any, NamedTuple

from suredenoise.io.binary.streams import TRUNCATED, read_exactly
from suredenoise.io.record import FileError


class Tag(IntEnum):
    BITS = 258
    COMPRESSION = 259
    PHOTOMETRIC = 262
    FILL_ORDER = 266
    DESCRIPTION = 270
    STRIP_OFFSETS = 273
    SAMPLES = 277
    ROWS_PER_STRIP = 278
    STRIP_SIZES = 279
    MIN_SAMPLE = 280
    MAX_SAMPLE = 281
    PLANAR = 284
    PREDICTOR = 317
    COLORMAP = 320
    TILE_OFFSETS = 324
    TILE_SIZES = 325
    SUB_DIRECTORIES = 330
    SAMPLE_FORMAT = 339
    SMIN_SAMPLE = 340
    SMAX_SAMPLE = 341
    JPEG_TABLES = 347
    YCBCR_SUBSAMPLING = 530
    REFERENCE_BLACK_WHITE = 532
    XMP = 700
    NO_DATA = 42113


Edits = Mapping[int, Sequence[int] | bytes | None]
"""New values of tags: numbers, text, or None to remove the tag."""

_ASCII, _SHORT, _LONG, _IFD, _LONG8 = 2, 3, 4, 13, 16
_POSITIONS = (Tag.STRIP_OFFSETS, Tag.STRIP_SIZES, Tag.TILE_OFFSETS, Tag.TILE_SIZES, Tag.SUB_DIRECTORIES)


class Entry(NamedTuple):
    code: int
    type: int
    length: int
    field: bytes
    """The value if it fits here, or else its position."""


@dataclass(frozen=True)
class Directory:
    entries: tuple[Entry, ...]
    following: int
    children: tuple[int, ...]


@dataclass(frozen=True)
class Directories:
    """Every image directory of a file, by position. `form` is tifffile's ``TiffFormat``."""

    form: Any
    first: int
    by_position: Mapping[int, Directory]

    @classmethod
    def read(cls, stream: IO[bytes], form: Any) -> "Directories":
        """Follow every link, so that a file which has lost pages is noticed."""
        length = stream.seek(0, os.SEEK_END)
        stream.seek(form.offsetsize)
        (first,) = _unpack(stream, form.offsetformat)
        found: dict[int, Directory] = {}
        waiting = [first]
        while waiting:
            if not (position := waiting.pop()) or position in found:
                continue
            stream.seek(min(position, length))
            (count,) = _unpack(stream, form.tagnoformat)
            if position + count * form.tagsize > length:
                raise FileError(TRUNCATED)
            table = struct.iter_unpack(form.tagheaderformat, read_exactly(stream, count * form.tagsize))
            entries = tuple(map(Entry._make, table))
            (following,) = _unpack(stream, form.offsetformat)
            children = [c for e in entries if e.code == Tag.SUB_DIRECTORIES for c in _links(stream, e, form)]
            found[position] = Directory(entries, following, tuple(children))
            waiting += [following, *children]
        return cls(form, first, found)

    def write(self, stream: IO[bytes], edits: Mapping[int, Edits]) -> None:
        """Edit the directories in a copy of the file. One that gains tags moves to the end."""
        form = self.form
        tables, moved = {}, {}
        for position, directory in self.by_position.items():
            tables[position] = self._edited(stream, directory.entries, edits.get(position, {}))
            if len(tables[position]) > len(directory.entries):
                size = form.tagnosize + len(tables[position]) * form.tagsize + form.offsetsize
                moved[position] = append(stream, bytes(size))
        for position, directory in self.by_position.items():
            entries = tables[position]
            if moved.keys() & directory.children:
                children = [moved.get(child, child) for child in directory.children]
                entries = self._edited(stream, entries, {Tag.SUB_DIRECTORIES: children})
            stream.seek(moved.get(position, position))
            stream.write(struct.pack(form.tagnoformat, len(entries)))
            stream.writelines(struct.pack(form.tagheaderformat, *entry) for entry in entries)
            stream.write(struct.pack(form.offsetformat, moved.get(directory.following, directory.following)))
        stream.seek(form.offsetsize)
        stream.write(struct.pack(form.offsetformat, moved.get(self.first, self.first)))

    def _edited(self, stream: IO[bytes], old: Sequence[Entry], edits: Edits) -> list[Entry]:
        entries = list(old)
        for code, value in edits.items():
            # A file may repeat a tag, and the first is the one that counts.
            place = next((i for i, entry in enumerate(entries) if entry.code == code), len(entries))
            entries[place : place + 1] = [] if value is None else [self._entry(stream, code, value)]
        return sorted(entries, key=lambda entry: entry.code) if edits else entries

    def _entry(self, stream: IO[bytes], code: int, value: Sequence[int] | bytes) -> Entry:
        form = self.form
        if isinstance(value, bytes):
            kind, length, packed = _ASCII, len(value) + 1, value + b"\0"
        else:
            wide = (_LONG8, "Q") if form.is_bigtiff else (_LONG, "I")
            kind, letter = wide if code in _POSITIONS else (_SHORT, "H")
            length, packed = len(value), struct.pack(f"{form.byteorder}{len(value)}{letter}", *value)
        if len(packed) > form.offsetsize:  # Never over the old value, which directories may share.
            packed = struct.pack(form.offsetformat, append(stream, packed))
        return Entry(code, kind, length, packed)


def append(stream: IO[bytes], content: bytes) -> int:
    """Add bytes at the end of the file, on a word boundary, and return their position."""
    end = stream.seek(0, os.SEEK_END)
    end += stream.write(bytes(-end % 8))
    stream.write(content)
    return end


def _unpack(stream: IO[bytes], layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, read_exactly(stream, struct.calcsize(layout)))


def _links(stream: IO[bytes], entry: Entry, form: Any) -> tuple[int, ...]:
    layout = f"{form.byteorder}{entry.length}{'I' if entry.type in (_LONG, _IFD) else 'Q'}"
    if struct.calcsize(layout) <= form.offsetsize:
        return struct.unpack_from(layout, entry.field)
    stream.seek(struct.unpack(form.offsetformat, entry.field)[0])
    return _unpack(stream, layout)
