"""Running many small files at once, in processes, since they spend most of their time in Python."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool

from suredenoise.batch.allocator import keep_freed_memory
from suredenoise.batch.discovery import Task
from suredenoise.batch.outcome import Finished, Outcome
from suredenoise.batch.settings import Settings
from suredenoise.batch.together import run_together
from suredenoise.core.interrupts import interrupts_held

_MOST_ON_WINDOWS = 61
"""Windows cannot wait for more processes at once."""


def in_processes(lots: list[list[Task]], settings: Settings, workers: int) -> Iterator[Finished]:
    """If a process dies, the files under way go again one by one, so that another death names its file."""
    workers = min(workers, len(lots), _MOST_ON_WINDOWS if sys.platform == "win32" else workers)
    waiting = deque(lots)
    while waiting:
        lost: list[Task] = []
        yield from _until_a_death(waiting, lost, settings, workers, 2 * workers)
        suspects = deque([task] for task in lost)
        while suspects:
            culprits: list[Task] = []
            yield from _until_a_death(suspects, culprits, settings, 1, 1)
            for task in culprits:
                cause = "its process died, perhaps for lack of memory"
                yield {task: Outcome(str(task.source), str(task.target), "failed", cause)}


def _until_a_death(
    waiting: deque[list[Task]], lost: list[Task], settings: Settings, workers: int, most_sent: int
) -> Iterator[Finished]:
    """Take lots from `waiting`. If the pool breaks, the tasks that it held are added to `lost`."""
    sent: dict[Future[list[Outcome]], list[Task]] = {}
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, initializer=_serve)
    try:
        while waiting or sent:
            while waiting and len(sent) < most_sent:
                with interrupts_held():  # A new process inherits this, until it has set its own handlers.
                    future = pool.submit(run_together, waiting[0], settings)
                sent[future] = waiting.popleft()
            for future in wait(sent, return_when=FIRST_COMPLETED).done:
                outcomes = future.result()
                yield dict(zip(sent.pop(future), outcomes, strict=True))
    except BrokenProcessPool:
        lost += [task for lot in sent.values() for task in lot]
    finally:
        # Workers write only drafts, so there is nothing for them to finish or tidy.
        for child in set(multiprocessing.active_children()) - others if sent else ():
            child.kill()
        pool.shutdown(cancel_futures=True)


def _serve() -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    keep_freed_memory()

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
