"""How a file stores its values. All rounding and clipping happens here."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from suredenoise.core.arrays import Array, Region, Shape
from suredenoise.core.lazy_array import LazyArray, loaded
from suredenoise.io.record import FileError, Record

INTEGERS = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64")
FLOATS = ("float32", "float64")
COMPLEX = ("complex64", "complex128")
DTYPES = (*INTEGERS, "int24", "float16", *FLOATS, *COMPLEX)
"""The names that `dtype` may be given."""


@dataclass(frozen=True, eq=False)
class Storage:
    """A value is ``zero + scale * stored``, where `stored` has the type `dtype`."""

    dtype: np.dtype[Any]
    limits: tuple[int, int] | None = None
    """The valid integers, where they are fewer than the type's."""
    scale: Any = 1
    zero: Any = 0
    """Like `scale`, a number, or an array with one for each channel or frame that broadcasts to the data."""
    blank: float | None = None
    """What is stored in place of a missing value."""
    marks: tuple[float, ...] = ()
    """Further stored numbers that mean missing."""
    valid: tuple[Any, Any] | None = None
    """The least and greatest stored number that is not missing."""
    original: Any = field(default=None, repr=False)
    """What was stored, where a float64 value or a mask could not give it back."""

    @classmethod
    def of(cls, dtype: DTypeLike, bits: int | None = None) -> "Storage":
        """Plain storage in a NumPy type or ``"int24"``, of which integers may use only `bits` bits."""
        if isinstance(dtype, str) and dtype == "int24":
            dtype, bits = np.int32, 24
        native = np.dtype(dtype).newbyteorder("=")
        if bits is None or native.kind not in "iu" or bits == 8 * native.itemsize:
            return cls(native)
        low = -(2 ** (bits - 1)) if native.kind == "i" else 0
        return cls(native, (low, low + 2**bits - 1))

    @property
    def is_integer(self) -> bool:
        return self.dtype.kind in "iu"

    @property
    def is_scaled(self) -> bool:
        return bool(np.count_nonzero(self.scale - 1) or np.count_nonzero(self.zero))

    @property
    def range(self) -> tuple[int, int]:
        """The least and greatest integer."""
        return self.limits or (int(np.iinfo(self.dtype).min), int(np.iinfo(self.dtype).max))

    @property
    def extremes(self) -> tuple[Any, Any]:
        """The least and greatest value that integers can stand for."""
        low, high = self.valid or self.range
        stored = np.maximum(low, float(self.range[0])), np.minimum(high, float(self.range[1]))
        first, last = (self.zero + self.scale * end for end in stored)
        return np.minimum(first, last), np.maximum(first, last)

    @property
    def bits(self) -> int:
        return (self.limits[1] - self.limits[0]).bit_length() if self.limits else 8 * self.dtype.itemsize

    @property
    def name(self) -> str:
        return f"{self.dtype.name.rstrip('0123456789')}{self.bits}"

    @property
    def unscaled(self) -> "Storage":
        """The plain storage that holds the same values."""
        if not self.is_scaled:
            return Storage(self.dtype, self.limits)
        fills_type = (
            self.limits
            and not np.any(self.zero)
            and np.all(self.limits[1] * self.scale == np.iinfo(self.dtype).max)
        )
        return Storage.of(self.dtype if fills_type else np.result_type(self.dtype, np.float64))

    def holds(self, other: "Storage") -> bool:
        """Whether every number of the other type can be stored exactly."""
        if not other.is_integer:
            return np.can_cast(other.dtype, self.dtype)
        if not self.is_integer:
            return other.bits <= np.finfo(self.dtype).nmant + 1
        return self.range[0] <= other.range[0] and other.range[1] <= self.range[1]

    def decode(self, stored: Array) -> Array:
        """The values of stored numbers, masked where they mean missing or were masked already."""
        numbers = np.asarray(stored)
        values = numbers.astype(self.unscaled.dtype, copy=False)
        if self.is_scaled:
            values = values * self.scale + self.zero
        missing = getattr(stored, "mask", np.False_)  # Not through numpy.ma, which is slow to import.
        for mark in self._all_marks:
            missing = missing | _is_mark(numbers, mark)
        if self.valid:
            missing = missing | (numbers < self.valid[0]) | (numbers > self.valid[1])
        return np.ma.MaskedArray(values, missing) if missing.any() else values

    def encode(self, values: Array) -> tuple[Array, int]:
        """The numbers to store, and how many were clipped."""
        data, masked = np.asarray(values), getattr(values, "mask", np.False_)
        unchanged = None
        if isinstance(self.original, np.ndarray) and self.original.shape == data.shape:
            before = self.decode(self.original)
            was_masked = getattr(before, "mask", np.False_)
            unchanged = (masked == was_masked) & (masked | (np.asarray(before).astype(data.dtype) == data))
            data, masked = np.where(unchanged, 0, data), masked & ~unchanged
        if self.is_scaled:
            data = (data.astype(np.result_type(data, np.float64)) - self.zero) / self.scale
        stored, clipped = (
            self._to_integers(data, masked) if self.is_integer else self._to_floats(data, masked)
        )
        if unchanged is not None:
            stored = np.where(unchanged, np.asarray(self.original, self.dtype), stored)
            clipped = clipped & ~unchanged
        return stored, int(np.count_nonzero(clipped))

    def within(self, region: Region, shape: Shape) -> "Storage":
        """The storage of one region of data that has this shape."""

        def cut(numbers: Any) -> Any:
            return np.broadcast_to(numbers, shape)[region] if np.ndim(numbers) else numbers

        has_original = self.original is not None and self.original.shape == shape
        return replace(
            self,
            scale=cut(self.scale),
            zero=cut(self.zero),
            valid=self.valid and (cut(self.valid[0]), cut(self.valid[1])),
            original=loaded(self.original[region]) if has_original else None,
        )

    @property
    def _all_marks(self) -> tuple[float, ...]:
        return self.marks if self.blank is None else (self.blank, *self.marks)

    def require_room_for_gaps(self) -> None:
        """Raise unless missing values can be stored."""
        if self.is_integer and self.blank is None:
            raise FileError(f"{self.name} cannot hold missing values; use --dtype float32 in .tif or .npy")

    def _to_floats(self, data: Array, masked: Any) -> tuple[Array, Any]:
        with np.errstate(over="ignore"):
            stored = data.astype(self.dtype, copy=False)
        clipped: Any = np.False_
        if not np.can_cast(data.dtype, self.dtype):
            clipped = np.isinf(stored) & np.isfinite(data) & ~masked
            for component in (stored.real, stored.imag) if self.dtype.kind == "c" else (stored,):
                largest = np.finfo(self.dtype).max
                np.clip(component, -largest, largest, out=component, where=clipped)
        if self.valid:
            outside = ((stored < self.valid[0]) | (stored > self.valid[1])) & np.isfinite(stored) & ~masked
            stored = np.where(outside, np.clip(stored, *self.valid).astype(self.dtype), stored)
            clipped = clipped | outside
        for mark in self._all_marks:
            if (taken := _is_mark(stored, mark) & ~masked).any():  # Or a value would become a gap.
                precision = np.finfo(self.dtype)
                beside = mark * (1 - 8 * float(precision.eps)) or precision.smallest_normal
                stored = np.where(taken, self.dtype.type(beside), stored)
        if masked.any():
            stored = np.where(masked, self.dtype.type(np.nan if self.blank is None else self.blank), stored)
        return stored, clipped

    def _to_integers(self, data: Array, missing: Any) -> tuple[Array, Any]:
        low, high = self.range
        if data.dtype.kind in "iu":
            source = np.iinfo(data.dtype)
            whole, floor, ceiling = data.copy(), max(low, source.min), min(high, source.max)
        else:
            whole = np.rint(data, dtype=np.result_type(data, self.dtype, np.float32))
            missing = missing | np.isnan(whole)
            # The greatest 64-bit integers round up as floats, and would wrap.
            floor, ceiling = low, high if float(high) == high else int(np.nextafter(float(high), 0))
        least: Any = np.maximum(floor, self.valid[0]).astype(whole.dtype) if self.valid else floor
        most: Any = np.minimum(ceiling, self.valid[1]).astype(whole.dtype) if self.valid else ceiling
        if has_gaps := missing.any():
            self.require_room_for_gaps()
            np.copyto(whole, least, where=missing)
        clipped = (whole < least) | (whole > most)
        stored = np.clip(whole, least, most, out=whole).astype(self.dtype, copy=False)
        for mark in map(int, self._all_marks):  # Or a value would become a gap.
            if (taken := stored == mark).any():
                stored[taken] = self._nearest_unmarked(mark, int(np.max(least)), int(np.min(most)))
        if has_gaps and self.blank is not None:
            np.copyto(stored, int(self.blank), where=missing)
        return stored, clipped

    def _nearest_unmarked(self, mark: int, low: int, high: int) -> int:
        near = (mark + sign * step for step in range(1, len(self._all_marks) + 1) for sign in (1, -1))
        return next((n for n in near if low <= n <= high and n not in self._all_marks), mark)

    def with_blank(self, *marks: float | None) -> "Storage":
        """The same storage with those marks for missing values that its type can hold, the first as blank."""
        held = [mark for mark in dict.fromkeys(marks) if mark is not None and self._can_store(mark)]
        return replace(self, blank=held[0], marks=tuple(held[1:])) if held else self

    def _can_store(self, number: float) -> bool:
        if self.is_integer:
            return self.range[0] <= number <= self.range[1] and not number % 1
        return math.isfinite(number)

    def describe(self, stored: Array | LazyArray, **metadata: Any) -> tuple[Any, dict[str, Any]]:
        """The `data` and `metadata` of a record, for the numbers that were read from a file."""
        described = {"shape": stored.shape, **metadata}
        gaps_differ = bool(self.marks or self.valid)
        if isinstance(stored, LazyArray):
            data: Any = stored.map(self.decode, self.unscaled.dtype)
            keep = gaps_differ
        else:
            data = self.decode(stored)
            inexact = not Storage.of(np.complex128).holds(self) or (self.is_scaled and not self.is_integer)
            gaps_differ = gaps_differ or hasattr(stored, "mask") or not self.is_integer
            keep = inexact or (gaps_differ and hasattr(data, "mask"))
        return data, described | {"storage": replace(self, original=stored) if keep else self}


def _is_mark(numbers: Array, mark: float) -> Any:
    """Floats match as in GDAL: within rounding, or if their sum overflows, as with a mark written short."""
    if numbers.dtype.kind in "iu":
        return numbers == mark
    precision = np.finfo(numbers.dtype)
    near = numbers.dtype.type(min(max(mark, float(precision.min)), float(precision.max)))
    with np.errstate(over="ignore", invalid="ignore"):
        return (numbers == near) | (abs(numbers - near) < 2 * precision.eps * abs(numbers + near))


def storage_of(part: Record) -> Storage:
    """How a part was stored or, once it is ready for a format's ``write``, how it is to be stored."""
    storage: Storage = part.metadata.get("storage") or Storage.of(part.data.dtype)
    return storage
