"""Sharing this machine's cores among files."""

import math
import os
from collections.abc import Generator, Iterator

from suredenoise.batch.discovery import Task
from suredenoise.batch.outcome import Finished
from suredenoise.batch.settings import Settings
from suredenoise.batch.single import Observer, run_task
from suredenoise.batch.together import run_together
from suredenoise.core.threads import Runner
from suredenoise.engine.cluster import Cluster

_LARGE_BYTES = 2**23
"""A file above this size gets all the threads and all the memory to itself."""
_LOT_BYTES = 2**19
_MOST_IN_LOT = 32
_LEAST_LOTS_PER_WORKER = 4


def run_here(
    tasks: list[Task], settings: Settings, runner: Runner, observer: Observer | None
) -> Generator[Finished, None, None]:
    """Every task with its outcome, the small files first."""
    small = {task: size for task in tasks if (size := _size(task)) <= _LARGE_BYTES}
    if len(small) < max(runner.workers, 2):
        small = {}
    lots = _lots(small, runner.workers)
    if lots and runner.workers > 1:
        from suredenoise.batch.parallel import in_processes  # multiprocessing is slow to import

        yield from in_processes(lots, settings, runner.workers)
    else:
        for lot in lots:
            yield dict(zip(lot, run_together(lot, settings), strict=True))
    yield from in_turn([task for task in tasks if task not in small], len(tasks), settings, runner, observer)


def in_turn(
    last: list[Task],
    count: int,
    settings: Settings,
    runner: Runner,
    observer: Observer | None,
    cluster: Cluster | None = None,
) -> Iterator[Finished]:
    """The `last` of `count` tasks, each with all the threads and its share of the progress."""
    for at, task in enumerate(last, count - len(last)):
        share = runner.during(at / count, (at + 1) / count)
        yield {task: run_task(task, settings, share, observer, cluster)}


def _size(task: Task) -> float:
    return task.source.stat().st_size if os.path.isfile(task.source) else math.inf  # noqa: PTH113


def _lots(sizes: dict[Task, float], workers: int) -> list[list[Task]]:
    """Runs of files that are worth a message to a worker, and many enough to keep all the workers busy."""
    most = min(math.ceil(len(sizes) / (_LEAST_LOTS_PER_WORKER * workers)), _MOST_IN_LOT)
    lots: list[list[Task]] = []
    filled = math.inf
    for task, size in sizes.items():
        if filled + size > _LOT_BYTES or len(lots[-1]) == most:
            lots.append([])
            filled = 0
        lots[-1].append(task)
        filled += size
    return lots
