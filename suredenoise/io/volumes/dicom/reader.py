"""Reading DICOM images, in the units that their rescale gives."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import generate_frames
from pydicom.pixels import get_decoder, pixel_array
from pydicom.pixels.utils import get_expected_length, pixel_dtype

from suredenoise.core.arrays import Array
from suredenoise.io.binary.streams import TRUNCATED
from suredenoise.io.choice.recognition import Unsupported, series_files
from suredenoise.io.images.picture import MM_PER_INCH, Picture
from suredenoise.io.limits import require_memory
from suredenoise.io.parts import make_part
from suredenoise.io.quiet import quiet
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import Storage
from suredenoise.io.volumes.dicom.frames import Slice, arrangement, frame_count, frames_of

PIXEL_KEYWORDS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_GREY_CODECS = {
    uid.JPEGLossless: imagecodecs.jpeg8_decode,
    uid.JPEGLosslessSV1: imagecodecs.jpeg8_decode,
    uid.JPEGExtended12Bit: imagecodecs.jpeg8_decode,
    uid.JPEGLSLossless: imagecodecs.jpegls_decode,
    uid.JPEGLSNearLossless: imagecodecs.jpegls_decode,
}
"""What hospitals' archives use, and pydicom decodes only with further packages."""
_THE_SAME_IN_A_SERIES = (
    "SeriesInstanceUID",
    "Rows",
    "Columns",
    "SamplesPerPixel",
    "PhotometricInterpretation",
    "BitsAllocated",
    "BitsStored",
    "PixelRepresentation",
    "PixelPaddingValue",
    "PixelPaddingRangeLimit",
)


@quiet("pydicom")
def are_one_series(files: Sequence[Path]) -> bool:
    """Whether the files are single frames of one series, size and type."""
    kinds = set()
    for path in files:
        try:
            header = pydicom.dcmread(
                path, specific_tags=[*_THE_SAME_IN_A_SERIES, "NumberOfFrames"], stop_before_pixels=True
            )
            kinds.add(tuple(str(header.get(keyword)) for keyword in _THE_SAME_IN_A_SERIES))
            if (
                len(kinds) > 1
                or frame_count(header) > 1
                or not header.get("SeriesInstanceUID")
                or "Rows" not in header
            ):
                return False
        except Exception:  # On damaged input, pydicom raises nearly every type there is.
            return False
    return True


@quiet("pydicom", "pydicom.pixels.decoders.base", "pydicom.pixels.utils")
def read(path: Path, options: ReadOptions) -> Record:
    """Read a file's frames, or a series' files, in their order in space."""
    files = series_files(path) if path.is_dir() else [path]
    if path.is_dir() and not (files and are_one_series(files)):
        raise FileError("a folder is read as one file only if it holds one DICOM series")
    require_memory([((sum(file.stat().st_size for file in files) // 4,), np.float32)])
    datasets = {}
    for file in files:
        try:
            datasets[file.name] = _read_image(file)
        except FileError as error:
            raise FileError(f"{file.name}: {error}") if path.is_dir() else error from None
    datasets = dict(sorted(datasets.items(), key=lambda item: int(item[1].get("InstanceNumber") or 0)))
    first = next(iter(datasets.values()))
    plane = (first.Rows, first.Columns, first.SamplesPerPixel)[: 2 + (first.SamplesPerPixel > 1)]
    require_memory([((len(files), frame_count(first), *plane), np.float64)])
    frames = [frame for dataset in datasets.values() for frame in frames_of(dataset)]
    order, axes, step = arrangement(frames)
    stored = np.concatenate([_take_pixels(dataset).reshape(-1, *plane) for dataset in datasets.values()])[
        order
    ]
    part = make_part(
        stored,
        axes + "YXS"[: len(plane)],
        "dicom",
        _storage(frames, order, stored),
        datasets=datasets,
        order=order,
        is_folder=path.is_dir(),
        picture=_picture(frames[0], step),
    )
    others = sorted(set(path.iterdir()) - set(files)) if path.is_dir() else []
    if names := ", ".join(other.name for other in others if not other.name.startswith(".")):
        part = replace(part, notes=(f"no part of the series, and not copied: {names}",))
    return part


def _read_image(path: Path) -> Any:
    try:
        dataset = pydicom.dcmread(path)
    except pydicom.errors.InvalidDicomError:
        raise FileError("the file does not begin as a DICOM file does; is its extension right?") from None
    keyword = next((keyword for keyword in PIXEL_KEYWORDS if keyword in dataset), None)
    if not keyword or "BitsAllocated" not in dataset:
        kind = uid.UID(dataset.file_meta.get("MediaStorageSOPClassUID") or "").name
        if kind and "Image" not in kind and "Rows" not in dataset:
            raise Unsupported(f"the file is DICOM's {kind}, with no image to denoise")
        raise FileError("the DICOM file lacks its image; it may be truncated")
    if dataset.BitsAllocated == 1 or dataset.get("Modality") in ("SEG", "RTDOSE"):
        raise FileError("the file holds labels or a computed dose, so it has nothing to denoise")
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        raise FileError("the pixels are indices into a palette, so they cannot be denoised")
    syntax = dataset.file_meta.TransferSyntaxUID
    if not _own_codec(dataset) and not get_decoder(syntax).is_available:
        raise FileError(f"pydicom needs a decoder for {syntax.name}; run `pip install 'pylibjpeg[all]'`")
    if not syntax.is_compressed and len(dataset[keyword].value or b"") < get_expected_length(dataset):
        raise FileError(TRUNCATED)
    return dataset


def _own_codec(dataset: Any) -> Any:
    return _GREY_CODECS.get(dataset.file_meta.TransferSyntaxUID) if dataset.SamplesPerPixel == 1 else None


def _take_pixels(dataset: Any) -> Array:
    """The stored numbers, with colour as RGB. The dataset lets go of them."""
    pixels: Array
    if decode := _own_codec(dataset):
        encoded = generate_frames(dataset.PixelData, number_of_frames=frame_count(dataset))
        dtype, unused = pixel_dtype(dataset), dataset.BitsAllocated - dataset.BitsStored
        # The codecs know no signs. Shifting to the top and back spreads the sign bit.
        pixels = np.stack([decode(frame) for frame in encoded]).astype(dtype) << unused >> unused
    else:
        pixels = pixel_array(dataset)
    for keyword in PIXEL_KEYWORDS:
        if keyword in dataset:
            dataset[keyword].value = b""
    return pixels


def _storage(frames: Sequence[Slice], order: Array, stored: Array) -> Storage:
    first = frames[0].dataset
    storage = Storage.of(stored.dtype, first.get("BitsStored"))
    if storage.is_integer and not storage.range[0] <= stored.min() <= stored.max() <= storage.range[1]:
        storage = Storage.of(stored.dtype)
    rescales = np.array([frame.rescale for frame in frames])
    if (rescales == rescales[0]).all():
        scale, zero = rescales[0].tolist()
    else:
        scale, zero = (
            row[order].reshape(order.shape + (1,) * (stored.ndim - order.ndim)) for row in rescales.T
        )
    storage = replace(storage, scale=scale, zero=zero)
    ends = [first.get(keyword) for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    # Writers confuse the signed and unsigned forms of these.
    padding = np.array([end for end in ends if isinstance(end, int)], int).astype(stored.dtype).tolist()
    storage = storage.with_blank(*padding[:1])
    if len(set(padding)) < 2:
        return storage
    low, high = sorted(padding)
    below_data = np.count_nonzero(stored > high) >= np.count_nonzero(stored < low)
    return replace(storage, valid=(high + 1, math.inf) if below_data else (-math.inf, low - 1))


def _picture(frame: Slice, step: float | None) -> Picture:
    spacing = frame.get("PixelMeasuresSequence", "PixelSpacing")
    y, x = map(float, spacing) if np.size(spacing) == 2 else (0, 0)
    return Picture(
        dpi=(MM_PER_INCH / x, MM_PER_INCH / y) if x > 0 and y > 0 else None,
        slice_mm=step,
        model="inverted grey" if frame.dataset.PhotometricInterpretation == "MONOCHROME1" else "",
    )
