"""What the formats with named arrays have in common: some are measurements, and others describe those."""

import math
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from suredenoise.core.layout import SHORTEST_AXIS
from suredenoise.core.lazy_array import BLOCK_SAMPLES, LazyArray
from suredenoise.io.choice import cf
from suredenoise.io.choice.evidence import is_axis, is_measured, unrelated_axes
from suredenoise.io.choice.names import asked_for, is_about_another, listed
from suredenoise.io.choice.variance import with_sigma
from suredenoise.io.formats import FORMATS
from suredenoise.io.limits import require_memory, should_stream
from suredenoise.io.parts import make_part
from suredenoise.io.record import FileError, ReadOptions, Record
from suredenoise.io.storage import Storage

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
_FEWEST_SAMPLES = 64
"""A smaller array holds settings, such as a matrix or a calibration, unless it is a series with an axis."""
_STREAMS = {format.name: format.streams for format in FORMATS}


@dataclass(frozen=True)
class NamedArray:
    """An array of numbers in a file, and what the file says about it."""

    stored: LazyArray
    storage: Storage
    axes: str
    chunk: tuple[int, ...] = ()
    attributes: cf.Attributes = field(default_factory=dict)
    is_coordinate: bool = False
    is_ordered: bool = False
    """Whether the file gives it axes along which its samples are in order."""
    errors: str | None = None
    """The name of the array that holds its standard errors."""
    x: str | None = None
    """The name of the array that holds the positions of its samples, if it is a series."""

    @property
    def values(self) -> LazyArray:
        if math.prod(self.chunk) > BLOCK_SAMPLES:  # Reading any sample decodes a whole chunk.
            require_memory([(self.chunk, self.stored.dtype)])
        return self.stored.map(self.storage.decode, self.storage.unscaled.dtype)


def letter_of(name: str | None) -> str:
    """The axis that a dimension's name stands for, or ``?``."""
    return (_LETTERS | _SYNONYMS).get((name or "").lower(), "?")


def letters_of(names: Sequence[str | None]) -> str:
    """The axes for the names of dimensions. Unless every name is known, none is stated."""
    axes = "".join(map(letter_of, names))
    if "?" in axes or len(set(axes)) < len(axes):
        return "?" * len(axes)
    return axes if set(axes) & set("XYZN") else axes.replace("T", "N")


def names_of(axes: str) -> list[str] | None:
    names = {letter: name for name, letter in _LETTERS.items()}
    return [names[axis] for axis in axes] if len(set(axes) - {"?"}) == len(axes) else None


def beside(name: str, other: str) -> str:
    """The path of what the array `name` refers to as `other`."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(name), other)).lstrip("/")


def choose(arrays: Mapping[str, NamedArray], options: ReadOptions, declared: Sequence[str] = ()) -> list[str]:
    """The arrays asked for, else those that the file `declared` its data, else those that look measured."""
    if not arrays:
        raise FileError("the file holds no array of numbers, so it has nothing to denoise")
    if names := asked_for(list(arrays), options) or list(dict.fromkeys(declared)):
        return names
    referred = {
        beside(name, other) for name, a in arrays.items() for other in cf.names_pointed_to(a.attributes)
    }
    free = {
        name: array
        for name, array in arrays.items()
        if not (array.is_coordinate or name in referred or cf.describes_others(array.attributes))
    }
    if len(arrays) == len(free) == 1:
        return list(free)
    axes = {name for name, array in arrays.items() if array.is_coordinate or is_axis(array.values)}
    lengths = {arrays[name].stored.size for name in axes}
    free = {name: array for name, array in free.items() if name not in axes and not is_about_another(name)}
    measured = [name for name, array in free.items() if _is_measurement(array, lengths)]
    if not measured:  # Pure noise, or a clean array, is what the user meant only if nothing else could be.
        sizeable = [name for name in free if free[name].stored.size >= _FEWEST_SAMPLES]
        only = sizeable or list(free)
        measured = (
            only if len(only) == 1 else [n for n in sizeable if is_measured(free[n].values, ordered=True)]
        )
    if not measured:
        raise FileError(
            f"no array looks like a measurement; choose from {listed(list(arrays))} with --datasets"
        )
    return measured


def _is_measurement(array: NamedArray, axis_lengths: set[int]) -> bool:
    is_series = array.stored.size in axis_lengths
    if array.stored.size < _FEWEST_SAMPLES and not is_series:
        return False
    return is_measured(array.values, ordered=array.is_ordered or is_series)


def with_axes_from_values(array: NamedArray) -> NamedArray:
    """The array with its unnamed axes as space, but for those that run across stations or specimens."""
    shape, letters = array.stored.shape, list(array.axes)
    if array.axes == "???" and shape[-1] in (3, 4):  # Colour, as in an array from any other format.
        return array
    items = unrelated_axes(array.values) if "?" in letters else []
    spare = [letter for letter in "XYZ" if letter not in letters]
    for axis in reversed(range(len(shape))):
        if letters[axis] == "?":
            is_space = spare and axis not in items and shape[axis] >= min(SHORTEST_AXIS, max(shape))
            letters[axis] = spare.pop(0) if is_space else "I"
    axes = "".join(letters)
    space = [letter for letter in axes if letter in "XYZN"] or ["T"]
    return replace(array, axes=axes.replace(space[0], "N") if len(space) == 1 else axes)


def read_parts(
    arrays: Mapping[str, NamedArray], names: Sequence[str], format: str, options: ReadOptions
) -> list[Record]:
    """A part for each of the names, in memory if all of them fit."""
    sizes = [(arrays[name].stored.shape, arrays[name].values.dtype) for name in names]
    lazy = _STREAMS[format] and should_stream(sizes, options)
    if not lazy:
        require_memory(sizes)
    parts = []
    for name in names:
        array = arrays[name]
        stored = array.stored if lazy else array.stored.load()
        part = make_part(stored, array.axes, format, array.storage, name=name)
        if errors := _errors_of(name, arrays):
            part = with_sigma(part, errors, arrays[errors].values, 1)
        parts.append(_with_x(part, array.x, arrays) if array.x and array.x in arrays and not lazy else part)
    return parts


def _errors_of(name: str, arrays: Mapping[str, NamedArray]) -> str | None:
    ancillary = cf.names_pointed_to(arrays[name].attributes, ("ancillary_variables",))
    others = [other for other in (beside(name, word) for word in ancillary) if other in arrays]
    errors = next((o for o in others if cf.is_standard_error(arrays[o].attributes)), arrays[name].errors)
    if errors is None or errors not in arrays:
        return None
    # Numbers that are left packed are not in the same units.
    packed = (
        "scale_factor" in a.attributes and not a.storage.is_scaled for a in (arrays[name], arrays[errors])
    )
    return None if any(packed) else errors


def _with_x(part: Record, name: str, arrays: Mapping[str, NamedArray]) -> Record:
    axes = "N" if part.data.ndim == 1 else part.axes
    if "N" not in axes or arrays[name].stored.shape != (part.data.shape[axes.index("N")],):
        return part
    units = cf.text_of(arrays[name].attributes, "units")
    label = posixpath.basename(name) + (f" ({units})" if units else "")
    return replace(part, axes=axes, positions=np.asarray(arrays[name].values), positions_label=label)


def new_names(parts: Sequence[Record]) -> list[str]:
    """A path for each part of a new file, which stays inside it."""
    names = [part.name.replace(":", "_") for part in parts]
    if len(set(names)) == len(names) and all(
        re.fullmatch(r"\w[\w .-]*(/\w[\w .-]*)*", name) for name in names
    ):
        return names
    return ["data"] if len(names) == 1 else [f"data{number}" for number in range(len(names))]
