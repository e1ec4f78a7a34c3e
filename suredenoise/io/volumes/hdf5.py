"""HDF5. The file is copied and its datasets are overwritten, so that links and references stay valid."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import FileIO
from pathlib import Path
from typing import Any

import h5py

from suredenoise.core.arrays import Array, Region
from suredenoise.core.interrupts import interrupts_held
from suredenoise.core.lazy_array import BLOCK_SAMPLES, Shaped, loaded, runs
from suredenoise.io.choice import cf, nexus
from suredenoise.io.parts import join_parts
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import storage_of
from suredenoise.io.volumes.hierarchy import NamedArray, choose, letters_of, names_of, new_names, read_parts
from suredenoise.io.volumes.npy import TYPES, arrange

__all__ = ["TYPES", "arrange", "read", "write"]


@dataclass(eq=False, repr=False)
class LazyDataset(Shaped):
    """Opened for each read, since an open file cannot be sent to a worker."""

    path: Path
    name: str

    def read(self, region: Region) -> Array:
        with h5py.File(self.path, "r") as file:
            values: Array = file[self.name][region]
        return values.view(self.dtype)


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
    path, arrays, signals = path.absolute(), dict[str, NamedArray](), list[nexus.Signal]()
    names: dict[Any, str] = {}  # By h5py's identity of a dataset, which is the same under each of its links.

    def visit(name: str, node: Any) -> None:
        if isinstance(node, h5py.Group) and not options.datasets:
            signals.extend(nexus.signals_in(node))
        elif isinstance(node, h5py.Dataset):
            names[node.id] = name

    with h5py.File(path, "r") as file:
        visit("", file)
        file.visititems(visit)
        for name in [*(s.values.name for s in signals), *(options.datasets or ())]:
            if (node := file.get(name) if name else None) is not None and node.id in names:
                names[node.id] = name.strip("/")
        for name in names.values():
            if is_writable(file[name]) and file[name].dtype.kind in "iufc":
                arrays[name] = _describe(path, name, file[name], names)
        if signals and not any(names.get(signal.values.id) in arrays for signal in signals):
            raise FileError(
                f"the NeXus signal {signals[0].values.name} is not an array of numbers stored in this file; "
                "denoise the file that holds it, or choose another array with --datasets"
            )
        declared = {names[s.values.id]: s for s in signals if names.get(s.values.id) in arrays}
        for name, signal in declared.items():
            errors, x = (None if node is None else names.get(node.id) for node in (signal.errors, signal.x))
            arrays[name] = replace(arrays[name], errors=errors, x=x)
    chosen = choose(arrays, options, list(declared))
    left = [name for name in names.values() if name not in chosen]
    return join_parts(read_parts(arrays, chosen, "hdf5", options), left, source=path)


def is_writable(dataset: Any) -> bool:
    """Whether a dataset has values of its own. Writing to a virtual or external one changes other files."""
    elsewhere = dataset.is_virtual or dataset.external
    return bool(dataset.shape and dataset.size and not elsewhere and not h5py.check_enum_dtype(dataset.dtype))


def _describe(path: Path, name: str, dataset: Any, names: dict[Any, str]) -> NamedArray:
    attributes = {key: dataset.attrs[key] for key in cf.ATTRIBUTES if key in dataset.attrs}
    scales = [names.get(dimension[0].id, "") if len(dimension) else "" for dimension in dataset.dims]
    labels = [d.label or scale.rpartition("/")[2] for d, scale in zip(dataset.dims, scales, strict=True)]
    return NamedArray(
        LazyDataset(dataset.shape, cf.meant_type(dataset.dtype, attributes), path, name),
        cf.storage_in(dataset.dtype, attributes, dataset.fillvalue or None),  # Zero is HDF5's default.
        letters_of(labels),
        dataset.chunks or (),
        attributes,
        is_coordinate=dataset.is_scale,
        is_ordered=all(labels),
        x=scales[0] if len(scales) == 1 else None,
    )


def write(path: Path, record: Record) -> None:
    """Write the source with new values, or else a new file with a dataset for each part."""
    own = record.format == "hdf5"
    with editing(path, record.metadata["source"] if own else None) as (file, fill):
        for name, part in zip(new_names(record.parts), record.parts, strict=True):
            fill(retyped(file, part.name, part) if own else _created(file, name, part), part.data)


@contextmanager
def editing(path: Path, source: Path | None) -> Iterator[tuple[Any, Callable[[Any, Any], None]]]:
    """A copy of `source`, or a new file, with the function that gives a dataset of it its values."""
    if source:
        shutil.copyfile(source, path)

    def fill(dataset: Any, values: Any) -> None:
        for region in runs(dataset.shape, BLOCK_SAMPLES, dataset.chunks):
            block = loaded(values[region])
            if block.dtype.kind != dataset.dtype.kind:  # The same bytes, which HDF5 would clip or refuse.
                block = block.astype(block.dtype.newbyteorder(dataset.dtype.byteorder)).view(dataset.dtype)
            dataset[region] = block
            disk.check()
            check_interrupt()

    # Ctrl-C's exception, like a failed write's, would crash HDF5 if it arose in a call to the disk.
    with (
        interrupts_held() as check_interrupt,
        _Disk(path, "r+" if source else "w+") as disk,
        h5py.File(disk, "r+" if source else "w") as file,
    ):
        yield file, fill
    disk.check()


def _created(file: Any, name: str, part: Record) -> Any:
    dataset = file.create_dataset(name, part.data.shape, part.data.dtype)
    for dimension, label in zip(dataset.dims, names_of(part.axes) or (), strict=False):
        dimension.label = label
    return dataset


def retyped(file: Any, path: str, part: Record) -> Any:
    """The part's dataset. One of another type takes its place, with its attributes, scales and hard links."""
    old, storage = file[path], storage_of(part)
    if cf.meant_type(old.dtype, old.attrs).newbyteorder("=") == storage.dtype:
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
        if name not in (*cf.OF_THE_STORED_TYPE, "DIMENSION_LIST"):
            new.attrs.create(name, value, dtype=old.attrs.get_id(name).dtype)
    if storage.blank is not None:
        new.attrs.create("_FillValue", [storage.blank], dtype=storage.dtype)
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
