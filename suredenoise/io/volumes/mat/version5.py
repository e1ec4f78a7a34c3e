"""MAT version 5, which ``save -v6`` and ``-v7`` write. Variables that do not change keep their bytes."""

import re
import sys
import zlib
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, savemat
from scipy.io.matlab import varmats_from_mat
from scipy.sparse import issparse

from suredenoise.core.lazy_array import as_lazy
from suredenoise.io.binary.streams import TRUNCATED
from suredenoise.io.limits import require_memory
from suredenoise.io.record import FileError, Record
from suredenoise.io.storage import Storage
from suredenoise.io.volumes.hierarchy import NamedArray

_HEADER_BYTES = 128
_OBJECTS_PLACE = slice(116, 124)
"""In the header: where the variable starts that holds the content of strings, dates and tables."""
_NATIVE_MARK = b"IM" if sys.byteorder == "little" else b"MI"
_COMPRESSED = 15
_UNNAMED = ("", "None")
"""SciPy's names for the store of objects, and for an object."""


def arrays_in(path: Path) -> tuple[dict[str, NamedArray], list[str], Any]:
    """The arrays of numbers, the names of the other variables, and the source for `write`."""
    require_memory([((path.stat().st_size,), np.uint8)])
    with path.open("rb") as stream:
        header = stream.read(_HEADER_BYTES)
        if header[-2:] != _NATIVE_MARK:
            raise FileError("the file has the byte order of another kind of machine; save it again in MATLAB")
        variables = [(name, file.getvalue()[_HEADER_BYTES:]) for name, file in varmats_from_mat(stream)]
    if any(len(element) < _declared_size(element) for _, element in variables):
        raise FileError(TRUNCATED)
    require_memory(((_unpacked_size(element) // 4,), np.float32) for _, element in variables)
    arrays, others = dict[str, NamedArray](), []
    for name, element in variables:
        holder, known = _load(header + element, name), len(arrays)
        for label, owner, key in _leaves(name, holder, name) if holder else ():
            if _is_numeric(values := owner[key]):
                arrays[label] = NamedArray(as_lazy(values), Storage.of(values.dtype), "?" * values.ndim)
        if len(arrays) == known and name not in _UNNAMED:
            others.append(name)
    return arrays, others, (header, variables)


def write(path: Path, record: Record) -> None:
    """Write the source, with SciPy's encoding of each variable that holds a part."""
    header, variables = record.metadata["source"]
    new = {part.name: part.data for part in record.parts}
    changed = {re.split(r"[.({]", name)[0] for name in new}
    objects_at, position = int.from_bytes(header[_OBJECTS_PLACE], sys.byteorder), _HEADER_BYTES
    with path.open("wb") as stream:
        stream.write(header)
        for name, element in variables:
            if position == objects_at:
                moved = stream.tell()
                stream.seek(_OBJECTS_PLACE.start)
                stream.write(moved.to_bytes(8, sys.byteorder))
                stream.seek(moved)
            position += len(element)
            stream.write(_with_values(header, name, element, new) if name in changed else element)


def _with_values(header: bytes, name: str, element: bytes, new: dict[str, Any]) -> bytes:
    holder, buffer = _load(header + element, name), BytesIO()
    for label, owner, key in _leaves(name, holder, name):
        if label in new:
            owner[key] = new[label]
    savemat(buffer, holder, long_field_names=True, do_compression=_is_compressed(element))
    return buffer.getvalue()[_HEADER_BYTES:]


def _load(file: bytes, name: str) -> dict[str, Any]:
    """A variable under its name, or nothing if it has content that SciPy cannot write as it was."""
    if name in _UNNAMED:
        return {}
    # Numbers may be stored in a smaller type. Asked for the true one, SciPy drops imaginary parts.
    typed, stored = ({name: loadmat(BytesIO(file), mat_dtype=true)[name]} for true in (True, False))
    for (_, owner, key), (_, other, _) in zip(
        _leaves(name, typed, name), _leaves(name, stored, name), strict=True
    ):
        if type(owner[key]) is not np.ndarray and not issparse(owner[key]):
            return {}
        if other[key].dtype.kind == "c" and not issparse(owner[key]):
            owner[key] = other[key].astype(np.result_type(owner[key], np.complex64))
    return typed


def _leaves(label: str, owner: Any, key: Any) -> Iterator[tuple[str, Any, Any]]:
    """All in ``owner[key]`` but structures and cells: its name in MATLAB, its owner, and its key there."""
    value = owner[key]
    if type(value) is not np.ndarray or not value.dtype.hasobject:
        yield label, owner, key
        return
    for number in range(value.size):
        index = np.unravel_index(number, value.shape, order="F")
        if value.dtype.names is None:
            yield from _leaves(f"{label}{{{number + 1}}}", value, index)
        for field in value.dtype.names or ():
            element = f"({number + 1})" if value.size > 1 else ""
            yield from _leaves(f"{label}{element}.{field}", value[field], index)


def _is_numeric(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "iufc" and value.size > 0


def _is_compressed(element: bytes) -> bool:
    return int.from_bytes(element[:4], sys.byteorder) == _COMPRESSED


def _declared_size(element: bytes) -> int:
    return 8 + int.from_bytes(element[4:8], sys.byteorder)


def _unpacked_size(element: bytes) -> int:
    return _declared_size(
        zlib.decompressobj().decompress(element[8:4096], 8) if _is_compressed(element) else element
    )
