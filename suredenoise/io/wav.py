"""WAV. The samples are replaced, and every other chunk is copied."""

from dataclasses import replace
from pathlib import Path

from suredenoise.io.audio import SUBTYPES, arrange_samples, encode_samples, read_samples
from suredenoise.io.record import ReadOptions, Record
from suredenoise.io.riff import Riff, read_riff
from suredenoise.io.storage import storage_of

TYPES = tuple(SUBTYPES)

_ABOUT_SAMPLES = (b"ds64", b"fmt ", b"fact", b"PEAK", b"data")
_SPEAKERS = slice(20, 24)  # In the extensible form of the fmt chunk.
_LARGEST_PLAIN = 2**32 - 2**20


def read(path: Path, options: ReadOptions) -> Record:
    """Read the samples."""
    with path.open("rb") as stream:
        return read_samples(stream, "wav", riff=read_riff(stream, b"WAVE", skip=b"data"))


def arrange(part: Record) -> Record:
    return arrange_samples(part, 1024)


def write(path: Path, record: Record) -> None:
    """Write the samples. A source in ADPCM or another lossy coding becomes 16-bit PCM."""
    subtype = SUBTYPES[storage_of(record).name].replace("S8", "U8")
    if record.format != "wav":
        container = "RF64" if record.data.nbytes > _LARGEST_PLAIN else "WAV"
        path.write_bytes(encode_samples(record, container, subtype).getbuffer())
        return
    source: Riff = record.metadata["riff"]
    if subtype == "PCM_16" and record.metadata["subtype"] in ("ULAW", "ALAW"):
        subtype = record.metadata["subtype"]
    endian = "BIG" if source.magic == b"RIFX" else "FILE"
    old = dict(source.chunks)
    new = dict(
        read_riff(encode_samples(record, record.metadata["container"], subtype, endian), b"WAVE").chunks
    )
    if subtype == record.metadata["subtype"]:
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
        replace(source, chunks=chunks).write(stream)
