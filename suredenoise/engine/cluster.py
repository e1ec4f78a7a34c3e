"""Running a job on an existing Dask cluster, whose workers read and store their own regions."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from suredenoise.core.threads import Runner
from suredenoise.engine.job import Job
from suredenoise.engine.pipeline import Account
from suredenoise.engine.source import Source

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
        return self._ending(self.client.map(function, *map(list, columns), pure=False))

    def _ending(self, futures: list[Any]) -> Iterator[tuple[int, Any]]:
        from distributed import as_completed

        numbers = {future.key: number for number, future in enumerate(futures)}
        try:
            for future in as_completed(futures, loop=self.client.loop):
                yield numbers[future.key], future
        finally:
            self.client.cancel(futures)

    def gather(self, futures: list[Any], runner: Runner) -> list[Any]:
        """The answers in order. The share done goes to the runner's `progress`."""
        answers: list[Any] = [None] * len(futures)
        for done, (number, future) in enumerate(self._ending(futures), 1):
            answers[number] = future.result()
            runner.report(done / len(answers))
        return answers

    def map(self, function: Callable[..., Any], *columns: Iterable[Any], runner: Runner) -> list[Any]:
        return self.gather(self.client.map(function, *map(list, columns), pure=False), runner)

    def run_into(self, out: Any, job: Job, source: Source, runner: Runner) -> Account | None:
        """Assign each portion to its region of `out`, which the workers must be able to reach."""
        from suredenoise.engine import lazy

        return lazy.run_into(out, job, source, runner, self)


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
