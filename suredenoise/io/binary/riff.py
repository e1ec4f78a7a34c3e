"""The RIFF container of WAV and WebP files, with its big-endian and 64-bit forms."""

import os
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO

from suredenoise.io.binary.streams import TRUNCATED, read_exactly
from suredenoise.io.record import FileError

_UNSTATED = 0xFFFFFFFF
"""The size in an RF64 file, which has it in its ``ds64`` chunk, or in a recording written to a pipe."""


@dataclass(frozen=True)
class StreamedBody:
    """A chunk's body that is too large to hold."""

    size: int
    blocks: Iterable[bytes]


@dataclass(frozen=True)
class Riff:
    """A file's chunks as names and bodies, and the bytes that follow them."""

    magic: bytes
    form: bytes
    chunks: list[tuple[bytes, bytes]]
    tail: bytes = b""

    def write(self, stream: IO[bytes], samples: StreamedBody | None = None) -> None:
        """Write the file, with `samples` in place of the body of its ``data`` chunk."""
        wide, number = self.magic == b"RF64", _size_format(self.magic)
        sizes = [samples.size if samples and name == b"data" else len(body) for name, body in self.chunks]
        total = 4 + sum(8 + size + size % 2 for size in sizes)
        if total >= _UNSTATED and not wide:
            raise FileError("the output would pass the 4 GB that this file's container holds")
        stream.write(self.magic + number.pack(_UNSTATED if wide else total) + self.form)
        for (name, body), size in zip(self.chunks, sizes, strict=True):
            stream.write(name + number.pack(_UNSTATED if wide and name == b"data" else size))
            if samples and name == b"data":
                stream.writelines(samples.blocks)
            else:
                stream.write(struct.pack("<Q", total) + body[8:] if name == b"ds64" else body)
            stream.write(bytes(size % 2))
        stream.write(self.tail)


def read_riff(stream: IO[bytes], form: bytes, *, skip: bytes = b"") -> Riff:
    """The chunks of a file of the given `form`. The body of the chunk named `skip` is left empty."""
    length = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    head = stream.read(12)
    if head[:4] not in (b"RIFF", b"RIFX", b"RF64") or head[8:] != form:
        raise FileError(f"the file does not begin as a {form.decode()} file does; is its extension right?")
    number = _size_format(head[:4])
    end = min(length, 8 + number.unpack(head[4:8])[0]) if head[:4] != b"RF64" else length
    chunks: list[tuple[bytes, bytes]] = []
    while stream.tell() + 8 <= end:
        name, (size,) = stream.read(4), number.unpack(stream.read(4))
        if name == b"data" and size == _UNSTATED:
            sizes = dict(chunks).get(b"ds64")
            size = struct.unpack_from("<Q", sizes, 8)[0] if sizes else length - stream.tell()
        stop = stream.tell() + size
        if stop > length:
            raise FileError(TRUNCATED)
        chunks.append((name, b"" if name == skip else read_exactly(stream, size)))
        stream.seek(stop)
        if size % 2 and stream.read(1) not in (b"\0", b""):  # Some writers leave out the padding.
            stream.seek(stop)
    return Riff(head[:4], form, chunks, stream.read())


def _size_format(magic: bytes) -> struct.Struct:
    return struct.Struct(">I" if magic == b"RIFX" else "<I")
