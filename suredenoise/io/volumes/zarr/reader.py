"""Reading a Zarr store."""

import base64
import struct
from dataclasses import replace
from pathlib import Path
from typing import Any

import zarr

from suredenoise.core.lazy_array import as_lazy
from suredenoise.io.parts import join_parts, with_metadata
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.volumes.hierarchy import Member, blank_of, choose, letters_of, read_members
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
    members = {n: _member(n, a) for n, a in arrays.items() if a.dtype.kind in "iufc" and a.shape and a.size}
    images = {
        image.levels[0]: image
        for name, node in nodes.items()
        if name not in arrays
        for image in images_in(name, node.attrs)
    }
    if absent := [level for image in images.values() for level in image.levels if level not in members]:
        raise FileError(f"the OME metadata lists the array {absent[0]!r}, which is missing")
    pictures = [name for name in images if "labels" not in name.split("/")]
    if images and not pictures and not options.datasets:
        raise FileError("the store holds only label images, which have nothing to denoise")
    names = pictures if pictures and not options.datasets else choose(members, options)
    parts = read_members({name: members[name] for name in names}, "zarr", options)
    for index, part in enumerate(parts):
        if image := images.get(part.name):
            part = with_metadata(part, {"picture": image.picture, "lower_levels": image.levels[1:]})
            parts[index] = replace(part, axes=image.axes, labels=image.channels if "C" in image.axes else ())
    return join_parts(parts, source=path.absolute(), left=tuple(n for n in arrays if n not in names))


def _member(name: str, array: Any) -> Member:
    attributes, metadata = dict(array.attrs), array.metadata
    dimensions = attributes.get("_ARRAY_DIMENSIONS") or getattr(metadata, "dimension_names", None)
    # xarray's marks for missing values: the fill value in Zarr 2, and a double in Base64 in Zarr 3.
    if "_ARRAY_DIMENSIONS" in attributes and metadata.fill_value is not None:
        attributes.setdefault("_FillValue", metadata.fill_value)
    if isinstance(mark := attributes.get("_FillValue"), str) and len(mark) == 12:
        attributes["_FillValue"] = struct.unpack("<d", base64.standard_b64decode(mark))
    return Member(
        as_lazy(array),
        array.chunks,
        letters_of(dimensions or [None] * array.ndim),
        blank_of(attributes),
        is_coordinate=list(dimensions or ()) == [name.rpartition("/")[2]],
    )
