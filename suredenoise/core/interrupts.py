"""Steps that Ctrl-C must not cut in two."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def interrupts_held() -> Iterator[Callable[[], None]]:
    """Put off Python's handlers of Ctrl-C and termination until the block ends, or calls what this gives it.

    Their exception can otherwise arise between any two steps, and crashes a C library whose callback it hits.
    """
    arrived: list[tuple[int, FrameType | None]] = []
    # Handlers run on the main thread alone, and only it may set them.
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {int(n): handler for n in numbers if callable(handler := signal.getsignal(n))}

    def deliver() -> None:
        while arrived:
            number, frame = arrived.pop(0)
            handlers[number](number, frame)

    try:
        for number in handlers:
            signal.signal(number, lambda *event: arrived.append(event))
        yield deliver
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        deliver()
