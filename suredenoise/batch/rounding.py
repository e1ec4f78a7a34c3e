"""Keeping integers where rounding does no harm, and counting it in the error that is reported."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from suredenoise import io
from suredenoise.batch.parts import Denoised
from suredenoise.io import FileError, Record, Rounding
from suredenoise.io.storage import storage_of
from suredenoise.result import Result

_MOST_SHIFT = 0.01
"""Of the total."""
_SLIGHT = 0.01
"""Of the error that is left."""
_LARGE_GAIN = 10
"""In decibels."""
_ABOVE_STEPS = 1.5
"""Noise under this many times the variance of rounding is only the steps of the input's own integers."""


def allow_for_rounding(
    target: Path, record: Record, done: list[Denoised], dtype: str | None
) -> tuple[str | None, list[Result], tuple[str, ...]]:
    """The type in which to store a denoised record, each part's result once it is stored, and what to say."""
    results = [part.result for part in done]
    if dtype is None and all(map(_dwarfs_rounding, done)):
        return None, results, ()
    effects = io.rounding(target, record, dtype)
    harms = [harm for pair in zip(done, effects, strict=True) if (harm := _harm(*pair))]
    if dtype or not harms:
        return dtype, [_rounded(*pair) for pair in zip(results, effects, strict=True)], ()
    if not io.holds_floats(target, record):
        raise FileError(
            f"rounding to integers would {harms[0]}, and this format holds no floats; "
            f"give -o a name that ends in .tif or .npy, or round with --dtype {storage_of(record).name}"
        )
    return "float32", results, ("The output holds float32, since integers would lose much of the result.",)


def _step(done: Denoised) -> float:
    """Between the values that the input can store. Each frame of a series may have its own."""
    return float(np.max(np.abs(storage_of(done.part).scale)))


def _dwarfs_rounding(done: Denoised) -> bool:
    """Whether half a step, the most that rounding can do, is too little to be worth measuring."""
    result, most = done.result, _step(done) / 2
    if not (result.risk and isinstance(result.data, np.ndarray) and storage_of(done.part).is_integer):
        return False
    return most**2 < _SLIGHT * result.risk and bool(most < _MOST_SHIFT * abs(result.data.mean()))


def _harm(done: Denoised, effect: Rounding) -> str | None:
    result, step = done.result, _step(done)
    if abs(effect.total_shift) >= _MOST_SHIFT:
        return f"move the total by {effect.total_shift:+.1%}"
    if result.risk and result.gain and result.gain >= _LARGE_GAIN:
        lost = 10 * math.log10(1 + effect.mean_square / result.risk)
        before = result.risk * 10 ** (result.gain / 10)
        if lost >= result.gain / 2 and before > _ABOVE_STEPS * step**2 / 12:
            return f"give back {lost:.0f} dB of a gain of {result.gain:.0f}"
    return None


def _rounded(result: Result, effect: Rounding) -> Result:
    """Rounding gives back a share of what was removed, and with it that share of the gain.

    So the error grows by the variance of rounding where changes are large, and where they are all under half
    a step, it is the input's again.
    """
    if not (result.risk and result.risk_interval and result.gain is not None and effect.mean_square):
        return result
    before = result.risk * 10 ** (result.gain / 10)
    removed = min(result.removed**2, before)  # Any more is a spike or a floor, which does not come back.
    given_back = min(effect.mean_square, removed)
    added = effect.mean_square - given_back + (given_back and given_back / removed * (before - result.risk))
    low, high = result.risk_interval
    return replace(
        result,
        risk=result.risk + added,
        risk_interval=(max(low + added, 0), high + added),
        item_risks=np.maximum(np.add(result.item_risks, added), 0),
    )
