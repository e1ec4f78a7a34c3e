"""HDF5. The file is copied and its datasets are overwritten, so that links and references stay valid."""

import shutil
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Any

import h5py

from suredenoise.core.arrays import Array, Region
from suredenoise.core.interrupts import interrupts_held
from suredenoise.core.lazy_array import BLOCK_SAMPLES, Shaped, loaded, runs
from suredenoise.io.parts import join_parts
from suredenoise.io.record import ReadOptions, Record
from suredenoise.io.storage import storage_of
from suredenoise.io.volumes.hierarchy import (
    Member,
    blank_of,
    choose,
    letters_of,
    names_of,
    new_names,
    read_members,
)
from suredenoise.io.volumes.npy import TYPES, arrange

__all__ = ["TYPES", "arrange", "read", "write"]

_OF_THE_DATAS_TYPE = ("_FillValue", "missing_value")


@dataclass(eq=False, repr=False)
class _Dataset(Shaped):
    """Opened for each read, since an open file cannot be sent to a worker."""

    path: Path
    name: str

    def read(self, region: Region) -> Array:
        with h5py.File(self.path, "r") as file:
            values: Array = file[self.name][region]
        return values


class _Disk(FileIO):
    """A file that keeps a failure for `check` to raise. HDF5 crashes the process if a write fails."""

    failure: OSError | None = None

    def write(self, content: Any, /) -> int:
        rest = memoryview(content)
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        return len(content)

    def truncate(self, size: int | None = None, /) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = error
            return size or 0

    def check(self) -> None:
        if self.failure:
            raise self.failure


def read(path: Path, options: ReadOptions) -> Record:
    """Read the measurements, or the datasets asked for. Links to other files are not followed."""
    path, members, names = path.absolute(), dict[str, Member](), list[str]()

    def visit(name: str, node: Any) -> None:
        if not isinstance(node, h5py.Dataset):
            return
        names.append(name)
        # Writing to a virtual or external dataset would change the files that hold its values.
        numbers = node.dtype.kind in "iufc" and not h5py.check_enum_dtype(node.dtype)
        if numbers and node.shape and node.size and not node.is_virtual and not node.external:
            axes = letters_of([_dimension_name(dimension) for dimension in node.dims])
            values = _Dataset(node.shape, node.dtype, path, name)
            members[name] = Member(values, node.chunks or (), axes, blank_of(node.attrs), node.is_scale)

    with h5py.File(path, "r") as file:
        file.visititems(visit)
        # A dataset with several links is visited under one of them.
        for asked in (name.strip("/") for name in options.datasets or ()):
            if same := [name for name in members if asked not in members and file.get(asked) == file[name]]:
                members[asked] = members[same[0]]
                names[:] = [name for name in names if name not in same]
    chosen = {name: members[name] for name in choose(members, options)}
    untouched = tuple(name for name in names if name not in chosen)
    return join_parts(read_members(chosen, "hdf5", options), source=path, left=untouched)


def _dimension_name(dimension: Any) -> str:
    return str(dimension.label or (dimension[0].name.rpartition("/")[2] if len(dimension) else ""))


def write(path: Path, record: Record) -> None:
    """Write the source with new values, or else a new file with a dataset for each part."""
    own = record.format == "hdf5"
    if own:
        shutil.copyfile(record.metadata["source"], path)
    with (
        interrupts_held() as check_interrupt,
        _Disk(path, "r+" if own else "w+") as disk,
        h5py.File(disk, "r+" if own else "w") as file,
    ):
        for name, part in zip(new_names(record.parts), record.parts, strict=True):
            dataset = _retyped(file, part) if own else _created(file, name, part)
            for region in runs(dataset.shape, BLOCK_SAMPLES, dataset.chunks):
                dataset[region] = loaded(part.data[region])
                disk.check()
                check_interrupt()
    disk.check()


def _created(file: Any, name: str, part: Record) -> Any:
    dataset = file.create_dataset(name, part.data.shape, part.data.dtype)
    for dimension, label in zip(dataset.dims, names_of(part.axes) or (), strict=False):
        dimension.label = label
    return dataset


def _retyped(file: Any, part: Record) -> Any:
    """The part's dataset. One of another type takes its place, with its attributes, scales and hard links."""
    old, storage = file[part.name], storage_of(part)
    if old.dtype.newbyteorder("=") == storage.dtype:
        return old
    # The scale-offset filter is left out, since its setting means another thing for another type.
    layout = {name: getattr(old, name) for name in ("chunks", "compression", "compression_opts", "shuffle")}
    new = file.create_dataset(
        None,
        old.shape,
        storage.dtype,
        fletcher32=old.fletcher32,
        maxshape=old.chunks and old.maxshape,
        **layout,
    )
    for name, value in old.attrs.items():
        if name in _OF_THE_DATAS_TYPE:
            if storage.blank is not None:
                new.attrs.create(name, value, dtype=storage.dtype)
        elif name != "DIMENSION_LIST":
            new.attrs.create(name, value, dtype=old.attrs.get_id(name).dtype)
    links: list[str] = []
    file.visititems_links(
        lambda name, link: (
            links.append(name) if isinstance(link, h5py.HardLink) and file[name] == old else None
        )
    )
    scales = [(axis, scale) for axis, dimension in enumerate(old.dims) for scale in dimension.values()]
    for axis, scale in scales:
        old.dims[axis].detach_scale(scale)
    for name in links:
        del file[name]
        file[name] = new
    for axis, scale in scales:
        new.dims[axis].attach_scale(scale)
    return new
