"""The figure of one result."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure, SubFigure

from suredenoise.core.arrays import Array, energy
from suredenoise.core.containers import Contents, unwrap
from suredenoise.core.layout import Layout, choose_layout
from suredenoise.plot.components import components_height, draw_components
from suredenoise.plot.images import Shown, shared_limits
from suredenoise.plot.labels import Labels, find_labels
from suredenoise.plot.noise import draw_noise
from suredenoise.plot.signals import INPUT, draw_signals, draw_spectra, key, mark_spikes, mark_zoom, zoom_of
from suredenoise.plot.style import ORANGE, SERIES, Part, stacked, style
from suredenoise.plot.view import View
from suredenoise.result import Result

_WIDTH = 12
_NOISE_HEIGHT = 2.5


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

    What was removed should look like noise alone. Signals get a zoom and their spectra, and a large image a
    crop with every pixel, both where the detail is densest. A batch shows its first three signals, a stack
    the middle plane of its two longest axes, and complex data its magnitudes. With ``joint``, the
    components that the items share are drawn too, and with ``despike`` the spikes are marked.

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
        The result has them. If they are given, they are checked against it.

    Examples
    --------
    >>> import numpy as np, suredenoise as sd
    >>> noisy = np.sin(np.arange(1000) / 40) + np.random.default_rng(0).normal(0, 0.2, 1000)
    >>> figure = sd.plot.result(noisy, sd.analyze(noisy))
    >>> figure.savefig("result.png")  # doctest: +SKIP
    """
    if not isinstance(result, Result):
        raise TypeError(f"result must be what analyze returns, not {type(result).__name__}")
    contents = unwrap(noisy, "noisy", axes=result.axes or None)
    denoised = unwrap(result.data, like=contents).values
    if contents.values.shape != denoised.shape:
        raise ValueError(f"noisy must have the result's shape {denoised.shape}, not {contents.values.shape}")
    layout = _layout_of(contents, result, axes, channel_axis)
    view = View.of(layout, len(SERIES))
    before, after = view.take(contents.values), view.take(denoised)

    spikes, noise_removed = view.marked(result.spikes), before - after
    for row, at in zip(noise_removed, spikes, strict=True):  # They would swamp what is measured on it.
        steps = np.array([[span.step] for span in view.whole])
        row[tuple(at[:, (at % steps == 0).all(axis=0)] // steps)] = np.nan

    parts: list[Part] = []
    labels = None
    if view.is_image:
        picture = Shown.of(view, denoised)
        draw = partial(
            _draw_images,
            picture,
            picture.take(contents.values),
            picture.take(denoised),
            noise_removed,
            spikes,
        )
        parts.append((_WIDTH / 3 * sum(picture.aspects) + 0.3, draw))
    else:
        labels = find_labels(noisy, contents, view, names, positions, positions_label)
        parts.append((7 if len(before) == 1 else 8, partial(_draw_signals, labels, before, after, spikes)))
    if result.singular_values is not None:
        parts.append((components_height(result, view), partial(draw_components, result, view, labels)))
    if layout.space:
        parts.append((_NOISE_HEIGHT, partial(draw_noise, view, result.noise, after, noise_removed)))
    heading = "\n".join(filter(None, [None if title is None else str(title), _summary(result, layout)]))
    return stacked(_WIDTH, parts, heading)


def _summary(result: Result, layout: Layout) -> str:
    if not layout.space:
        return " ".join(result.notes)
    error = "" if result.risk is None else f"  ·  estimated error {math.sqrt(result.risk):.3g} rms"
    told = result.summary()
    more = "  ·  ".join(f"{topic}: {told[topic]}" for topic in ("joint", "spikes") if topic in told)
    return f"{result.method}  ·  {result.noise.describe()}{error}\n{more}".rstrip()


def _layout_of(contents: Contents, result: Result, axes: Any, channel_axis: Any) -> Layout:
    layout = Layout(tuple(contents.values.shape), result.axes, result.channel_axis)
    is_stated = axes is not None or channel_axis is not None
    if is_stated and layout.space:
        stated = contents.default_axes if axes is None else axes
        if choose_layout(layout.shape, stated, channel_axis, contents.axis_names) != layout:
            raise ValueError("axes and channel_axis must be those that analyze was given")
    return layout


def _draw_images(
    picture: Shown,
    before: list[Array],
    after: list[Array],
    noise: Array,
    spikes: list[Array],
    part: SubFigure,
) -> None:
    removed, limits = list(map(np.subtract, before, after)), shared_limits(before[0], after[0])
    powers = energy(noise[np.isfinite(noise)])
    reach = 3 * math.sqrt(powers.mean()) if powers.any() else 1
    panels = part.subplots(len(before), 3, squeeze=False, height_ratios=picture.aspects).T
    picture.draw(panels[0], before, limits, f"Input {picture.view.name(picture.view.rows[0])}")
    picture.draw(panels[1], after, limits, "Output")
    if removed[0].dtype.kind == "c":
        picture.draw(panels[2], removed, (0, reach), f"Removed (magnitude, 0 to {reach:.3g})")
    else:
        picture.draw(
            panels[2], removed, (-reach, reach), f"Removed (±{reach:.3g})" if powers.any() else "Removed"
        )
    picture.mark(panels[2], np.hstack(spikes))


def _draw_signals(labels: Labels, before: Array, after: Array, spikes: list[Array], part: SubFigure) -> None:
    count = len(before)
    rows = [["whole"] * 2, ["removed"] * 2, ["zoom", "spectra"]]
    if count > 1:
        rows = [["whole"], ["removed"], ["zoom"], ["spectra"]]
    mosaic = [[f"{name} {index}" for index in range(count) for name in row] for row in rows]
    panels = part.subplot_mosaic(mosaic, height_ratios=[5, 2, 4, 4][: len(rows)])  # type: ignore[arg-type]
    for index, name in enumerate(labels.names):
        whole, removed, zoom, spectra = (
            panels[f"{n} {index}"] for n in ("whole", "removed", "zoom", "spectra")
        )
        versions, span = [(before[index], INPUT), (after[index], SERIES[index])], zoom_of(after[index])
        removed.sharex(whole)
        whole.tick_params(labelbottom=False)
        whole.xaxis.get_offset_text().set_visible(False)
        draw_signals(whole, versions, labels)
        mark_zoom(whole, span, labels)
        draw_signals(removed, [(before[index] - after[index], ORANGE)], labels)
        draw_signals(zoom, versions, labels, span)
        draw_spectra(spectra, versions, labels)
        style(whole, name + " (magnitude)" * (before.dtype.kind == "c"))
        style(removed, "Removed", labels.axis)
        style(zoom, "Zoom on the shaded part", labels.axis)
        keys = {"Input": key(INPUT), "Output": key(SERIES[index])}
        if len(at := spikes[index][0]):
            keys["Spike"] = mark_spikes(whole, before[index], at, labels)
            mark_spikes(zoom, before[index], at[(span.start <= at) & (at < span.stop)], labels)
        spectra.legend(keys.values(), keys, loc="lower left", frameon=False, fontsize=8)
