"""PNG's container and its image data."""

import struct
import zlib
from collections.abc import Iterable
from typing import NamedTuple

import imagecodecs
import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.binary.streams import TRUNCATED
from suredenoise.io.record import FileError

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_FILTER_UP = 2
# On photographs, five times as fast as libpng's defaults and within about 5% of their size.
_DEFLATE_LEVEL = 2
_LONGEST_CHUNK = 2**24


class Chunk(NamedTuple):
    name: bytes
    body: bytes


class Header(NamedTuple):
    width: int
    height: int
    depth: int
    colour_type: int
    compression: int = 0
    filter: int = 0
    interlace: int = 0

    @classmethod
    def parse(cls, body: bytes) -> "Header":
        return cls(*struct.unpack(">2I5B", body))

    @property
    def chunk(self) -> Chunk:
        return Chunk(b"IHDR", struct.pack(">2I5B", *self))


def split_chunks(content: bytes) -> list[Chunk]:
    """The chunks before IEND, checked."""
    if not content.startswith(_SIGNATURE):
        raise FileError("the file does not begin as a PNG does; is its extension right?")
    chunks: list[Chunk] = []
    start = len(_SIGNATURE)
    while True:
        end = start + 8 + int.from_bytes(content[start : start + 4])
        if end + 4 > len(content):
            raise FileError(TRUNCATED)
        chunk = Chunk(content[start + 4 : start + 8], content[start + 8 : end])
        if _checksum(chunk) != content[end : end + 4]:
            raise FileError(f"the file is corrupt: the chunk at byte {start} fails its checksum")
        if chunk.name == b"IEND":
            return chunks
        chunks.append(chunk)
        start = end + 4


def join_chunks(chunks: Iterable[Chunk]) -> bytes:
    """A whole file."""
    pieces = [_SIGNATURE]
    for chunk in (*chunks, Chunk(b"IEND", b"")):
        pieces += [len(chunk.body).to_bytes(4), *chunk, _checksum(chunk)]
    return b"".join(pieces)


def compress_pixels(samples: Array, depth: int) -> list[bytes]:
    """The bodies of the data chunks. Libraries that encode PNG do not offer every depth."""
    height = len(samples)
    if depth < 8:
        bits = np.unpackbits(samples[..., None], axis=-1)[..., -depth:]
        rows = np.packbits(bits.reshape(height, -1), axis=1)
    else:
        rows = np.ascontiguousarray(samples, f">u{depth // 8}").reshape(height, -1).view(np.uint8)
    lines = np.empty((height, 1 + rows.shape[1]), np.uint8)
    lines[:, 0], lines[0, 1:] = _FILTER_UP, rows[0]
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    stream = bytes(imagecodecs.deflate_encode(lines.tobytes(), _DEFLATE_LEVEL))
    return [stream[start : start + _LONGEST_CHUNK] for start in range(0, len(stream), _LONGEST_CHUNK)]


def _checksum(chunk: Chunk) -> bytes:
    return zlib.crc32(chunk.body, zlib.crc32(chunk.name)).to_bytes(4)
