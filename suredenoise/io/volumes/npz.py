"""NumPy's .npz archives. Members that are not measurements are copied unread."""

from pathlib import Path
from zipfile import ZIP_STORED, ZipFile, ZipInfo

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.limits import require_memory
from suredenoise.io.parts import join_parts
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.volumes.npy import TYPES, NpyHeader, arrange, read_header, read_part, write_part

__all__ = ["TYPES", "arrange", "read", "write"]


def read(path: Path, options: ReadOptions) -> Record:
    """Read the arrays of numbers, but for those that are the axes of the others."""
    with ZipFile(path) as archive:
        headers: dict[str, NpyHeader] = {}
        for name in archive.namelist():
            if name.endswith(".npy"):
                with archive.open(name) as stream:
                    if (header := read_header(stream)).holds_numbers:
                        headers[name] = header
        if not headers:
            raise FileError("the archive holds no array of numbers, so it has nothing to denoise")
        others = [
            ((m.file_size,), np.dtype(np.uint8)) for m in archive.infolist() if m.filename not in headers
        ]
        require_memory([*((header.shape, header.dtype) for header in headers.values()), *others])
        parts = {}
        for name, header in headers.items():
            with archive.open(name) as stream:
                parts[name] = read_part(stream, header, "npz", name.removesuffix(".npy"))
        parts = {name: part for name, part in parts.items() if not is_axis(part.data)} or parts
        members = {member.filename: member.compress_type for member in archive.infolist()}
        copied = {name: archive.read(name) for name in members if name not in parts}
    untouched = tuple(name.removesuffix(".npy") for name in copied)
    return join_parts(list(parts.values()), members=members, copied=copied, left=untouched)


def write(path: Path, record: Record) -> None:
    """Write each part under its name."""
    names = [part.name for part in record.parts]
    if not all(names) or len(set(names)) < len(names):
        names = [f"arr_{number}" for number in range(len(names))]
    parts = {f"{name}.npy": part for name, part in zip(names, record.parts, strict=True)}
    members, copied = dict.fromkeys(parts, ZIP_STORED), {}
    if record.format == "npz":
        copied = record.metadata["copied"]
        kept = {n: kind for n, kind in record.metadata["members"].items() if n in parts or n in copied}
        members = kept | {name: ZIP_STORED for name in parts if name not in kept}
    with ZipFile(path, "w") as archive:
        for name, compression in members.items():
            member = ZipInfo(name)
            member.compress_type = compression
            with archive.open(member, "w", force_zip64=True) as stream:
                if name in parts:
                    write_part(stream, parts[name])
                else:
                    stream.write(copied[name])


def is_axis(values: Array) -> bool:
    """Whether this is a time or x array, which runs one way."""
    if values.ndim > 1 or values.dtype.kind == "c":
        return False
    return bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())
