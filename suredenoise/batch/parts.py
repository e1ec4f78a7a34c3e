"""Denoising one array of a file, or the same array of several files as one stack."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suredenoise.api import analyze, analyze_each
from suredenoise.batch.given_noise import has_own_noise, noise_arguments
from suredenoise.batch.hints import through_time
from suredenoise.batch.selection import Selection, require_items, select
from suredenoise.batch.settings import Settings
from suredenoise.batch.streaming import Streaming, with_alpha
from suredenoise.core.layout import Layout
from suredenoise.core.threads import Runner
from suredenoise.io import LazyArray, Record
from suredenoise.io.quiet import quiet
from suredenoise.noise import NoiseModel
from suredenoise.result import Result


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


def denoise_part(part: Record, settings: Settings, runner: Runner, streaming: Streaming) -> Denoised:
    selection = select(part, settings)
    if settings.joint:
        require_items(selection)
    run = streaming.analyze if isinstance(selection.data, LazyArray) else analyze
    noise = noise_arguments(part, selection, settings)
    (result,) = _by_stretch(lambda *a, **k: [run(*a, **k)], part, selection, noise, settings, runner)
    return _denoised(part, selection, result, settings)


def denoise_alike(parts: list[Record], settings: Settings, runner: Runner) -> list[Denoised]:
    """Arrays in memory that have the same shape, axes and stretches, in one pass through the pipeline."""
    selections = [select(part, settings) for part in parts]
    first, layout = parts[0], selections[0].layout
    data = _stacked([selection.data for selection in selections])
    channel = None if layout.channel_axis is None else layout.channel_axis + 1
    together = Selection((), data, Layout(data.shape, tuple(a + 1 for a in layout.space_axes), channel))
    sigma = _stacked([part.sigma for part in parts]) if has_own_noise(first, settings) else None
    stack = replace(first, data=data, axes="?" + first.axes, sigma=sigma)
    noise = noise_arguments(stack, together, settings)
    if np.ndim(noise.get("sigma", 0)) == data.ndim - 1:  # a file of levels, which serves each of them
        noise = {"sigma": np.broadcast_to(noise["sigma"], data.shape)}
    if settings.noise_from and "noise" in noise and np.size(noise["noise"].sigma) > layout.channels:
        noise = {"noise": NoiseModel.concatenate([noise["noise"]] * len(parts))}  # one for each file's items
    results = _by_stretch(analyze_each, stack, together, noise, settings, runner)
    return [_denoised(*each, settings) for each in zip(parts, selections, results, strict=True)]


def _stacked(arrays: list[Any]) -> Any:
    # numpy.ma is slow to import, so it is not asked.
    return (np.ma.stack if any(hasattr(array, "mask") for array in arrays) else np.stack)(arrays)


def _denoised(part: Record, selection: Selection, result: Result, settings: Settings) -> Denoised:
    is_free = not (settings.axes or settings.joint)
    hint = through_time(selection.data, part.axes, selection.layout, result) if is_free else None
    source = part.sigma_name if has_own_noise(part, settings) else ""
    return Denoised(part, selection, result, source, (hint,) if hint else ())


def _by_stretch(
    run: Callable[..., list[Result]],
    part: Record,
    selection: Selection,
    noise: dict[str, Any],
    settings: Settings,
    runner: Runner,
) -> list[Result]:
    """What `run` gives for each file, with the stretches between long gaps in time denoised apart."""
    axis = max(part.axes.find("N"), 0)
    edges = (0, *(part.breaks if axis in selection.layout.space_axes else ()), selection.data.shape[axis])

    def stretch(span: slice, runner: Runner) -> list[Result]:
        region = (*[slice(None)] * axis, span)
        is_map = np.shape(noise.get("sigma", 0)) == selection.data.shape
        options = settings.arguments | selection.axes
        options |= noise | ({"sigma": noise["sigma"][region]} if is_map else {})
        options |= {"workers": runner.workers, "progress": runner.progress}
        return run(selection.data[region], settings.method_named(settings.method), **options)

    with quiet():  # The library warns of data that is too short, and the result's notes say the same.
        stretches = runner.in_turn(stretch, list(itertools.starmap(slice, itertools.pairwise(edges))))
    if len(stretches) == 1:
        return stretches[0]
    return [_joined(list(results), axis - len(part.axes)) for results in zip(*stretches, strict=True)]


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
    if main.spikes is not None:
        masks = [np.zeros(each.data.shape, bool) if each.spikes is None else each.spikes for each in results]
        joined = replace(joined, spikes=np.concatenate(masks, axis))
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
