"""Deciding how a record goes into a format, or why it cannot."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from suredenoise.core.lazy_array import as_lazy, is_dask
from suredenoise.io.choice.names import listed
from suredenoise.io.formats import EXTENSIONS, FORMATS, Format, extension_of, format_for
from suredenoise.io.limits import TooLarge, in_memory
from suredenoise.io.parts import with_metadata
from suredenoise.io.record import FileError, Record
from suredenoise.io.storage import DTYPES, Storage, storage_of

_KINDS = {format.name: format.kind for format in FORMATS}


@dataclass(frozen=True)
class Conversion:
    """A record laid out for `format`. Unless that is a table, each part's metadata has its new storage."""

    format: Format
    record: Record
    gains: tuple[float, ...] = ()
    """What each part's values are multiplied by."""
    notes: tuple[str, ...] = ()


def plan(path: Path, record: Record, dtype: DTypeLike | None) -> Conversion:
    """Plan a write from shapes and types, or raise `FileError` if it would lose what was not given up."""
    target = format_for(path, record)
    module = target.load()
    wanted = None if dtype is None else _named_storage(dtype)
    for part in record.parts:
        if part.data.dtype.kind not in "iufc" or not part.data.size or len(part.axes) != part.data.ndim:
            raise FileError("a record needs a non-empty array of numbers, and one letter for each axis")
    record = _with_usable_arrays(record, target)
    notes = [note for part in record.parts for note in part.notes]
    same_shapes = all(part.metadata.get("shape") == part.data.shape for part in record.parts)
    own = record.format == target.name and (same_shapes or target.kind == "table")
    if not target.creates:
        _require_own_form(record, target, own, wanted)
        wanted = None
    from_table = _KINDS.get(record.format) == "table"
    if record.left and not (own or from_table):
        notes.append(f"not carried over to {extension_of(path)}: {listed(record.left)}")
    if from_table and target.kind != "table":
        record = _whole_tables(record, target)
        notes.append("the array holds every column of the table, without the names and notes")
    if own and any(part.metadata.get("lower_levels") for part in record.parts):
        notes.append("the lower resolutions were made again, as means of the denoised full resolution")
    if record.others and not (own or target.several):
        advice = ".xlsx" if from_table else ".npz or .tif"
        raise FileError(f"the input has {len(record.parts)} parts, and this format holds one; write {advice}")
    if target.kind == "table":
        _check_table(path, record, wanted, from_table)
        return Conversion(target, record, notes=tuple(notes))

    parts, gains = [], []
    for part in record.parts:
        source = storage_of(part)
        storage = source if own and wanted is None else _choose(source.unscaled, wanted, path, module.TYPES)
        if (
            own
            and wanted
            and wanted.name == source.name
            and (source.valid or source.marks)
            and not source.is_scaled
        ):
            storage = source
        elif own and wanted and storage.is_integer and not source.is_scaled:
            storage = storage.with_blank(source.blank)
        has_gaps = np.any(getattr(part.data, "mask", False))
        same_numbers = wanted is None and storage.dtype == source.dtype and not source.is_scaled
        if not own and same_numbers and isinstance(part.data, np.ndarray) and not has_gaps:
            storage = replace(storage, original=source.original)
        if part.data.dtype.kind == "c" and storage.dtype.kind != "c":
            raise FileError(f"{storage.name} cannot hold complex values")
        if has_gaps and storage.original is None:
            storage.require_room_for_gaps()
        gains.append(_gain(source.unscaled, storage, target) if wanted or target.kind == "audio" else 1)
        arranged = part if own else replace(module.arrange(part), format="")
        parts.append(with_metadata(arranged, {"storage": storage}))
    notes += [f"values were multiplied by {gain:.6g} to keep full scale" for gain in set(gains) - {1}]
    return Conversion(target, replace(parts[0], others=tuple(parts[1:])), tuple(gains), tuple(notes))


def _with_usable_arrays(record: Record, target: Format) -> Record:
    """Lazy parts stay so for a format that streams. For any other they must fit in memory."""
    arrays = [part.data for part in record.parts]
    if target.streams:
        return record.with_data(
            *(a if isinstance(a, np.ndarray) or is_dask(a) else as_lazy(a) for a in arrays)
        )
    try:
        return in_memory(record)
    except TooLarge as error:
        raise TooLarge(f"{target.extensions[0]} is written whole, and {error}; write .zarr or .npy") from None


def _require_own_form(record: Record, target: Format, own: bool, wanted: Storage | None) -> None:
    name, stored = target.name.upper(), storage_of(record)
    if not own:
        raise FileError(f"{name} needs the header of a {name} input of the same shape; write .npy or .tif")
    if wanted and wanted.dtype != stored.dtype:
        raise FileError(f"this {name} file holds {stored.dtype}, not {wanted.name}; write .npy or .tif")


def _named_storage(dtype: DTypeLike) -> Storage:
    name = dtype if isinstance(dtype, str) else np.dtype(dtype).name
    if name not in DTYPES:
        raise FileError(f"dtype must be one of {', '.join(DTYPES)}, not {name!r}")
    return Storage.of(name)


def _choose(source: Storage, wanted: Storage | None, path: Path, types: tuple[str, ...]) -> Storage:
    offer = f"{extension_of(path)} holds {', '.join(types)}"
    if wanted:
        if wanted.name not in types:
            raise FileError(f"{offer}, not {wanted.name}")
        return wanted
    names = sorted(types, key=lambda name: (name != source.name, name != source.dtype.name))
    for storage in map(Storage.of, names):
        if storage.holds(source):
            return storage
    raise FileError(
        f"{offer}, so {source.name} values would lose depth or range; "
        "choose another format, or accept the loss with --dtype"
    )


def _gain(source: Storage, storage: Storage, target: Format) -> float:
    """Sound and pictures are played relative to full scale, so a change of depth must move it."""
    if target.kind == "audio":
        old, new = (2.0 ** (s.bits - 1) if s.is_integer else 1.0 for s in (source, storage))
        return new / old
    if target.kind == "picture" and source.dtype in ("uint8", "uint16") and source.dtype != storage.dtype:
        return storage.range[1] / source.range[1]
    return 1


def _check_table(path: Path, record: Record, wanted: Storage | None, from_table: bool) -> None:
    if wanted and wanted.dtype.kind != "f":
        raise FileError(f"a table is written with the digits that its values need, not as {wanted.name}")
    if from_table:
        return
    if extension_of(path) not in EXTENSIONS:
        known = ", ".join(format.extensions[0] for format in FORMATS)
        raise FileError(f"no format has the extension {extension_of(path)!r}; choose from {known}")
    if any(part.data.ndim > 2 or part.data.dtype.kind == "c" for part in record.parts):
        raise FileError("a table holds real numbers in 1 or 2 dimensions; write .npy")


def _whole_tables(record: Record, target: Format) -> Record:
    """Every column of the tables: the denoised ones alone would be values without their x."""
    from suredenoise.io.tables.sheet import sheets_of

    if target.name not in ("npy", "npz"):
        raise FileError("a table converts to another kind of table, or to .npy or .npz")
    parts = []
    for sheet in sheets_of(record):
        rows = [sheet.rows[line] for line in sheet.body]
        numbers_only = all(cell in (None, "") or type(cell) in (int, float) for row in rows for cell in row)
        if sheet.tables > 1 or not numbers_only:
            raise FileError("an array cannot hold the table's text, dates or further blocks; write .xlsx")
        values = np.full((len(rows), max(map(len, rows))), np.nan)
        for cells, row in zip(values, rows, strict=True):
            cells[: len(row)] = [np.nan if cell in (None, "") else cell for cell in row]
        used = np.flatnonzero(~np.isnan(values).all(axis=0))
        parts.append(Record(values[:, used[0] : used[-1] + 1], "NC", name=sheet.name))
    return replace(parts[0], others=tuple(parts[1:]))
