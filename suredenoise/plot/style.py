"""The look that all figures share. Nothing here touches Matplotlib's global settings."""

import io
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, GREY, FAINT = "#22262b", "#8b939c", "#e6e9ec"
BLUE, ORANGE, GREEN, PURPLE = "#1f6fb4", "#d9631e", "#23906b", "#8657a8"
SERIES = (BLUE, GREEN, PURPLE)
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
"""For text that may be the user's, whose dollar signs are not mathematics."""


class NotebookFigure(Figure):
    """A notebook shows a plain figure only after pyplot has set up its inline backend."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def new_figure(width: float, height: float, title: str | None = None) -> Figure:
    figure = NotebookFigure(figsize=(width, height), dpi=110, layout="constrained", facecolor="white")
    if title:
        figure.suptitle(title, fontsize=12, color=INK, **LITERAL)
    return figure


def style(axes: Axes, title: str = "", xlabel: str = "", ylabel: str = "") -> None:
    axes.set_title(title, loc="left", fontsize=10, color=INK, **LITERAL)
    axes.set_xlabel(xlabel, fontsize=9, color=INK, **LITERAL)
    axes.set_ylabel(ylabel, fontsize=9, color=INK, **LITERAL)
    axes.tick_params(which="both", labelsize=8, color=GREY, labelcolor=INK)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.grid(axis="y", color=FAINT, linewidth=0.8)
    axes.set_axisbelow(True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.get_offset_text().set_fontsize(8)
