"""Keeping a format library's remarks on an odd file from the user, with no effect on the host program."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import Any

_IS_QUIET = ContextVar("is_quiet", default=False)


class _MatchesWhileQuiet(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _IS_QUIET.get()


class _Remark(Warning, metaclass=_MatchesWhileQuiet):
    """As a filter's category, it takes in every warning of a quiet thread, and none of another thread."""


@contextmanager
def quiet(*loggers: str) -> Iterator[None]:
    """Drop this thread's warnings, and what it writes to the named loggers.

    `warnings.catch_warnings` would silence every thread, and two threads that overlap in it restore each
    other's filters. This adds one entry, and takes the same one out.
    """

    def passes(record: logging.LogRecord) -> bool:
        return not _IS_QUIET.get()

    entry = ("ignore", None, _Remark, None, 0)
    filters: Any = warnings.filters
    with ExitStack() as undo:
        undo.callback(_IS_QUIET.reset, _IS_QUIET.set(True))
        for logger in map(logging.getLogger, loggers):
            logger.addFilter(passes)
            undo.callback(logger.removeFilter, passes)
        filters.insert(0, entry)
        try:
            yield
        finally:
            with suppress(ValueError):  # The host may have reset its filters meanwhile.
                filters.remove(entry)
