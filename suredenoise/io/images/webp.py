"""WebP, still or animated."""

from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageSequence, WebPImagePlugin

from suredenoise.io.binary.riff import read_riff
from suredenoise.io.images.picture import picture_of, picture_part, single_image
from suredenoise.io.images.pillow_images import describe, open_image, pixels_of
from suredenoise.io.record import ReadOptions, Record

TYPES = ("uint8",)

_LOSSY = {"quality": 97}
_LOSSLESS = {"lossless": True, "quality": 25, "method": 1}  # Here both numbers are effort.
_FRAME_HEADER = 16


def read(path: Path, options: ReadOptions) -> Record:
    """Read an image, or an animation's frames along T."""
    content = path.read_bytes()
    chunks = read_riff(BytesIO(content), b"WEBP").chunks
    image = open_image(WebPImagePlugin.WebPImageFile, content)
    frames, durations = [], []
    for frame in ImageSequence.Iterator(image):
        frames.append(pixels_of(frame))
        durations.append(frame.info["duration"])
    pixels = np.stack(frames) if len(frames) > 1 else frames[0]
    codings = {body[_FRAME_HEADER:][:4] if name == b"ANMF" else name for name, body in chunks}
    settings: dict[str, Any] = dict(_LOSSLESS if b"VP8L" in codings else _LOSSY)
    settings.update(duration=durations, loop=image.info["loop"], background=image.info["background"])
    return picture_part(
        pixels, "webp", describe(image), content=content, decoded=pixels.copy(), settings=settings
    )


def arrange(part: Record) -> Record:
    return single_image(part, "WebP", 16_383)


def write(path: Path, record: Record) -> None:
    """Write losslessly, unless the source was a lossy WebP. Unchanged pixels are not encoded again."""
    own, picture = record.format == "webp", picture_of(record)
    if own and np.array_equal(record.data, record.metadata["decoded"]):
        path.write_bytes(record.metadata["content"])
        return
    first, *rest = map(Image.fromarray, record.data if "T" in record.axes else [record.data])
    first.save(
        path,
        "WEBP",
        save_all=True,
        append_images=rest,
        exact=True,  # Keeps the colours under transparent pixels.
        icc_profile=picture.icc if first.mode in ("RGB", "RGBA") else b"",  # WebP stores grey as RGB.
        exif=picture.exif,
        xmp=picture.xmp,
        **(record.metadata["settings"] if own else _LOSSLESS),
    )
