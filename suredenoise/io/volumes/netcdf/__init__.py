"""NetCDF, classic and 4, by the CF conventions. The file is copied, and its variables are overwritten."""

import posixpath
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array, Region
from suredenoise.core.lazy_array import BLOCK_SAMPLES, Shaped, loaded, runs
from suredenoise.io.binary.streams import TRUNCATED
from suredenoise.io.choice import cf
from suredenoise.io.parts import history_of, join_parts
from suredenoise.io.quiet import quiet
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import FLOATS, INTEGERS, Storage, storage_of
from suredenoise.io.volumes.hierarchy import (
    NamedArray,
    choose,
    letter_of,
    names_of,
    new_names,
    read_parts,
    with_axes_from_values,
)
from suredenoise.io.volumes.netcdf.classic import least_classic_size
from suredenoise.io.volumes.npy import arrange

with quiet():  # Its compiled module remarks on the NumPy that it was built for.
    import netCDF4

__all__ = ["TYPES", "arrange", "read", "write"]

TYPES = (*INTEGERS, *FLOATS)

_CODECS = ("zlib", "szip", "zstd", "bzip2", "blosc")
_LOCK = threading.RLock()
"""The C library must not be entered by two threads, even for different files."""
_OPEN: dict[Path, Any] = {}
"""The files that the lock's holder has open. To open one again would parse every variable again."""


@contextmanager
def _opened(path: Path, mode: Any = "r", **options: Any) -> Iterator[Any]:
    """A file whose numbers and characters come as they are stored."""
    with _LOCK, quiet():
        if path in _OPEN:
            yield _OPEN[path]
            return
        with netCDF4.Dataset(str(path.absolute()), mode, **options) as file:
            file.set_auto_maskandscale(False)
            file.set_auto_chartostring(False)
            _OPEN[path] = file
            try:
                yield file
            finally:
                del _OPEN[path]


@dataclass(eq=False, repr=False)
class _Variable(Shaped):
    path: Path
    name: str

    def read(self, region: Region) -> Array:
        with _opened(self.path) as file:
            values: Array = np.asarray(file[self.name][region])
        return values.view(self.dtype.newbyteorder(values.dtype.byteorder)).astype(self.dtype, copy=False)


def read(path: Path, options: ReadOptions) -> Record:
    """Read the data variables, or those asked for, unpacked into physical units."""
    path.open("rb").close()  # After this, an OSError is the library's word on the content.
    try:
        return _read(path.absolute(), options)
    except OSError as error:
        raise FileError(
            f"not a readable NetCDF file; it may be damaged or truncated ({error.strerror})"
        ) from error


def _read(path: Path, options: ReadOptions) -> Record:
    with _opened(path) as file:
        # Past the end of a classic file, the library reads zeros.
        if file.data_model.startswith("NETCDF3") and path.stat().st_size < least_classic_size(file):
            raise FileError(TRUNCATED)
        variables = dict(_variables(file))
        arrays = {name: _describe(path, name, v) for name, v in variables.items() if _holds_numbers(v)}
        chosen = choose(arrays, options)
        arrays |= {name: with_axes_from_values(arrays[name]) for name in chosen}
        parts = read_parts(arrays, chosen, "netcdf", options)
    return join_parts(parts, [name for name in variables if name not in chosen], source=path)


def _variables(group: Any) -> Iterator[tuple[str, Any]]:
    for name, variable in group.variables.items():
        yield posixpath.join(group.path, name).lstrip("/"), variable
    for child in group.groups.values():
        yield from _variables(child)


def _holds_numbers(variable: Any) -> bool:
    is_plain = isinstance(variable.datatype, np.dtype) and variable.dtype.kind in "iuf"
    return is_plain and bool(variable.shape) and all(variable.shape)


def _describe(path: Path, name: str, variable: Any) -> NamedArray:
    attributes = {key: variable.getncattr(key) for key in variable.ncattrs() if key in cf.ATTRIBUTES}
    dtype = variable.dtype.newbyteorder("=")
    meant = cf.meant_type(dtype, attributes)
    # Bytes have too few values to spare one, unless the library fills with it.
    has_default = meant == dtype and (dtype.itemsize > 1 or variable.get_fill_value() is not None)
    default = dtype.type(netCDF4.default_fillvals[dtype.str[1:]]) if has_default else None
    letters, coordinates = "", {}
    for dimension in variable.get_dims():
        coordinate = dimension.group().variables.get(dimension.name)
        letter = "?" if coordinate is None else cf.letter_of(vars(coordinate))
        letter = letter_of(dimension.name) if letter == "?" else letter
        letters += "?" if letter in letters else letter
        coordinates[letters[-1]] = posixpath.join(dimension.group().path, dimension.name).lstrip("/")
    chunk = variable.chunking()
    return NamedArray(
        _Variable(variable.shape, meant, path, name),
        cf.storage_in(dtype, attributes, default, unpack=True),
        letters,
        tuple(chunk) if isinstance(chunk, list) else (),
        attributes,
        is_coordinate=variable.dimensions == (variable.name,),
        is_ordered=True,
        x=next(iter(coordinates.values())) if variable.ndim == 1 else coordinates.get("T"),
    )


def write(path: Path, record: Record) -> None:
    """Write the source with new values, or else a new NetCDF-4 file."""
    try:
        _write(path, record)
    except RuntimeError:  # The library reports a full disk as "HDF error". One more write tells the cause.
        with path.open("ab") as stream:
            stream.write(bytes(2**20))
        raise


def _write(path: Path, record: Record) -> None:
    own = record.format == "netcdf"
    names = [part.name for part in record.parts] if own else new_names(record.parts)
    if own:
        _copy(record.metadata["source"], path, {part.name: storage_of(part) for part in record.parts})
    with _opened(path, "a" if own else "w") as file:
        for name, part in zip(names, record.parts, strict=True):
            _fill(file[name] if own else _created(file, name, part), part.data)
        if line := history_of(record):  # By NetCDF's custom, the newest line comes first.
            earlier = cf.text_of(vars(file), "history")
            file.history = f"{line}\n{earlier}" if earlier else line


def _fill(variable: Any, values: Any) -> None:
    variable.set_auto_maskandscale(False)
    chunk = variable.chunking()
    for region in runs(values.shape, BLOCK_SAMPLES, tuple(chunk) if isinstance(chunk, list) else None):
        variable[region] = loaded(values[region])  # Unsigned numbers wrap into a signed type, as they must.


def _created(file: Any, name: str, part: Record) -> Any:
    dimensions = []
    for number, length in enumerate(part.data.shape):
        label = (names_of(part.axes) or [f"dim{axis}" for axis in range(part.data.ndim)])[number]
        if label in file.dimensions and len(file.dimensions[label]) != length:
            label = f"{label}_{length}"
        dimensions.append(
            file.dimensions[label] if label in file.dimensions else file.createDimension(label, length)
        )
    return file.createVariable(name, part.data.dtype, dimensions, fill_value=False)


def _copy(source: Path, path: Path, storages: Mapping[str, Storage]) -> None:
    """Byte for byte, unless a variable changes its type, which takes a new file."""
    with _opened(source) as old:
        retyped = {}
        for name, storage in storages.items():
            before = _describe(source, name, old[name]).storage
            if (storage.dtype, storage.scale, storage.zero) != (before.dtype, before.scale, before.zero):
                retyped[name] = storage
        if retyped:
            with _opened(path, "w", format=old.data_model) as new:
                _copy_group(old, new, retyped)
        else:
            shutil.copyfile(source, path)


def _copy_group(old: Any, new: Any, retyped: Mapping[str, Storage]) -> None:
    if old.cmptypes or old.vltypes or old.enumtypes:
        raise FileError("the file defines types of its own, so its variables must keep theirs; write .h5")
    new.setncatts(vars(old))
    for name, dimension in old.dimensions.items():
        new.createDimension(name, None if dimension.isunlimited() else len(dimension))
    for name, variable in old.variables.items():
        attributes, dtype = dict(vars(variable)), variable.dtype
        if storage := retyped.get(posixpath.join(old.path, name).lstrip("/")):
            void = (*cf.OF_THE_STORED_TYPE, *cf.PACKING)
            attributes = {key: value for key, value in attributes.items() if key not in void}
            attributes["_FillValue"], dtype = storage.blank if storage.is_integer else np.nan, storage.dtype
        filters, chunk = variable.filters() or {}, variable.chunking()
        copy = new.createVariable(
            name,
            dtype,
            variable.dimensions,
            compression="zlib" if any(filters.get(codec) for codec in _CODECS) else None,
            complevel=min(filters.get("complevel") or 4, 9),
            shuffle=filters.get("shuffle", False),
            fletcher32=filters.get("fletcher32", False),
            chunksizes=chunk if isinstance(chunk, list) else None,
            endian="native" if storage else variable.endian(),
            fill_value=attributes.pop("_FillValue", None),
        )
        copy.setncatts(attributes)
        if not storage:
            _fill(copy, variable)
    for name, group in old.groups.items():
        _copy_group(group, new.createGroup(name), retyped)
