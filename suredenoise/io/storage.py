"""How a file stores its values. All rounding and clipping happens here."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from suredenoise.core.arrays import Array
from suredenoise.core.lazy_array import LazyArray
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
    scale: float = 1
    zero: float = 0
    blank: float | None = None
    """What is stored in place of a missing value."""
    original: Array | None = field(default=None, repr=False)
    """What was stored, where it could not be recovered from a float64 value."""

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
        return (self.scale, self.zero) != (1, 0)

    @property
    def range(self) -> tuple[int, int]:
        """The least and greatest integer."""
        return self.limits or (int(np.iinfo(self.dtype).min), int(np.iinfo(self.dtype).max))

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
        fills_type = self.limits and not self.zero and self.limits[1] * self.scale == np.iinfo(self.dtype).max
        return Storage.of(self.dtype if fills_type else np.result_type(self.dtype, np.float64))

    def holds(self, other: "Storage") -> bool:
        """Whether every number of the other type can be stored exactly."""
        if not other.is_integer:
            return np.can_cast(other.dtype, self.dtype)
        if not self.is_integer:
            return other.bits <= np.finfo(self.dtype).nmant + 1
        return self.range[0] <= other.range[0] and other.range[1] <= self.range[1]

    def decode(self, stored: Array) -> Array:
        """The values of stored numbers, masked where they are blank."""
        values = stored.astype(self.unscaled.dtype, copy=False)
        if self.is_scaled:
            values = values * self.scale + self.zero
        if self.blank is not None and (missing := stored == self.blank).any():
            return np.ma.MaskedArray(values, missing)
        return values

    def encode(self, values: Array) -> tuple[Array, int]:
        """The numbers to store, and how many were clipped."""
        data = np.asarray(values)
        masked = getattr(values, "mask", np.False_)  # Not through numpy.ma, which is slow to import.
        unchanged = None
        if self.original is not None and self.original.shape == data.shape:
            unchanged = (np.asarray(self.decode(self.original)).astype(data.dtype) == data) & ~masked
        if self.is_scaled:
            data = (data.astype(np.result_type(data, np.float64)) - self.zero) / self.scale
        stored, clipped = (
            self._to_integers(data, masked) if self.is_integer else self._to_floats(data, masked)
        )
        if unchanged is not None and self.original is not None:
            stored = np.where(unchanged, self.original.astype(self.dtype), stored)
            clipped = clipped & ~unchanged
        return stored, int(np.count_nonzero(clipped))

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
        if has_gaps := missing.any():
            self.require_room_for_gaps()
            np.copyto(whole, floor, where=missing)
        clipped = (whole < floor) | (whole > ceiling)
        stored = np.clip(whole, floor, ceiling, out=whole).astype(self.dtype, copy=False)
        if self.blank is not None:
            blank = int(self.blank)
            stored[stored == blank] = blank + (1 if blank < high else -1)  # Or a value would become a gap.
            if has_gaps:
                np.copyto(stored, blank, where=missing)
        return stored, clipped

    def with_blank(self, blank: float | None) -> "Storage":
        """The same storage with a mark for missing values, if the type can hold that mark."""
        if blank is None or (self.is_integer and not (self.range[0] <= blank <= self.range[1])):
            return self
        return self if self.is_integer and blank % 1 else replace(self, blank=blank)

    def describe(self, stored: Array | LazyArray, **metadata: Any) -> tuple[Any, dict[str, Any]]:
        """The `data` and `metadata` of a record, for the numbers that were read from a file."""
        described = {"storage": self, "shape": stored.shape, **metadata}
        if isinstance(stored, LazyArray):
            return stored.map(self.decode, self.unscaled.dtype), described
        inexact = not Storage.of(np.complex128).holds(self) or (self.is_scaled and not self.is_integer)
        storage = replace(self, original=stored) if inexact else self
        return self.decode(stored), described | {"storage": storage}


def storage_of(part: Record) -> Storage:
    """How a part was stored or, once it is ready for a format's ``write``, how it is to be stored."""
    storage: Storage = part.metadata.get("storage") or Storage.of(part.data.dtype)
    return storage
