"""Encoding a page as strips or tiles."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, PREDICTOR, TIFF

from suredenoise.core.arrays import Array, Shape
from suredenoise.core.lazy_array import BLOCK_SAMPLES, loaded, runs

LOSSLESS = (
    COMPRESSION.NONE,
    COMPRESSION.LZW,
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.DEFLATE,
    COMPRESSION.PACKBITS,
    COMPRESSION.LZMA,
    COMPRESSION.ZSTD,
)


@dataclass(frozen=True)
class Coding:
    """How a page is stored."""

    shape: Shape
    """Separate samples, depth, height, width, and interleaved samples."""
    segment: Shape
    """The depth, height and width of a strip or tile."""
    tiled: bool
    bits: int
    compression: int
    predictor: int
    byte_order: str

    def paged(self, shape: Shape) -> Shape | None:
        """A series' shape as the axes that count pages and then a page's five, if its last axes are those."""
        long, page = ([length for length in lengths if length != 1] for lengths in (shape, self.shape))
        count = len(long) - len(page)
        return (*long[:count], *self.shape) if long[count:] == page else None

    def pages(self, values: Any) -> Iterator[Any]:
        """Each page of a series, lazy or not, with five axes."""
        if (shape := self.paged(values.shape)) is None:
            yield from loaded(values).reshape(-1, *self.shape)
            return
        values = values.reshape(shape)
        for region in runs(shape, BLOCK_SAMPLES, (1,) * (len(shape) - 5) + self.shape):
            if math.prod(self.shape) > BLOCK_SAMPLES:
                yield values[region].reshape(self.shape)
            else:
                yield from loaded(values[region]).reshape(-1, *self.shape)

    def _blocks(self, page: Any) -> Iterator[Array]:
        """The pixels of each strip or tile. They are read many at a time."""
        unit = (1, *self.segment, self.shape[-1])
        for region in runs(self.shape, BLOCK_SAMPLES, unit):
            band = loaded(page[region])
            yield from (band[part][0] for part in runs(band.shape, 1, unit))

    def segments(self, page: Any) -> Iterator[bytes]:
        """A page's strips or tiles, in the file's order."""
        for block in self._blocks(page):
            if self.tiled and block.shape[:3] != self.segment:
                lacking = np.subtract((*self.segment, self.shape[-1]), block.shape)
                block = np.pad(block, [(0, count) for count in lacking])
            yield self._encode(np.ascontiguousarray(block).reshape(-1, *block.shape[2:]))

    def _encode(self, block: Array) -> bytes:
        height = len(block)
        if self.predictor != PREDICTOR.NONE:
            block = TIFF.PREDICTORS[self.predictor](block, axis=-2)
        if self.bits < 8 * block.itemsize:
            packed = imagecodecs.packints_encode(block.reshape(-1), self.bits, runlen=block[0].size)
        elif self.predictor == PREDICTOR.FLOATINGPOINT:  # Its bytes have one order in every file.
            packed = block.tobytes()
        else:
            packed = block.astype(block.dtype.newbyteorder("<" if self.byte_order == "<" else ">")).tobytes()
        if self.compression == COMPRESSION.NONE:
            return bytes(packed)
        if self.compression == COMPRESSION.PACKBITS:  # Runs must not cross rows.
            return bytes(imagecodecs.packbits_encode(np.frombuffer(packed, np.uint8).reshape(height, -1)))
        return bytes(TIFF.COMPRESSORS[self.compression](packed))
