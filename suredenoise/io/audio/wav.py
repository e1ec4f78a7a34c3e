"""WAV. The samples are replaced, and every other chunk is copied."""

import struct
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.lazy_array import BLOCK_SAMPLES, runs
from suredenoise.io.audio.samples import SUBTYPES, arrange_samples, encode_samples, read_samples
from suredenoise.io.binary.riff import Riff, StreamedBody, read_riff
from suredenoise.io.parts import with_metadata
from suredenoise.io.record import ReadOptions, Record
from suredenoise.io.storage import storage_of

TYPES = tuple(SUBTYPES)

_ABOUT_SAMPLES = (b"ds64", b"fmt ", b"fact", b"PEAK", b"data")
_EXTENSIBLE = 0xFFFE
_SPEAKERS = slice(20, 24)  # In the extensible form of the fmt chunk.
_LARGEST_PLAIN = 2**32 - 2**20


def read(path: Path, options: ReadOptions) -> Record:
    """Read the samples."""
    with path.open("rb") as stream:
        riff = read_riff(stream, b"WAVE", skip=b"data")
        return read_samples(stream, "wav", options, _valid_bits(riff), riff=riff)


def _valid_bits(riff: Riff) -> int:
    """How many of a sample's high bits are sound. The others must be zero."""
    layout = dict(riff.chunks).get(b"fmt ", b"")
    order: Literal["big", "little"] = "big" if riff.magic == b"RIFX" else "little"
    is_extensible = int.from_bytes(layout[:2], order) == _EXTENSIBLE
    return int.from_bytes(layout[18:20] if is_extensible else layout[14:16], order)


def arrange(part: Record) -> Record:
    return arrange_samples(part, 1024)


def write(path: Path, record: Record) -> None:
    """Write the samples. A source in ADPCM or another lossy coding becomes 16-bit PCM."""
    storage = storage_of(record)
    is_padded = record.format == "wav" and storage.bits == record.metadata.get("valid_bits")
    subtype = (
        record.metadata["subtype"]
        if is_padded and storage.is_integer
        else SUBTYPES[storage.name].replace("S8", "U8")
    )
    if record.format != "wav":
        container = "RF64" if record.data.nbytes > _LARGEST_PLAIN else "WAV"
        encoded, samples = _encode(record, container, subtype, "LITTLE")
        with path.open("wb") as stream:
            encoded.write(stream, samples)
        return
    source: Riff = record.metadata["riff"]
    if subtype == "PCM_16" and record.metadata["subtype"] in ("ULAW", "ALAW"):
        subtype = record.metadata["subtype"]
    endian = "BIG" if source.magic == b"RIFX" else "LITTLE"
    encoded, samples = _encode(record, record.metadata["container"], subtype, endian)
    old, new = dict(source.chunks), dict(encoded.chunks)
    if subtype == record.metadata["subtype"] and (is_padded or "valid_bits" not in record.metadata):
        new[b"fmt "] = old[b"fmt "]
    elif len(new[b"fmt "]) == len(old[b"fmt "]) > _SPEAKERS.stop:
        layout = bytearray(new[b"fmt "])
        layout[_SPEAKERS] = old[b"fmt "][_SPEAKERS]
        new[b"fmt "] = bytes(layout)
    chunks = []
    for name, body in source.chunks:
        if name == b"data" and b"fact" in new.keys() - old.keys() and subtype != record.metadata["subtype"]:
            chunks.append((b"fact", new[b"fact"]))
        if name not in _ABOUT_SAMPLES:
            chunks.append((name, body))
        elif name in new:
            chunks.append((name, new[name]))
    with path.open("wb") as stream:
        replace(source, chunks=chunks).write(stream, samples)


def _encode(record: Record, container: str, subtype: str, endian: str) -> tuple[Riff, StreamedBody | None]:
    """A new file. Lazy samples come apart from it, and then it has no PEAK chunk, which depends on them."""
    data, order = record.data, "BIG" if endian == "BIG" else "FILE"
    if isinstance(data, np.ndarray):
        return read_riff(encode_samples(record, container, subtype, order), b"WAVE"), None

    def raw(values: Array) -> bytes:
        bare = with_metadata(replace(record, data=values), {"tags": {}})
        return encode_samples(bare, "RAW", subtype, endian).getvalue()

    frame = np.zeros((1, *data.shape[1:]), data.dtype)
    size, frames = len(raw(frame)) * len(data), len(data)
    head = read_riff(encode_samples(replace(record, data=frame), container, subtype, order), b"WAVE")
    counts = {
        b"fact": min(frames, 2**32 - 1).to_bytes(4, "big" if endian == "BIG" else "little"),
        b"ds64": struct.pack("<QQQI", 0, size, frames, 0),
    }
    chunks = [(name, counts.get(name, body)) for name, body in head.chunks if name != b"PEAK"]
    blocks = (raw(data.read(region)) for region in runs(data.shape, BLOCK_SAMPLES))
    return replace(head, chunks=chunks), StreamedBody(size, blocks)
