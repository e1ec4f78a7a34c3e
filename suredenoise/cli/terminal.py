"""Writing to the terminal."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

import click

from suredenoise.core.text import printable
from suredenoise.core.threads import Progress

INTERRUPTED = 130
"""The exit status after Ctrl-C or termination."""
_PATIENCE = 0.4
"""Seconds before a progress bar appears, so that short runs never import it."""


def say(line: str, *, err: bool = False) -> None:
    """Print one line. Control characters from names and cells are shown, not obeyed.

    A stream that is closed or full costs only what was to be said on it.
    """
    stream = sys.stderr if err else sys.stdout
    if stream is None:
        return
    encoding = stream.encoding or "ascii"
    try:
        click.echo(printable(line).encode(encoding, "backslashreplace").decode(encoding), err=err)
    except OSError as error:
        # Or Python would fail on what is left in the buffer as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not err and not isinstance(error, BrokenPipeError):
            raise Failure(f"cannot write to standard output: {error.strerror}") from None


class Failure(click.ClickException):
    """Ends the command with status 1."""

    def show(self, file: Any = None) -> None:
        say(f"error: {self.message}", err=True)


@contextmanager
def progress_bar(description: str) -> Iterator[Progress | None]:
    """A callback that draws a bar on standard error, if that is a terminal."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    start = monotonic()
    bar: Any = None

    def show(done: float) -> None:
        nonlocal bar
        if bar is None and monotonic() - start > _PATIENCE:
            import rich.console
            import rich.progress

            console = rich.console.Console(stderr=True)
            bar = rich.progress.Progress(console=console, transient=True, redirect_stdout=False)
            bar.add_task(description, total=1)
            bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    try:
        yield show
    finally:
        if bar is not None:
            bar.stop()
