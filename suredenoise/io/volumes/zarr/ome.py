"""OME-Zarr's description of an image at several resolutions, in versions 0.1 to 0.5."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from suredenoise.io.images.picture import MM_PER_INCH, Picture, picture_of
from suredenoise.io.record import FileError, Record

_MM_PER_UNIT = {
    "angstrom": 1e-7,
    "nanometer": 1e-6,
    "micrometer": 1e-3,
    "millimeter": 1.0,
    "centimeter": 10.0,
    "meter": 1e3,
}
_TYPES = {"T": "time", "C": "channel", "Z": "space", "Y": "space", "X": "space"}


@dataclass(frozen=True)
class Pyramid:
    levels: tuple[str, ...]
    """The paths of its arrays, from the full resolution down."""
    axes: str
    picture: Picture
    channels: tuple[str, ...]


def images_in(group: str, attributes: Mapping[str, Any]) -> Iterator[Pyramid]:
    """The images that a group's attributes describe."""
    described = attributes.get("ome", attributes)
    channels = tuple(channel.get("label", "") for channel in described.get("omero", {}).get("channels", ()))
    for scales in described.get("multiscales", ()):
        # Before 0.3 the axes were fixed, and before 0.4 they were bare names.
        axes = [{"name": axis} if isinstance(axis, str) else axis for axis in scales.get("axes", "tczyx")]
        letters = _letters(axes)
        steps = [_MM_PER_UNIT.get(axis.get("unit", ""), 0.0) for axis in axes]
        for owner in (scales["datasets"][0], scales):
            for transformation in owner.get("coordinateTransformations", ()):
                factors = transformation.get("scale", [1] * len(steps))
                steps = [step * factor for step, factor in zip(steps, factors, strict=True)]
        x, y, z = (dict(zip(letters, steps, strict=True)).get(letter) for letter in "XYZ")
        yield Pyramid(
            tuple(posixpath.normpath(posixpath.join(group, level["path"])) for level in scales["datasets"]),
            letters,
            Picture(dpi=(MM_PER_INCH / x, MM_PER_INCH / y) if x and y else None, slice_mm=z or None),
            channels if all(channels) else (),
        )


def _letters(axes: list[dict[str, Any]]) -> str:
    by_name = {letter.lower(): kind for letter, kind in _TYPES.items()}
    kinds = [axis.get("type") or by_name.get(axis["name"].lower()) for axis in axes]
    names = [axis["name"].upper() for axis, kind in zip(axes, kinds, strict=True) if kind == "space"]
    space = iter(names if set(names) <= set("XYZ") else "ZYX"[-len(names) :])
    return "".join(
        next(space) if k == "space" else {"time": "T", "channel": "C"}.get(k or "", "I") for k in kinds
    )


def axes_for(part: Record) -> str:
    """OME's letters for an image's axes. Time and channels, unlike depth, are not smoothed along."""
    axes = part.axes if "C" in part.axes else part.axes.replace("S", "C")
    spare = [letter for letter in "TCZ" if letter not in axes]
    if sum(axis not in _TYPES for axis in axes) > len(spare):
        raise FileError(f"OME-Zarr holds at most the axes TCZYX, and the data has {part.axes}; write .zarr")
    return "".join(axis if axis in _TYPES else spare.pop(0) for axis in axes)


def describe(part: Record) -> dict[str, Any]:
    """The attributes of a new image with one level, called ``0``."""
    picture = picture_of(part)
    x, y = (MM_PER_INCH / dpi for dpi in picture.dpi) if picture.dpi else (None, None)
    steps = {axis: step * 1000 for axis, step in zip("XYZ", (x, y, picture.slice_mm), strict=True) if step}
    axes = [
        {"name": axis.lower(), "type": _TYPES[axis]} | ({"unit": "micrometer"} if axis in steps else {})
        for axis in part.axes
    ]
    scale = {"type": "scale", "scale": [steps.get(axis, 1.0) for axis in part.axes]}
    scales = {
        "name": part.name,
        "axes": axes,
        "datasets": [{"path": "0", "coordinateTransformations": [scale]}],
    }
    return {"ome": {"version": "0.5", "multiscales": [scales]}}
