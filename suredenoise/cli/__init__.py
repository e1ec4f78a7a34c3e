"""The command: parsing, progress and exit status."""

import gc
import os
import signal


def main() -> None:
    # Before NumPy loads: we use the cores ourselves, and OpenBLAS's threads take time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Termination unwinds the stack as Ctrl-C does, which removes an unfinished output.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Importing makes no garbage, and searching for it takes a tenth of a short run.
    gc.disable()
    from suredenoise.batch.allocator import keep_freed_memory
    from suredenoise.cli.commands import commands

    keep_freed_memory()
    gc.freeze()
    gc.enable()
    commands(prog_name="suredenoise")
