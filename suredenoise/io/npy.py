"""NumPy's .npy files. Nothing is unpickled."""

from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy_format

from suredenoise.arrays import Shape
from suredenoise.io.limits import require_memory
from suredenoise.io.parts import make_part
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import COMPLEX, FLOATS, INTEGERS

TYPES = (*INTEGERS, "float16", *FLOATS, *COMPLEX)


class Header(NamedTuple):
    shape: Shape
    fortran_order: bool
    dtype: np.dtype[Any]

    @property
    def holds_numbers(self) -> bool:
        return self.dtype.kind in "iufc" and bool(self.shape) and all(self.shape)


def read(path: Path, options: ReadOptions) -> Record:
    """Read an array of numbers."""
    with path.open("rb") as stream:
        header = read_header(stream)
        if header.dtype.hasobject:
            raise FileError("the array holds pickled Python objects, which are never loaded")
        if not header.holds_numbers:
            raise FileError(
                f"an array of {header.dtype} with the shape {header.shape} has nothing to denoise"
            )
        require_memory([(header.shape, header.dtype)])
        stream.seek(0)
        return read_part(stream, header, "npy")


def arrange(part: Record) -> Record:
    return part


def write(path: Path, record: Record) -> None:
    """Write the array."""
    with path.open("wb") as stream:
        write_part(stream, record)


def read_header(stream: IO[bytes]) -> Header:
    """What an array declares about itself."""
    major, _ = npy_format.read_magic(stream)
    parse = npy_format.read_array_header_1_0 if major == 1 else npy_format.read_array_header_2_0
    return Header(*parse(stream))


def read_part(stream: IO[bytes], header: Header, format: str, name: str = "") -> Record:
    """The array with this header, from the start of its stream."""
    stored = npy_format.read_array(stream, allow_pickle=False)
    return make_part(stored, "?" * stored.ndim, format, name=name, npy_header=header)


def write_part(stream: IO[bytes], part: Record) -> None:
    """Write an array in the byte order and memory order of its source."""
    data = part.data
    if header := part.metadata.get("npy_header"):
        dtype = data.dtype.newbyteorder(header.dtype.byteorder)
        data = np.asarray(data, dtype, order="F" if header.fortran_order else "C")
    # Given a real file, NumPy writes through C's stdio, and misses a disk that fills in the last buffer.
    writer: Any = SimpleNamespace(write=stream.write)
    npy_format.write_array(writer, data, allow_pickle=False)
