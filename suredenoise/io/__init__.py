"""Files in, and the same kind of files out."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from suredenoise.core.lazy_array import LazyArray, is_dask, whole
from suredenoise.io.atomic import OutputExists, atomic
from suredenoise.io.choice.recognition import Unsupported, format_in, is_series
from suredenoise.io.conversion import plan
from suredenoise.io.encoded import Encoded, Mapper, encode, in_threads
from suredenoise.io.formats import EXTENSIONS, FORMATS, Format, format_of, split_extension
from suredenoise.io.limits import TooLarge
from suredenoise.io.parts import with_metadata
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.rounding import Rounding, holds_floats, rounding
from suredenoise.io.staging import staging_beside
from suredenoise.io.storage import DTYPES, storage_of

__all__ = [
    "DTYPES",
    "EXTENSIONS",
    "FORMATS",
    "FileError",
    "Format",
    "LazyArray",
    "OutputExists",
    "ReadOptions",
    "Record",
    "Rounding",
    "TooLarge",
    "Unsupported",
    "Written",
    "check_writable",
    "format_of",
    "holds_floats",
    "is_series",
    "read",
    "rounding",
    "split_extension",
    "write",
]

_AUTOMATIC = ReadOptions()


@dataclass(frozen=True)
class Written:
    """What a write did."""

    path: Path
    clipped: int = 0
    """How many values lay outside the range that the file stores."""
    notes: tuple[str, ...] = ()
    """What the user should be told: content that a conversion left behind, or a change of scale."""


def read(path: Path | str, options: ReadOptions = _AUTOMATIC) -> Record:
    """Read a file in the format that its extension stands for.

    A DICOM file is also known by its content, and a folder that is one DICOM series is read as one array. The
    values of a Zarr, HDF5, NetCDF, MRC, NPY, TIFF or WAV file that is too large for memory stay on disk, as a
    `LazyArray`.

    Raises
    ------
    FileError
        If the file is missing, damaged, too large for memory (`TooLarge`), in a vendor's format
        (`Unsupported`), or has nothing to denoise.
    """
    path = Path(path)
    format = format_in(path)
    module = format.load()
    with _as_file_error(f"not a readable {format.name.upper()} file"):
        if path.is_file() and not path.stat().st_size:
            raise FileError("the file is empty")
        record: Record = module.read(path, options)
    return record


def write(
    path: Path | str,
    record: Record,
    *,
    dtype: DTypeLike | None = None,
    overwrite: bool = False,
    history: str = "",
    sync: bool = True,
    mapper: Mapper = in_threads,
) -> Written:
    """Write a record, whole or not at all, in the format that the extension stands for.

    Parameters
    ----------
    path
        With the extension of the record's own format, everything but the values is kept. Another converts.
    record
        Usually one from `read`, given new values by `Record.with_data`.
    dtype
        The type to store, from `DTYPES`. By default the source's, to whose range the values are rounded and
        clipped. Without it, a conversion that would lose depth or range is refused.
    overwrite
        Whether an existing file may be replaced.
    history
        One line on how the values were made, for the formats that keep such lines: FITS, NetCDF, MRC, DICOM.
    sync
        Whether to wait until the file is on the disk, which keeps it whole through a power cut.
    mapper
        Like ``map``, such as a thread pool's. It writes the blocks of lazy data to a Zarr store.

    Raises
    ------
    FileError
        If the format cannot hold the record, the file exists (`OutputExists`), or the disk fails.
    """
    path = Path(path)
    planned = plan(path, record, dtype)
    record, counts = planned.record, list[list[int]]()
    with (
        _as_file_error(f"cannot write {path.name}"),
        atomic(path, overwrite=overwrite, synced=sync) as temporary,
        staging_beside(path) as staging,
    ):
        if planned.format.kind != "table":
            arrays: list[Any] = []
            for part, gain in zip(record.parts, planned.gains, strict=True):
                if isinstance(part.data, np.ndarray):
                    storage = storage_of(part).within(whole(part.data.shape), part.data.shape)
                    stored, clipped = encode(part.data, storage, gain)
                    arrays.append(stored)
                    counts.append([clipped])
                else:
                    values = staging.computed(part.data) if is_dask(part.data) else part.data
                    arrays.append(Encoded(values, storage_of(part), gain, mapper))
                    counts.append(arrays[-1].clipped)
            record = record.with_data(*arrays)
        planned.format.load().write(temporary, with_metadata(record, {"history": history}))
    return Written(path, sum(map(sum, counts)), planned.notes)


def check_writable(path: Path | str, record: Record, dtype: DTypeLike | None = None) -> None:
    """Raise the `FileError` with which `write` would refuse this record's shapes and types.

    The disk is not looked at.
    """
    planned = plan(Path(path), record, dtype)
    if planned.format.kind != "table":
        for part in planned.record.parts:
            floats = isinstance(part.data, np.ndarray) and part.data.dtype.kind == "f"
            if floats and storage_of(part).is_integer and np.isnan(part.data).any():
                storage_of(part).require_room_for_gaps()


@contextmanager
def _as_file_error(context: str) -> Iterator[None]:
    try:
        yield
    except (FileError, MemoryError):
        raise
    except Exception as error:  # On damaged input, decoders raise nearly every type there is.
        if isinstance(error, OSError) and error.strerror:
            raise FileError(error.strerror.lower()) from error
        raise FileError(f"{context}: {str(error) or type(error).__name__}") from error
