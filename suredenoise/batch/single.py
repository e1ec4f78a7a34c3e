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
from suredenoise.batch.streaming import Streaming, streamed
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.engine.cluster import Cluster
from suredenoise.io import FileError, ReadOptions, Record
from suredenoise.io.formats import TEXT
from suredenoise.io.staging import staging_beside
from suredenoise.io.tables.columns import NoTable
from suredenoise.result import Result

Observer = Callable[[Record, View, Result], None]
"""Is shown a file's first array once it is written, with its result."""


def read_input(path: Path, options: ReadOptions) -> Record:
    record: Record = (
        TEXT.load().parse(sys.stdin.buffer.read(), options) if path == STREAM else io.read(path, options)
    )
    return record


class NeedsTiles(Exception):
    """The file is too large to be denoised whole."""


def refusal(task: Task, settings: Settings) -> Outcome | None:
    """The outcome of a task that is not to be started."""
    names = str(task.source), str(task.target)
    if task.problem:
        return Outcome(*names, "failed", task.problem)
    if task.target == STREAM or settings.overwrite or not os.path.lexists(task.target):
        return None
    if settings.skip_existing:
        return Outcome(*names, "skipped")
    return Outcome(
        *names, "failed", f"{task.target} exists; use --overwrite to replace it, or --skip-existing"
    )


def run_task(
    task: Task,
    settings: Settings,
    runner: Runner = SERIAL,
    observer: Observer | None = None,
    cluster: Cluster | None = None,
    *,
    whole_only: bool = False,
) -> Outcome:
    """Never raises for a bad file: the outcome has the cause. With `whole_only`, may raise `NeedsTiles`."""
    names = str(task.source), str(task.target)
    if refused := refusal(task, settings):
        return refused
    try:
        record = read_input(task.source, streamed(settings.table, settings))
        if whole_only and any(isinstance(part.data, io.LazyArray) for part in record.parts):
            raise NeedsTiles
        with staging_beside(task.target) as staging:
            return _denoise_file(task, record, settings, runner, observer, Streaming(staging, cluster))
    except NeedsTiles:
        raise
    except MemoryError:
        return Outcome(*names, "failed", "there is not enough memory")
    except Exception as error:
        if task.optional and isinstance(error, NoTable):
            return Outcome(*names, "ignored", str(error))
        expected = isinstance(error, ValueError | TypeError | OSError)
        return Outcome(*names, "failed", str(error) if expected else f"unexpected {error!r}")


def _denoise_file(
    task: Task,
    record: Record,
    settings: Settings,
    runner: Runner,
    observer: Observer | None,
    streaming: Streaming,
) -> Outcome:
    if task.target != STREAM:
        io.check_writable(task.target, record, settings.dtype)
    elif io.format_of(task.source).kind != "table":
        raise FileError("only a table can go to standard output; give -o a file name")
    done = runner.in_turn(
        lambda part, threads: denoise_part(part, settings, threads, streaming), list(record.parts)
    )
    denoised = record.with_data(*(values for values, _, _ in done))
    if task.target == STREAM:
        sys.stdout.buffer.write(TEXT.load().render(denoised))
        written = io.Written(STREAM)
    else:
        mapper = streaming.mapper(runner.quiet)
        written = io.write(
            task.target, denoised, dtype=settings.dtype, overwrite=settings.overwrite, mapper=mapper
        )
    if observer:
        observer(record, *done[0][1:])
    arrays = tuple(
        ArrayOutcome.of(part, view.layout.space_axes, result)
        for part, (_, view, result) in zip(record.parts, done, strict=True)
    )
    notes = dict.fromkeys([note for _, _, result in done for note in result.notes] + list(written.notes))
    return Outcome(str(task.source), str(task.target), "done", None, arrays, written.clipped, tuple(notes))
