"""Reading a Zarr store."""

import base64
import struct
from dataclasses import replace
from operator import methodcaller
from pathlib import Path
from typing import Any

import zarr

from suredenoise.core.lazy_array import as_lazy
from suredenoise.io.choice import cf
from suredenoise.io.parts import join_parts, with_metadata
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.volumes.hierarchy import NamedArray, beside, choose, letters_of, read_parts
from suredenoise.io.volumes.zarr.ome import images_in


def open_store(path: Path, mode: str) -> Any:
    """The array or group in a folder. Given a bare name, Zarr would take one with ``::`` for a URL."""
    store = zarr.storage.LocalStore(path.absolute(), read_only=mode == "r")
    try:
        return zarr.open_array(store, mode=mode)
    except (FileNotFoundError, zarr.errors.NodeTypeValidationError):
        return zarr.open_group(store, mode=mode, use_consolidated=False)


def read(path: Path, options: ReadOptions) -> Record:
    """Read the arrays asked for, or each OME image at its full resolution, or else the measurements."""
    path.stat()
    root = open_store(path, "r")
    nodes = {"": root} | (dict(sorted(root.members(max_depth=None))) if isinstance(root, zarr.Group) else {})
    arrays = {name: node for name, node in nodes.items() if isinstance(node, zarr.Array)}
    images = {
        image.levels[0]: image
        for name, node in nodes.items()
        if name not in arrays
        for image in images_in(name, node.attrs)
    }
    maybe_xarray = isinstance(root, zarr.Group) and not images
    members = {
        name: _describe(name, array, maybe_xarray)
        for name, array in arrays.items()
        if array.dtype.kind in "iufc" and array.shape and array.size
    }
    if absent := [level for image in images.values() for level in image.levels if level not in members]:
        raise FileError(f"the OME metadata lists the array {absent[0]!r}, which is missing")
    pictures = [name for name in images if "labels" not in name.split("/")]
    if images and not pictures and not options.datasets:
        raise FileError("the store holds only label images, which have nothing to denoise")
    names = choose(members, options, pictures)
    parts = read_parts(members, names, "zarr", options)
    for index, part in enumerate(parts):
        if image := images.get(part.name):
            part = with_metadata(part, {"picture": image.picture, "lower_levels": image.levels[1:]})
            parts[index] = replace(part, axes=image.axes, labels=image.channels if "C" in image.axes else ())
    return join_parts(parts, source=path.absolute(), left=tuple(n for n in arrays if n not in names))


def _describe(name: str, array: Any, maybe_xarray: bool) -> NamedArray:
    attributes, metadata = dict(array.attrs), array.metadata
    dimensions = attributes.get("_ARRAY_DIMENSIONS") or getattr(metadata, "dimension_names", None) or []
    # xarray's marks for missing values: the fill value in Zarr 2, and a double in Base64 in Zarr 3.
    # For other writers a fill value of zero is only the default, and zeros are data.
    is_mark = metadata.fill_value or (maybe_xarray and "_ARRAY_DIMENSIONS" in attributes)
    if isinstance(mark := attributes.get("_FillValue"), str) and len(mark) == 12:
        attributes["_FillValue"] = struct.unpack("<d", base64.standard_b64decode(mark))
    meant = cf.meant_type(array.dtype, attributes)
    return NamedArray(
        as_lazy(array).map(methodcaller("view", meant), meant),
        cf.storage_in(array.dtype, attributes, metadata.fill_value if is_mark else None),
        letters_of(dimensions or [None] * array.ndim),
        array.chunks,
        attributes,
        is_coordinate=list(dimensions) == [name.rpartition("/")[2]],
        is_ordered=bool(dimensions),
        x=beside(name, dimensions[0]) if len(dimensions) == 1 and dimensions[0] else None,
    )
