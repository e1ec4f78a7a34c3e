"""Writing a Zarr store."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from suredenoise.core.lazy_array import as_lazy
from suredenoise.io.atomic import TEMPORARY_PREFIX
from suredenoise.io.choice import cf
from suredenoise.io.encoded import Encoded, fill, in_threads
from suredenoise.io.formats import OME_ZARR, extension_of
from suredenoise.io.parts import as_image
from suredenoise.io.quiet import quiet
from suredenoise.io.record import FileError, Record
from suredenoise.io.storage import Storage, storage_of
from suredenoise.io.volumes.hierarchy import names_of, new_names
from suredenoise.io.volumes.zarr import ome
from suredenoise.io.volumes.zarr.levels import Reduced
from suredenoise.io.volumes.zarr.reader import open_store

_METADATA = ("zarr.json", ".zarray", ".zattrs")
_CHUNK_SAMPLES = 2**21


def write(path: Path, record: Record) -> None:
    """Write the source with new values, or else a new store in Zarr 3."""
    path, wants_ome = path.absolute(), extension_of(path) == OME_ZARR
    if record.format == "zarr" and (not wants_ome or "lower_levels" in record.metadata):
        _write_copy(path, record)
    elif wants_ome:
        _write_ome(path, record)
    else:
        names = new_names(record.parts) if record.others else [None]
        for name, part in zip(names, record.parts, strict=True):
            _fill(_create(path, name, part), part.data)
    for unfinished in path.rglob("*.partial"):  # Zarr's name for a chunk that a worker died writing.
        unfinished.unlink()


def _fill(array: Any, values: Any) -> None:
    fill(array, values, array.shards or array.chunks)


def _create(path: Path, name: str | None, part: Record) -> Any:
    """An array in chunks that are about as long on every axis of space."""
    shape = part.data.shape
    chunk = [1 if axis in "TCI" else length for axis, length in zip(part.axes, shape, strict=True)]
    if "N" in part.axes:
        chunk = list(shape)
    while np.prod(chunk, dtype=float) > _CHUNK_SAMPLES:
        longest = int(np.argmax(chunk))
        chunk[longest] = 2 ** ((chunk[longest] - 1).bit_length() - 1)
    return zarr.create_array(
        zarr.storage.LocalStore(path),
        name=name,
        shape=shape,
        dtype=part.data.dtype,
        chunks=tuple(chunk),
        dimension_names=names_of(part.axes),
    )


def _write_ome(path: Path, record: Record) -> None:
    if record.others:
        raise FileError(f"a new OME-Zarr holds one image, and the input has {len(record.parts)}; write .zarr")
    part = as_image(record)
    part = as_image(replace(part, axes=ome.axes_for(part)), "TCZYX")
    zarr.create_group(zarr.storage.LocalStore(path), attributes=ome.describe(part))
    _fill(_create(path, "0", part), part.data)


def _write_copy(path: Path, record: Record) -> None:
    source: Path = record.metadata["source"]
    levels = [(part.name, *part.metadata.get("lower_levels", ())) for part in record.parts]
    rewritten = {source / name for names in levels for name in names}
    _copy_tree(source, path, rewritten)
    for part, names in zip(record.parts, levels, strict=True):
        storage = storage_of(part)
        array, *lower = (_retyped(path / name, storage) for name in names)
        _fill(array, part.data)
        for level in lower:
            means = Reduced(level.shape, np.result_type(storage.dtype, np.float32), as_lazy(array))
            _fill(level, Encoded(means, storage, mapper=getattr(part.data, "mapper", in_threads)))
            array = level
    _consolidate(path)


def _copy_tree(source: Path, target: Path, emptied: set[Path]) -> None:
    """Copy all but the chunks of some arrays. Permissions stay behind, since the source may be read-only."""
    target.mkdir()
    for entry in source.iterdir():
        if entry.name.startswith(TEMPORARY_PREFIX) or (source in emptied and entry.name not in _METADATA):
            continue
        if entry.is_dir():
            _copy_tree(entry, target / entry.name, emptied)
        else:
            shutil.copyfile(entry, target / entry.name)


def _retyped(folder: Path, storage: Storage) -> Any:
    """The empty array in a folder. One of another type takes its place, without filters meant for the old."""
    old, dtype = open_store(folder, "r+"), storage.dtype
    if cf.meant_type(old.dtype, old.attrs).newbyteorder("=") == dtype:
        return old
    metadata, attributes = old.metadata, dict(old.attrs)
    attributes = {name: value for name, value in attributes.items() if name not in cf.OF_THE_STORED_TYPE}
    if storage.blank is not None:
        attributes["_FillValue"] = int(storage.blank)
    with np.errstate(invalid="ignore"):
        fits = old.fill_value is not None and np.array(old.fill_value).real.astype(dtype) == old.fill_value
    if metadata.zarr_format == 2:
        keys = {"name": "v2", "separator": metadata.dimension_separator}
    else:
        keys = metadata.chunk_key_encoding
    return zarr.create_array(
        old.store,
        shape=old.shape,
        dtype=dtype,
        chunks=old.chunks,
        shards=old.shards,
        compressors=old.compressors or None,
        fill_value=np.array(old.fill_value).real.astype(dtype).item() if fits else None,
        zarr_format=metadata.zarr_format,
        attributes=attributes,
        chunk_key_encoding=keys,
        dimension_names=getattr(metadata, "dimension_names", None),
        overwrite=True,
    )


def _consolidate(path: Path) -> None:
    """Bring the root's summary of all metadata up to date, if it has one."""
    store = zarr.storage.LocalStore(path)
    if (
        isinstance(open_store(path, "r"), zarr.Group)
        and zarr.open_group(store).metadata.consolidated_metadata
    ):
        with quiet():  # Zarr warns that such a summary is no part of its version 3.
            zarr.consolidate_metadata(store)
