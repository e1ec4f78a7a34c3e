"""FLAC. The samples are replaced, and tags, pictures and cue sheets are copied."""

from pathlib import Path
from typing import IO

from suredenoise.io.audio.samples import SUBTYPES, arrange_samples, encode_samples, read_samples
from suredenoise.io.binary.streams import read_exactly
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import storage_of

TYPES = ("int8", "int16", "int24")

_STREAM_INFO, _SEEK_TABLE, _LAST = 0, 3, 0x80
_Block = tuple[int, bytes]


def read(path: Path, options: ReadOptions) -> Record:
    """Read the samples."""
    with path.open("rb") as stream:
        prefix, blocks = _read_head(stream)
        return read_samples(stream, "flac", prefix=prefix, blocks=blocks)


def arrange(part: Record) -> Record:
    return arrange_samples(part, 8)


def write(path: Path, record: Record) -> None:
    """Write the samples."""
    encoded = encode_samples(record, "FLAC", SUBTYPES[storage_of(record).name])
    prefix, blocks = _read_head(encoded)
    if record.format == "flac":
        prefix = record.metadata["prefix"]
        blocks[1:] = [b for b in record.metadata["blocks"] if b[0] not in (_STREAM_INFO, _SEEK_TABLE)]
    with path.open("wb") as stream:
        stream.write(prefix)
        for number, (kind, body) in enumerate(blocks, 1):
            stream.write(bytes([kind | _LAST * (number == len(blocks))]) + len(body).to_bytes(3) + body)
        stream.write(encoded.read())


def _read_head(stream: IO[bytes]) -> tuple[bytes, list[_Block]]:
    """The signature, with any ID3 tag before it, and the metadata blocks."""
    stream.seek(0)
    prefix = stream.read(4)
    if prefix.startswith(b"ID3"):
        prefix += read_exactly(stream, 6)
        prefix += stream.read(sum(byte << 7 * place for place, byte in enumerate(prefix[:5:-1])) + 4)
    if not prefix.endswith(b"fLaC"):
        raise FileError("the file does not begin as a FLAC file does; is its extension right?")
    blocks = []
    while True:
        head = read_exactly(stream, 4)
        blocks.append((head[0] & ~_LAST, read_exactly(stream, int.from_bytes(head[1:]))))
        if head[0] & _LAST:
            return prefix, blocks
