"""Denoising one array of a file, with the axes and the noise that the file and the settings give it."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from suredenoise import io
from suredenoise.api import analyze, estimate_noise
from suredenoise.batch.hints import through_time
from suredenoise.batch.settings import Settings
from suredenoise.batch.streaming import Streaming, streamed, with_alpha
from suredenoise.core.arrays import Array, Region
from suredenoise.core.layout import SHORTEST_AXIS, Layout, choose_layout
from suredenoise.core.threads import Runner
from suredenoise.io import FileError, LazyArray, ReadOptions, Record
from suredenoise.io.quiet import quiet
from suredenoise.noise import NoiseModel
from suredenoise.result import Result

_SPACE = "XYZN"


@dataclass(frozen=True)
class Selection:
    """The values of a record that are to be denoised: all but its alpha planes."""

    index: Region
    data: Any
    layout: Layout

    @property
    def axes(self) -> dict[str, Any]:
        """The arguments of `denoise` that give this layout. With no space, the short first axis stands in."""
        if not self.layout.space_axes:
            return {"axes": int(np.argmin(self.data.shape))}
        return {"axes": self.layout.space_axes, "channel_axis": self.layout.channel_axis}


@dataclass(frozen=True)
class Denoised:
    """One array of a file, and what became of it."""

    part: Record
    selection: Selection
    result: Result
    noise_source: str = ""
    notes: tuple[str, ...] = ()
    """What the command adds to the result's own notes."""

    @property
    def values(self) -> Any:
        """The part's new values, with its alpha planes."""
        part, data = self.part, self.result.data
        if self.result.removed == 0:
            return part.data  # floats cannot hold every 64-bit integer
        if not part.alpha:
            return data
        if isinstance(data, LazyArray):
            return with_alpha(data, part.data, part.axes.index("S"))
        values = part.data.astype(data.dtype)
        values[self.selection.index] = data
        return values


def select(part: Record, settings: Settings) -> Selection:
    letters, index = part.axes, [slice(None)] * part.data.ndim
    colour = letters.find("S")
    if part.alpha:
        index[colour] = slice(-part.alpha)
    data = part.data[*index] if part.alpha else part.data
    channel = settings.channel_axis
    if channel is None:
        channel = colour if colour >= 0 else None
    else:
        channel = choose_layout(data.shape, None, channel, tuple(letters)).channel_axis
    axes: Any = settings.axes
    if axes is None and letters.strip("?"):
        space = [axis for axis, letter in enumerate(letters) if letter in _SPACE and axis != channel]
        axes = [axis for axis in space if data.shape[axis] >= SHORTEST_AXIS] or space or None
    layout = choose_layout(data.shape, axes, channel, tuple(letters))
    return Selection(tuple(index), data, layout)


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


def _has_own_noise(part: Record, settings: Settings) -> bool:
    """Whether the file's error bars or variance give the noise. What the user says of it comes first."""
    return part.sigma is not None and bool(settings.table.sigma_columns or not settings.describes_noise)


def noise_arguments(part: Record, selection: Selection, settings: Settings) -> dict[str, Any]:
    """The `sigma` or `noise` with which to denoise a selection."""
    sigma = settings.sigma
    if _has_own_noise(part, settings):
        return {"sigma": part.sigma}
    if isinstance(sigma, tuple):
        return {"sigma": sigma[0] if len(sigma) == 1 else _per_channel(sigma, part, selection)}
    if plane := sigma or settings.variance:
        values = select(_companion(plane, ReadOptions(), settings), settings).data
        levels = partial(_noise_levels, plane, not sigma)
        return {
            "sigma": values.map(levels, np.dtype(float)) if isinstance(values, LazyArray) else levels(values)
        }
    if settings.gain is not None:
        return {"noise": NoiseModel.poisson(settings.gain, settings.read_noise, settings.baseline)}
    blank = selection
    if settings.noise_from:
        blank = select(_companion(settings.noise_from, settings.table, settings), settings)
    elif settings.noise_region is None and not (part.breaks and selection.layout.space):
        return {"noise": settings.noise}
    return {
        "noise": estimate_noise(blank.data[_region(blank.layout, settings)], settings.noise, **blank.axes)
    }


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


def transform_arguments(settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in ("wavelet", "levels", "mode", "shifts")}


def denoise_part(part: Record, settings: Settings, runner: Runner, streaming: Streaming) -> Denoised:
    selection = select(part, settings)
    noise = noise_arguments(part, selection, settings)
    lazy = isinstance(selection.data, LazyArray)
    axis = max(part.axes.find("N"), 0)
    edges = (0, *(part.breaks if axis in selection.layout.space_axes else ()), selection.data.shape[axis])

    def stretch(span: slice, runner: Runner) -> Result:
        region = (*[slice(None)] * axis, span)
        is_map = np.shape(noise.get("sigma", 0)) == selection.data.shape
        options = transform_arguments(settings) | selection.axes
        options |= {"sigma": noise["sigma"][region]} if is_map else noise
        options |= {"workers": runner.workers, "progress": runner.progress}
        run = streaming.analyze if lazy else analyze
        return run(selection.data[region], settings.method_named(settings.method), **options)

    with quiet():  # The library warns of data that is too short, and the result's notes say the same.
        results = runner.in_turn(stretch, list(itertools.starmap(slice, itertools.pairwise(edges))))
    result = results[0] if len(results) == 1 else _joined(results, axis)
    hint = None if settings.axes else through_time(selection.data, part.axes, selection.layout, result)
    source = part.sigma_name if _has_own_noise(part, settings) else ""
    return Denoised(part, selection, result, source, (hint,) if hint else ())


def _joined(results: list[Result], axis: int) -> Result:
    """One result for the stretches of a signal. Those too short to denoise keep all their noise."""
    lengths = [result.data.shape[axis] for result in results]
    main = results[int(np.argmax(lengths))]

    def mean(values: list[Any], untouched: Any) -> Any:
        return np.average(
            [untouched if value is None else value for value in values], axis=0, weights=lengths
        )

    joined = replace(
        main,
        data=np.concatenate([result.data for result in results], axis),
        removed=math.sqrt(mean([result.removed**2 for result in results], 0)),
        missing=sum(result.missing for result in results),
        notes=(*main.notes, f"{len(results)} stretches were denoised apart, because of long gaps in time."),
    )
    if main.risk is None:
        return joined
    variances = np.square(main.noise.sigma)
    low, high = mean([result.risk_interval for result in results], [variances.mean()] * 2).tolist()
    return replace(
        joined,
        risk=float(mean([result.risk for result in results], variances.mean())),
        risk_interval=(low, high),
        item_risks=mean([result.item_risks for result in results], variances),
        dof=sum(result.data.size if result.dof is None else result.dof for result in results),
    )
