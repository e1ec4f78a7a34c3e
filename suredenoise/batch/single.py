"""Reading, denoising and writing one file."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from suredenoise import io
from suredenoise.batch.discovery import STREAM, Task
from suredenoise.batch.outcome import ArrayOutcome, Outcome
from suredenoise.batch.parts import View, denoise_part
from suredenoise.batch.settings import Settings
from suredenoise.io import FileError, ReadOptions, Record
from suredenoise.io.columns import NoTable
from suredenoise.io.formats import TEXT
from suredenoise.result import Result
from suredenoise.threads import SERIAL, Runner

Observer = Callable[[View, Result], None]
"""Is shown a file's first array once it is written, with its result."""


def read_input(path: Path, options: ReadOptions) -> Record:
    record: Record = (
        TEXT.load().parse(sys.stdin.buffer.read(), options) if path == STREAM else io.read(path, options)
    )
    return record


def run_task(
    task: Task, settings: Settings, runner: Runner = SERIAL, observer: Observer | None = None
) -> Outcome:
    """Never raises for a bad file: the outcome has the cause."""
    names = str(task.source), str(task.target)
    try:
        if task.problem:
            raise FileError(task.problem)
        if task.target != STREAM and os.path.lexists(task.target) and not settings.overwrite:
            if settings.skip_existing:
                return Outcome(*names, "skipped")
            raise io.OutputExists(f"{task.target} exists; use --overwrite to replace it, or --skip-existing")
        return _denoise_file(task, settings, runner, observer)
    except MemoryError:
        return Outcome(*names, "failed", "there is not enough memory")
    except Exception as error:
        if task.optional and isinstance(error, NoTable):
            return Outcome(*names, "ignored", str(error))
        expected = isinstance(error, ValueError | TypeError | OSError)
        return Outcome(*names, "failed", str(error) if expected else f"unexpected {error!r}")


def _denoise_file(task: Task, settings: Settings, runner: Runner, observer: Observer | None) -> Outcome:
    record = read_input(task.source, settings.table)
    if task.target != STREAM:
        io.check_writable(task.target, record, settings.dtype)
    elif io.format_of(task.source).kind != "table":
        raise FileError("only a table can go to standard output; give -o a file name")
    done = runner.in_turn(lambda part, threads: denoise_part(part, settings, threads), list(record.parts))
    denoised = record.with_data(*(values for values, _, _ in done))
    if task.target == STREAM:
        sys.stdout.buffer.write(TEXT.load().render(denoised))
        written = io.Written(STREAM)
    else:
        written = io.write(task.target, denoised, dtype=settings.dtype, overwrite=settings.overwrite)
    if observer:
        observer(*done[0][1:])
    arrays = tuple(
        ArrayOutcome.of(part, view.layout.space_axes, result)
        for part, (_, view, result) in zip(record.parts, done, strict=True)
    )
    notes = dict.fromkeys([note for _, _, result in done for note in result.notes] + list(written.notes))
    return Outcome(str(task.source), str(task.target), "done", None, arrays, written.clipped, tuple(notes))
