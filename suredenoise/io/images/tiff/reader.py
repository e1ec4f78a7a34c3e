"""Reading a TIFF file."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, SAMPLEFORMAT, TiffFile

from suredenoise.core.arrays import Array
from suredenoise.io.binary.streams import TRUNCATED
from suredenoise.io.choice.names import asked_for, distinct
from suredenoise.io.formats import OME_EXTENSIONS, extension_of
from suredenoise.io.images.picture import BILEVEL
from suredenoise.io.images.tiff import geo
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
        names = distinct([_name(file, number, depth, len(levels)) for number, depth, _ in levels])
        images = {name: entry for name, entry in zip(names, levels, strict=True) if _is_image(entry[2])}
        if not images:
            raise FileError(BILEVEL if levels else "the file holds no image")
        # A series' name or number stands for all its levels.
        aliases = {name: (file.series[n].name, str(n + 1)) for name, (n, _, _) in images.items()}
        asked = asked_for(list(images), options, aliases) if len(images) > 1 else []
        chosen = {name: images[name] for name in asked or images}
        if any(level.keyframe.photometric == PHOTOMETRIC.CFA for _, _, level in chosen.values()):
            raise FileError("the file holds a camera's raw mosaic; develop it into an image first")
        sizes = [(level.shape, level.dtype) for _, _, level in chosen.values()]
        lazy = should_stream(sizes, options)
        planes = sum(level.size // level.keyframe.size for _, _, level in levels)
        if planes < (file.imagej_metadata or {}).get("images", 0) and file.series[0].kind != "imagej":
            raise FileError(TRUNCATED)
        xml = file.ome_metadata
        described = ome_pixels(xml) if file.series[0].kind == "ome" else []
        masks = {level.shape: level for _, _, level in levels if level.keyframe.is_mask}
        parts, all_series = [], []
        for name, (number, depth, level) in chosen.items():
            pixels = described[number] if len(described) == len(file.series) and not depth else None
            mask = masks.get((level.keyframe.imagelength, level.keyframe.imagewidth))
            part, series = _read_series(file, level, pixels, mask, path.absolute() if lazy else None)
            parts.append(replace(part, name=name))
            all_series.append(series)
        holes = merge_spans(span for series in all_series for span in series.spans)
        if sum(end - start for start, end in holes) < sum(
            end - start for series in all_series for start, end in merge_spans(series.spans)
        ):
            raise FileError("the file's series share their pixels, so they cannot be denoised apart")
        kept = _outside(stream, holes, file.filehandle.size)
    left = [name or "bilevel pages" for name in names if name not in chosen]
    if geo.drop_layout_promise(kept):
        parts[0] = replace(parts[0], notes=("the output is a plain GeoTIFF, not a cloud-optimised one",))
    passes_for_ome = bool(xml) or extension_of(path) in OME_EXTENSIONS
    return join_parts(parts, left, skeleton=Skeleton(directories, all_series, kept, xml, passes_for_ome))


def _name(file: Any, number: int, depth: int, count: int) -> str:
    name = file.series[number].name or (f"series {number + 1}" if count > 1 else "")
    return f"{name} level {depth}" if depth else name


def _is_image(level: Any) -> bool:
    return level.dtype != bool and not level.keyframe.is_mask


def _read_series(
    file: Any, level: Any, pixels: Element | None, mask: Any, lazy_path: Path | None
) -> tuple[Record, Series]:
    key = level.keyframe
    frames = [level[0]] if level.is_truncated else list(level)
    pages = [None if f is None else Page(f.offset, f.dataoffsets, f.databytecounts) for f in frames]
    whole_bytes = key.bitspersample == 8 * level.dtype.itemsize
    start = level.dataoffset if whole_bytes and not key.is_tiled else None
    storage = Storage.of(level.dtype, key.bitspersample if isinstance(key.bitspersample, int) else None)
    if (no_data := geo.no_data_of(key)) is not None:
        storage = storage.with_blank(no_data)
        key.nodata = geo.unwritten_value(storage)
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
    is_lab = key.photometric == PHOTOMETRIC.CIELAB and key.samplesperpixel >= 3 and level.dtype.kind == "u"
    # What a palette means depends on every pixel.
    if lazy_path and key.photometric != PHOTOMETRIC.PALETTE and not is_lab:
        stored = lazy_pixels(lazy_path, level, series)
    if stored is None:
        require_memory([(level.shape, level.dtype)])
        stored = file.asarray(series=level)
    axes, alpha = axes_and_alpha(level)
    photometric = key.photometric
    if key.fillorder != 1:
        edits[Tag.FILL_ORDER] = None
    if key.bitspersample != storage.bits:  # RGB565, 24-bit floats and complex integers come in whole types.
        edits[Tag.BITS] = [storage.bits] * key.samplesperpixel
    if key.sampleformat == SAMPLEFORMAT.COMPLEXINT:
        edits[Tag.SAMPLE_FORMAT] = [SAMPLEFORMAT.COMPLEXIEEEFP] * key.samplesperpixel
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
            colours = look_up(stored, colormaps)
            if storage.blank is not None:
                colours = geo.with_no_data(colours, stored == storage.blank, int(storage.blank))
            stored, axes = colours, axes + "S"
            series = _as_rgb(series, stored, key.shaped_description)
    elif is_lab:
        # a* and b* are signed beside an unsigned L*. With the sign bit flipped, all three are in order.
        flips = np.zeros(
            [n if axis == "S" else 1 for axis, n in zip(level.axes, level.shape, strict=True)], level.dtype
        )
        flips.flat[1:3] = 2 ** (storage.bits - 1)
        stored = stored ^ flips
        series = replace(series, storage=replace(storage, zero=-flips.astype(float)), sign_flips=flips)
    if mask is not None and isinstance(stored, np.ndarray):
        sides = [n if axis in "YX" else 1 for axis, n in zip(axes, stored.shape, strict=True)]
        hidden = (file.asarray(series=mask) == 0).reshape(sides)
        stored = np.ma.MaskedArray(stored, np.broadcast_to(hidden, stored.shape).copy())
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
    storage = Storage.of(pixels.dtype).with_blank(series.storage.blank)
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
