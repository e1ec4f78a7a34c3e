"""Files in, and the same kind of files out."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from suredenoise.io.atomic import OutputExists, atomic
from suredenoise.io.conversion import plan
from suredenoise.io.formats import EXTENSIONS, FORMATS, Format, format_of, split_extension
from suredenoise.io.limits import TooLarge
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import DTYPES, storage_of

__all__ = [
    "DTYPES",
    "EXTENSIONS",
    "FORMATS",
    "FileError",
    "Format",
    "OutputExists",
    "ReadOptions",
    "Record",
    "TooLarge",
    "Written",
    "check_writable",
    "format_of",
    "read",
    "split_extension",
    "write",
]

# Without a handler, Python prints these libraries' remarks. A program that sets up logging still gets them.
for _library in ("imagecodecs", "tifffile", "PIL"):
    logging.getLogger(_library).addHandler(logging.NullHandler())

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

    Raises
    ------
    FileError
        If the file is missing, damaged, too large for memory (`TooLarge`), or has nothing to denoise.
    """
    path = Path(path)
    format = format_of(path)
    module = format.load()
    with _as_file_error(f"not a readable {format.name.upper()} file"):
        if path.is_file() and not path.stat().st_size:
            raise FileError("the file is empty")
        record: Record = module.read(path, options)
    return record


def write(
    path: Path | str, record: Record, *, dtype: DTypeLike | None = None, overwrite: bool = False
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

    Raises
    ------
    FileError
        If the format cannot hold the record, the file exists (`OutputExists`), or the disk fails.
    """
    path = Path(path)
    planned = plan(path, record, dtype)
    record, clipped = planned.record, 0
    if planned.format.kind != "table":
        arrays, counts = zip(
            *(
                storage_of(part).encode(part.data if gain == 1 else part.data * np.float64(gain))
                for part, gain in zip(record.parts, planned.gains, strict=True)
            ),
            strict=True,
        )
        record, clipped = record.with_data(*arrays), sum(counts)
    with _as_file_error(f"cannot write {path.name}"), atomic(path, overwrite=overwrite) as temporary:
        planned.format.load().write(temporary, record)
    return Written(path, clipped, planned.notes)


def check_writable(path: Path | str, record: Record, dtype: DTypeLike | None = None) -> None:
    """Raise the `FileError` with which `write` would refuse this record's shapes and types.

    The disk is not looked at.
    """
    planned = plan(Path(path), record, dtype)
    if planned.format.kind != "table":
        for part in planned.record.parts:
            if part.data.dtype.kind == "f" and storage_of(part).is_integer and np.isnan(part.data).any():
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
