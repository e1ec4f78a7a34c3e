"""Running independent tasks on threads."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

Task = TypeVar("Task")
Answer = TypeVar("Answer")
Progress = Callable[[float], None]


def available_cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    # Kept between calls, since starting threads costs as much as a small image. Keyed by process,
    # since a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(workers, thread_name_prefix="suredenoise")


@dataclass(frozen=True)
class Runner:
    """Maps functions over tasks. Callers split work by the data alone, so `workers` never changes a result.

    A task must not map on the runner that runs it: pass it `SERIAL`.
    """

    workers: int = 1
    progress: Progress | None = None

    def map(self, function: Callable[[Task], Answer], tasks: Iterable[Task]) -> list[Answer]:
        """The answers in order. The share done goes to `progress`, on the calling thread."""
        tasks = list(tasks)
        run = _pool(self.workers, os.getpid()).map if self.workers > 1 and len(tasks) > 1 else map
        answers = []
        for answer in run(function, tasks):
            answers.append(answer)
            self.report(len(answers) / len(tasks))
        return answers

    def report(self, done: float) -> None:
        if self.progress:
            self.progress(done)

    def in_turn(self, function: Callable[[Task, "Runner"], Answer], tasks: list[Task]) -> list[Answer]:
        """Run tasks one after another, each with all the threads and its share of the progress."""
        count = len(tasks)
        return [function(task, self.during(at / count, (at + 1) / count)) for at, task in enumerate(tasks)]

    def during(self, start: float, stop: float) -> "Runner":
        """The runner for a step that takes the work from the share `start` to `stop`."""
        report = self.progress
        if report is None:
            return self
        return replace(self, progress=lambda done: report(start + done * (stop - start)))

    @property
    def quiet(self) -> "Runner":
        """The same threads, for steps too short to report."""
        return self if self.progress is None else Runner(self.workers)


SERIAL = Runner()
