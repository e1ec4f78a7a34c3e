"""Reading and denoising one file, and writing its draft."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from suredenoise import io
from suredenoise.batch.discovery import STREAM, Task
from suredenoise.batch.outcome import ArrayOutcome, Outcome, failure, unwritable
from suredenoise.batch.parts import Denoised, denoise_part
from suredenoise.batch.rounding import allow_for_rounding
from suredenoise.batch.settings import Settings
from suredenoise.batch.streaming import Streaming, streamed
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.engine.cluster import Cluster
from suredenoise.io import FileError, ReadOptions, Record
from suredenoise.io.encoded import Mapper, in_threads
from suredenoise.io.formats import TEXT
from suredenoise.io.staging import staging_beside

Observer = Callable[[Denoised], None]
"""Is shown a file's first array, while its values can still be read."""


def read_input(path: Path, options: ReadOptions) -> Record:
    record: Record = (
        TEXT.load().parse(sys.stdin.buffer.read(), options) if path == STREAM else io.read(path, options)
    )
    return record


class NeedsTiles(Exception):
    """The file is too large to be denoised whole."""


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
    try:
        record = read_task(task, settings)
        if whole_only and any(isinstance(part.data, io.LazyArray) for part in record.parts):
            raise NeedsTiles
        return finish_task(task, record, settings, runner, observer, cluster)
    except NeedsTiles:
        raise
    except Exception as error:
        return failure(task, error)


def read_task(task: Task, settings: Settings) -> Record:
    """The input, once it is known that the output's format can take it."""
    record = read_input(task.source, streamed(settings.table, settings))
    if task.target != STREAM:
        io.check_writable(task.target, record, settings.dtype)
    elif all(format.name != record.format for format in io.FORMATS if format.kind == "table"):
        raise FileError("only a table can go to standard output; give -o a file name")
    return record


def finish_task(
    task: Task,
    record: Record,
    settings: Settings,
    runner: Runner = SERIAL,
    observer: Observer | None = None,
    cluster: Cluster | None = None,
) -> Outcome:
    with staging_beside(task.draft or task.target) as staging:
        streaming = Streaming(staging, cluster)
        done = runner.in_turn(
            lambda part, threads: denoise_part(part, settings, threads, streaming), list(record.parts)
        )
        outcome = write_task(task, record, done, settings, streaming.mapper(runner.quiet))
        if observer:
            observer(done[0])
    return outcome


def write_task(
    task: Task, record: Record, done: list[Denoised], settings: Settings, mapper: Mapper = in_threads
) -> Outcome:
    """Write the draft. Each of `done` is given the result whose error is that of the stored values."""
    denoised = record.with_data(*(part.values for part in done))
    remarks: tuple[str, ...] = ()
    if task.draft is None:
        sys.stdout.buffer.write(TEXT.load().render(denoised))
        sys.stdout.buffer.flush()
        written = io.Written(STREAM)
    else:
        dtype, results, remarks = allow_for_rounding(task.target, denoised, done, settings.dtype)
        done[:] = [replace(part, result=result) for part, result in zip(done, results, strict=True)]
        try:
            # A cluster runs a task again if its worker dies, and may find the first attempt's draft.
            written = io.write(
                task.draft,
                denoised,
                dtype=dtype,
                overwrite=True,
                sync=False,
                history=settings.history,
                mapper=mapper,
            )
        except FileError as error:
            if isinstance(error.__cause__, OSError) and error.__cause__.strerror:
                raise unwritable(task, error.__cause__) from error
            raise
    notes = [note for part in done for note in (*part.result.notes, *part.notes)]
    return Outcome(
        str(task.source),
        str(task.target),
        "done",
        arrays=tuple(ArrayOutcome.of(part, settings.is_reported) for part in done),
        clipped=written.clipped,
        notes=tuple(dict.fromkeys([*notes, *remarks, *written.notes])),
        left=record.left,
    )
