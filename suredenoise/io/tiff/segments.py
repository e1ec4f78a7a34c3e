"""Encoding a page as strips or tiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, PREDICTOR, TIFF

from suredenoise.arrays import Array, Shape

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

    def segments(self, page: Array) -> Iterator[bytes]:
        """A page's strips or tiles, in the file's order."""
        starts = [range(0, size, step) for size, step in zip(self.shape[1:4], self.segment, strict=True)]
        for samples, corner in product(page.reshape(self.shape), product(*starts)):
            block = samples[
                tuple(slice(at, at + step) for at, step in zip(corner, self.segment, strict=True))
            ]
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
