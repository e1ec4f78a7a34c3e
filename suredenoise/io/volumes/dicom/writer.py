"""Writing DICOM images as new instances of a new series, derived from their sources."""

import copy
import hashlib
import os
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.uid import ExplicitVRLittleEndian, generate_uid

from suredenoise.core.arrays import Array
from suredenoise.io.parts import history_of
from suredenoise.io.quiet import quiet
from suredenoise.io.record import Record
from suredenoise.io.storage import storage_of
from suredenoise.io.volumes.dicom.reader import PIXEL_KEYWORDS

_LONGEST_DESCRIPTION = 1024
_STALE = (
    "SmallestPixelValueInSeries",
    "LargestPixelValueInSeries",
    "ExtendedOffsetTable",
    "ExtendedOffsetTableLengths",
    "EncapsulatedPixelDataValueTotalLength",
    "DigitalSignaturesSequence",
    "MACParametersSequence",
)


@quiet("pydicom")
def write(path: Path, record: Record) -> None:
    """Write one file, or for a series a folder of files with their sources' names."""
    order, datasets = record.metadata["order"], record.metadata["datasets"]
    frames = record.data.reshape(-1, *record.data.shape[order.ndim :])[np.argsort(order, axis=None)]
    if record.metadata["is_folder"]:
        path.mkdir()
    for (name, source), pixels in zip(datasets.items(), np.split(frames, len(datasets)), strict=True):
        dataset = copy.deepcopy(source)
        _put_pixels(dataset, pixels, storage_of(record).bits)
        _mark_as_derived(dataset, pixels, history_of(record))
        with (path / name if record.metadata["is_folder"] else path).open("wb") as stream:
            buffer = BytesIO()
            pydicom.dcmwrite(buffer, dataset)
            stream.write(buffer.getbuffer())
            stream.flush()
            os.fsync(stream.fileno())


def _put_pixels(dataset: Any, pixels: Array, bits: int) -> None:
    """Without compression, since a lossy codec would put noise back and pydicom has few others."""
    if dataset.file_meta.TransferSyntaxUID.is_compressed:
        dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        list(dataset.iterall())  # Parsed, since some of these files have implicit types against the rules.
        dataset.pop("IconImageSequence", None)  # It may be compressed too.
        dataset.BitsAllocated = 8 * pixels.itemsize
    if dataset.SamplesPerPixel == 3:
        dataset.PhotometricInterpretation, dataset.PlanarConfiguration = "RGB", 0
    element = next(dataset[keyword] for keyword in PIXEL_KEYWORDS if keyword in dataset)
    order: Any = "<" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">"
    content = pixels.astype(pixels.dtype.newbyteorder(order)).tobytes()
    element.value, element.is_undefined_length = content + bytes(len(content) % 2), False
    if element.keyword == "PixelData":
        element.VR = "OB" if pixels.itemsize == 1 else "OW"
        dataset.BitsStored, dataset.HighBit = bits, bits - 1
    for keyword, extreme in (("SmallestImagePixelValue", pixels.min), ("LargestImagePixelValue", pixels.max)):
        if keyword in dataset and pixels.itemsize <= 2:
            dataset.add_new(keyword, "SS" if pixels.dtype.kind == "i" else "US", int(extreme()))
    for keyword in _STALE:
        dataset.pop(keyword, None)


def _mark_as_derived(dataset: Any, pixels: Array, history: str) -> None:
    """UIDs follow from the old ones and the settings, so slices that are denoised apart stay one series."""
    source = pydicom.Dataset()
    source.ReferencedSOPClassUID = dataset.get("SOPClassUID")
    source.ReferencedSOPInstanceUID = dataset.get("SOPInstanceUID")
    dataset.SourceImageSequence = [source]
    dataset.SeriesInstanceUID = generate_uid(entropy_srcs=[str(dataset.get("SeriesInstanceUID")), history])
    content = hashlib.sha256(pixels.tobytes()).hexdigest()
    dataset.SOPInstanceUID = generate_uid(entropy_srcs=[str(dataset.get("SOPInstanceUID")), history, content])
    dataset.file_meta.MediaStorageSOPInstanceUID = dataset.SOPInstanceUID
    dataset.ImageType = _derived(dataset.get("ImageType"))
    for keyword in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for groups in dataset.get(keyword) or ():
            for group in groups:
                for item in group.value if group.VR == "SQ" else ():
                    if "FrameType" in item:
                        item.FrameType = _derived(item.FrameType)
    lines = filter(None, (dataset.get("DerivationDescription"), history or "Denoised"))
    dataset.DerivationDescription = "; ".join(lines)[:_LONGEST_DESCRIPTION]


def _derived(kind: Any) -> list[str]:
    return ["DERIVED", *(np.ravel(kind).tolist()[1:] or ["SECONDARY"])]
