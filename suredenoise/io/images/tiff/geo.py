"""What GDAL keeps in a TIFF: the mark for missing pixels, and the promise of a cloud-optimised layout."""

import math
import re
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.io.images.tiff.directory import Tag
from suredenoise.io.storage import Storage

_LAYOUT_PROMISE = re.compile(rb"GDAL_STRUCTURAL_METADATA_SIZE=(\d{6}) bytes\n")
_HEADER_SIZES = (8, 16)


def no_data_of(page: Any) -> float | None:
    """The mark, which is text as some C library printed it. Windows' spells NaN as ``-1.#QNAN``."""
    if Tag.NO_DATA not in page.tags:
        return None
    try:
        return float(str(page.tags.valueof(Tag.NO_DATA)).replace(",", "."))
    except ValueError:
        return math.nan


def unwritten_value(storage: Storage) -> Any:
    """The value of the tiles that a sparse file leaves out."""
    if storage.is_integer:
        return int(storage.blank or 0)
    largest = float(np.finfo(storage.dtype).max)
    return math.nan if storage.blank is None else min(max(storage.blank, -largest), largest)


def with_no_data(colours: Array, missing: Array, mark: int) -> Array:
    """Colours from a palette, with the mark in every band of the missing pixels, and in no other."""
    colours = np.where(colours == mark, colours ^ 1, colours)
    colours[missing] = mark
    return colours


def drop_layout_promise(kept: dict[int, bytes]) -> bool:
    """Blank the note that tells GDAL where tiles lie, since they will move, if it is there."""
    head = kept.get(0, b"")
    for start in _HEADER_SIZES:
        if found := _LAYOUT_PROMISE.match(head, start):
            end = min(found.end() + int(found[1]), len(head))
            kept[0] = head[:start] + bytes(end - start) + head[end:]
            return True
    return False
