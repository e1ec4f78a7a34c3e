"""Checking numeric arguments."""

import math
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array, Shape


def finite_array(value: Any, argument: str) -> Array:
    """A floating or complex array, in single precision where that holds the input exactly."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{argument} must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "iufc":
        raise TypeError(f"{argument} must hold numbers, not {array.dtype}")
    if not array.size:
        raise ValueError(f"{argument} is empty")
    if np.ma.is_masked(value) or not np.isfinite(array).all():
        raise ValueError(f"{argument} must be finite, with no NaN or masked values")
    return array.astype(np.result_type(array.dtype, np.float32), copy=False)


def real_array(value: Any, argument: str, shape: Shape | None = None) -> Array:
    """A finite array in double precision, broadcast to the `shape` of x if that is given."""
    array = finite_array(value, argument)
    if array.dtype.kind == "c":
        raise TypeError(f"{argument} must be real, not complex")
    array = array.astype(np.float64, copy=False)
    try:
        return array if shape is None else np.broadcast_to(array, shape)
    except ValueError:
        raise ValueError(f"{argument} has the shape {array.shape}, which does not fit x's {shape}") from None


def non_negative(value: Any, argument: str, shape: Shape | None = None) -> Array:
    array = real_array(value, argument, shape)
    if (array < 0).any():
        raise ValueError(f"{argument} must be zero or more, not {array.min():g}")
    return array


def number_between(value: Any, argument: str, low: float, high: float = math.inf) -> float:
    """A real number strictly between the bounds."""
    is_number = isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)
    if not is_number or not low < value < high:
        bounds = f"above {low:g}" + (f" and below {high:g}" if high < math.inf else "")
        raise (ValueError if is_number else TypeError)(f"{argument} must be a number {bounds}, not {value!r}")
    return float(value)


def whole_number(value: Any, argument: str, least: int) -> int:
    is_whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    if not is_whole or value < least:
        error = ValueError if is_whole else TypeError
        raise error(f"{argument} must be a whole number, at least {least}, not {value!r}")
    return int(value)
