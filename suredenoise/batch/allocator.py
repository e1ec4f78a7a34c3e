"""Tuning the allocator of a process that the command owns. The library never does this to its host."""

import numpy as np


def keep_freed_memory() -> None:
    """Once glibc has freed a large block, it keeps smaller ones for reuse.

    Otherwise it hands every temporary back to the system, and faulting the pages in again takes a third of
    the time on a small image.
    """
    np.empty(30 * 2**20, np.uint8)
