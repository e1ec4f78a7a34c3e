"""MAT version 7.3, which is HDF5 with the axes of each array reversed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from suredenoise.io.choice.cf import text_of
from suredenoise.io.record import FileError, Record
from suredenoise.io.storage import INTEGERS, Storage
from suredenoise.io.volumes.hdf5 import LazyDataset, editing, is_writable, retyped
from suredenoise.io.volumes.hierarchy import NamedArray

_CLASSES = {"float64": "double", "float32": "single"} | {name: name for name in INTEGERS}
_DEEPEST = 64
"""Cells are references, which a damaged file can lead round in a circle."""


def arrays_in(path: Path) -> tuple[dict[str, NamedArray], list[str], Any]:
    """The arrays of numbers, the names of the other variables, and the source for `write`."""
    arrays, others, places = {}, [], {}
    with h5py.File(path, "r") as file:
        for name in file:
            if name.startswith("#"):  # The content of cells and objects.
                continue
            found = dict(_numbers(name, file[name], file))
            others += [] if found else [name]
            for label, dataset in found.items():
                stored = LazyDataset(dataset.shape, _type_of(dataset), path, dataset.name)
                turned = stored.transpose(range(stored.ndim)[::-1])
                arrays[label] = NamedArray(
                    turned, Storage.of(stored.dtype), "?" * stored.ndim, dataset.chunks or ()
                )
                places[label] = dataset.name
    return arrays, others, (path, places)


def write(path: Path, record: Record) -> None:
    """Write the source with new values."""
    source, places = record.metadata["source"]
    with editing(path, source) as (file, fill):
        for part in record.parts:
            dataset = file[places[part.name]]
            if _type_of(dataset).newbyteorder("=") != part.data.dtype:
                if dataset.name.startswith("/#") or part.data.dtype.name not in _CLASSES:
                    raise FileError(f"{part.name} cannot become {part.data.dtype} in a 7.3 file; write .npz")
                dataset = retyped(file, dataset.name, part)
                dataset.attrs["MATLAB_class"] = np.bytes_(_CLASSES[part.data.dtype.name])
            fill(dataset, np.ascontiguousarray(part.data.T))


def _numbers(label: str, node: Any, file: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The datasets of numbers in a variable, by their names in MATLAB."""
    kind = text_of(node.attrs, "MATLAB_class")
    if depth > _DEEPEST:
        raise FileError(f"cells or structures are nested more than {_DEEPEST} deep")
    if node.file != file or "MATLAB_empty" in node.attrs:
        return
    if isinstance(node, h5py.Group):
        for field, child in node.items() if kind == "struct" else ():
            if "MATLAB_class" in child.attrs:
                yield from _numbers(f"{label}.{field}", child, file, depth + 1)
            else:  # A field of an array of structures.
                for number, reference in enumerate(child[()].flat, 1):
                    yield from _numbers(f"{label}({number}).{field}", file[reference], file, depth + 1)
    elif kind == "cell":
        for number, reference in enumerate(node[()].flat, 1):
            yield from _numbers(f"{label}{{{number}}}", file[reference], file, depth + 1)
    elif kind in _CLASSES.values() and is_writable(node) and _type_of(node).kind in "iufc":
        yield label, node


def _type_of(dataset: Any) -> np.dtype[Any]:
    dtype: np.dtype[Any] = dataset.dtype
    is_complex = dtype.names == ("real", "imag") and dtype[0].kind == "f" and dtype[0].isnative
    return np.dtype(f"c{dtype.itemsize}") if is_complex else dtype
