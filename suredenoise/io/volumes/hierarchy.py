"""What Zarr and HDF5 have in common: a tree of named arrays, of which some are measurements."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from suredenoise.core.lazy_array import BLOCK_SAMPLES, LazyArray
from suredenoise.io.limits import require_memory, should_stream
from suredenoise.io.parts import make_part
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import Storage
from suredenoise.io.volumes.npz import is_axis

_LETTERS = {"x": "X", "y": "Y", "z": "Z", "t": "T", "c": "C", "colour": "S", "page": "I", "sample": "N"}
_SYNONYMS = {
    "lon": "X",
    "longitude": "X",
    "lat": "Y",
    "latitude": "Y",
    "time": "T",
    "channel": "C",
    "band": "C",
}
_ABOUT_A_MEASUREMENT = re.compile(
    r"(^|[/_ .-])(masks?|labels?|seg(mentation)?s?|flags?|quality|err(or)?s?|sigma|std|uncertainty"
    r"|var(iance)?s?|weights?|ind(ex|ices)|ids?|time(stamp)?s?|lat(itude)?|lon(gitude)?|bounds|bnds)\d*$"
    r"|(^|/)labels/",
    re.IGNORECASE,
)
_FEWEST_SAMPLES = 64
"""A smaller array beside larger ones holds settings, such as a matrix or a calibration."""


@dataclass(frozen=True)
class Member:
    """An array of numbers in the tree."""

    values: LazyArray
    chunk: tuple[int, ...]
    axes: str
    blank: float | None
    is_coordinate: bool = False


def letters_of(names: Sequence[str | None]) -> str:
    """The axes for the names of dimensions. Unless every name is known, none is stated."""
    axes = "".join((_LETTERS | _SYNONYMS).get((name or "").lower(), "?") for name in names)
    if "?" in axes or len(set(axes)) < len(axes):
        return "?" * len(axes)
    return axes if set(axes) & set("XYZN") else axes.replace("T", "N")


def names_of(axes: str) -> list[str] | None:
    names = {letter: name for name, letter in _LETTERS.items()}
    return [names[axis] for axis in axes] if len(set(axes) - {"?"}) == len(axes) else None


def blank_of(attributes: Mapping[str, Any]) -> float | None:
    """The mark for missing values, by the CF conventions."""
    for name in ("_FillValue", "missing_value"):
        mark = np.ravel(attributes.get(name, ()))
        if mark.size == 1 and mark.dtype.kind in "iuf" and not math.isnan(mark[0]):
            return mark.item()  # type: ignore[no-any-return]
    return None


def choose(members: Mapping[str, Member], options: ReadOptions) -> list[str]:
    """The names that were asked for, or else those of the measurements."""
    if not members:
        raise FileError("the file holds no array of numbers, so it has nothing to denoise")
    if options.datasets:
        names = list(dict.fromkeys(name.strip("/") for name in options.datasets))
        if unknown := [name for name in names if name not in members]:
            raise FileError(f"no array of numbers is called {unknown[0]!r}; choose from {', '.join(members)}")
        return names
    measured = [name for name, member in members.items() if _is_measurement(name, member)]
    if not measured and len(members) > 1:
        raise FileError(
            f"no array looks like a measurement; choose from {', '.join(members)} with --datasets"
        )
    return measured or list(members)


def _is_measurement(name: str, member: Member) -> bool:
    values = member.values
    if member.is_coordinate or values.size < _FEWEST_SAMPLES or _ABOUT_A_MEASUREMENT.search(name):
        return False
    return values.ndim > 1 or not is_axis(values[:BLOCK_SAMPLES].load())


def read_members(members: Mapping[str, Member], format: str, options: ReadOptions) -> list[Record]:
    """A part for each member, in memory if all of them fit."""
    lazy = should_stream([(member.values.shape, member.values.dtype) for member in members.values()], options)
    parts = []
    for name, member in members.items():
        values = member.values
        if lazy and math.prod(member.chunk) > BLOCK_SAMPLES:
            require_memory([(member.chunk, values.dtype)])
        storage = Storage.of(values.dtype).with_blank(member.blank)
        parts.append(make_part(values if lazy else values.load(), member.axes, format, storage, name=name))
    return parts


def new_names(parts: Sequence[Record]) -> list[str]:
    """A path for each part of a new file, which stays inside it."""
    names = [part.name for part in parts]
    if len(set(names)) == len(names) and all(
        re.fullmatch(r"\w[\w .-]*(/\w[\w .-]*)*", name) for name in names
    ):
        return names
    return ["data"] if len(names) == 1 else [f"data{number}" for number in range(len(names))]
