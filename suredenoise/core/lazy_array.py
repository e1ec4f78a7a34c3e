"""Arrays that are read a region at a time, and need no library to be so.

They can be pickled, so a worker reads its own region and no values pass through the process that asked.
"""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array, Region, Shape

BLOCK_SAMPLES = 2**22
"""How much to take at a time when going through a whole array."""


def whole(shape: Shape) -> Region:
    return tuple(slice(0, length) for length in shape)


def shape_of(region: Region) -> Shape:
    return tuple(span.stop - span.start for span in region)


def overlap(first: Region, second: Region) -> Region:
    """What two regions that meet have in common."""
    return tuple(
        slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True)
    )


def within(region: Region, outer: Region) -> Region:
    """A region counted from the corner of another."""
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(region, outer, strict=True))


def runs(shape: Shape, samples: int, unit: Shape | None = None) -> Iterator[Region]:
    """Regions of at most so many samples that follow each other in row-major order.

    Each is made of whole blocks of the shape `unit`, and has at least one.
    """
    if 0 in shape:
        return iter(())
    unit = unit or (1,) * len(shape)
    room, cuts = max(samples // math.prod(map(min, unit, shape)), 1), list[list[slice]]()
    for length, extent in reversed(list(zip(shape, unit, strict=True))):
        step = room * extent
        cuts.insert(0, [slice(at, min(at + step, length)) for at in range(0, length, step)])
        room = max(room // -(-length // extent), 1)
    return itertools.product(*cuts)


def _box(spans: Sequence[range]) -> Region:
    return tuple(slice(min(s[0], s[-1]), max(s[0], s[-1]) + 1) if s else slice(0, 0) for s in spans)


def assemble(shape: Shape, dtype: np.dtype[Any], places: Sequence[Region], parts: Any) -> Array:
    """One array from parts that cover it. It is masked if one of them is."""
    out, mask = np.empty(shape, dtype), None
    for place, part in zip(places, parts, strict=True):
        out[place] = part
        if hasattr(part, "mask"):
            mask = np.zeros(shape, bool) if mask is None else mask
            mask[place] = part.mask
    return out if mask is None else np.ma.MaskedArray(out, mask)


class LazyArray(ABC):
    """Slicing and transposing give views, and `load` or ``np.asarray`` reads the values."""

    shape: Shape
    dtype: np.dtype[Any]

    @abstractmethod
    def read(self, region: Region) -> Array:
        """The values in a region that has a start and a stop on every axis. Missing ones may be masked."""

    def load(self) -> Array:
        return self.read(whole(self.shape))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<lazy array of {self.dtype}, shape {self.shape}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.load(), dtype)

    def __getitem__(self, index: Any) -> Any:
        """A view for plain slices. With an integer or a step, the values are read."""
        index = index if isinstance(index, tuple) else (index,)
        at = next((axis for axis, entry in enumerate(index) if entry is ...), len(index))
        rest = index[at + 1 :]
        index = (*index[:at], *(slice(None),) * (self.ndim - at - len(rest)), *rest)
        picks = [range(length)[entry] for length, entry in zip(self.shape, index, strict=True)]
        spans = [pick if isinstance(pick, range) else range(pick, pick + 1) for pick in picks]
        if all(isinstance(pick, range) and pick.step == 1 for pick in picks):
            return _View(tuple(map(len, spans)), self.dtype, self, _box(spans), tuple(range(self.ndim)))
        shape = tuple(map(len, spans))
        places = list(runs(shape, BLOCK_SAMPLES // math.prod(abs(span.step) for span in spans)))
        parts = (
            self.read(_box([span[part] for span, part in zip(spans, place, strict=True)]))[
                tuple(slice(None, None, span.step) for span in spans)
            ]
            for place in places
        )
        values = assemble(shape, self.dtype, places, parts)
        return values[tuple(slice(None) if isinstance(pick, range) else 0 for pick in picks)]

    def transpose(self, axes: Sequence[int]) -> "LazyArray":
        return _View(tuple(self.shape[a] for a in axes), self.dtype, self, whole(self.shape), tuple(axes))

    def reshape(self, shape: Sequence[int]) -> "LazyArray":
        """A view with axes of length 1 added or dropped."""
        long = [axis for axis, length in enumerate(self.shape) if length != 1]
        if [self.shape[axis] for axis in long] != [length for length in shape if length != 1]:
            raise ValueError(f"a lazy array of shape {self.shape} cannot take the shape {shape}")
        axes = tuple(None if length == 1 else long.pop(0) for length in shape)
        return _View(tuple(shape), self.dtype, self, whole(self.shape), axes)

    def map(self, function: Callable[[Array], Array], dtype: np.dtype[Any]) -> "LazyArray":
        """The values of a function that acts on each sample alone."""
        return _Mapped(self.shape, dtype, self, function)


def is_dask(values: Any) -> bool:
    return hasattr(values, "__dask_graph__")


def loaded(values: Any) -> Array:
    """The values of any array, with the mask if there is one."""
    if is_dask(values):
        values = values.compute()
    return values.load() if isinstance(values, LazyArray) else np.asanyarray(values[...])


def as_lazy(values: Any) -> LazyArray:
    """A lazy array for one that reads when it is sliced, as Zarr's does."""
    return values if isinstance(values, LazyArray) else _Sliced(values.shape, np.dtype(values.dtype), values)


@dataclass(eq=False, repr=False)
class Shaped(LazyArray):
    """The base of lazy arrays that are told their shape and type."""

    shape: Shape
    dtype: np.dtype[Any]


@dataclass(eq=False, repr=False)
class _Sliced(Shaped):
    source: Any

    def read(self, region: Region) -> Array:
        values: Array = np.asanyarray(self.source[region])
        return values


@dataclass(eq=False, repr=False)
class _Mapped(Shaped):
    source: LazyArray
    function: Callable[[Array], Array]

    def read(self, region: Region) -> Array:
        return self.function(self.source.read(region))


@dataclass(eq=False, repr=False)
class _View(Shaped):
    source: LazyArray
    box: Region
    axes: tuple[int | None, ...]
    """The source's axis for each of the view's, or `None` for a new one."""

    def read(self, region: Region) -> Array:
        box = list(self.box)
        for axis, span in zip(self.axes, region, strict=True):
            if axis is not None:
                box[axis] = slice(box[axis].start + span.start, box[axis].start + span.stop)
        order = [axis for axis in self.axes if axis is not None]
        order += [axis for axis in range(len(box)) if axis not in order]
        return self.source.read(tuple(box)).transpose(order).reshape(shape_of(region))


@dataclass(eq=False, repr=False)
class Mosaic(Shaped):
    """Lazy arrays side by side, each in its place."""

    places: Sequence[Region]
    parts: Sequence[LazyArray]

    @cached_property
    def _bounds(self) -> Array:
        return np.array([[(span.start, span.stop) for span in place] for place in self.places])

    def read(self, region: Region) -> Array:
        starts, stops = np.transpose([(span.start, span.stop) for span in region])
        meets = ((self._bounds[..., 0] < stops) & (self._bounds[..., 1] > starts)).all(axis=1)
        shared = {index: overlap(self.places[index], region) for index in np.flatnonzero(meets).tolist()}
        parts = (self.parts[index].read(within(part, self.places[index])) for index, part in shared.items())
        return assemble(shape_of(region), self.dtype, [within(p, region) for p in shared.values()], parts)
