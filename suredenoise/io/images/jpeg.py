"""JPEG. The image is encoded again, and every other segment is copied."""

import re
import struct
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, JpegImagePlugin

from suredenoise.io.binary.streams import TRUNCATED
from suredenoise.io.images.picture import EXIF_HEADER, picture_of, picture_part, single_image
from suredenoise.io.images.pillow_images import describe, open_image, pixels_of
from suredenoise.io.parts import join_parts
from suredenoise.io.record import FileError, ReadOptions, Record

TYPES = ("uint8",)
QUALITY = 97

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # Stuffing and restarts belong to the scan.
_JFIF, _APP2, _ADOBE, _COMMENT, _END = 0xE0, 0xE2, 0xEE, 0xFE, 0xD9
_MP_ENTRIES = 0xB002


def read(path: Path, options: ReadOptions) -> Record:
    """Read the main image as it is stored, not turned by its orientation."""
    content = path.read_bytes()
    image = open_image(JpegImagePlugin.JpegImageFile, content)
    pixels = pixels_of(image)
    appended = content[_end_of_image(content) :].strip(b"\0\xff")
    part = picture_part(pixels, "jpeg", describe(image), content=content, decoded=pixels.copy())
    return join_parts([part], left=["the images or video appended to the JPEG"] if appended else [])


def arrange(part: Record) -> Record:
    return single_image(part, "JPEG", 65_500, alpha=False, models=("CMYK",))


def write(path: Path, record: Record) -> None:
    """Write at high quality with no colour subsampling. Unchanged pixels are not encoded again."""
    if record.format != "jpeg":
        picture = picture_of(record)
        dpi = picture.dpi if picture.dpi and max(picture.dpi) < 2**16 - 1 else (0, 0)
        exif = picture.exif and EXIF_HEADER + picture.exif
        content = _encode(record, dpi=dpi, exif=exif, icc_profile=picture.icc, xmp=picture.xmp)
    elif np.array_equal(record.data, record.metadata["decoded"]):
        content = record.metadata["content"]
    else:
        content = _with_segments_of(record.metadata["content"], _encode(record))
    path.write_bytes(content)


def _encode(record: Record, **settings: Any) -> bytes:
    mode = picture_of(record).model or ("RGB" if record.data.ndim == 3 else "L")
    image = Image.frombytes(mode, record.data.shape[1::-1], record.data.tobytes())
    buffer = BytesIO()
    image.save(buffer, "JPEG", quality=QUALITY, subsampling=0, **settings)
    return buffer.getvalue()


def _segments(content: bytes) -> Iterator[tuple[int, int, int]]:
    """The marker, start and end of each segment of the first image."""
    end = 2
    while found := _MARKER.search(content, end):
        start, marker = found.start(), found[0][1]
        end = start + 2 + (0 if marker == _END else int.from_bytes(content[start + 2 : start + 4]))
        yield marker, start, end
        if marker == _END:
            return
    raise FileError(TRUNCATED)


def _end_of_image(content: bytes) -> int:
    return max(end for _, _, end in _segments(content))


def _with_segments_of(source: bytes, encoded: bytes) -> bytes:
    marker, _, end = next(_segments(encoded))
    image = encoded[end if marker == _JFIF else 2 :]
    head, index = bytearray(source[:2]), None
    for marker, start, end in _segments(source):
        segment = source[start:end]
        # Adobe's segment names the colour transform: 1 is YCbCr, as the encoder uses for all but CMYK.
        describes_old_encoding = marker == _ADOBE and segment[4:9] == b"Adobe" and segment[15:16] != b"\1"
        if marker == _APP2 and segment[4:8] == b"MPF\0":
            index = len(head) + 8, start + 8
        if (marker >> 4 == 0xE or marker == _COMMENT) and not describes_old_encoding:
            head += segment
    if index:
        size = len(head) + len(image)
        _move_appended_images(head, index[0], size, (size - index[0]) - (end - index[1]))
    return bytes(head) + image + source[end:]


def _move_appended_images(head: bytearray, origin: int, size: int, shift: int) -> None:
    """Update the Multi-Picture index, which locates previews and HDR gain maps relative to `origin`."""
    order = "<" if head[origin : origin + 2] == b"II" else ">"
    directory = origin + struct.unpack_from(order + "I", head, origin + 4)[0]
    for number in range(struct.unpack_from(order + "H", head, directory)[0]):
        tag, _, length, offset = struct.unpack_from(order + "2H2I", head, directory + 2 + 12 * number)
        if tag == _MP_ENTRIES:
            for entry in range(origin + offset + 4, origin + offset + length, 16):
                old_size, place = struct.unpack_from(order + "2I", head, entry)
                struct.pack_into(
                    order + "2I", head, entry, *((old_size, place + shift) if place else (size, 0))
                )
