"""One level along one axis, with the low and the high half interleaved.

In that order both directions are a product with a banded matrix. BLAS takes it a block at a time, along any
axis, several times as fast as PyWavelets' loops. The values are those of PyWavelets, to rounding.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
import pywt

from suredenoise.core.arrays import Array, along
from suredenoise.core.geometry import round_up
from suredenoise.transform.wavelets import Wavelet

_LEAST_BLOCK = 8
_MANY_LINES = 8


def split(x: Array, axis: int, wavelet: Wavelet, mode: str) -> Array:
    """`pywt.dwt` along an axis that is counted from the end, as low, high, low, high and so on."""
    if mode != "symmetric":
        halves = pywt.dwt(np.ascontiguousarray(x.swapaxes(axis, -1)), wavelet.native, mode)
        return np.stack(halves, axis=-1).reshape(*halves[0].shape[:-1], -1).swapaxes(axis, -1)
    length, matrix = x.shape[axis], _band(wavelet, x.dtype, False)
    count = (length + wavelet.taps - 1) // 2 * 2
    before, after = _mirrored(length, wavelet.taps - 2, _room(x, axis, count, matrix))
    leading: Any = (slice(None),) * (x.ndim + axis)
    return _product([x[*leading, before], x, x[*leading, after]], axis, count, matrix)


def merge(both: Array, axis: int, wavelet: Wavelet, mode: str) -> Array:
    """`pywt.idwt` of what `split` gives."""
    if mode == "periodization":
        halves = (np.ascontiguousarray(both.swapaxes(axis, -1)[..., start::2]) for start in (0, 1))
        line: Array = pywt.idwt(*halves, wavelet.native, mode)
        return line.swapaxes(axis, -1)
    matrix, count, shape = (
        _band(wavelet, both.dtype, True),
        both.shape[axis] - wavelet.taps + 2,
        [*both.shape],
    )
    shape[axis] = _room(both, axis, count, matrix) - shape[axis]
    return _product([both, np.zeros(shape, both.dtype)], axis, count, matrix)


@lru_cache(maxsize=128)
def _band(wavelet: Wavelet, dtype: np.dtype[Any], inverse: bool) -> Array:
    """From a window of inputs to a block of outputs. Windows overlap by no more than a block."""
    taps, block = wavelet.taps, round_up(max(wavelet.taps - 2, 1), _LEAST_BLOCK)
    pair = np.array(wavelet.filters[2:] if inverse else wavelet.filters[:2])
    # What two neighbouring outputs take from `taps` inputs.
    weights = pair.reshape(2, -1, 2)[:, ::-1].swapaxes(0, 1).reshape(taps, 2) if inverse else pair.T[::-1]
    matrix = np.zeros((block + taps - 2, block), dtype)
    for at in range(0, block, 2):
        matrix[at : at + taps, at : at + 2] = weights
    return matrix


@lru_cache(maxsize=1024)
def _mirrored(length: int, margin: int, room: int) -> tuple[Array, Array]:
    """The places of the samples that go before and after a line, to fill `room`."""
    before, after = (np.arange(*ends) % (2 * length) for ends in ((-margin, 0), (length, room - margin)))
    return np.minimum(before, 2 * length - 1 - before), np.minimum(after, 2 * length - 1 - after)


def _goes_by_line(x: Array, axis: int) -> bool:
    """Whether a row has too few lines to make a matrix of their windows. Other rows have no say in it."""
    return axis == -1 and x.size < _MANY_LINES * len(x) * x.shape[-1]


def _room(x: Array, axis: int, count: int, matrix: Array) -> int:
    """The inputs for whole blocks that hold `count` outputs."""
    window, block = matrix.shape
    return int(round_up(count, block * (1 + _goes_by_line(x, axis))) + window - block)


def _product(parts: list[Array], axis: int, count: int, matrix: Array) -> Array:
    """The first `count` outputs along an axis, for the inputs that `parts` make end to end."""
    (window, block), shape, size = matrix.shape, [*parts[0].shape], matrix.itemsize
    shape[axis] = room = sum(part.shape[axis] for part in parts)
    x = np.concatenate(parts, axis, np.empty(shape, matrix.dtype))
    shape[axis] = length = room - window + block
    out, blocks = np.empty(shape, x.dtype), length // block

    def view(of: Array, form: tuple[int, ...], strides: tuple[int, ...]) -> Array:
        return np.ndarray(form, of.dtype, of, 0, strides)

    if axis < -1:
        step = x.strides[axis]
        width = step // size
        windows = view(
            x, (math.prod(shape[:axis]), blocks, window, width), (room * step, block * step, step, size)
        )
        np.matmul(matrix.T, windows, out.reshape(-1, blocks, block, width))
    elif _goes_by_line(x, axis):
        # BLAS takes no rows that overlap, so the even and the odd blocks go apart.
        form, steps = (x.size // room, 2, blocks // 2), (block * size, 2 * block * size, size)
        windows = view(x, (*form, window), (room * size, *steps))
        np.matmul(windows, matrix, view(out, (*form, block), (length * size, *steps)))
    else:
        form = len(x), blocks, x.size // room // len(x)
        windows = view(x, (*form, window), (x.strides[0], block * size, room * size, size))
        np.matmul(windows, matrix, out.reshape(len(x), -1, blocks, block).swapaxes(1, 2))
    return along(out, axis, None, count)
