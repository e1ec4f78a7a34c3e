"""A new TIFF file, for data from another format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffWriter

from suredenoise.io.binary.raw import raw_blocks
from suredenoise.io.images.picture import MM_PER_INCH, ORIENTATION_TAG, picture_of
from suredenoise.io.images.tiff.description import MODELS, PREMULTIPLIED
from suredenoise.io.images.tiff.directory import Tag
from suredenoise.io.quiet import quiet
from suredenoise.io.record import Record

_PHOTOMETRICS = {model: photometric for photometric, model in MODELS.items()}
_CLASSIC_PIXEL_BYTES = 2**32 - 2**25


@quiet("tifffile")
def write_fresh(path: Path, parts: Sequence[Record], *, ome: bool) -> None:
    """Write each part as an uncompressed series."""
    big = path.suffix.lower() == ".btf" or sum(part.data.nbytes for part in parts) > _CLASSIC_PIXEL_BYTES
    starts = []
    with TiffWriter(path, bigtiff=big, ome=ome) as writer:
        for part in parts:
            picture = picture_of(part)
            tags: list[tuple[Any, ...]] = [(Tag.XMP, "B", None, picture.xmp, True)] if picture.xmp else []
            if picture.exif:
                from suredenoise.io.images.pillow_images import orientation_in

                tags.append((ORIENTATION_TAG, "H", 1, orientation_in(picture.exif), False))
            start, _ = writer.write(
                shape=part.data.shape,
                dtype=part.data.dtype,
                returnoffset=True,
                resolution=picture.dpi,
                iccprofile=picture.icc or None,
                extratags=tags,
                metadata=_ome_metadata(part) if ome else _metadata(part),
                **_colour(part),
            )
            starts.append(start)
    # tifffile only leaves room for the pixels. It would write them through NumPy, which can miss a full disk.
    with path.open("r+b") as stream:
        for start, part in zip(starts, parts, strict=True):
            stream.seek(start)
            stream.writelines(raw_blocks(part.data, part.data.dtype))


def _colour(part: Record) -> dict[str, Any]:
    samples = part.data.shape[-1] if "S" in part.axes else 1
    model = picture_of(part).model
    plain = PHOTOMETRIC.RGB if samples - part.alpha == 3 else PHOTOMETRIC.MINISBLACK
    settings = {
        "photometric": _PHOTOMETRICS.get(model, plain),
        "planarconfig": "contig" if samples > 1 else None,
    }
    if part.alpha:
        kind = EXTRASAMPLE.ASSOCALPHA if model == PREMULTIPLIED else EXTRASAMPLE.UNASSALPHA
        settings["extrasamples"] = [kind] + [EXTRASAMPLE.UNSPECIFIED] * (part.alpha - 1)
    return settings


def _metadata(part: Record) -> dict[str, Any]:
    stated = {"name": part.name, "labels": part.labels, "slice_mm": picture_of(part).slice_mm}
    return {"axes": part.axes.replace("?", "Q")} | {key: value for key, value in stated.items() if value}


def _ome_metadata(part: Record) -> dict[str, Any]:
    # OME has no axis of unknown meaning. Time and channels, unlike depth, are not smoothed along.
    spare = iter([letter for letter in "TCZ" if letter not in part.axes])
    metadata: dict[str, Any] = {"axes": "".join(next(spare, "Q") if a in "I?" else a for a in part.axes)}
    picture = picture_of(part)
    steps = [MM_PER_INCH / dpi for dpi in picture.dpi] if picture.dpi else [None, None]
    for axis, step in zip("XYZ", (*steps, picture.slice_mm), strict=True):
        if step:
            metadata[f"PhysicalSize{axis}"] = step * 1000  # In micrometres, OME's default.
    if part.name:
        metadata["Name"] = part.name
    if part.labels:
        metadata["Channel"] = {"Name": list(part.labels)}
    return metadata
