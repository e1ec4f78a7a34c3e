"""Reading a region of a TIFF series, by decoding only the strips or tiles that it meets."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import TiffFile, TiffPage

from suredenoise.core.arrays import Array, Region
from suredenoise.core.lazy_array import BLOCK_SAMPLES, LazyArray, Shaped, overlap, shape_of, within
from suredenoise.io.binary.raw import RawArray
from suredenoise.io.images.tiff.segments import Coding
from suredenoise.io.images.tiff.skeleton import Page, Series
from suredenoise.io.limits import require_memory
from suredenoise.io.quiet import quiet


def lazy_pixels(path: Path, level: Any, series: Series) -> LazyArray | None:
    """The pixels of one of tifffile's series, unless its shape cuts across its pages."""
    coding = series.coding
    if series.run:
        return RawArray(level.shape, level.dtype.newbyteorder(coding.byte_order), path, series.run[0])
    if (shape := coding.paged(level.shape)) is None or math.prod(shape[:-5]) != len(series.pages):
        return None
    if math.prod(coding.segment) > BLOCK_SAMPLES:
        require_memory([((*coding.segment, coding.shape[-1]), level.dtype)])
    key = level.keyframe
    return _Segments(shape, level.dtype, path, key.offset, series.pages, coding, key.nodata).reshape(
        level.shape
    )


@dataclass(eq=False, repr=False)
class _Segments(Shaped):
    """The axes that count pages, and then the five of `Coding.shape`."""

    path: Path
    keyframe: int
    pages: Sequence[Page | None]
    coding: Coding
    unwritten: Any

    @quiet("tifffile", "imagecodecs")
    def read(self, region: Region) -> Array:
        steps = (1,) * (self.ndim - 4) + (*self.coding.segment, self.shape[-1])
        counts = [-(-length // step) for length, step in zip(self.shape, steps, strict=True)]
        cells = [range(s.start // step, -(-s.stop // step)) for s, step in zip(region, steps, strict=True)]
        per_page = math.prod(counts[-5:])
        with TiffFile(self.path, _multifile=False) as file:
            file.filehandle.seek(self.keyframe)
            key = TiffPage(file, index=0)
            out = np.full(shape_of(region), self.unwritten, self.dtype)
            for cell in itertools.product(*cells):
                number, index = divmod(int(np.ravel_multi_index(cell, counts)), per_page)
                if (page := self.pages[number]) is None or not page.sizes[index]:
                    continue
                file.filehandle.seek(page.offsets[index])
                encoded = file.filehandle.read(page.sizes[index])
                segment = key.decode(encoded, index, jpegtables=key.jpegtables, jpegheader=key.jpegheader)[0]
                place = tuple(slice(at * step, (at + 1) * step) for at, step in zip(cell, steps, strict=True))
                shared = overlap(place, region)
                out[within(shared, region)] = segment[within(shared, place)[-4:]]
        return out
