"""Running files on a cluster: each small one on a worker, and each large one in tiles on all of them."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial
from pathlib import Path

from suredenoise.batch.discovery import STREAM, Task
from suredenoise.batch.local import in_turn
from suredenoise.batch.outcome import Finished, Outcome
from suredenoise.batch.settings import Settings
from suredenoise.batch.single import NeedsTiles, Observer, run_task
from suredenoise.core.threads import Runner
from suredenoise.engine.cluster import Cluster


def run_on_cluster(
    tasks: list[Task], settings: Settings, runner: Runner, observer: Observer | None, cluster: Cluster
) -> Generator[Finished, None, None]:
    """Every task with its outcome. Workers must see the files under the paths that this machine does."""
    sent, here = list[Task](), list[Task]()
    for task in tasks:
        (here if observer or STREAM in (task.source, task.target) else sent).append(task)
    paths = {name: value.absolute() for name, value in vars(settings).items() if isinstance(value, Path)}
    run = partial(_run_whole, replace(settings, **paths))  # type: ignore[arg-type]
    absolute = [replace(task, source=task.source.absolute()) for task in sent]
    for number, future in cluster.as_completed(run, absolute):
        task = sent[number]
        try:
            outcome = future.result()
        except Exception as error:  # The task itself raises nothing, so this is the cluster's failure.
            outcome = Outcome("", str(task.target), "failed", f"the cluster failed on it: {error}")
        future.release()  # or the cluster would run it again if its worker died
        if outcome is None:
            here.append(task)
        else:
            yield {task: replace(outcome, input=str(task.source))}
    yield from in_turn(here, len(tasks), settings, runner, observer, cluster)


def _run_whole(settings: Settings, task: Task) -> Outcome | None:
    """`None` for a file that is too large for one worker."""
    try:
        return run_task(task, settings, whole_only=True)
    except NeedsTiles:
        return None
