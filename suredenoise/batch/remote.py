"""Running files on a cluster: each small one on a worker, and each large one in tiles on all of them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from suredenoise.batch.discovery import STREAM, Task
from suredenoise.batch.outcome import Outcome
from suredenoise.batch.settings import Settings
from suredenoise.batch.single import NeedsTiles, Observer, refusal, run_task
from suredenoise.core.threads import Runner
from suredenoise.engine.cluster import Cluster


def run_on_cluster(
    tasks: list[Task], settings: Settings, runner: Runner, observer: Observer | None, cluster: Cluster
) -> Iterator[Outcome]:
    """The outcome of every task. Workers must see the files under the paths that this machine does."""
    sent, here = list[Task](), list[Task]()
    for task in tasks:
        local = observer or STREAM in (task.source, task.target) or refusal(task, settings)
        (here if local else sent).append(task)
    # The outputs are known to be free, and a task whose worker died after writing must be able to run again.
    paths = {name: value.absolute() for name, value in vars(settings).items() if isinstance(value, Path)}
    run = partial(_run_whole, replace(settings, overwrite=True, **paths))  # type: ignore[arg-type]
    absolute = [replace(task, source=task.source.absolute(), target=task.target.absolute()) for task in sent]
    done = 0
    for number, future in cluster.as_completed(run, absolute):
        names = {"input": str(sent[number].source), "output": str(sent[number].target)}
        try:
            outcome = future.result()
        except Exception as error:  # The task itself raises nothing, so this is the cluster's failure.
            outcome = Outcome(names["input"], names["output"], "failed", f"the cluster failed on it: {error}")
        if outcome is None:
            here.append(sent[number])
            continue
        done += 1
        runner.report(done / len(tasks))
        yield replace(outcome, **names)
    for at, task in enumerate(here, done):
        yield run_task(
            task, settings, runner.during(at / len(tasks), (at + 1) / len(tasks)), observer, cluster
        )


def _run_whole(settings: Settings, task: Task) -> Outcome | None:
    """`None` for a file that is too large for one worker."""
    try:
        return run_task(task, settings, whole_only=True)
    except NeedsTiles:
        return None
