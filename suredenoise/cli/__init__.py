"""The command: parsing, progress and exit status."""

import gc
import os
import signal


def main() -> None:
    # Before NumPy loads: we use the cores ourselves, and OpenBLAS's threads take time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # While the code loads there is nothing to tidy, so Ctrl-C can end the process without a traceback.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Importing makes no garbage, and searching for it takes a tenth of a short run.
    gc.disable()
    from suredenoise.batch.allocator import keep_freed_memory
    from suredenoise.cli.commands import commands

    keep_freed_memory()
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGINT, on_interrupt)
    # Termination unwinds the stack as Ctrl-C does, which removes the drafts and writes the report.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    commands(prog_name="suredenoise")
