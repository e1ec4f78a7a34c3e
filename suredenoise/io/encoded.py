"""Lazy values on their way into a file: rounded, clipped and counted a block at a time."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array, Region, Shape
from suredenoise.core.lazy_array import BLOCK_SAMPLES, LazyArray, runs
from suredenoise.io.storage import Storage

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Like ``map``. It may use threads or other machines."""


def in_threads(function: Callable[[Any], Any], tasks: Iterable[Any], workers: int = 1) -> list[Any]:
    """A mapper whose tasks Ctrl-C cannot cut short, so that none goes on writing to a removed output."""
    pool = ThreadPoolExecutor(workers)
    try:
        return list(pool.map(function, tasks))
    finally:
        pool.shutdown(cancel_futures=True)


def _encode_region(values: LazyArray, region: Region, storage: Storage, gain: float) -> tuple[Array, int]:
    return encode(values.read(region), storage.within(region, values.shape), gain)


def encode(values: Array, storage: Storage, gain: float) -> tuple[Array, int]:
    return storage.encode(values if gain == 1 else values * np.float64(gain))


@dataclass(eq=False, repr=False)
class Encoded(LazyArray):
    """The numbers to store. A writer takes each region once, so that `clipped` adds up."""

    values: LazyArray
    storage: Storage
    gain: float = 1
    mapper: Mapper = in_threads
    clipped: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.shape, self.dtype = self.values.shape, self.storage.dtype

    def read(self, region: Region) -> Array:
        stored, clipped = _encode_region(self.values, region, self.storage, self.gain)
        self.clipped.append(clipped)
        return stored

    def transpose(self, axes: Sequence[int]) -> "Encoded":
        original = self.storage.original
        storage = replace(self.storage, original=None if original is None else original.transpose(axes))
        return replace(self, values=self.values.transpose(axes), storage=storage)


def fill(target: Any, values: Any, chunk: Shape) -> None:
    """Assign values to an array on disk, in blocks of whole chunks, perhaps several at a time."""
    regions = runs(values.shape, BLOCK_SAMPLES, chunk)
    if isinstance(values, Encoded):
        task = partial(_store, target, values.values, values.storage, values.gain)
        values.clipped.extend(values.mapper(task, regions))
    else:
        in_threads(lambda region: target.__setitem__(region, values[region]), regions)


def _store(target: Any, values: LazyArray, storage: Storage, gain: float, region: Region) -> int:
    target[region], clipped = _encode_region(values, region, storage, gain)
    return clipped
