"""Windows bitmaps."""

import struct
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import BmpImagePlugin

from suredenoise.io.images.picture import (
    INCHES_PER_METRE,
    picture_of,
    picture_part,
    single_image,
    without_grey_alpha,
)
from suredenoise.io.images.pillow_images import describe, open_image, pixels_of
from suredenoise.io.record import ReadOptions, Record

TYPES = ("uint8",)

_RESOLUTION_OFFSET = 38


def read(path: Path, options: ReadOptions) -> Record:
    """Read grey, RGB or RGBA. A colour palette becomes RGB."""
    image = open_image(BmpImagePlugin.BmpImageFile, path.read_bytes())
    return picture_part(pixels_of(image), "bmp", describe(image))


def arrange(part: Record) -> Record:
    return single_image(part, "BMP", 2**31 - 1)


def write(path: Path, record: Record) -> None:
    """Write an uncompressed bitmap."""
    # Pillow would write alpha without the masks that declare it.
    content = bytearray(imagecodecs.bmp_encode(np.ascontiguousarray(without_grey_alpha(record.data))))
    per_metre = [round(dpi * INCHES_PER_METRE) for dpi in picture_of(record).dpi or (0, 0)]
    struct.pack_into("<2i", content, _RESOLUTION_OFFSET, *(per_metre if max(per_metre) < 2**31 else (0, 0)))
    path.write_bytes(content)
