"""Running a job on an existing Dask cluster, whose workers read and store their own regions."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from suredenoise.core.threads import Runner
from suredenoise.engine.job import Job
from suredenoise.engine.pipeline import Account
from suredenoise.engine.source import Source
from suredenoise.engine.tasks import plan_batch, portions, store_portion

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Cluster:
    """A connection to a scheduler, which runs a task again if its worker dies."""

    client: Any

    @property
    def workers(self) -> int:
        return len(self.client.nthreads())

    def as_completed(
        self, function: Callable[..., Any], *columns: Iterable[Any]
    ) -> Iterator[tuple[int, Any]]:
        """Call a function on each row of arguments. Gives each row's number and future, as it ends."""
        from distributed import as_completed

        futures = self.client.map(function, *map(list, columns), pure=False)
        numbers = {future.key: number for number, future in enumerate(futures)}
        try:
            for future in as_completed(futures, loop=self.client.loop):
                yield numbers[future.key], future
        finally:
            self.client.cancel(futures)

    def map(self, function: Callable[..., Any], *columns: Iterable[Any], runner: Runner) -> list[Any]:
        """The answers in order. The share done goes to the runner's `progress`."""
        rows = [list(column) for column in columns]
        answers: list[Any] = [None] * len(rows[0])
        for done, (number, future) in enumerate(self.as_completed(function, *rows), 1):
            answers[number] = future.result()
            runner.report(done / len(answers))
        return answers

    def run_into(self, out: Any, job: Job, source: Source, runner: Runner) -> Account | None:
        """Assign each portion to its region of `out`, which the workers must be able to reach."""
        batches, grid = job.batches(), portions(job)
        plans: list[Any] = [None] * len(batches)
        if job.is_tiled:
            samples = [source.sample(job, batch) for batch in batches]
            plans = self.map(partial(plan_batch, job), batches, samples, runner=runner.during(0, 0.05))
        rows = [
            (part, plan, source[part.outer])
            for parts, plan in zip(grid, plans, strict=True)
            for part in parts
        ]
        store = partial(store_portion, job, out)
        accounts = iter(self.map(store, *zip(*rows, strict=True), runner=runner.during(0.05, 1)))
        return Account.of_items([Account.of_tiles(list(itertools.islice(accounts, len(p)))) for p in grid])


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Join a running scheduler. Nothing is started, and no port is opened."""
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise ConnectionError(
            'a cluster needs Dask; run `pip install ".[all]"` in a clone of suredenoise'
        ) from None
    if not address.strip():  # Without an address, Dask would start a cluster of its own.
        raise ConnectionError("give the scheduler's address, such as tcp://127.0.0.1:8786")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise ConnectionError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        yield Cluster(client)
