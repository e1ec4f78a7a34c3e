"""The figures of a comparison."""

import itertools
import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D

from suredenoise.core.arrays import Array
from suredenoise.core.containers import unwrap
from suredenoise.engine.curves import SureCurve, sure_curves
from suredenoise.plot.compared import Compared
from suredenoise.plot.images import Shown, shared_limits
from suredenoise.plot.labels import Labels, find_labels
from suredenoise.plot.signals import INPUT, Version, draw_signals, draw_spectra, key, mark_zoom, zoom_of
from suredenoise.plot.style import BLUE, INK, ORANGE, SERIES, Part, new_figure, stacked, style
from suredenoise.plot.text import literal
from suredenoise.plot.view import View

_WIDTH = 13
_MOST_IMAGES_ACROSS = 4
_MOST_LEVELS_ACROSS = 6
_CHOSEN: dict[str, Any] = {
    "marker": "o",
    "markersize": 6,
    "markeredgecolor": "white",
    "linestyle": "",
    "zorder": 3,
}
_UNIVERSAL: dict[str, Any] = {"color": ORANGE, "linestyle": "--", "linewidth": 1.2}
_ACROSS, _UP = "Threshold / σ", "SURE per coefficient / σ²"


def comparison(
    table: Compared | Mapping[str, Compared],
    *,
    title: str | None = None,
    names: Sequence[str] = (),
    positions: Any = None,
    positions_label: str = "",
) -> Figure:
    """Draw each method's output, and each level's SURE curve with the SURE and universal thresholds marked.

    Signals get a zoom and their spectra, and a large image a crop with every pixel. A batch shows its first
    signal, and a stack its middle plane. The curves are those of that item's first channel, after
    decorrelation. The scores are for all the data.

    Parameters
    ----------
    table
        What `compare` returns; or several of those by name, as from `compare_signals`, which get a row each.
    title
        Shown as it is.
    names, positions, positions_label
        For one table of signals, as in `result`.

    Examples
    --------
    >>> import suredenoise as sd
    >>> figure = sd.plot.comparison(sd.compare_signals()["Doppler"])
    >>> figure.savefig("comparison.png")  # doctest: +SKIP
    """
    if isinstance(table, Compared):
        return _one(table, title, (names, positions, positions_label))
    if (
        not isinstance(table, Mapping)
        or not table
        or not all(isinstance(t, Compared) for t in table.values())
    ):
        raise TypeError("table must be what compare returns, or a mapping from names to such tables")
    return _several(table, title)


def _view_and_curves(table: Compared) -> tuple[View, list[SureCurve]]:
    view = View.of(table.call.job.layout, 1)
    return view, sure_curves(table.call, view.rows[0] // view.layout.channels)


def _one(table: Compared, title: str | None, given: tuple[Sequence[str], Any, str]) -> Figure:
    view, curves = _view_and_curves(table)
    parts: list[Part] = []
    if view.is_image:
        picture = Shown.of(view, _values(table)[1])
        down, across = _grid(len(table) + 1, _MOST_IMAGES_ACROSS)
        height = down * (_WIDTH / max(across, 3) * sum(picture.aspects) + 0.6)
        parts.append((height, partial(_draw_images, table, picture)))
    else:
        labels = find_labels(table.data, table.call.contents, view, *given)
        parts.append((1.9 * len(table) + 0.9, partial(_draw_signals, table, view, labels)))
    if levels := [list(group) for _, group in itertools.groupby(curves, lambda curve: curve.band.level)]:
        parts.append((2.1 * _grid(len(levels), _MOST_LEVELS_ACROSS)[0] + 0.8, partial(_draw_levels, levels)))
    return stacked(_WIDTH, parts, title)


def _several(tables: Mapping[str, Compared], title: str | None) -> Figure:
    across = max(map(len, tables.values())) + 2
    figure = new_figure(3 * across, 2.3 * len(tables) + 0.6, title)
    grid = figure.subplots(len(tables), across, squeeze=False)
    shades = colormaps["viridis"]
    keys: dict[str, Line2D] = {}
    drawn = [_view_and_curves(table) for table in tables.values()]
    deepest = max((curve.band.level for _, curves in drawn for curve in curves), default=1)
    for panels, (name, table), (view, curves) in zip(grid, tables.items(), drawn, strict=True):
        _draw_row(panels[: len(table) + 1], table, view, str(name))
        keys |= {} if view.is_image else _signal_keys(table)
        for unused in panels[len(table) + 1 : -1]:
            unused.remove()
        for curve in curves:
            level = curve.band.level
            keys[f"Level {level}"] = _draw_curve(
                panels[-1], curve, shades(0.88 * (level - 1) / max(deepest - 1, 1))
            )
        panels[-1].set_yscale("asinh", linear_width=0.4)
        panels[-1].set_yticks([0, 0.5, 1, 3, 10], ["0", "0.5", "1", "3", "10"])
        panels[-1].minorticks_off()
        style(panels[-1], _UP, _ACROSS)
    _legend(figure, keys | _threshold_keys())
    return figure


def _grid(count: int, most_across: int) -> tuple[int, int]:
    down = math.ceil(count / most_across)
    return down, math.ceil(count / down)


def _panels(part: SubFigure, count: int, down: int, across: int) -> list[Axes]:
    grid = part.add_gridspec(down, across)
    return [part.add_subplot(grid[index]) for index in range(count)]


def _caption(name: str, separator: str, risk: float | None, mse: float | None, psnr: float | None) -> str:
    figures = (("risk {:.3g}", risk), ("mse {:.3g}", mse), ("{:.2f} dB", psnr))
    scores = ", ".join(form.format(value) for form, value in figures if value is not None)
    return name + (separator + scores if scores or separator.isspace() else "")


def _captions(table: Compared, name: str, separator: str) -> list[str]:
    """For the input, and then for each output."""
    first = _caption(name, separator, None, table.noisy.mse, table.noisy.psnr)
    return [first, *(_caption(row.method, separator, row.risk, row.mse, row.psnr) for row in table)]


def _values(table: Compared) -> list[Array]:
    contents = table.call.contents
    return [contents.values, *(unwrap(row.result.data, like=contents).values for row in table)]


def _versions(table: Compared, view: View) -> list[list[Version]]:
    """What is drawn for each method: its output, over the input and any reference."""
    noisy, *outputs = (view.take(values)[0] for values in _values(table))
    clean = [] if table.reference is None else [(view.take(table.reference)[0], INK)]
    return [[(noisy, INPUT), *clean, (output, BLUE)] for output in outputs]


def _signal_keys(table: Compared) -> dict[str, Line2D]:
    clean = {} if table.reference is None else {"Reference": key(INK)}
    return {"Input": key(INPUT), **clean, "Output": key(BLUE)}


def _fill(columns: Sequence[Sequence[Axes]], table: Compared, picture: Shown, name: str) -> None:
    shown = [picture.take(values) for values in _values(table)]
    limits = shared_limits(shown[0][0], shown[1][0])
    for panels, taken, title in zip(columns, shown, _captions(table, name, "\n"), strict=True):
        picture.draw(panels, taken, limits, title)


def _draw_images(table: Compared, picture: Shown, part: SubFigure) -> None:
    count, deep = len(table) + 1, len(picture.windows)
    down, across = _grid(count, _MOST_IMAGES_ACROSS)
    grid = part.add_gridspec(down * deep, across, height_ratios=picture.aspects * down)
    columns = [
        [part.add_subplot(grid[index // across * deep + row, index % across]) for row in range(deep)]
        for index in range(count)
    ]
    _fill(columns, table, picture, f"Input {picture.view.name(picture.view.rows[0])}".strip())


def _draw_signals(table: Compared, view: View, labels: Labels, part: SubFigure) -> None:
    grid = part.subplots(len(table), 3, squeeze=False, sharex="col", sharey="col", width_ratios=[2, 1, 1])
    versions = _versions(table, view)
    first, *titles = _captions(table, f"Input {labels.names[0]}".strip(), "  ·  ")
    span = zoom_of(versions[0][-1][0])
    for (whole, zoom, spectra), drawn, title in zip(grid, versions, titles, strict=True):
        draw_signals(whole, drawn, labels)
        mark_zoom(whole, span, labels)
        draw_signals(zoom, drawn, labels, span)
        draw_spectra(spectra, drawn, labels)
        style(whole, title, labels.axis)
        style(zoom, "Zoom on the shaded part", labels.axis)
    for axes in grid[:-1].flat:
        axes.set_xlabel("")
    _legend(part, {first if name == "Input" else name: line for name, line in _signal_keys(table).items()})


def _draw_row(panels: Sequence[Axes], table: Compared, view: View, name: str) -> None:
    """The input and the outputs, with one panel each."""
    if view.is_image:
        _fill([[axes] for axes in panels], table, Shown(view, [view.whole]), name)
        return
    labels, versions = (
        find_labels(table.data, table.call.contents, view, (), None, ""),
        _versions(table, view),
    )
    titles = _captions(table, name, "\n")
    for axes, drawn, title in zip(panels, [versions[0][:-1], *versions], titles, strict=True):
        draw_signals(axes, drawn, labels)
        style(axes, title)


def _draw_curve(axes: Axes, curve: SureCurve, colour: Any) -> Line2D:
    axes.axvline(curve.universal, **_UNIVERSAL)
    axes.plot(curve.chosen, curve.at(curve.chosen), color=colour, clip_on=False, **_CHOSEN)
    axes.set_xlim(0, curve.thresholds[-1])
    return axes.plot(curve.thresholds, curve.risks, color=colour, linewidth=1.3)[0]


def _draw_levels(levels: list[list[SureCurve]], part: SubFigure) -> None:
    down, across = _grid(len(levels), _MOST_LEVELS_ACROSS)
    orientations = list(dict.fromkeys(curve.band.orientation for curves in levels for curve in curves))
    palette = (
        SERIES
        if len(orientations) <= len(SERIES)
        else colormaps["viridis"](np.linspace(0, 0.88, len(orientations)))
    )
    colours, keys = dict(zip(orientations, palette, strict=False)), {}
    for index, (axes, curves) in enumerate(
        zip(_panels(part, len(levels), down, across), levels, strict=True)
    ):
        for curve in curves:
            keys[f"Band {curve.band.orientation}"] = _draw_curve(axes, curve, colours[curve.band.orientation])
        axes.set_ylim(bottom=min(axes.dataLim.y0 - 0.03, 0))
        name = f"Level {curves[0].band.level}" + " (finest)" * (index == 0)
        style(axes, name, _ACROSS, "" if index % across else _UP)
    _legend(part, (keys if 1 < len(keys) < 8 else {}) | _threshold_keys())


def _threshold_keys() -> dict[str, Line2D]:
    return {
        "SURE threshold, raised in a band of noise alone": Line2D([], [], color=INK, **_CHOSEN),
        "Universal threshold": Line2D([], [], **_UNIVERSAL),
    }


def _legend(figure: Figure | SubFigure, keys: dict[str, Line2D]) -> None:
    legend = figure.legend(
        keys.values(), [""] * len(keys), loc="outside lower center", ncols=min(len(keys), 9), frameon=False
    )
    for text, name in zip(legend.get_texts(), keys, strict=True):
        shown, font = literal(name, 110)
        text.set(text=shown, fontsize=9, **font)
