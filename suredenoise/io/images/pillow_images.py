"""Decoding with Pillow. Formats pass their plugin's class, since `Image.open` would load other plugins."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO

import numpy as np
from PIL import Image

from suredenoise.core.arrays import Array
from suredenoise.io.images.picture import BILEVEL, EXIF_HEADER, ORIENTATION_TAG, Picture
from suredenoise.io.limits import require_memory
from suredenoise.io.quiet import quiet
from suredenoise.io.record import FileError

_SETTINGS_LOCK = threading.Lock()


@contextmanager
def _without_pixel_limit() -> Iterator[None]:
    with _SETTINGS_LOCK:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def open_image(plugin: Callable[[BytesIO], Image.Image], content: bytes) -> Image.Image:
    """An image that has something to denoise, and fits in memory."""
    with quiet():  # Odd Exif is only copied.
        try:
            image = plugin(BytesIO(content))
        except Image.DecompressionBombError:  # Panoramas pass Pillow's limit, which is the whole process's.
            with _without_pixel_limit():
                image = plugin(BytesIO(content))
    if image.mode == "1":
        raise FileError(BILEVEL)
    samples = 3 if image.mode == "P" else len(image.getbands())
    require_memory([((getattr(image, "n_frames", 1), *image.size, samples), np.uint8)])
    return image


def pixels_of(image: Image.Image) -> Array:
    """The current frame, with a palette looked up. A palette of greys gives one channel."""
    if image.mode == "P":
        colours = np.reshape(image.getpalette() or [], (-1, 3))
        image = image.convert("RGB" if np.ptp(colours, axis=1).any() else "L")
    return np.array(image)


def describe(image: Image.Image) -> Picture:
    """What the file says about showing the image."""
    x, y = image.info.get("dpi", (0, 0))
    return Picture(
        dpi=(float(x), float(y)) if x > 0 and y > 0 else None,
        icc=image.info.get("icc_profile") or b"",
        exif=image.info.get("exif", b"").removeprefix(EXIF_HEADER),
        xmp=image.info.get("xmp", b""),
        model="CMYK" if image.mode == "CMYK" else "",
    )


def orientation_in(exif: bytes) -> int:
    """The orientation that an Exif block gives."""
    tags = Image.Exif()
    with quiet():
        tags.load(exif)
        return int(tags.get(ORIENTATION_TAG, 1))
