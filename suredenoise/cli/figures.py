"""Saving the figure that ``--plot`` asks for."""

import os
from pathlib import Path
from typing import Any

import click

from suredenoise.io.atomic import atomic

_EXTENSIONS = (".png", ".pdf", ".svg", ".jpg", ".jpeg")


def check_new(path: Path | None, option: str, overwrite: bool) -> None:
    """Refuse, before any work is done, to replace a file."""
    if path and not overwrite and os.path.lexists(path):
        raise click.UsageError(f"{option}: {path} exists; use --overwrite to replace it")


def check_figure(path: Path | None, overwrite: bool) -> None:
    if path and path.suffix.lower() not in _EXTENSIONS:
        raise click.UsageError(f"--plot needs a name that ends in {', '.join(_EXTENSIONS)}")
    check_new(path, "--plot", overwrite)


def save_figure(figure: Any, path: Path, overwrite: bool) -> None:
    with atomic(path, overwrite=overwrite) as temporary:
        figure.savefig(temporary)
