"""Compiling kernels with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """For a function that Python calls. Its code is cached on disk, if there is anywhere to write."""
    try:
        return cast(Function, njit(function, cache=True, **_OPTIONS))
    except RuntimeError:
        return cast(Function, njit(function, **_OPTIONS))


def inlined(function: Function) -> Function:
    """For a function that only kernels call."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))
