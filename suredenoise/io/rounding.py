"""What storing would do to a record's values, measured before it is written."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from suredenoise.core.lazy_array import BLOCK_SAMPLES, loaded, runs
from suredenoise.io.conversion import plan
from suredenoise.io.encoded import encode
from suredenoise.io.record import FileError, Record
from suredenoise.io.storage import Storage, storage_of


@dataclass(frozen=True)
class Rounding:
    """How the values in a file would differ from those given, in their units."""

    mean_square: float = 0.0
    """The mean squared difference."""
    total_shift: float = 0.0
    """How far the total moves, as a signed share of the sum of magnitudes."""


def rounding(path: Path | str, record: Record, dtype: DTypeLike | None = None) -> tuple[Rounding, ...]:
    """What `write` would do to each part's values. It is nothing for floats and for tables.

    Clipping counts only under a `dtype`. The source's own range holds the truth, so overshoot is no loss.
    """
    planned = plan(Path(path), record, dtype)
    if planned.format.kind == "table":
        return (Rounding(),) * len(record.parts)
    pairs = zip(planned.record.parts, planned.gains, strict=True)
    return tuple(_measure(part.data, storage_of(part), gain, dtype is not None) for part, gain in pairs)


def holds_floats(path: Path | str, record: Record) -> bool:
    """Whether `write` would take this record with ``dtype="float32"``."""
    try:
        plan(Path(path), record, "float32")
    except FileError:
        return False
    return True


def _measure(data: Any, storage: Storage, gain: float, with_clipping: bool) -> Rounding:
    if not storage.is_integer:
        return Rounding()
    squares = shift = magnitude = count = 0.0
    for region in runs(data.shape, BLOCK_SAMPLES):
        values = loaded(data[region])
        given = np.asarray(values)
        local = storage.within(region, data.shape)
        written = np.asarray(local.decode(encode(values, local, gain)[0]))
        if not with_clipping:
            given = np.clip(given, *(end / gain for end in local.extremes))
        present = np.isfinite(given) & ~getattr(values, "mask", np.False_)
        if not present.all():
            given, written = given[present], written[present]
        difference = np.subtract(written if gain == 1 else written / gain, given, dtype=float).ravel()
        squares += np.square(difference).sum()
        shift += difference.sum()
        magnitude += np.abs(given, dtype=float).sum()
        count += difference.size
    return Rounding(float(squares / (count or 1)), float(shift / (magnitude or 1)))
