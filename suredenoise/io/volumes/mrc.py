"""MRC maps, tomograms and stacks. Of the header, only the type, the statistics and the labels change."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import mrcfile
import numpy as np
from mrcfile import utils

from suredenoise.core.arrays import Array
from suredenoise.io.binary.raw import RawArray, raw_blocks
from suredenoise.io.binary.streams import open_maybe_gzipped, read_exactly
from suredenoise.io.encoded import Encoded
from suredenoise.io.formats import extension_of
from suredenoise.io.images.picture import MM_PER_INCH, Picture, picture_of
from suredenoise.io.limits import require_memory, should_stream
from suredenoise.io.parts import as_image, history_of, make_part
from suredenoise.io.quiet import quiet
from suredenoise.io.record import FileError, ReadOptions, Record

TYPES = ("int8", "int16", "uint16", "float16", "float32", "complex64")

_STACK, _VOLUME, _VOLUME_STACK = 0, 1, 401  # Space groups.
_STACK_EXTENSIONS = (".mrcs", ".st")
_MM_PER_ANGSTROM = 1e-7
_IMOD_STAMP, _IMOD_PLACE = 1146047817, 152


@quiet()
def read(path: Path, options: ReadOptions) -> Record:
    """Read the samples. The sections of a stack are separate images."""
    # Many programs leave the identifier or the machine stamp out.
    with mrcfile.open(path, permissive=True, header_only=True) as file:
        header = file.header.copy()
    dtype, shape = utils.data_dtype_from_header(header), utils.data_shape_from_header(header)
    if min(shape) < 1 or header.nsymbt < 0:
        raise FileError("the header is not that of an MRC file; is the extension right?")
    if dtype == np.int8 and _has_unsigned_bytes(header):
        dtype = np.dtype(np.uint8)
    start = header.nbytes + int(header.nsymbt)
    with open_maybe_gzipped(path, "rb") as stream:
        stored: Any
        if path.suffix.lower() == ".gz":
            require_memory([(shape, dtype), ((start,), np.uint8)])
            extended = read_exactly(stream, start)[header.nbytes :]
            stored = np.frombuffer(bytearray(read_exactly(stream, math.prod(shape) * dtype.itemsize)), dtype)
            stored = stored.reshape(shape)
        else:
            stored = RawArray(shape, dtype, path.absolute(), start).check_length()
            extended = stream.read(start)[header.nbytes :]
            stream.seek(start + stored.nbytes)
            stored = stored if should_stream([(shape, dtype)], options) else stored.load()
        tail = stream.read()
    extension = extension_of(path)
    is_stack = extension in _STACK_EXTENSIONS or (header.ispg == _STACK and not extension.startswith(".map"))
    axes = "IYX" if is_stack and len(shape) == 3 else "IZYX"[-len(shape) :]
    return make_part(
        stored, axes, "mrc", header=header, extended=extended, tail=tail, picture=_picture(header)
    )


def arrange(part: Record) -> Record:
    if part.axes == "???":
        return replace(part, axes="ZYX")
    part = as_image(part)
    if "S" in part.axes or not (part.data.ndim <= 3 or part.axes[1:] == "ZYX"):
        raise FileError("MRC holds a grey image or volume, or one stack of those; write .tif or .npy")
    return part


def write(path: Path, record: Record) -> None:
    """Write the samples under the source's header, or else under a new one."""
    own = record.format == "mrc"
    header = record.metadata["header"].copy() if own else _new_header(record, path)
    if record.data.dtype != np.uint8:
        header.mode = utils.mode_from_dtype(record.data.dtype)
    dtype = record.data.dtype.newbyteorder(header.mode.dtype.byteorder)
    if line := history_of(record):
        _add_label(header, line)
    extended, tail = (record.metadata[name] if own else b"" for name in ("extended", "tail"))
    # The header comes first, so this is a pass of its own, whose clipped values must not be counted twice.
    stored = replace(record.data, clipped=[]) if isinstance(record.data, Encoded) else record.data
    _put_statistics(header, (np.frombuffer(block, dtype) for block in raw_blocks(stored, dtype)))
    with open_maybe_gzipped(path, "wb") as stream:
        stream.writelines([header.tobytes(), extended])
        stream.writelines(raw_blocks(record.data, dtype))
        stream.write(tail)


def _put_statistics(header: Any, blocks: Iterable[Array]) -> None:
    finite = (block[np.isfinite(block)].astype(np.result_type(block, float)) for block in blocks)
    figures = [(v.size, v.mean(), v.var(), v.real.min(), v.real.max()) for v in finite if v.size]
    header.dmin, header.dmax, header.dmean, header.rms = 0, -1, -2, -1  # MRC's way to say "not known".
    if figures:
        counts, means, variances, lows, highs = map(np.array, zip(*figures, strict=True))
        mean = np.average(means, weights=counts)
        header.rms = math.sqrt(np.average(variances + abs(means - mean) ** 2, weights=counts))
        if means.dtype.kind != "c":
            header.dmin, header.dmax, header.dmean = lows.min(), highs.max(), mean


def _has_unsigned_bytes(header: Any) -> bool:
    """The standard has signed bytes. IMOD has a flag for which it wrote, and others' maximum shows it."""
    stamp, flags = np.frombuffer(header.tobytes(), header.mode.dtype, 2, _IMOD_PLACE)
    return bool(not flags & 1 if stamp == _IMOD_STAMP else header.dmin >= 0 and header.dmax > 127)


def _picture(header: Any) -> Picture:
    cell = zip(header.cella.item(), (header.mx, header.my, header.mz), strict=True)
    steps = dict(enumerate((length / count * _MM_PER_ANGSTROM if count else 0 for length, count in cell), 1))
    x, y, z = (float(steps.get(int(axis), 0)) for axis in (header.mapc, header.mapr, header.maps))
    return (
        Picture(dpi=(MM_PER_INCH / x, MM_PER_INCH / y), slice_mm=z or None) if x > 0 and y > 0 else Picture()
    )


def _new_header(part: Record, path: Path) -> Any:
    header = np.zeros((), mrcfile.dtypes.HEADER_DTYPE).view(np.recarray)
    header.map, header.nversion, header.machst = b"MAP ", 20141, utils.machine_stamp_from_byte_order("=")
    header.mapc, header.mapr, header.maps, header.cellb = 1, 2, 3, (90, 90, 90)
    *sections, rows, columns = part.data.shape
    is_volume = "Z" in part.axes and extension_of(path) not in _STACK_EXTENSIONS
    header.ispg = (_VOLUME_STACK if len(sections) == 2 else _VOLUME) if is_volume else _STACK
    header.nx, header.ny, header.nz = columns, rows, math.prod(sections)
    header.mx, header.my, header.mz = columns, rows, sections[-1] if is_volume else 1
    if (picture := picture_of(part)).dpi:
        steps = (MM_PER_INCH / picture.dpi[0], MM_PER_INCH / picture.dpi[1], picture.slice_mm or 0)
        header.cella = tuple(np.multiply(steps, (header.mx, header.my, header.mz)) / _MM_PER_ANGSTROM)
    return header


def _add_label(header: Any, line: str) -> None:
    """A header has ten labels of 80 characters. If all are taken, they are kept."""
    if 0 <= header.nlabl < len(header.label):
        header.label[header.nlabl] = line.encode()
        header.nlabl += 1
