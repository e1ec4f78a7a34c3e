"""Running many files at once. Small ones go to processes, since they spend most of their time in Python."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from suredenoise.batch.discovery import Task
from suredenoise.batch.outcome import Outcome
from suredenoise.batch.settings import Settings
from suredenoise.batch.single import run_task
from suredenoise.core.threads import Runner

_LARGE_BYTES = 2**23
"""A file above this size gets all the threads and all the memory to itself."""
_MOST_PER_MESSAGE = 8


def run_tasks(tasks: list[Task], settings: Settings, runner: Runner) -> Iterator[Outcome]:
    """The outcome of every task, the small files' first."""
    small = [task for task in tasks if _is_small(task)]
    if runner.workers == 1 or len(small) < runner.workers:
        small = []
    for done, outcome in enumerate(_in_processes(small, settings, runner.workers), 1):
        runner.report(done / len(tasks))
        yield outcome
    pooled = set(small)
    for done, task in enumerate((task for task in tasks if task not in pooled), len(small)):
        yield run_task(task, settings, runner.during(done / len(tasks), (done + 1) / len(tasks)))


def _is_small(task: Task) -> bool:
    return os.path.isfile(task.source) and task.source.stat().st_size <= _LARGE_BYTES  # noqa: PTH113


def _in_processes(tasks: list[Task], settings: Settings, workers: int) -> Iterator[Outcome]:
    """If a process dies, the rest go through one process, where the next death names its file."""
    size = min(max(len(tasks) // (8 * workers), 1), _MOST_PER_MESSAGE) if workers > 1 else 1
    while tasks:
        present = {task for task in tasks if os.path.lexists(task.target)}
        pool = ProcessPoolExecutor(workers, initializer=_serve)
        done = 0
        try:
            for outcome in pool.map(_run, tasks, [settings] * len(tasks), chunksize=size):
                done += 1
                yield outcome
            return
        except BrokenProcessPool:
            tasks = tasks[done:]
        except BaseException:
            for child in multiprocessing.active_children():
                child.terminate()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
        # Outputs are atomic, so one that has appeared is whole, though its account is lost.
        written = {task for task in tasks if task not in present and os.path.lexists(task.target)}
        yield from (Outcome(str(task.source), str(task.target), "done") for task in tasks if task in written)
        tasks = [task for task in tasks if task not in written]
        if workers == 1 and tasks:
            culprit = tasks.pop(0)
            yield Outcome(
                str(culprit.source),
                str(culprit.target),
                "failed",
                "its process died, perhaps for lack of memory",
            )
        workers = size = 1


def _serve() -> None:
    """Leave Ctrl-C to the parent, stop when it says so, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def outlive_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=outlive_parent, daemon=True).start()


def _run(task: Task, settings: Settings) -> Outcome:
    # While a file is open, termination unwinds the stack, which removes an unfinished output.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return run_task(task, settings)
    except KeyboardInterrupt:
        os._exit(1)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
