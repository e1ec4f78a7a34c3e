"""EDF and BDF, with their plus forms. The channels of each sampling rate are one part."""

import re
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import edfio
import numpy as np

from suredenoise.io.binary.streams import TRUNCATED
from suredenoise.io.choice.evidence import is_measured
from suredenoise.io.choice.names import asked_for, distinct, is_about_another, listed
from suredenoise.io.choice.recognition import unsupported
from suredenoise.io.limits import require_memory
from suredenoise.io.parts import join_parts, make_part
from suredenoise.io.quiet import quiet
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import Storage

_BDF_SIGNATURE = b"\xffBIOSEMI"
_HEADER_SIZE, _RECORD_COUNT = slice(184, 192), slice(236, 244)
_ONSET = re.compile(rb"([+-]\d+(?:\.\d*)?)\x14\x14")
"""The annotation with which a data record gives its time."""


@quiet()
def read(path: Path, options: ReadOptions) -> Record:
    """Read the measured channels, or those asked for, in physical units."""
    require_memory([((path.stat().st_size // 2,), np.float64)])
    content = path.read_bytes()
    recording = _parse(content)
    if recording.num_data_records < max(int(content[_RECORD_COUNT]), 1):  # It is -1 while recording.
        raise FileError(TRUNCATED)
    names = distinct([signal.label or "unnamed" for signal in recording.signals])
    signals = dict(zip(names, recording.signals, strict=True))
    if not signals:
        raise FileError("the file holds only annotations, so it has nothing to denoise")
    chosen = asked_for(names, options) or [
        name
        for name in names
        if not is_about_another(name) and is_measured(signals[name].digital, ordered=True)
    ]
    if not chosen:
        raise FileError(f"no channel looks like a measurement; choose from {listed(names)} with --datasets")
    rates = dict.fromkeys(signals[name].sampling_frequency for name in chosen)
    restarts = _restarts(recording, content)
    parts = []
    for rate in rates:
        labels = tuple(name for name in chosen if signals[name].sampling_frequency == rate)
        group = [signals[name] for name in labels]
        stored = np.stack([signal.digital for signal in group], axis=1)
        storage = _storage(group, stored.min(axis=0), stored.max(axis=0))
        places = [names.index(name) for name in labels]
        part = make_part(stored, "NC", "edf", storage, labels=labels, places=places)
        breaks = tuple(number * group[0].samples_per_data_record for number in restarts)
        parts.append(replace(part, name=f"{rate:g} Hz" if len(rates) > 1 else "", rate=rate, breaks=breaks))
    return join_parts(
        parts, [name for name in names if name not in chosen], content=content, extension=path.suffix.lower()
    )


@quiet()
def write(path: Path, record: Record) -> None:
    """Write the source with new samples."""
    content = record.metadata["content"]
    if path.suffix.lower() != record.metadata["extension"]:
        raise FileError("EDF holds 16 bits and BDF 24, so neither converts to the other")
    recording = _parse(content)
    signals = recording.signals
    for part in record.parts:
        for place, samples in zip(part.metadata["places"], part.data.T, strict=True):
            signals[place].digital[:] = samples
    buffer = BytesIO()  # edfio would write through NumPy, which can miss a full disk.
    recording.write(buffer)
    path.write_bytes(buffer.getbuffer())


def _parse(content: bytes) -> Any:
    if content[:64].lstrip().startswith(b"{"):
        raise unsupported("a detector image in ESRF's format", "fabio")
    if not content[_HEADER_SIZE].strip().isdigit():
        raise FileError("the file does not begin as an EDF or BDF file does; is its extension right?")
    if len(content) < int(content[_HEADER_SIZE]):
        raise FileError(TRUNCATED)
    if content.startswith(_BDF_SIGNATURE):
        return edfio.read_bdf(BytesIO(content), header_encoding="latin-1")
    return edfio.read_edf(BytesIO(content), lazy_load_data=False, header_encoding="latin-1")


def _storage(signals: Sequence[Any], least: Any, greatest: Any) -> Storage:
    """A channel may take the range that its header states, and what it took beyond that."""
    low, high = np.array([signal.digital_range for signal in signals], float).T
    bottom, top = np.array([signal.physical_range for signal in signals], float).T
    calibrated = (low != high) & (bottom != top)
    scale = np.divide(top - bottom, high - low, out=np.ones(len(signals)), where=calibrated)
    return replace(
        Storage.of("int16" if least.dtype == np.int16 else "int24"),
        scale=scale,
        zero=np.where(calibrated, bottom - scale * low, 0),
        valid=(np.minimum(low, least), np.maximum(high, greatest)),
    )


def _restarts(recording: Any, content: bytes) -> list[int]:
    """The data records that follow a pause. edfio does not give their times."""
    if not recording.reserved.startswith(("EDF+D", "BDF+D")):
        return []
    start, count = recording.bytes_in_header_record, recording.num_data_records
    size = (len(content) - start) // count
    for candidate in _ONSET.finditer(content, start, start + size):  # It has one place in every record.
        found = [_ONSET.match(content, candidate.start() + number * size) for number in range(count)]
        if len(onsets := [float(match[1]) for match in found if match]) == count:
            on_time = np.isclose(np.diff(onsets), recording.data_record_duration)
            return [int(number) + 1 for number in np.flatnonzero(~on_time)]
    raise FileError("the recording has pauses, and does not say where")
