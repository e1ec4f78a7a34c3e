"""Samples through libsndfile, for WAV and FLAC."""

from dataclasses import replace
from io import BytesIO
from typing import IO, Any

import numpy as np
import soundfile

from suredenoise.io.limits import require_memory
from suredenoise.io.parts import make_part
from suredenoise.io.record import FileError, Record
from suredenoise.io.storage import Storage, storage_of
from suredenoise.io.streams import TRUNCATED

SUBTYPES = {
    "int8": "PCM_S8",
    "int16": "PCM_16",
    "int24": "PCM_24",
    "int32": "PCM_32",
    "float32": "FLOAT",
    "float64": "DOUBLE",
}
_TYPES = {subtype: name for name, subtype in SUBTYPES.items()} | {"PCM_U8": "int8"}


def read_samples(stream: IO[bytes], format: str, **metadata: Any) -> Record:
    """Integers in the file's own steps, centred on zero, or its floats."""
    stream.seek(0)
    try:
        with soundfile.SoundFile(stream) as file:
            storage = Storage.of(_TYPES.get(file.subtype, "int16"))  # Companded and ADPCM sound has 16 bits.
            require_memory([((file.frames, file.channels), storage.dtype)])
            carrier, shift = _carrier(storage)
            samples = file.read(file.frames, dtype=carrier.name)
            if len(samples) < file.frames:
                raise FileError(TRUNCATED)
            metadata.update(
                samplerate=file.samplerate,
                tags=file.copy_metadata(),
                container=file.format,
                subtype=file.subtype,
            )
    except soundfile.LibsndfileError as error:
        raise FileError(f"not a readable {format.upper()} file: {error.error_string}") from error
    if shift:
        samples = (samples >> shift).astype(storage.dtype, copy=False)
    return make_part(samples, "NC"[: samples.ndim], format, storage, **metadata)


def arrange_samples(part: Record, most_channels: int) -> Record:
    """A recording from another format."""
    if "samplerate" not in part.metadata:
        raise FileError("a sound file needs a sample rate, and the input has none; write .npy")
    if part.data.ndim > 2 or part.data[0].size > most_channels:
        raise FileError(f"this format holds samples in rows of at most {most_channels} channels; write .npy")
    return replace(part, axes="NC"[: part.data.ndim])


def encode_samples(record: Record, container: str, subtype: str, endian: str = "FILE") -> BytesIO:
    """A whole file, in memory: libsndfile does not report every failure of a disk."""
    carrier, shift = _carrier(storage_of(record))
    samples = record.data.astype(carrier, copy=False)
    buffer = BytesIO()
    rate = record.metadata["samplerate"]
    with soundfile.SoundFile(buffer, "w", rate, samples[0].size, subtype, endian, container) as file:
        for name, text in record.metadata.get("tags", {}).items():
            setattr(file, name, text)
        file.write(samples << shift if shift else samples)
    return buffer


def _carrier(storage: Storage) -> tuple[np.dtype[Any], int]:
    """The type in which libsndfile passes these samples, and how many of its low bits are unused."""
    carrier = np.promote_types(storage.dtype, np.int16)
    return carrier, 8 * carrier.itemsize - storage.bits
