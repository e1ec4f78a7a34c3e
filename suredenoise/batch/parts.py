"""Denoising one array of a file, with the axes and the noise that the file and the settings give it."""

import itertools
import math
import warnings
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from suredenoise import io
from suredenoise.api import analyze, estimate_noise
from suredenoise.batch.settings import Settings
from suredenoise.batch.streaming import Streaming, streamed, with_alpha
from suredenoise.core.arrays import Array, Region
from suredenoise.core.layout import SHORTEST_AXIS, Layout, choose_layout
from suredenoise.core.threads import Runner
from suredenoise.io import FileError, LazyArray, ReadOptions, Record
from suredenoise.noise import NoiseModel
from suredenoise.result import Result

_SPACE = "XYZN"


@dataclass(frozen=True)
class View:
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


def view_of(part: Record, settings: Settings) -> View:
    letters, index = part.axes, [slice(None)] * part.data.ndim
    colour = letters.find("S")
    if part.alpha:
        index[colour] = slice(-part.alpha)
    data = part.data[*index] if part.alpha else part.data
    axes: Any = settings.axes
    if axes is None and letters.strip("?"):
        space = [axis for axis, letter in enumerate(letters) if letter in _SPACE]
        axes = [axis for axis in space if data.shape[axis] >= SHORTEST_AXIS] or space or None
    layout = choose_layout(data.shape, axes, colour if colour >= 0 else None, tuple(letters))
    return View(tuple(index), data, layout)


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


def noise_arguments(part: Record, view: View, settings: Settings) -> dict[str, Any]:
    """The `sigma` or `noise` with which to denoise a view."""
    sigma = settings.sigma
    if part.sigma is not None:
        return {"sigma": part.sigma}
    if isinstance(sigma, tuple):
        return {"sigma": sigma[0] if len(sigma) == 1 else _per_channel(sigma, part, view)}
    if plane := sigma or settings.variance:
        values = view_of(_companion(plane, ReadOptions(), settings), settings).data
        levels = partial(_noise_levels, plane, not sigma)
        return {
            "sigma": values.map(levels, np.dtype(float)) if isinstance(values, LazyArray) else levels(values)
        }
    if settings.gain is not None:
        return {"noise": NoiseModel.poisson(settings.gain, settings.read_noise, settings.baseline)}
    quiet = view
    if settings.noise_from:
        quiet = view_of(_companion(settings.noise_from, settings.table, settings), settings)
    elif settings.noise_region is None and not (part.breaks and view.layout.space):
        return {"noise": settings.noise}
    return {
        "noise": estimate_noise(quiet.data[_region(quiet.layout, settings)], settings.noise, **quiet.axes)
    }


def _per_channel(sigma: tuple[float, ...], part: Record, view: View) -> Array:
    axis = view.layout.channel_axis
    if axis is None:
        axis = part.axes.index("C") if "C" in part.axes else (view.layout.item_axes or (None,))[-1]
    if axis is None or view.data.shape[axis] != len(sigma):
        count = 1 if axis is None else view.data.shape[axis]
        raise FileError(f"--sigma has {len(sigma)} values, for {count} channel(s) or column(s)")
    return np.reshape(sigma, [-1 if other == axis else 1 for other in range(view.data.ndim)])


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


def denoise_part(
    part: Record, settings: Settings, runner: Runner, streaming: Streaming
) -> tuple[Any, View, Result]:
    """The part's new values, the view that was denoised, and its result."""
    view = view_of(part, settings)
    noise = noise_arguments(part, view, settings)
    lazy = isinstance(view.data, LazyArray)
    edges = (0, *part.breaks, len(view.data))

    def stretch(rows: slice, runner: Runner) -> Result:
        given = (
            {"sigma": noise["sigma"][rows]} if np.shape(noise.get("sigma", 0)) == view.data.shape else noise
        )
        options = transform_arguments(settings) | view.axes | given
        return (streaming.analyze if lazy else analyze)(
            view.data[rows], settings.method, workers=runner.workers, progress=runner.progress, **options
        )

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "data of shape")  # the result's notes say the same
        results = runner.in_turn(stretch, list(itertools.starmap(slice, itertools.pairwise(edges))))
    result = results[0] if len(results) == 1 else _joined(results)
    if result.removed == 0:
        return part.data, view, result  # floats cannot hold every 64-bit integer
    if not part.alpha:
        return result.data, view, result
    if lazy:
        return with_alpha(result.data, part.data, part.axes.index("S")), view, result
    values = part.data.astype(result.data.dtype)
    values[view.index] = result.data
    return values, view, result


def _joined(results: list[Result]) -> Result:
    """One result for the stretches of a signal. Those too short to denoise keep all their noise."""
    lengths = [len(result.data) for result in results]
    main = results[int(np.argmax(lengths))]

    def mean(values: list[Any], untouched: Any) -> Any:
        return np.average(
            [untouched if value is None else value for value in values], axis=0, weights=lengths
        )

    joined = replace(
        main,
        data=np.concatenate([result.data for result in results]),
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
