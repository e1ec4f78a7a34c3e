"""What image formats have in common, and a conversion carries over."""

import struct
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from suredenoise.core.arrays import Array
from suredenoise.io.parts import as_image, make_part
from suredenoise.io.record import FileError, Record
from suredenoise.io.storage import Storage

MM_PER_INCH = 25.4
INCHES_PER_METRE = 1000 / MM_PER_INCH
EXIF_HEADER = b"Exif\0\0"
ORIENTATION_TAG = 274
BILEVEL = "the image is black and white only, so it has nothing to denoise"


@dataclass(frozen=True)
class Picture:
    """How an image is to be shown."""

    dpi: tuple[float, float] | None = None
    """Along X and Y."""
    slice_mm: float | None = None
    """The step along Z."""
    icc: bytes = b""
    exif: bytes = b""
    """Without `EXIF_HEADER`. It holds the orientation."""
    xmp: bytes = b""
    model: str = ""
    """The colour model, unless it is plain grey or RGB."""


def picture_of(part: Record) -> Picture:
    """What a part's file said about showing it."""
    picture: Picture = part.metadata.get("picture", Picture())
    return picture


def exif_with_orientation(orientation: int) -> bytes:
    """An Exif block that holds nothing else."""
    return b"II*\0" + struct.pack("<IHHHIII", 8, 1, ORIENTATION_TAG, 3, 1, orientation, 0)


def picture_part(
    pixels: Array, format: str, picture: Picture, storage: Storage | None = None, **fields: Any
) -> Record:
    """A record of grey, RGB or CMYK pixels with any alpha last, or of a run of such frames."""
    alpha = int(pixels.ndim > 2 and pixels.shape[-1] in (2, 4) and picture.model != "CMYK")
    axes = {2: "YX", 3: "YXS", 4: "TYXS"}[pixels.ndim]
    return make_part(pixels, axes, format, storage, alpha=alpha, picture=picture, **fields)


def single_image(
    part: Record, name: str, longest: int, *, alpha: bool = True, models: Collection[str] = ()
) -> Record:
    """The part as one YX or YXS image, for the format `name` whose sides have at most `longest` pixels."""
    part = as_image(part)
    sizes = [(a, n) for a, n in zip(part.axes, part.data.shape, strict=True) if n > 1 or a in "YX"]
    axes, shape = "".join(a for a, _ in sizes), [n for _, n in sizes]
    model = picture_of(part).model
    colours = shape[-1] - part.alpha if "S" in axes else 1
    if axes not in ("YX", "YXS"):
        raise FileError(f"{name} holds one image, and the data has the shape {part.data.shape}; write .tif")
    if model and model not in models:
        raise FileError(f"{name} cannot hold {model} colour; write .tif")
    if part.alpha > 1 or (colours not in (1, 3) and not model):
        raise FileError(f"{name} cannot hold {shape[-1]} samples for each pixel; write .tif")
    if part.alpha and not alpha:
        raise FileError(f"{name} cannot hold the image's transparency; write .png or .tif")
    if max(shape) > longest:
        raise FileError(f"{name} holds at most {longest:,} pixels along a side; write .tif")
    return replace(part, data=part.data.reshape(shape), axes=axes)


def without_grey_alpha(pixels: Array) -> Array:
    """Grey with alpha as RGBA, for the formats that lack it. Other pixels are returned as they are."""
    return pixels[..., [0, 0, 0, 1]] if pixels.ndim == 3 and pixels.shape[-1] == 2 else pixels
