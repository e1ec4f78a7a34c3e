"""Reading a TIFF file."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile

from suredenoise.core.arrays import Array
from suredenoise.io.binary.streams import TRUNCATED
from suredenoise.io.formats import OME_EXTENSIONS, extension_of
from suredenoise.io.images.picture import BILEVEL
from suredenoise.io.images.tiff.description import axes_and_alpha, channel_names, describe, ome_pixels
from suredenoise.io.images.tiff.directory import Directories, Tag
from suredenoise.io.images.tiff.palette import intensity_limit, look_up
from suredenoise.io.images.tiff.pixels import lazy_pixels
from suredenoise.io.images.tiff.segments import Coding
from suredenoise.io.images.tiff.skeleton import Page, Series, Skeleton, Span, merge_spans
from suredenoise.io.limits import require_memory, should_stream
from suredenoise.io.parts import join_parts, make_part
from suredenoise.io.quiet import quiet
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import Storage

_JPEG = (COMPRESSION.OJPEG, COMPRESSION.JPEG)


@quiet("tifffile", "imagecodecs")
def read(path: Path, options: ReadOptions) -> Record:
    """Read every series, and every level of a pyramid, as a part."""
    # Each file of an OME set is read alone, or it would bring in the others' pixels.
    with TiffFile(path, _multifile=False) as file, path.open("rb") as stream:
        directories = Directories.read(stream, file.tiff)
        levels = [
            (n, depth, level) for n, s in enumerate(file.series) for depth, level in enumerate(s.levels)
        ]
        chosen = [(n, depth, level) for n, depth, level in levels if level.dtype != bool]
        if not chosen:
            raise FileError(BILEVEL if levels else "the file holds no image")
        if any(level.keyframe.photometric == PHOTOMETRIC.CFA for _, _, level in chosen):
            raise FileError("the file holds a camera's raw mosaic; develop it into an image first")
        sizes = [(level.shape, level.dtype) for _, _, level in chosen]
        lazy = should_stream(sizes, options)
        planes = sum(level.size // level.keyframe.size for _, _, level in levels)
        if planes < (file.imagej_metadata or {}).get("images", 0) and file.series[0].kind != "imagej":
            raise FileError(TRUNCATED)
        xml = file.ome_metadata
        images = ome_pixels(xml) if file.series[0].kind == "ome" else []
        parts, all_series = [], []
        for number, depth, level in chosen:
            pixels = images[number] if len(images) == len(file.series) and not depth else None
            part, series = _read_series(file, level, pixels, path.absolute() if lazy else None)
            name = file.series[number].name or (f"series {number + 1}" if len(levels) > 1 else "")
            parts.append(replace(part, name=f"{name} level {depth}" if depth else name))
            all_series.append(series)
        holes = merge_spans(span for series in all_series for span in series.spans)
        if sum(end - start for start, end in holes) < sum(
            end - start for series in all_series for start, end in merge_spans(series.spans)
        ):
            raise FileError("the file's series share their pixels, so they cannot be denoised apart")
        kept = _outside(stream, holes, file.filehandle.size)
    skeleton = Skeleton(directories, all_series, kept, xml, bool(xml) or extension_of(path) in OME_EXTENSIONS)
    return join_parts(parts, skeleton=skeleton, left=("bilevel pages",) * (len(chosen) < len(levels)))


def _read_series(
    file: Any, level: Any, pixels: Element | None, lazy_path: Path | None
) -> tuple[Record, Series]:
    key = level.keyframe
    frames = [level[0]] if level.is_truncated else list(level)
    pages = [None if f is None else Page(f.offset, f.dataoffsets, f.databytecounts) for f in frames]
    whole_bytes = key.bitspersample == 8 * level.dtype.itemsize
    start = level.dataoffset if whole_bytes and not key.is_tiled else None
    storage = Storage.of(level.dtype, key.bitspersample if isinstance(key.bitspersample, int) else None)
    strip = (1, min(key.rowsperstrip or key.imagelength, key.imagelength), key.imagewidth)
    coding = Coding(
        key.shaped,
        (key.tiledepth, key.tilelength, key.tilewidth) if key.is_tiled else strip,
        key.is_tiled,
        storage.bits,
        key.compression,
        key.predictor,
        file.byteorder,
    )
    edits: dict[int, Sequence[int] | None] = {}
    series = Series(pages, coding, storage, start and (start, start + level.nbytes), edits, False, None)
    if any(end > file.filehandle.size for _, end in series.spans):
        raise FileError(TRUNCATED)

    stored: Any = None
    if lazy_path and key.photometric != PHOTOMETRIC.PALETTE:  # What a palette means depends on every pixel.
        stored = lazy_pixels(lazy_path, level, series)
    if stored is None:
        require_memory([(level.shape, level.dtype)])
        stored = file.asarray(series=level)
    axes, alpha = axes_and_alpha(level)
    photometric = key.photometric
    if key.fillorder != 1:
        edits[Tag.FILL_ORDER] = None
    if key.bitspersample != storage.bits:  # RGB565 and 24-bit floats are decoded into whole types.
        edits[Tag.BITS] = [storage.bits] * key.samplesperpixel
    if photometric == PHOTOMETRIC.YCBCR and key.compression in _JPEG and key.shaped[-1] == 3:
        photometric = PHOTOMETRIC.RGB
        edits |= {
            Tag.PHOTOMETRIC: [photometric],
            Tag.YCBCR_SUBSAMPLING: None,
            Tag.REFERENCE_BLACK_WHITE: None,
        }
    if photometric == PHOTOMETRIC.PALETTE and key.colormap is not None and key.samplesperpixel == 1:
        colormaps = np.stack([_colormap(frame, key) for frame in frames])
        microscopy = level.kind in ("imagej", "ome")
        if limit := intensity_limit(stored, colormaps, microscopy=microscopy, channels="C" in axes):
            series = replace(series, storage=replace(storage, limits=(0, limit)), has_colormap=True)
        else:
            stored, axes = look_up(stored, colormaps), axes + "S"
            series = _as_rgb(series, stored, key.shaped_description)
    elif Tag.NO_DATA in key.tags:
        series = replace(series, storage=storage.with_blank(float(key.tags.valueof(Tag.NO_DATA))))
    picture = describe(key, photometric, file.imagej_metadata or {}, pixels)
    labels = channel_names(pixels) if "C" in axes else ()
    return make_part(
        stored, axes, "tiff", series.storage, labels=labels, alpha=alpha, picture=picture
    ), series


def _colormap(frame: Any, key: Any) -> Array:
    own = None if frame is None else frame.aspage().colormap
    return np.asarray(key.colormap if own is None else own)


def _as_rgb(series: Series, pixels: Array, shaped_description: str | None) -> Series:
    """A series whose palette has been looked up."""
    storage = Storage.of(pixels.dtype)
    edits = {
        **series.edits,
        Tag.PHOTOMETRIC: [PHOTOMETRIC.RGB],
        Tag.SAMPLES: [3],
        Tag.BITS: [storage.bits] * 3,
        Tag.PLANAR: [1],
        Tag.COLORMAP: None,
    }
    description = None
    if shaped_description and shaped_description.startswith("{"):
        stated = json.loads(shaped_description)
        stated["shape"].append(3)
        if "axes" in stated:
            stated["axes"] += "S"
        description = json.dumps(stated).encode()
    coding = replace(series.coding, shape=(*series.coding.shape[:-1], 3), bits=storage.bits)
    return replace(series, coding=coding, storage=storage, edits=edits, description=description)


def _outside(stream: IO[bytes], holes: Sequence[Span], length: int) -> dict[int, bytes]:
    kept, position = {}, 0
    for start, end in (*holes, (length, length)):
        if start > position:
            stream.seek(position)
            kept[position] = stream.read(start - position)
        position = end
    return kept
