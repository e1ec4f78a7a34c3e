"""The CF conventions: what the attributes in NetCDF, and often in HDF5 and Zarr, say about an array."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from suredenoise.io.storage import Storage

Attributes = Mapping[str, Any]

OF_THE_STORED_TYPE = ("_FillValue", "missing_value", "valid_range", "valid_min", "valid_max", "_Unsigned")
"""The attributes that are void once an array has another type."""
PACKING = ("scale_factor", "add_offset")

_POINTERS = (
    "coordinates",
    "bounds",
    "climatology",
    "ancillary_variables",
    "cell_measures",
    "formula_terms",
    "grid_mapping",
)
_OF_FLAGS_AND_AXES = ("flag_values", "flag_masks", "flag_meanings", "axis", "cf_role", "compress")
_DATE, _EAST, _NORTH = r"\w+ +since .*", "degrees?_?e(ast)?", "degrees?_?n(orth)?"
_ANGLE = "deg(rees?)?(_true)?|rad(ians?)?"
ATTRIBUTES = (*OF_THE_STORED_TYPE, *PACKING, *_POINTERS, *_OF_FLAGS_AND_AXES, "units", "standard_name")
"""All that are looked at."""


def text_of(attributes: Attributes, name: str) -> str:
    """An attribute as text, however its library hands that over. Several strings are joined by spaces."""
    entries = np.ravel(np.array(attributes.get(name, ()), object))
    return " ".join(e.decode(errors="replace") if isinstance(e, bytes) else str(e) for e in entries).strip()


def names_pointed_to(attributes: Attributes, pointers: tuple[str, ...] = _POINTERS) -> list[str]:
    """The arrays that describe this one: its coordinates, cell bounds, flags and errors."""
    return [word for name in pointers for word in text_of(attributes, name).split() if word[-1] != ":"]


def describes_others(attributes: Attributes) -> bool:
    """Whether an array calls itself flags, errors, a coordinate, dates, or angles, which wrap round."""
    units = text_of(attributes, "units")
    return bool(
        any(name in attributes for name in _OF_FLAGS_AND_AXES)
        or " " in text_of(attributes, "standard_name")  # A modifier, such as "standard_error".
        or re.fullmatch("|".join((_DATE, _EAST, _NORTH, _ANGLE)), units, re.IGNORECASE)
    )


def is_standard_error(attributes: Attributes) -> bool:
    return text_of(attributes, "standard_name").endswith(" standard_error")


def letter_of(coordinate: Attributes) -> str:
    """The axis that a coordinate says it is, or ``?``."""
    if (axis := text_of(coordinate, "axis").upper()) in ("X", "Y", "Z", "T"):
        return axis
    for letter, units in (("T", _DATE), ("X", _EAST), ("Y", _NORTH)):
        if re.fullmatch(units, text_of(coordinate, "units"), re.IGNORECASE):
            return letter
    return "?"


def meant_type(dtype: np.dtype[Any], attributes: Attributes) -> np.dtype[Any]:
    """Classic NetCDF has no unsigned types, and marks the signed ones that stand in for them."""
    unsigned = dtype.kind == "i" and text_of(attributes, "_Unsigned").lower() == "true"
    return np.dtype(dtype.str.replace("i", "u")) if unsigned else dtype


def storage_in(
    dtype: np.dtype[Any], attributes: Attributes, unwritten: Any = None, *, unpack: bool = False
) -> Storage:
    """How to read an array of this type in the file. `unwritten` is its value where none was written."""
    meant = meant_type(dtype, attributes)

    def numbers(name: str) -> list[float]:
        given = np.ravel(attributes.get(name, ()))
        found: list[float] = given.tolist() if given.dtype.kind in "iuf" else []
        wraps = meant != dtype and name not in PACKING
        return [number % 256**dtype.itemsize if wraps else number for number in found]

    marks = numbers("_FillValue") or ([] if unwritten is None else [np.real(unwritten).item()])
    storage = Storage.of(meant).with_blank(*marks, *numbers("missing_value"))
    valid = numbers("valid_range")
    if len(valid) != 2:
        valid = [*(numbers("valid_min") or [-math.inf])[:1], *(numbers("valid_max") or [math.inf])[:1]]
    # Writers also state the range of packed integers in physical units, which says nothing of the integers.
    is_stored_range = not storage.is_integer or not any(math.isfinite(end) and end % 1 for end in valid)
    if valid != [-math.inf, math.inf] and valid[0] < valid[1] and is_stored_range and dtype.kind != "c":
        storage = replace(storage, valid=(valid[0], valid[1]))
    if unpack:
        scale, zero = (numbers("scale_factor") or [1])[0], (numbers("add_offset") or [0])[0]
        storage = replace(storage, scale=scale or 1, zero=zero)
    return storage
