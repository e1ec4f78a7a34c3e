"""Drawing and saving the figure that ``--plot`` asks for."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from suredenoise.batch.parts import Denoised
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
    """The figure for a file's first array, with a table's own names and positions."""
    from suredenoise import plot

    record, selection, result = done.part, done.selection, done.result
    labels: dict[str, Any] = {}
    if record.axes == "NC" and selection.layout.space_axes == (0,):
        labels = {"positions": record.positions, "positions_label": record.positions_label}
        labels["names"] = record.labels
    return plot.result(selection.data, result, title=title, **labels, **selection.axes)


def save_figure(figure: Any, path: Path, overwrite: bool) -> None:
    with atomic(path, overwrite=overwrite) as temporary:
        figure.savefig(temporary)
