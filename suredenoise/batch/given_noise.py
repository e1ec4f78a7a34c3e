"""What the file and the options say about the noise, as arguments of `analyze`."""

from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from suredenoise import io
from suredenoise.api import estimate_noise
from suredenoise.batch.selection import Selection, select
from suredenoise.batch.settings import Settings
from suredenoise.batch.streaming import streamed
from suredenoise.core.arrays import Array, Region
from suredenoise.core.layout import SHORTEST_AXIS, Layout
from suredenoise.io import FileError, LazyArray, ReadOptions, Record
from suredenoise.noise import NoiseModel


def read_like(part: Record, options: ReadOptions) -> ReadOptions:
    """The options for a table that goes with a signal. Noise alone does not show which way its series run."""
    if options.axes or "N" not in part.axes:
        return options
    return replace(options, axes=(int(part.axes.endswith("CN")),))


def _companion(path: Path, options: ReadOptions, settings: Settings) -> Record:
    return _read_once(path, streamed(options, settings), path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _read_once(path: Path, options: ReadOptions, _modified: int) -> Record:
    """The time is in the key because a cluster's workers outlive the command."""
    try:
        return io.read(path, options)
    except FileError as error:
        raise FileError(f"{path}: {error}") from error


def _noise_levels(plane: Path, is_variance: bool, values: Array) -> Array:
    levels: Array = np.ma.filled(values.astype(float), np.nan)
    if np.any(levels < 0):
        raise FileError(f"{plane} holds negative values, so it gives no noise level")
    return np.sqrt(levels) if is_variance else levels


def has_own_noise(part: Record, settings: Settings) -> bool:
    """Whether the file's error bars or variance give the noise. What the user says of it comes first."""
    return part.sigma is not None and bool(settings.table.sigma_columns or not settings.describes_noise)


def noise_arguments(part: Record, selection: Selection, settings: Settings) -> dict[str, Any]:
    """The `sigma` or `noise` with which to denoise a selection."""
    sigma = settings.sigma
    if has_own_noise(part, settings):
        return {"sigma": part.sigma}
    if isinstance(sigma, tuple):
        level = sigma[0] if len(sigma) == 1 else _per_channel(sigma, part, selection)
        return {"sigma": level, "noise": settings.noise}
    if plane := sigma or settings.variance:
        values = select(_companion(plane, read_like(part, ReadOptions()), settings), settings).data
        levels = partial(_noise_levels, plane, not sigma)
        return {
            "sigma": values.map(levels, np.dtype(float)) if isinstance(values, LazyArray) else levels(values)
        }
    if settings.gain is not None:
        return {"noise": NoiseModel.poisson(settings.gain, settings.read_noise, settings.baseline)}
    if path := settings.noise_from:
        return {
            "noise": _model_from(path, read_like(part, settings.table), settings, path.stat().st_mtime_ns)
        }
    if settings.noise_region is None and not (part.breaks and selection.layout.space):
        return {"noise": settings.noise}
    return {"noise": _measured(selection, settings.noise, settings)}


def is_saved_model(path: Path) -> bool:
    return path.suffix.lower() == ".json"


@lru_cache(maxsize=2)
def _model_from(path: Path, options: ReadOptions, settings: Settings, _modified: int) -> NoiseModel:
    if is_saved_model(path):
        return NoiseModel.load(path)
    blank = select(_companion(path, options, settings), settings)
    # In a signal "auto" spares all that could be content, and this one has none.
    is_signal = len(blank.layout.space) == 1
    return _measured(blank, "colored" if is_signal and settings.noise == "auto" else settings.noise, settings)


def _measured(blank: Selection, kind: str, settings: Settings) -> NoiseModel:
    return estimate_noise(blank.data[_region(blank.layout, settings)], kind, **blank.axes)


def _per_channel(sigma: tuple[float, ...], part: Record, selection: Selection) -> Array:
    axis = selection.layout.channel_axis
    if axis is None:
        axis = part.axes.index("C") if "C" in part.axes else (selection.layout.item_axes or (None,))[-1]
    if axis is None or selection.data.shape[axis] != len(sigma):
        count = 1 if axis is None else selection.data.shape[axis]
        raise FileError(f"--sigma has {len(sigma)} values, for {count} channel(s) or column(s)")
    return np.reshape(sigma, [-1 if other == axis else 1 for other in range(selection.data.ndim)])


def _region(layout: Layout, settings: Settings) -> Region:
    items = tuple(slice(None) for _ in layout.items)
    if settings.noise_region is None:
        return layout.region(items)
    spans = tuple(slice(*span) for span in settings.noise_region)
    lengths = [len(range(length)[span]) for length, span in zip(layout.space, spans, strict=False)]
    if len(spans) != len(layout.space) or min(lengths) < 2 or max(lengths) < SHORTEST_AXIS:
        raise FileError(
            f"--noise-region needs a START:STOP of {SHORTEST_AXIS} or more for each axis of {layout.space}"
        )
    return layout.region(items, spans)
