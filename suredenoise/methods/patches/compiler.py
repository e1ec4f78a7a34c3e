"""Compiling kernels with Numba, and keeping their code on disk."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _digest(function: Callable[..., Any]) -> str:
    """Of all the source files in a function's package."""
    folder = files(function.__module__.rpartition(".")[0])
    sources = sorted(each.read_bytes() for each in folder.iterdir() if each.name.endswith(".py"))
    return hashlib.sha256(b"".join(sources)).hexdigest()


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, made to compile again whenever it is in doubt.

    Numba's own watches only the kernel's file, and not those of the functions that the kernel inlines.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._sources = _digest(function)

    def _index_key(self, *arguments: Any) -> Any:
        return super()._index_key(*arguments), self._sources

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):  # The disk is full, or the index is damaged and cannot be replaced.
            super().save_overload(*arguments)


def kernel(function: Function) -> Function:
    """For a function that Python calls. Its code is cached on disk, if there is anywhere to write."""
    compiled = njit(function, **_OPTIONS)
    with suppress(RuntimeError, OSError):
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """For a function that only kernels call."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))
