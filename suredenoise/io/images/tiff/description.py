"""What a TIFF's tags, ImageJ's notes and OME's XML say about an image."""

import re
from typing import Any
from xml.etree import ElementTree

import numpy as np
from tifffile import EXTRASAMPLE, PHOTOMETRIC, RESUNIT

from suredenoise.io.images.picture import MM_PER_INCH, ORIENTATION_TAG, Picture, exif_with_orientation
from suredenoise.io.images.tiff.directory import Tag
from suredenoise.io.record import FileError

MODELS = {
    PHOTOMETRIC.MINISWHITE: "inverted grey",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.YCBCR: "YCbCr",
    PHOTOMETRIC.CIELAB: "Lab",
}
PREMULTIPLIED = "premultiplied"

_X_RESOLUTION = 282
_MM_PER_UNIT = {"m": 1e3, "cm": 10.0, "mm": 1.0, "nm": 1e-6, "inch": MM_PER_INCH} | dict.fromkeys(
    ("micron", "microns", "um", "µm", "\\u00B5m"), 1e-3
)
_RESOLUTION_UNITS = {RESUNIT.INCH: "inch", RESUNIT.CENTIMETER: "cm"}
_OME_TYPES = {"float32": "float", "float64": "double", "complex64": "complex", "complex128": "double-complex"}


def axes_and_alpha(series: Any) -> tuple[str, int]:
    """The axes in a record's letters, and how many samples are alpha."""
    axes = re.sub("[^XYZTCS]", "I", series.axes)
    extras = list(series.keyframe.extrasamples)
    kinds = [extra != EXTRASAMPLE.UNSPECIFIED for extra in extras]
    if any(kinds) and "S" in axes:
        return axes, len(kinds) - kinds.index(True)
    if extras or series.keyframe.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE):
        axes = axes.replace("S", "I" if "C" in axes else "C")  # Spectral bands, not colours.
    return axes, 0


def ome_pixels(xml: str | None) -> list[ElementTree.Element]:
    """The Pixels element of each image."""
    return ElementTree.fromstring(xml).findall("{*}Image/{*}Pixels") if xml else []


def channel_names(pixels: ElementTree.Element | None) -> tuple[str, ...]:
    """OME's names of the channels, if each has one."""
    names = tuple(c.get("Name", "") for c in pixels.findall("{*}Channel")) if pixels is not None else ()
    return names if all(names) else ()


def describe(
    page: Any, photometric: int, imagej: dict[str, Any], pixels: ElementTree.Element | None
) -> Picture:
    """How a page is to be shown."""
    x = y = z = 0.0  # In millimetres.
    if pixels is not None:
        x, y, z = (
            float(pixels.get(f"PhysicalSize{axis}", 0))
            * _MM_PER_UNIT.get(pixels.get(f"PhysicalSize{axis}Unit", "µm"), 0)
            for axis in "XYZ"
        )
    if not x and _X_RESOLUTION in page.tags and all(page.resolution):
        unit = _MM_PER_UNIT.get(imagej.get("unit") or _RESOLUTION_UNITS.get(page.resolutionunit, ""), 0)
        x, y, z = unit / page.resolution[0], unit / page.resolution[1], unit * imagej.get("spacing", 0)
    orientation = int(page.tags.valueof(ORIENTATION_TAG, 1))
    xmp = page.tags.valueof(Tag.XMP, b"")
    return Picture(
        dpi=(MM_PER_INCH / x, MM_PER_INCH / y) if x > 0 and y > 0 else None,
        slice_mm=z or None,
        icc=page.iccprofile or b"",
        exif=exif_with_orientation(orientation) if orientation != 1 else b"",
        xmp=xmp.encode() if isinstance(xmp, str) else xmp,
        model=MODELS.get(photometric, PREMULTIPLIED if EXTRASAMPLE.ASSOCALPHA in page.extrasamples else ""),
    )


def with_ome_type(xml: str, dtype: np.dtype[Any]) -> bytes:
    """The XML with a new pixel type, and otherwise the same text."""
    if dtype.name in ("float16", "int64", "uint64"):
        raise FileError(f"OME-TIFF cannot hold {dtype.name}")

    def retype(element: re.Match[str]) -> str:
        name = _OME_TYPES.get(dtype.name, dtype.name)
        text = re.sub(r"""(\s(?:Pixel)?Type\s*=\s*["'])[\w-]+""", rf"\g<1>{name}", element[0])
        return re.sub(r"""(\sSignificantBits\s*=\s*["'])\d+""", rf"\g<1>{8 * dtype.itemsize}", text)

    return re.sub(r"<(\w+:)?Pixels\s[^>]*>", retype, xml).encode()
