"""NumPy's .npy files. Nothing is unpickled."""

from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy_format

from suredenoise.core.arrays import Shape
from suredenoise.io.binary.raw import RawArray, raw_blocks
from suredenoise.io.limits import should_stream
from suredenoise.io.parts import make_part
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import COMPLEX, FLOATS, INTEGERS

TYPES = (*INTEGERS, "float16", *FLOATS, *COMPLEX)


class NpyHeader(NamedTuple):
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
        if should_stream([(header.shape, header.dtype)], options):
            step = -1 if header.fortran_order else 1
            raw = RawArray(header.shape[::step], header.dtype, path.absolute(), stream.tell()).check_length()
            return make_part(raw.transpose(range(raw.ndim)[::step]), "?" * raw.ndim, "npy", npy_header=header)
        stream.seek(0)
        stored = npy_format.read_array(stream, allow_pickle=False)
    return make_part(stored, "?" * stored.ndim, "npy", npy_header=header)


def arrange(part: Record) -> Record:
    return part


def write(path: Path, record: Record) -> None:
    """Write the array."""
    with path.open("wb") as stream:
        write_part(stream, record)


def read_header(stream: IO[bytes]) -> NpyHeader:
    """What an array declares about itself."""
    major, _ = npy_format.read_magic(stream)
    parse = npy_format.read_array_header_1_0 if major == 1 else npy_format.read_array_header_2_0
    return NpyHeader(*parse(stream))


def write_part(stream: IO[bytes], part: Record) -> None:
    """Write an array in the byte order and memory order of its source."""
    data, source = part.data, part.metadata.get("npy_header")
    dtype = data.dtype.newbyteorder(source.dtype.byteorder) if source else data.dtype
    by_columns = bool(source and source.fortran_order)
    header = {"descr": npy_format.dtype_to_descr(dtype), "fortran_order": by_columns, "shape": data.shape}
    npy_format.write_array_header_1_0(stream, header)
    for block in raw_blocks(data.transpose(range(data.ndim)[::-1]) if by_columns else data, dtype):
        stream.write(block)
