"""Writing a TIFF file again with new pixels.

Every other byte stays at its position, so Exif, maker notes and vendors' tags survive with the offsets that
they hide. New pixels go where the old ones were, and what does not fit goes to the end.
"""

import math
import os
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import IO

from tifffile import COMPRESSION, PHOTOMETRIC, PREDICTOR, SAMPLEFORMAT

from suredenoise.core.lazy_array import BLOCK_SAMPLES, LazyArray, loaded
from suredenoise.io.images.tiff.description import with_ome_type
from suredenoise.io.images.tiff.directory import Tag, append
from suredenoise.io.images.tiff.segments import LOSSLESS, Coding
from suredenoise.io.images.tiff.skeleton import Series, Skeleton, Span, merge_spans
from suredenoise.io.record import FileError, Record
from suredenoise.io.storage import Storage, storage_of

_Edits = dict[int, Sequence[int] | bytes | None]
_SAMPLE_FORMATS = {
    "u": SAMPLEFORMAT.UINT,
    "i": SAMPLEFORMAT.INT,
    "f": SAMPLEFORMAT.IEEEFP,
    "c": SAMPLEFORMAT.COMPLEXIEEEFP,
}
_PREDICTORS = {"u": PREDICTOR.HORIZONTAL, "i": PREDICTOR.HORIZONTAL, "f": PREDICTOR.FLOATINGPOINT}
_MOST_ROWS = 2**16 - 1
_CLASSIC_SIZE = 2**32 - 2**24  # With room for the directories.


class _Space:
    """Places segments in the holes of a file, in order, and then at its end."""

    def __init__(self, stream: IO[bytes], holes: Iterable[Span]) -> None:
        self.stream, self.holes = stream, deque(holes)

    def put(self, segment: bytes) -> int:
        while self.holes:
            start, end = self.holes.popleft()
            if start + len(segment) <= end:
                self.holes.appendleft((start + len(segment), end))
                self.stream.seek(start)
                self.stream.write(segment)
                return start
        position = self.stream.seek(0, os.SEEK_END)
        self.stream.write(segment)
        return position


def write_patched(path: Path, record: Record) -> None:
    """Write the source of a record with the record's values."""
    skeleton: Skeleton = record.metadata["skeleton"]
    if len(skeleton.series) != len(record.parts):
        raise FileError("the record does not have one part for each series of its TIFF file")
    edits: dict[int, _Edits] = {}
    with path.open("wb") as stream:
        for position, content in skeleton.kept.items():
            stream.seek(position)
            stream.write(content)
        length = stream.tell()
        pairs = list(zip(skeleton.series, record.parts, strict=True))
        runs = {s.run for s, part in pairs if s.run and s.run[1] - s.run[0] == part.data.nbytes}
        length = stream.truncate(max([length, *(end for _, end in runs)]))
        for series, part in pairs:
            if series.run and series.run not in runs:
                append(stream, b"")
                holes = []
            else:
                holes = [(start, min(end, length)) for start, end in merge_spans(series.spans)]
            edits |= _write_series(_Space(stream, holes), series, part)
        grown = stream.seek(0, os.SEEK_END) > max(_CLASSIC_SIZE, length)
        if grown and not skeleton.directories.form.is_bigtiff:
            raise FileError("the output would pass the 4 GB of a TIFF that is not a BigTIFF; write .npy")
        if skeleton.ome_xml and any(storage_of(part).dtype != s.storage.dtype for s, part in pairs):
            if record.left:
                raise FileError(
                    "--dtype changes every series of an OME-TIFF, so it cannot go with --datasets"
                )
            xml = with_ome_type(skeleton.ome_xml, record.data.dtype)
            edits.setdefault(skeleton.directories.first, {})[Tag.DESCRIPTION] = xml
        skeleton.directories.write(stream, edits)


def _write_series(space: _Space, series: Series, part: Record) -> dict[int, _Edits]:
    coding, common = _new_coding(series, storage_of(part))
    if series.sign_flips is not None and storage_of(part).is_scaled:
        part = replace(part, data=loaded(part.data) ^ series.sign_flips)
    elif series.sign_flips is not None and storage_of(part).is_integer:
        raise FileError("CIELab mixes signed and unsigned samples; leave out --dtype, or choose float32")
    if isinstance(part.data, LazyArray) and not coding.tiled and math.prod(coding.segment) > BLOCK_SAMPLES:
        rows = min(max(BLOCK_SAMPLES // coding.segment[-1], 1), _MOST_ROWS)  # A strip is encoded whole.
        coding = replace(coding, segment=(1, rows, coding.segment[-1]))
        common[Tag.ROWS_PER_STRIP] = [rows]
    places = (Tag.TILE_OFFSETS, Tag.TILE_SIZES) if coding.tiled else (Tag.STRIP_OFFSETS, Tag.STRIP_SIZES)
    edits: dict[int, _Edits] = {}
    for pixels, page in zip_longest(coding.pages(part.data), series.pages):
        if page is None and not series.run:
            continue
        placed = [(space.put(segment), len(segment)) for segment in coding.segments(pixels)]
        offsets, sizes = zip(*placed, strict=True)
        if page:
            moved = (offsets, sizes) != (page.offsets, page.sizes)
            edits[page.directory] = common | (
                dict(zip(places, (offsets, sizes), strict=True)) if moved else {}
            )
    if series.description:
        next(iter(edits.values()))[Tag.DESCRIPTION] = series.description
    return edits


def _new_coding(series: Series, storage: Storage) -> tuple[Coding, _Edits]:
    """How the pages are now stored, and the tags that say so."""
    coding, edits = series.coding, dict(series.edits)
    if (storage.dtype, storage.limits) != (series.storage.dtype, series.storage.limits):
        coding = replace(coding, bits=storage.bits)
        samples = coding.shape[0] * coding.shape[-1]
        edits[Tag.BITS] = [storage.bits] * samples
        edits[Tag.SAMPLE_FORMAT] = [_SAMPLE_FORMATS[storage.dtype.kind]] * samples
        edits |= dict.fromkeys((Tag.MIN_SAMPLE, Tag.MAX_SAMPLE, Tag.SMIN_SAMPLE, Tag.SMAX_SAMPLE))
        if series.has_colormap:
            edits |= {Tag.PHOTOMETRIC: [PHOTOMETRIC.MINISBLACK], Tag.COLORMAP: None}
    if storage.blank is None and series.storage.blank is not None:
        edits[Tag.NO_DATA] = None if storage.is_integer else b"nan"
    if coding.compression not in LOSSLESS:  # A lossy codec would put noise back.
        coding = replace(coding, compression=COMPRESSION.ADOBE_DEFLATE, predictor=PREDICTOR.HORIZONTAL)
        edits |= {Tag.COMPRESSION: [coding.compression], Tag.JPEG_TABLES: None}
    if coding.predictor != PREDICTOR.NONE:
        usable = coding.bits == 8 * storage.dtype.itemsize and coding.compression != COMPRESSION.NONE
        predictor = _PREDICTORS.get(storage.dtype.kind, PREDICTOR.NONE) if usable else PREDICTOR.NONE
        coding = replace(coding, predictor=predictor)
        edits[Tag.PREDICTOR] = [predictor]
    return coding, edits
