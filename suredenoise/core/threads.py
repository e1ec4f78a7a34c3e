"""Running independent tasks on threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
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


def _drained(queue: deque[Task]) -> Iterator[Task]:
    with suppress(IndexError):  # Another thread can take the last one between a check and a pop.
        while True:
            yield queue.popleft()


@dataclass(frozen=True)
class Runner:
    """Maps functions over tasks. Callers split work by the data alone, so `workers` never changes a result.

    Handing the interpreter's lock over takes tens of microseconds, so threads pay only for tasks whose
    NumPy and PyWavelets calls each last longer than that.
    """

    workers: int = 1
    progress: Progress | None = None

    def map(self, function: Callable[[Task], Answer], tasks: Iterable[Task]) -> list[Answer]:
        """The answers in order. The share done goes to `progress`, on the calling thread.

        The calling thread takes tasks too. After a failure, running tasks end before it is raised.
        """
        tasks = list(tasks)
        if min(self.workers, len(tasks)) <= 1 and self.progress is None:
            return list(map(function, tasks))
        pending, answers = deque(enumerate(tasks)), dict[int, Answer]()
        count = len(pending)

        def work(reporter: Runner) -> None:
            try:
                for place, task in _drained(pending):
                    answers[place] = function(task)
                    reporter.report(len(answers) / count)
            finally:
                pending.clear()

        spare = min(self.workers, count) - 1
        if spare <= 0:
            work(self)
        else:
            helpers = [_pool(self.workers - 1, os.getpid()).submit(work, SERIAL) for _ in range(spare)]
            try:
                work(self)
            finally:
                started = wait([helper for helper in helpers if not helper.cancel()]).done
            for helper in started:
                helper.result()
            self.report(1)
        return [answers[place] for place in range(count)]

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
