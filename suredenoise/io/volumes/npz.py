"""NumPy's .npz archives. Members that are not measurements are copied unread."""

from pathlib import Path
from zipfile import ZIP_STORED, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy_format

from suredenoise.core.lazy_array import as_lazy
from suredenoise.io.limits import require_memory
from suredenoise.io.parts import join_parts, with_metadata
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import Storage
from suredenoise.io.volumes.hierarchy import NamedArray, choose, read_parts
from suredenoise.io.volumes.npy import TYPES, NpyHeader, arrange, read_header, write_part

__all__ = ["TYPES", "arrange", "read", "write"]


def read(path: Path, options: ReadOptions) -> Record:
    """Read the measurements, or the arrays asked for."""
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
        arrays = {}
        for name in headers:
            with archive.open(name) as stream:
                stored = npy_format.read_array(stream, allow_pickle=False)
            arrays[name.removesuffix(".npy")] = NamedArray(
                as_lazy(stored), Storage.of(stored.dtype), "?" * stored.ndim
            )
        parts = {
            f"{part.name}.npy": with_metadata(part, {"npy_header": headers[f"{part.name}.npy"]})
            for part in read_parts(arrays, choose(arrays, options), "npz", options)
        }
        members = {member.filename: member.compress_type for member in archive.infolist()}
        copied = {name: archive.read(name) for name in members if name not in parts}
    left = [name.removesuffix(".npy") for name in copied]
    return join_parts(list(parts.values()), left, members=members, copied=copied)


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
