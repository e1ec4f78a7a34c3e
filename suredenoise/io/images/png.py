"""PNG, still or animated. Each frame is a part, and every other chunk is copied."""

import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

import imagecodecs
import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.images.picture import (
    BILEVEL,
    INCHES_PER_METRE,
    Picture,
    picture_of,
    picture_part,
    single_image,
)
from suredenoise.io.images.png_chunks import Chunk, Header, compress_pixels, join_chunks, split_chunks
from suredenoise.io.limits import require_memory
from suredenoise.io.parts import join_parts
from suredenoise.io.quiet import quiet
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import Storage, storage_of

TYPES = ("uint8", "uint16")

_GREY, _RGB, _PALETTE, _GREY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_SAMPLES = {_GREY: 1, _GREY_ALPHA: 2, _RGB: 3, _RGBA: 4}
_COLOUR_TYPES = {samples: colour_type for colour_type, samples in _SAMPLES.items()}
_DATA = (b"IDAT", b"fdAT")
_STALE = (b"iDOT", b"dSIG", b"caBX")  # Offsets into the old data, and signatures of it.
_XMP = b"XML:com.adobe.xmp\0\0\0\0\0"
_LARGEST_PROFILE = 2**26


@quiet("imagecodecs")
def read(path: Path, options: ReadOptions) -> Record:
    """Read every frame. A palette becomes RGB, and a transparent colour becomes alpha."""
    chunks: list[Chunk] = []
    frames: list[tuple[Header, list[Chunk]]] = []
    first, *rest = split_chunks(path.read_bytes())
    header = size = Header.parse(first.body)
    if (header.colour_type, header.depth) == (_GREY, 1):
        raise FileError(BILEVEL)
    starts_frame = True
    for name, body in rest:
        if name == b"fcTL":
            width, height = struct.unpack_from(">2I", body, 4)
            size, starts_frame = header._replace(width=width, height=height), True
        if name in _DATA:
            if starts_frame:
                frames.append((size, []))
                chunks.append(Chunk(name, b""))  # Marks the frame's place.
            frames[-1][1].append(Chunk(b"IDAT", body if name == b"IDAT" else body[4:]))
            starts_frame = False
        elif name not in _STALE:
            chunks.append(Chunk(name, body))
    if not frames:
        raise FileError("the file holds no image data")

    bodies = dict(chunks)
    dtype = np.dtype(np.uint16 if header.depth == 16 else np.uint8)
    require_memory(((h.height, h.width, _SAMPLES.get(h.colour_type, 3)), dtype) for h, _ in frames)
    colours = [chunk for chunk in chunks if chunk.name in (b"PLTE", b"tRNS")]
    picture, parts = _picture(bodies), []
    for number, (size, data) in enumerate(frames, 1):
        pixels = imagecodecs.png_decode(join_chunks([size.chunk, *colours, *data]))
        storage = None
        if header.colour_type == _GREY and header.depth < 8:  # Read from 0 to 255, as every viewer shows it.
            white = 2**header.depth - 1
            storage = Storage(dtype, (0, white), scale=255 // white)
            pixels //= 255 // white
        title = f"frame {number}" if len(frames) > 1 else ""
        parts.append(picture_part(pixels, "png", picture, storage, name=title))
    return join_parts(parts, header=header, chunks=chunks)


def arrange(part: Record) -> Record:
    return single_image(part, "PNG", 1_000_000)  # The most that libpng reads.


def write(path: Path, record: Record) -> None:
    """Write the frames, not interlaced."""
    frames = [np.atleast_3d(part.data) for part in record.parts]
    height, width, samples = frames[0].shape
    header = Header(width, height, storage_of(record).bits, _COLOUR_TYPES[samples])
    if record.format == "png":
        old, chunks = record.metadata["header"], record.metadata["chunks"]
        key = dict(chunks).get(b"tRNS") if old.colour_type in (_GREY, _RGB) and record.alpha else None
        opaque = 2**header.depth - 1
        if key and old.depth == header.depth and all(np.isin(f[..., -1], (0, opaque)).all() for f in frames):
            frames = [_with_key(frame, np.frombuffer(key, ">u2") & opaque) for frame in frames]
            header = header._replace(colour_type=old.colour_type)
        elif record.alpha and header.depth < 8:  # Alpha needs 8 bits.
            frames, header = [frame * (255 // opaque) for frame in frames], header._replace(depth=8)
        if (old.depth, old.colour_type) != (header.depth, header.colour_type):
            chunks = list(_retyped(chunks, old, header))
    else:
        chunks = [*_picture_chunks(picture_of(record)), Chunk(b"IDAT", b"")]
    path.write_bytes(join_chunks([header.chunk, *_with_frames(chunks, frames, header.depth)]))


def _with_key(frame: Array, key: Array) -> Array:
    """Colours in which exactly the transparent pixels equal `key`."""
    colours, clear = frame[..., :-1].copy(), frame[..., -1] == 0
    colours[(colours == key).all(axis=-1), -1] ^= 1
    colours[clear] = key
    return colours


def _retyped(chunks: Sequence[Chunk], old: Header, new: Header) -> Iterator[Chunk]:
    """The chunks whose layout depends on the depth or the colour type, adapted."""
    indexed = old.colour_type == _PALETTE
    for name, body in chunks:
        if name == b"bKGD":
            if indexed:
                shares = np.frombuffer(dict(chunks)[b"PLTE"], np.uint8).reshape(-1, 3)[body[0]] / 255
            else:
                shares = np.frombuffer(body, ">u2") / (2**old.depth - 1)
            body = np.rint(shares * (2**new.depth - 1)).astype(">u2").tobytes()
        elif name == b"sBIT":
            body = bytes(min(bits, new.depth) for bits in body.ljust(_SAMPLES[new.colour_type], b"\xff"))
        if name != b"tRNS":
            yield Chunk(name, body)


def _with_frames(chunks: Sequence[Chunk], frames: Sequence[Array], depth: int) -> Iterator[Chunk]:
    if sum(name in _DATA for name, _ in chunks) != len(frames):
        raise FileError("the record does not have one part for each frame of its PNG")
    remaining, numbers = iter(frames), (number.to_bytes(4) for number in count())
    for name, body in chunks:
        if name in _DATA:
            for piece in compress_pixels(next(remaining), depth):
                yield Chunk(name, piece if name == b"IDAT" else next(numbers) + piece)
        else:
            yield Chunk(name, next(numbers) + body[4:] if name == b"fcTL" else body)


def _picture(bodies: Mapping[bytes, bytes]) -> Picture:
    x, y, in_metres = struct.unpack(">2IB", bodies.get(b"pHYs", bytes(9)))
    profile = bodies.get(b"iCCP", b"").partition(b"\0")[2][1:]
    text = bodies.get(b"iTXt", b"")
    return Picture(
        dpi=(x / INCHES_PER_METRE, y / INCHES_PER_METRE) if in_metres and x and y else None,
        icc=zlib.decompressobj().decompress(profile, _LARGEST_PROFILE),
        exif=bodies.get(b"eXIf", b""),
        xmp=text[len(_XMP) :] if text.startswith(_XMP) else b"",
    )


def _picture_chunks(picture: Picture) -> Iterator[Chunk]:
    if picture.icc:
        yield Chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(picture.icc))
    if picture.dpi and max(picture.dpi) * INCHES_PER_METRE < 2**31:
        yield Chunk(b"pHYs", struct.pack(">2IB", *(round(dpi * INCHES_PER_METRE) for dpi in picture.dpi), 1))
    if picture.exif:
        yield Chunk(b"eXIf", picture.exif)
    if picture.xmp:
        yield Chunk(b"iTXt", _XMP + picture.xmp)
