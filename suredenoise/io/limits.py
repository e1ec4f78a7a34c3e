"""Telling whether a file would fit in memory, before it is decoded."""

import math
import os
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from suredenoise.core.lazy_array import loaded
from suredenoise.io.record import FileError, ReadOptions, Record

LIMIT_VARIABLE = "SUREDENOISE_MEMORY_GB"
_WORKING_COPIES = 4
_TABLE_COPIES = 12
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class TooLarge(FileError):
    """A file declares more data than can be denoised in memory."""


def memory_limit() -> float:
    """The bytes that one file may need."""
    if not (setting := os.environ.get(LIMIT_VARIABLE)):
        return _machine_memory()
    try:
        return float(setting) * 1e9
    except ValueError:
        raise FileError(f"{LIMIT_VARIABLE} must be a number of gigabytes, not {setting!r}") from None


def require_memory(arrays: Iterable[tuple[Sequence[int], DTypeLike]]) -> None:
    """Raise `TooLarge` unless arrays of these shapes and types fit, with room to denoise the largest."""
    stored, _, needed = _sizes(arrays)
    _require(stored, needed)


def in_memory(record: Record) -> Record:
    """The record with any lazy values read, if they fit."""
    arrays = [part.data for part in record.parts]
    if all(isinstance(data, np.ndarray) for data in arrays):
        return record
    require_memory((data.shape, data.dtype) for data in arrays)
    return record.with_data(*map(loaded, arrays))


def should_stream(arrays: Iterable[tuple[Sequence[int], DTypeLike]], options: ReadOptions) -> bool:
    """Whether arrays of these shapes and types stay on disk. Half the memory is left to other programs."""
    _, floats, needed = _sizes(arrays)
    return floats > options.lazy_above or needed > memory_limit() / 2


def _sizes(arrays: Iterable[tuple[Sequence[int], DTypeLike]]) -> tuple[int, int, int]:
    """The bytes as stored, as floats, and at the peak of denoising in memory."""
    sizes = [(math.prod(map(int, shape)), np.dtype(dtype)) for shape, dtype in arrays]
    stored = sum(count * dtype.itemsize for count, dtype in sizes)
    floats = [count * np.result_type(dtype, np.float32).itemsize for count, dtype in sizes]
    return stored, sum(floats), stored + sum(floats) + (_WORKING_COPIES - 1) * max(floats, default=0)


def require_table_memory(size: int) -> None:
    """Raise `TooLarge` unless a table of `size` bytes of text can be parsed."""
    _require(size, _TABLE_COPIES * size)


def _require(stored: int, needed: int) -> None:
    if needed > (limit := memory_limit()):
        raise TooLarge(
            f"the file declares {stored / 1e9:.3g} GB of data, which needs about {needed / 1e9:.3g} GB of "
            f"memory to denoise; the limit is {limit / 1e9:.3g} GB (set {LIMIT_VARIABLE} to change it)"
        )


@cache
def _machine_memory() -> int:
    if sys.platform == "win32":
        import ctypes

        kilobytes = ctypes.c_ulonglong()
        ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kilobytes))
        return kilobytes.value * 1024 or sys.maxsize
    import resource

    limits = [
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        resource.getrlimit(resource.RLIMIT_AS)[0],
    ]
    for file in map(Path, _CONTAINER_LIMITS):
        if file.exists() and (text := file.read_text().strip()).isdecimal():
            limits.append(int(text))
    return min(limit for limit in limits if limit > 0)
