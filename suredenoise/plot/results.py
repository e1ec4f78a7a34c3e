"""The figure of one result."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure, SubFigure

from suredenoise.core.arrays import Array, energy
from suredenoise.core.containers import Contents, unwrap
from suredenoise.core.layout import Layout, choose_layout
from suredenoise.plot.labels import Labels, find_labels
from suredenoise.plot.noise import draw_noise
from suredenoise.plot.style import GREY, ORANGE, SERIES, new_figure, style
from suredenoise.plot.view import View, draw_signal, shared_limits
from suredenoise.result import Result

_WIDTH = 12
_NOISE_HEIGHT = 2.3


def result(
    noisy: Any,
    result: Result,
    *,
    title: str | None = None,
    names: Sequence[str] = (),
    positions: Any = None,
    positions_label: str = "",
    axes: Any = None,
    channel_axis: int | str | None = None,
) -> Figure:
    """Draw the input, the output and what was removed, above the noise against scale and against intensity.

    What was removed should look like noise alone. A batch shows its first three signals, a stack its middle
    plane, and complex data its magnitudes.

    Parameters
    ----------
    noisy
        The data that `analyze` was given.
    result
        What it returned.
    title
        Shown as it is, above a summary of the result.
    names
        Of the signals in a batch, for data that has no labels of its own.
    positions, positions_label
        The time or x of each sample of a signal, and what it is called, likewise.
    axes, channel_axis
        As given to `analyze`. Needed only if the shapes leave doubt, as for a square array of signals.

    Examples
    --------
    >>> import numpy as np, suredenoise as sd
    >>> noisy = np.sin(np.arange(1000) / 40) + np.random.default_rng(0).normal(0, 0.2, 1000)
    >>> figure = sd.plot.result(noisy, sd.analyze(noisy))
    >>> figure.savefig("result.png")  # doctest: +SKIP
    """
    if not isinstance(result, Result):
        raise TypeError(f"result must be what analyze returns, not {type(result).__name__}")
    contents, denoised = unwrap(noisy, "noisy"), unwrap(result.data).values
    if contents.values.shape != denoised.shape:
        raise ValueError(f"noisy must have the result's shape {denoised.shape}, not {contents.values.shape}")
    layout = _find_layout(contents, result, axes, channel_axis)
    view = View.of(layout, len(SERIES))
    before, after = view.take(contents.values), view.take(denoised)

    heights = [_WIDTH / 3 * view.aspect + 0.1 if view.is_image else 4.8] + [_NOISE_HEIGHT] * bool(
        layout.space
    )
    heading = "\n".join(filter(None, [None if title is None else str(title), _summary(result, layout)]))
    figure = new_figure(_WIDTH, sum(heights) + 0.9, heading)
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=[h + 0.3 for h in heights])[:, 0]
    if view.is_image:
        _draw_images(parts[0], view, before, after)
    else:
        labels = find_labels(noisy, view)
        if names:
            labels = replace(labels, names=[names[row] for row in view.rows])
        if positions is not None:
            labels = labels.at(np.asarray(positions), positions_label)
        _draw_signals(parts[0], labels, before, after)
    if layout.space:
        by_scale, by_intensity = parts[1].subplots(1, 2)
        draw_noise(by_scale, by_intensity, view, result.noise, after, before - after)
    return figure


def _summary(result: Result, layout: Layout) -> str:
    if not layout.space:
        return " ".join(result.notes)
    error = "" if result.risk is None else f"  ·  estimated error {math.sqrt(result.risk):.3g} rms"
    return f"{result.method}  ·  {result.noise.describe()}{error}"


def _find_layout(contents: Contents, result: Result, axes: Any, channel_axis: Any) -> Layout:
    """The layout that the arguments give, or else the first that fits the shape of the result's noise."""
    shape, noise = tuple(contents.values.shape), result.noise
    layouts = [
        choose_layout(
            shape, contents.default_axes if axes is None else axes, channel_axis, contents.axis_names
        )
    ]
    if result.risk is None and not result.bands and not np.any(noise.scale):
        return Layout(shape, (), None)
    if axes is None and channel_axis is None:
        for rows in itertools.combinations(range(len(shape)), len(noise.shape)):
            space = tuple(axis for axis in range(len(shape)) if axis not in rows)
            layouts += [Layout(shape, space, channel) for channel in (None, *rows)]
    for layout in layouts:
        if layout.space and layout.row_shape == noise.shape and layout.channels == noise.scale.shape[1]:
            return layout
    raise ValueError("axes and channel_axis must be those that analyze was given")


def _draw_images(part: SubFigure, view: View, before: Array, after: Array) -> None:
    removed, limits = before - after, shared_limits(before, after)
    powers = energy(removed[np.isfinite(removed)])
    reach = 3 * math.sqrt(powers.mean()) if powers.any() else 1
    panels = part.subplots(1, 3)
    view.draw_image(panels[0], before, limits, f"Input {view.name(view.rows[0])}")
    view.draw_image(panels[1], after, limits, "Output")
    if removed.dtype.kind == "c":
        view.draw_image(panels[2], removed, (0, reach), f"Removed (magnitude, 0 to {reach:.3g})")
    else:
        view.draw_image(panels[2], removed, (-reach, reach), f"Removed (±{reach:.3g})")


def _draw_signals(part: SubFigure, labels: Labels, before: Array, after: Array) -> None:
    columns = part.subplots(3, len(before), sharex="col", squeeze=False, height_ratios=[3, 3, 2]).T
    for index, (top, middle, bottom) in enumerate(columns):
        middle.sharey(top)
        draw_signal(top, before[index], GREY, labels.positions, 0.6)
        draw_signal(middle, after[index], SERIES[index], labels.positions, 1.1)
        draw_signal(bottom, before[index] - after[index], ORANGE, labels.positions, 0.5)
        names = ("", "", "") if index else ("Input", "Output", "Removed")
        style(top, labels.names[index] + " (magnitude)" * (before.dtype.kind == "c"), ylabel=names[0])
        style(middle, ylabel=names[1])
        style(bottom, xlabel=labels.axis, ylabel=names[2])
    part.align_ylabels()
