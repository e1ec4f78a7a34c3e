"""FITS. The images' data is replaced, and every other HDU is copied byte for byte."""

import re
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits

from suredenoise.core.arrays import Array
from suredenoise.io.binary.streams import TRUNCATED, open_maybe_gzipped, read_exactly
from suredenoise.io.choice.names import asked_for, distinct
from suredenoise.io.choice.variance import with_sigma
from suredenoise.io.limits import require_memory
from suredenoise.io.parts import as_image, history_of, join_parts, make_part
from suredenoise.io.quiet import quiet
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import FLOATS, INTEGERS, Storage, storage_of
from suredenoise.io.volumes.fits.science import science_images, uncertainty_of

TYPES = (*INTEGERS, *FLOATS)

_BLOCK = 2880
_CHECKSUM = re.compile(rb"CHECKSUM=|DATASUM =")
_LOSSLESS = ("RICE_1", "GZIP_1", "GZIP_2")


@dataclass(frozen=True)
class _Image:
    """An HDU that is denoised."""

    header: Any
    summed: bool = False
    compression: str = ""
    tile: tuple[int, ...] | None = None


def read(path: Path, options: ReadOptions) -> Record:
    """Read the science images, or the HDUs asked for, in physical units."""
    with (
        quiet(),
        fits.open(path, memmap=False, do_not_scale_image_data=True) as hdus,
        open_maybe_gzipped(path, "rb") as stream,
    ):
        named = dict(zip(distinct([hdu.name or f"HDU {n}" for n, hdu in enumerate(hdus)]), hdus, strict=True))
        images = {name: hdu for name, hdu in named.items() if _is_image(hdu)}
        if not images:
            raise FileError("the file holds only tables, and no image to denoise")

        def values_of(name: str) -> Any:
            hdu = images[name]
            require_memory([(hdu.shape, _physical_type(hdu.header))])
            return _part(hdu.data, hdu.header, name).data

        aliases = {name: (hdu.name, str(number)) for number, (name, hdu) in enumerate(named.items())}
        chosen = asked_for(list(images), options, aliases) or science_images(images, values_of)
        require_memory((images[name].shape, _physical_type(images[name].header)) for name in chosen)
        layout: list[bytes | _Image] = []
        parts, left = [], []
        for name, hdu in named.items():
            place = hdu.fileinfo()
            end = place["datLoc"] + place["datSpan"]
            stream.seek(place["hdrLoc"])
            # Some cameras leave out the last block's padding.
            content = read_exactly(stream, max(end - _BLOCK + 1 - place["hdrLoc"], 0))
            content += stream.read(end - stream.tell())
            if name in chosen:
                tiled = isinstance(hdu, fits.CompImageHDU)
                if not tiled and stream.tell() < place["datLoc"] + hdu.size:
                    raise FileError(TRUNCATED)
                header = hdu.header.copy()
                # From the bytes, since astropy hides the checksum of a compressed HDU.
                image = _Image(header, bool(_CHECKSUM.search(content, 0, place["datLoc"] - place["hdrLoc"])))
                if tiled:
                    image = replace(image, compression=hdu.compression_type, tile=hdu.tile_shape)
                layout.append(image)
                parts.append(_part(hdu.data, header, name))
            else:
                layout.append(content)
                left += [name] if place["datSpan"] else []
        if (tail := stream.read()).startswith(b"XTENSION"):
            raise FileError(TRUNCATED)
        for index, part in enumerate(parts):
            if found := uncertainty_of(part.name, images):
                parts[index] = with_sigma(part, found[0], values_of(found[0]), found[1])
    return join_parts(parts, left, layout=[*layout, tail])


def _is_image(hdu: Any) -> bool:
    return bool(hdu.is_image and hdu.shape and all(hdu.shape) and not isinstance(hdu, fits.GroupsHDU))


def arrange(part: Record) -> Record:
    return as_image(part, "?ITZCSYX") if {"X", "Y"} <= set(part.axes) else part


def write(path: Path, record: Record) -> None:
    """Write the images into the source's HDUs, or else into new ones."""
    with (
        quiet(),
        open_maybe_gzipped(path, "wb") as stream,
    ):
        layout = record.metadata["layout"] if record.format == "fits" else _new_layout(record, path)
        if sum(isinstance(item, _Image) for item in layout) != len(record.parts):
            raise FileError("the record does not have one part for each image of its FITS file")
        parts = iter(record.parts)
        for item in layout:
            stream.write(_encode(item, next(parts), history_of(record)) if isinstance(item, _Image) else item)


def _physical_type(header: Any) -> str:
    return (
        "f8" if header.get("BSCALE", 1) != 1 else f"{'fi'[header['BITPIX'] > 0]}{abs(header['BITPIX']) // 8}"
    )


def _sign_offset(dtype: np.dtype[Any]) -> int:
    """FITS has unsigned bytes and signed wider integers. The other integer types are stored less this."""
    if dtype.kind == "u" and dtype.itemsize > 1:
        return 1 << (8 * dtype.itemsize - 1)
    return -128 if dtype == np.int8 else 0


def _other_sign(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(f"{'iu'[dtype.kind == 'i']}{dtype.itemsize}")


def _flip_sign(values: Array) -> Array:
    """Integers moved by half their range, into the type of the other signedness."""
    unsigned = values.astype(f"u{values.itemsize}")
    unsigned ^= 1 << (8 * values.itemsize - 1)
    return unsigned.view(_other_sign(values.dtype))


def _part(stored: Array, header: Any, name: str) -> Record:
    scale, zero = header.get("BSCALE", 1), header.get("BZERO", 0)
    blank = header.get("BLANK") if stored.dtype.kind in "iu" else None
    blank = blank if isinstance(blank, int) else None
    if stored.dtype.kind in "iu" and scale == 1 and zero == _sign_offset(_other_sign(stored.dtype)) != 0:
        stored, zero, blank = _flip_sign(stored), 0, None if blank is None else blank + int(zero)
    storage = replace(Storage.of(stored.dtype), scale=scale, zero=zero).with_blank(blank)
    axes = "?" * (stored.ndim - 2) + "YX" if stored.ndim > 1 else "N"
    part = make_part(stored, axes, "fits", storage, name=name)
    return _with_x(part, header) if axes == "N" else part


def _with_x(part: Record, header: Any) -> Record:
    """A spectrum with its axis, if the header gives a linear one."""
    start, step = header.get("CRVAL1"), header.get("CD1_1", header.get("CDELT1"))
    kind, unit, origin = str(header.get("CTYPE1", "")), header.get("CUNIT1"), header.get("CRPIX1", 1)
    is_linear = kind[4:5] != "-" and not header.get("DC-FLAG")  # As in WAVE-LOG, or IRAF's logarithmic axes.
    if not is_linear or not all(isinstance(number, int | float) for number in (start, step, origin)):
        return part
    positions = start + step * (np.arange(len(part.data)) + 1.0 - origin)
    return replace(part, positions=positions, positions_label=(kind or "x") + (f" ({unit})" if unit else ""))


def _new_layout(record: Record, path: Path) -> list[bytes | _Image]:
    compression = "RICE_1" if path.suffix.lower() == ".fz" else ""
    layout: list[bytes | _Image] = [fits.PrimaryHDU().header.tostring().encode()] if compression else []
    for part in record.parts:
        placeholder = np.broadcast_to(np.uint8(0), part.data.shape)
        header = (fits.ImageHDU if layout else fits.PrimaryHDU)(placeholder).header
        if part.name.isascii() and part.name.isprintable() and part.name:
            name, _, version = part.name.partition(":")
            header.update(
                {"EXTNAME": name, "EXTVER": int(version)} if version.isdigit() else {"EXTNAME": part.name}
            )
        layout.append(_Image(header, compression=compression))
    return layout


def _encode(image: _Image, part: Record, history: str) -> bytes:
    header, storage = image.header.copy(), storage_of(part)
    if history:
        header.add_history(history)
    offset = _sign_offset(storage.dtype)
    stored = _flip_sign(part.data) if offset else part.data
    scaling = {
        "BSCALE": (storage.scale, 1),
        "BZERO": (storage.zero + offset, 0),
        "BLANK": (None if storage.blank is None else storage.blank - offset, None),
    }
    header["BITPIX"] = 8 * stored.itemsize * (1 if storage.is_integer else -1)
    for key, (value, default) in scaling.items():
        if header.get(key, default) != value:
            if value == default:
                del header[key]
            else:
                header[key] = value
    if image.compression:
        return _compress(image, stored, header)
    data = stored.astype(stored.dtype.newbyteorder(">")).tobytes()
    data += bytes(-len(data) % _BLOCK)
    if image.summed:
        kind = fits.PrimaryHDU if "SIMPLE" in header else fits.ImageHDU
        hdu = kind.fromstring(header.tostring().encode() + data, do_not_scale_image_data=True)
        hdu.add_checksum(when="updated")
        header = hdu.header
    return bytes(header.tostring().encode() + data)


def _compress(image: _Image, stored: Array, header: Any) -> bytes:
    """A tile-compressed HDU. Of the codecs, only GZIP takes floats and 64-bit integers without loss."""
    keeps = image.compression in _LOSSLESS and stored.dtype.kind != "f" and stored.itemsize < 8
    hdu = fits.CompImageHDU(
        stored,
        header,
        compression_type=image.compression if keeps else "GZIP_2",
        tile_shape=image.tile,
        quantize_level=0,
        do_not_scale_image_data=True,
    )
    for key in ("BSCALE", "BZERO"):  # The constructor drops them.
        if key in header:
            hdu.header[key] = header[key], header.comments[key]
    buffer = BytesIO()
    fits.HDUList([fits.PrimaryHDU(), hdu]).writeto(buffer, output_verify="ignore", checksum=image.summed)
    return buffer.getvalue()[_BLOCK:]
