"""Samples through libsndfile, for WAV and FLAC.

It reads and writes by calling back into Python, where Ctrl-C would be lost and the samples cut short. So
interrupts are held while a file is open.
"""

import math
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import IO, Any

import numpy as np
import soundfile

from suredenoise.core.arrays import Array, Region
from suredenoise.core.interrupts import interrupts_held
from suredenoise.core.lazy_array import BLOCK_SAMPLES, Shaped, runs, shape_of
from suredenoise.io.binary.streams import TRUNCATED
from suredenoise.io.limits import require_memory, should_stream
from suredenoise.io.parts import make_part
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import Storage, storage_of

SUBTYPES = {
    "int8": "PCM_S8",
    "int16": "PCM_16",
    "int24": "PCM_24",
    "int32": "PCM_32",
    "float32": "FLOAT",
    "float64": "DOUBLE",
}
_TYPES = {subtype: name for name, subtype in SUBTYPES.items()} | {"PCM_U8": "int8"}
_UNKNOWN_LENGTH = 2**63 - 1
"""What libsndfile reports for a FLAC file that was written to a pipe."""


class _ForwardOnly(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after each read, which fails at the end of a file of unknown length."""

    def seekable(self) -> bool:
        return False


@dataclass(eq=False, repr=False)
class _Recording(Shaped):
    path: Path
    storage: Storage

    def read(self, region: Region) -> Array:
        frames = region[0]
        out = np.empty(shape_of(region), self.dtype)
        with interrupts_held(), self.path.open("rb") as stream, soundfile.SoundFile(stream) as file:
            file.seek(frames.start)
            # Every channel is decoded, even if one is wanted.
            for (part,) in runs(out.shape[:1], BLOCK_SAMPLES // file.channels):
                out[part] = _next_frames(file, part.stop - part.start, self.storage)[:, *region[1:]]
        return out


def _next_frames(file: Any, count: int, storage: Storage) -> Array:
    samples = _frames_up_to(file, count, storage)
    if len(samples) < count:
        raise FileError(TRUNCATED)
    return samples


def _frames_up_to(file: Any, count: int, storage: Storage) -> Array:
    carrier, shift = _carrier(storage)
    samples: Array = file.read(count, dtype=carrier.name)
    return (samples >> shift).astype(storage.dtype, copy=False) if shift else samples


def _all_frames(stream: IO[bytes], storage: Storage) -> Array:
    stream.seek(0)
    with _ForwardOnly(stream) as file:
        blocks = [_frames_up_to(file, BLOCK_SAMPLES, storage)]
        while len(blocks[-1]) == BLOCK_SAMPLES:
            require_memory([((len(blocks), *blocks[0].shape), storage.dtype)])
            blocks.append(_frames_up_to(file, BLOCK_SAMPLES, storage))
    return np.concatenate(blocks)


def read_samples(
    stream: IO[bytes], format: str, options: ReadOptions | None = None, valid_bits: int = 0, **metadata: Any
) -> Record:
    """Integers in the file's own steps, centred on zero, or its floats. Given options, they may be lazy."""
    stream.seek(0)
    try:
        with interrupts_held(), soundfile.SoundFile(stream) as file:
            storage = Storage.of(_TYPES.get(file.subtype, "int16"))  # Companded and ADPCM sound has 16 bits.
            if file.subtype.startswith("PCM") and 8 <= valid_bits < storage.bits:
                storage, metadata["valid_bits"] = Storage.of(storage.dtype, valid_bits), valid_bits
            shape = (file.frames, file.channels) if file.channels > 1 else (file.frames,)
            samples: Array | _Recording
            if file.frames == _UNKNOWN_LENGTH:
                samples = _all_frames(stream, storage)
            elif options and file.seekable() and should_stream([(shape, storage.dtype)], options):
                samples = _Recording(shape, storage.dtype, Path(stream.name).absolute(), storage)
            else:
                require_memory([(shape, storage.dtype)])
                samples = _next_frames(file, file.frames, storage)
            metadata.update(
                samplerate=file.samplerate,
                tags=file.copy_metadata(),
                container=file.format,
                subtype=file.subtype,
            )
    except soundfile.LibsndfileError as error:
        raise FileError(f"not a readable {format.upper()} file: {error.error_string}") from error
    part = make_part(samples, "NC"[: samples.ndim], format, storage, **metadata)
    return replace(part, rate=metadata["samplerate"])


def arrange_samples(part: Record, most_channels: int) -> Record:
    """A recording from another format."""
    if "samplerate" not in part.metadata:
        raise FileError("a sound file needs a sample rate, and the input has none; write .npy")
    if part.data.ndim > 2 or math.prod(part.data.shape[1:]) > most_channels:
        raise FileError(f"this format holds samples in rows of at most {most_channels} channels; write .npy")
    return replace(part, axes="NC"[: part.data.ndim])


def encode_samples(record: Record, container: str, subtype: str, endian: str = "FILE") -> BytesIO:
    """A whole file, in memory: libsndfile does not report every failure of a disk."""
    carrier, shift = _carrier(storage_of(record))
    samples = record.data.astype(carrier, copy=False)
    buffer = BytesIO()
    rate = record.metadata["samplerate"]
    with (
        interrupts_held(),
        soundfile.SoundFile(buffer, "w", rate, samples[0].size, subtype, endian, container) as file,
    ):
        for name, text in record.metadata.get("tags", {}).items():
            setattr(file, name, text)
        file.write(samples << shift if shift else samples)
    return buffer


def _carrier(storage: Storage) -> tuple[np.dtype[Any], int]:
    """The type in which libsndfile passes these samples, and how many of its low bits are unused."""
    carrier = np.promote_types(storage.dtype, np.int16)
    return carrier, 8 * carrier.itemsize - storage.bits
