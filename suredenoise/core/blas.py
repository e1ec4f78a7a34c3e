"""Keeping BLAS off our threads' cores. On one thread its sums are also the same on every run."""

import threading
from contextlib import ContextDecorator
from functools import cached_property
from typing import Any


def _set_threads(library: Any, count: int) -> None:
    # From threadpoolctl 3.8, the public setter obeys only the first thread that ever called it. Here any
    # thread may be the one to set the limit, and another the one to lift it.
    getattr(library, "_real_set_num_threads", library.set_num_threads)(count)


class _SingleThreaded(ContextDecorator):
    """The limit is process-wide, so the first thread to enter sets it and the last one lifts it."""

    _lock = threading.Lock()
    _users = 0

    @cached_property
    def _libraries(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas").lib_controllers

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._before = [(library, library.num_threads) for library in self._libraries]
                for library in self._libraries:
                    _set_threads(library, 1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                for library, threads in self._before:
                    _set_threads(library, threads)


single_threaded_blas = _SingleThreaded()
