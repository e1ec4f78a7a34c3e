"""Panels that show what related items were found to share."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.ticker import MaxNLocator

from suredenoise.core.arrays import Array
from suredenoise.core.layout import Layout
from suredenoise.plot.images import draw_image, grey_limits
from suredenoise.plot.labels import Labels
from suredenoise.plot.signals import draw_signals
from suredenoise.plot.style import BLUE, GREY, ORANGE, PURPLE, style, write
from suredenoise.plot.view import View
from suredenoise.result import Result

_MOST_SHOWN = 6
_ACROSS = 3
_LEAST_VALUES = 12


def components_height(result: Result, view: View) -> float:
    rows = -(-min(_count(result), _MOST_SHOWN) // _ACROSS)
    return max(rows * (2.3 if view.is_image else 1.5), 2.3)


def _count(result: Result) -> int:
    return 0 if result.basis is None else len(result.basis)


def draw_components(result: Result, view: View, labels: Labels | None, part: SubFigure) -> None:
    """Their strengths against the noise's, and the strongest themselves."""
    count = min(_count(result), _MOST_SHOWN)
    down, across = max(-(-count // _ACROSS), 1), min(count, _ACROSS)
    grid = part.add_gridspec(down, across + 1)
    _draw_strengths(part.add_subplot(grid[:, 0]), np.asarray(result.singular_values), result.components or 0)
    space = view.layout.space
    alone = View.of(Layout(space, tuple(range(len(space))), None), 1)
    for index in range(count):
        assert result.basis is not None
        axes = part.add_subplot(grid[index // across, 1 + index % across])
        taken, title = alone.take(result.basis[index]), f"Component {index + 1}"
        if labels is None:
            draw_image(axes, taken, grey_limits(taken), alone.whole)
            write(axes.set_title, title, 10, loc="left")
        else:
            draw_signals(axes, [(taken[0], PURPLE)], labels)
            style(axes, title)
            axes.set_yticks([0])
            axes.locator_params(axis="x", nbins=4)


def _draw_strengths(axes: Axes, values: Array, found: int) -> None:
    shown = values[values > 0][: max(2 * found, _LEAST_VALUES)]
    colours = [BLUE if index < found else GREY for index in range(len(shown))]
    axes.scatter(np.arange(1, len(shown) + 1), shown, s=14, c=colours, zorder=3)
    axes.axhline(1, color=ORANGE, linestyle="--", linewidth=1.2)
    if shown.max(initial=1) > 10:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    style(axes, f"Components found: {found}", "Component", "Strength over the noise's edge")
