"""Uncompressed samples in a file, read and written a block at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array, Region
from suredenoise.core.lazy_array import BLOCK_SAMPLES, Shaped, loaded, runs, shape_of
from suredenoise.io.binary.streams import TRUNCATED
from suredenoise.io.record import FileError

_WINDOW_BYTES = 2**24


@dataclass(eq=False, repr=False)
class RawArray(Shaped):
    """Samples in row-major order. Only a window of the file is mapped, since mapped pages count as memory."""

    path: Path
    offset: int = 0

    def check_length(self) -> "RawArray":
        if self.path.stat().st_size < self.offset + self.nbytes:
            raise FileError(TRUNCATED)
        return self

    def read(self, region: Region) -> Array:
        out = np.empty(shape_of(region), self.dtype)
        strides = [self.dtype.itemsize * math.prod(self.shape[axis + 1 :]) for axis in range(self.ndim)]
        window = [
            min(_WINDOW_BYTES // stride, length) or 1
            for stride, length in zip(strides, out.shape, strict=True)
        ]
        with self.path.open("rb") as file:
            for part in runs(out.shape, 1, tuple(window)):
                shape = shape_of(part)
                first = sum((a.start + b.start) * n for a, b, n in zip(region, part, strides, strict=True))
                size = sum((length - 1) * n for length, n in zip(shape, strides, strict=True)) + strides[-1]
                mapped = np.memmap(file, np.uint8, "r", self.offset + first, size)
                out[part] = np.ndarray(shape, self.dtype, mapped, strides=strides)
        return out


def raw_blocks(values: Any, dtype: np.dtype[Any]) -> Iterator[memoryview]:
    """The bytes of an array, lazy or not, in row-major order."""
    for region in runs(values.shape, BLOCK_SAMPLES):
        yield np.ascontiguousarray(loaded(values[region]), dtype).reshape(-1).view(np.uint8).data
