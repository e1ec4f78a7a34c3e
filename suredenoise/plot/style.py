"""The look that all figures share. Nothing here touches Matplotlib's global settings."""

import io
from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from suredenoise.plot.text import literal

INK, GREY, FAINT = "#22262b", "#8b939c", "#e6e9ec"
BLUE, ORANGE, GREEN, PURPLE = "#1f6fb4", "#d9631e", "#23906b", "#8657a8"
SERIES = (BLUE, GREEN, PURPLE)
RED = "#c8372d"
SPIKE: dict[str, Any] = {"marker": "o", "mfc": "none", "color": RED, "markersize": 6, "mew": 0.8, "ls": ""}


class NotebookFigure(Figure):
    """A notebook shows a plain figure only after pyplot has set up its inline backend."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def new_figure(width: float, height: float, title: str | None = None) -> Figure:
    figure = NotebookFigure(figsize=(width, height), dpi=110, layout="constrained", facecolor="white")
    if title:
        write(figure.suptitle, title, 12, round(10.5 * width))
    return figure


Part = tuple[float, Callable[[SubFigure], None]]
"""The height in inches of a strip across a figure, and what draws it."""


def stacked(width: float, parts: list[Part], title: str | None) -> Figure:
    heights = [height for height, _ in parts]
    figure = new_figure(width, sum(heights) + (0.3 * len(title.splitlines()) if title else 0), title)
    strips = figure.subfigures(len(parts), squeeze=False, height_ratios=heights)[:, 0]
    for strip, (_, draw) in zip(strips, parts, strict=True):
        draw(strip)
    return figure


def write(setter: Callable[..., Any], text: str, size: int, width: int = 70, **properties: Any) -> None:
    """Give text that may be the user's to one of Matplotlib's setters."""
    shown, font = literal(text, width)
    setter(shown, fontsize=size, color=INK, **font, **properties)


def style(axes: Axes, title: str = "", xlabel: str = "", ylabel: str = "") -> None:
    write(axes.set_title, title, 10, 52, loc="left")
    write(axes.set_xlabel, xlabel, 9, 52)
    write(axes.set_ylabel, ylabel, 9)
    axes.tick_params(which="both", labelsize=8, color=GREY, labelcolor=INK)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.grid(axis="y", color=FAINT, linewidth=0.8)
    axes.set_axisbelow(True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.get_offset_text().set_fontsize(8)
