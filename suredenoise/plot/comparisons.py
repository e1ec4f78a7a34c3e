"""The figures of a comparison."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D

from suredenoise.core.containers import unwrap
from suredenoise.engine.curves import SureCurve, sure_curves
from suredenoise.plot.compared import Compared
from suredenoise.plot.labels import find_labels
from suredenoise.plot.style import BLUE, GREY, INK, ORANGE, SERIES, new_figure, style
from suredenoise.plot.view import View, draw_signal, shared_limits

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
_REFERENCE = "#c5cad0"
_ACROSS, _UP = "Threshold / σ", "SURE per coefficient / σ²"


def comparison(table: Compared | Mapping[str, Compared], *, title: str | None = None) -> Figure:
    """Draw each method's output, and each level's SURE curve with the SURE and universal thresholds marked.

    A batch shows its first signal, and a stack its middle plane. The curves are those of that item's first
    channel, after decorrelation. The scores are for all the data.

    Parameters
    ----------
    table
        What `compare` returns; or several of those by name, as from `compare_signals`, which get a row each.
    title
        Shown as it is.

    Examples
    --------
    >>> import suredenoise as sd
    >>> figure = sd.plot.comparison(sd.compare_signals()["Doppler"])
    >>> figure.savefig("comparison.png")  # doctest: +SKIP
    """
    if isinstance(table, Compared):
        return _one(table, title)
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


def _one(table: Compared, title: str | None) -> Figure:
    view, curves = _view_and_curves(table)
    levels = [list(group) for _, group in itertools.groupby(curves, lambda curve: curve.band.level)]
    count = len(table) + 1
    down, across = _grid(count, _MOST_IMAGES_ACROSS) if view.is_image else _grid(count, 2)
    heights = [down * (_WIDTH / max(across, 3) * view.aspect + 0.6 if view.is_image else 2.1)]
    if levels:
        heights.append(2.1 * _grid(len(levels), _MOST_LEVELS_ACROSS)[0] + 0.8)
    figure = new_figure(_WIDTH, sum(heights) + 0.3 * bool(title), title)
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    _draw_outputs(_panels(parts[0], count, down, across), table, view, "\n" if view.is_image else "  ·  ")
    if levels:
        _legend(parts[1], _reference_key(table) | _draw_levels(parts[1], levels))
    return figure


def _several(tables: Mapping[str, Compared], title: str | None) -> Figure:
    across = max(map(len, tables.values())) + 2
    figure = new_figure(3 * across, 2.3 * len(tables) + 0.6, title)
    grid = figure.subplots(len(tables), across, squeeze=False)
    shades = colormaps["viridis"]
    keys: dict[str, Line2D] = {}
    drawn = [_view_and_curves(table) for table in tables.values()]
    deepest = max((curve.band.level for _, curves in drawn for curve in curves), default=1)
    for panels, (name, table), (view, curves) in zip(grid, tables.items(), drawn, strict=True):
        _draw_outputs(panels[: len(table) + 1], table, view, "\n", str(name))
        keys |= _reference_key(table)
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
    _legend(figure, keys)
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


def _draw_outputs(
    panels: Sequence[Axes], table: Compared, view: View, separator: str, name: str = ""
) -> None:
    labels = find_labels(table.data, view)
    name = name or f"Input {view.name(view.rows[0]) if view.is_image else labels.names[0]}".strip()
    titles = [_caption(name, separator, None, table.noisy.mse, table.noisy.psnr)]
    titles += [_caption(row.method, separator, row.risk, row.mse, row.psnr) for row in table]
    shown = [view.take(unwrap(data).values) for data in (table.data, *(row.result.data for row in table))]
    if view.is_image:
        limits = shared_limits(*shown[:2])
        for axes, planes, title in zip(panels, shown, titles, strict=True):
            view.draw_image(axes, planes, limits, title)
        return
    draw_signal(panels[0], shown[0][0], GREY, labels.positions, 0.6)
    for axes, values in zip(panels[1:], shown[1:], strict=True):
        axes.sharex(panels[0])
        axes.sharey(panels[0])
        if table.reference is not None:
            draw_signal(axes, view.take(table.reference)[0], _REFERENCE, labels.positions, 2)
        draw_signal(axes, values[0], BLUE, labels.positions)
    for axes, title in zip(panels, titles, strict=True):
        style(axes, title)


def _draw_curve(axes: Axes, curve: SureCurve, colour: Any) -> Line2D:
    axes.axvline(curve.universal, **_UNIVERSAL)
    axes.plot(curve.chosen, curve.at(curve.chosen), color=colour, clip_on=False, **_CHOSEN)
    axes.set_xlim(0, curve.thresholds[-1])
    return axes.plot(curve.thresholds, curve.risks, color=colour, linewidth=1.3)[0]


def _draw_levels(part: SubFigure, levels: list[list[SureCurve]]) -> dict[str, Line2D]:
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
    return keys if 1 < len(keys) < 8 else {}


def _reference_key(table: Compared) -> dict[str, Line2D]:
    is_drawn = table.reference is not None and len(table.call.job.layout.space) == 1
    return {"Reference": Line2D([], [], color=_REFERENCE, linewidth=2)} if is_drawn else {}


def _legend(figure: Figure | SubFigure, keys: dict[str, Line2D]) -> None:
    keys = keys | {
        "SURE threshold": Line2D([], [], color=INK, **_CHOSEN),
        "Universal threshold": Line2D([], [], **_UNIVERSAL),
    }
    figure.legend(
        keys.values(), keys, loc="outside lower center", ncols=min(len(keys), 9), frameon=False, fontsize=9
    )
