"""NIfTI-1 and NIfTI-2 volumes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured

from suredenoise.io.binary.streams import open_maybe_gzipped
from suredenoise.io.images.picture import MM_PER_INCH, Picture, picture_of
from suredenoise.io.limits import require_memory
from suredenoise.io.parts import as_image, make_part
from suredenoise.io.quiet import quiet
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import COMPLEX, FLOATS, INTEGERS, Storage, storage_of

TYPES = (*INTEGERS, *FLOATS, *COMPLEX)

_AXES = "XYZTCII"
_MM_PER_UNIT = {1: 1000.0, 2: 1.0, 3: 0.001}  # By the low three bits of xyzt_units.
_LONGEST_NIFTI1 = 2**15 - 1


@quiet("nibabel.global")
def read(path: Path, options: ReadOptions) -> Record:
    """Read the voxels, in the units that the header's slope and intercept give."""
    image = nibabel.load(path)
    if not isinstance(image, nibabel.Nifti1Image):
        raise FileError("the file holds CIFTI surface data, not a volume")
    if image.header.get_intent()[0] in ("label", "neuroname"):
        raise FileError("the volume holds labels, so it has nothing to denoise")
    dtype = image.get_data_dtype()
    require_memory([((*image.shape, len(dtype)), np.uint8) if dtype.names else (image.shape, dtype)])
    with open_maybe_gzipped(path, "rb") as stream:
        image = type(image).from_stream(stream)
        stored = np.array(image.dataobj.get_unscaled())
        stream.read(1)  # gzip verifies its checksum at the end.
    axes, alpha = _AXES[: stored.ndim], 0
    if dtype.names:
        stored, axes, alpha = structured_to_unstructured(stored), axes + "S", len(dtype) - 3
        storage = Storage.of(np.uint8)
    else:
        storage = replace(
            Storage.of(dtype), scale=float(image.dataobj.slope), zero=float(image.dataobj.inter)
        )
    picture = _picture(image.header)
    return make_part(
        stored, axes, "nifti", storage, alpha=alpha, picture=picture, header=image.header, kind=type(image)
    )


def arrange(part: Record) -> Record:
    if set(part.axes) == {"?"} and part.data.ndim <= len(_AXES):
        return replace(part, axes=_AXES[: part.data.ndim])
    part = as_image(part, "XYZI?TCS")
    if "S" in part.axes or part.data.ndim > len(_AXES) - 2:
        raise FileError("a new NIfTI file holds grey volumes of up to 5 dimensions; write .tif or .npy")
    data, axes = part.data, part.axes
    for place, letter in ((2, "Z"), (3, "T")):  # Time must come fourth, and channels fifth.
        if axes[place:][:1] in ("T", "C") and axes[place] != letter:
            data, axes = np.expand_dims(data, place), axes[:place] + letter + axes[place:]
    return replace(part, data=data, axes=axes)


@quiet("nibabel.global")
def write(path: Path, record: Record) -> None:
    """Write the voxels under the source's header, or else under a new one."""
    data, storage = record.data, storage_of(record)
    if record.format == "nifti":
        header = record.metadata["header"]
        if "S" in record.axes:
            if storage.dtype != np.uint8:
                raise FileError("NIfTI holds colour only as uint8")
            data = unstructured_to_structured(data, header.get_data_dtype())
        image = record.metadata["kind"](data, None, header, dtype=data.dtype)
    else:
        picture = picture_of(record)
        steps = [MM_PER_INCH / dpi for dpi in picture.dpi] if picture.dpi else [1, 1]
        kind = nibabel.Nifti1Image if max(data.shape) <= _LONGEST_NIFTI1 else nibabel.Nifti2Image
        image = kind(data, np.diag([*steps, picture.slice_mm or 1, 1]), dtype=data.dtype)
        image.header.set_xyzt_units("mm" if picture.dpi else "unknown")
    image.header.set_slope_inter(storage.scale, storage.zero)  # Once set, nibabel does not requantise.
    with open_maybe_gzipped(path, "wb") as stream:
        image.to_stream(stream)


def _picture(header: Any) -> Picture:
    unit = _MM_PER_UNIT.get(int(header["xyzt_units"]) & 7, 0)
    x, y, z = (float(step) * unit for step in header["pixdim"][1:4])
    return Picture(dpi=(MM_PER_INCH / x, MM_PER_INCH / y), slice_mm=z) if x > 0 and y > 0 else Picture()
