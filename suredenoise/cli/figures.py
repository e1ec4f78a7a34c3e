"""Drawing and saving the figure that ``--plot`` asks for."""

import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from suredenoise.batch.parts import Denoised
from suredenoise.batch.selection import Selection
from suredenoise.core.text import printable
from suredenoise.io import Record
from suredenoise.io.atomic import atomic

_EXTENSIONS = (".png", ".pdf", ".svg", ".jpg", ".jpeg")


def check_new(path: Path | None, option: str, overwrite: bool, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, to replace a file."""
    if path is None or not os.path.lexists(path):
        return
    if not overwrite:
        raise click.UsageError(f"{option}: {path} exists; use --overwrite to replace it")
    if path.resolve() in {source.resolve() for source in inputs if source}:
        raise click.UsageError(f"{option} cannot name an input")


def check_figure(path: Path | None, overwrite: bool, inputs: Iterable[Path | None]) -> None:
    if path and path.suffix.lower() not in _EXTENSIONS:
        raise click.UsageError(f"--plot needs a name that ends in {', '.join(_EXTENSIONS)}")
    check_new(path, "--plot", overwrite, inputs)


def draw_result(done: Denoised, title: str) -> Any:
    """The figure for a file's first array."""
    from suredenoise import plot

    selection = done.selection
    title = f"{title}: {done.part.name}" if done.part.name else title
    labels = own_labels(done.part, selection)
    return plot.result(selection.data, done.result, title=printable(title), **labels)


def own_labels(part: Record, selection: Selection) -> dict[str, Any]:
    """The arguments that show a file's signals under their own names, and against its own axis."""
    if [part.axes[axis] for axis in selection.layout.space_axes] != ["N"]:
        return {}
    positions, label = part.x_axis() or (None, "")
    names = part.labels if len(part.labels) == math.prod(selection.layout.row_shape) else ()
    return {"names": names, "positions": positions, "positions_label": label}


def save_figure(figure: Any, path: Path, overwrite: bool) -> None:
    with atomic(path, overwrite=overwrite) as temporary:
        figure.savefig(temporary)
