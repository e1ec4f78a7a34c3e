"""Time and peak memory for a volume that goes from Zarr to Zarr, against the same work in memory.

Needs Linux, the extra `all`, and three times the volume's size in memory and in the temporary folder.
"""

import argparse
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import zarr
from markdown_table import table
from resident import resident_bytes

import suredenoise as sd
from suredenoise.cli.commands import commands

CHUNK = 128


def in_memory(function):
    def prepare(source, _target):
        values = zarr.open_array(source)[...]
        return lambda: function(values)

    return prepare


def command(source, target):
    return lambda: commands(["denoise", source, "-o", target])


def dask_graph(source, target):
    return lambda: sd.denoise(zarr.open_array(source)).to_zarr(target)


# Each gives the function to time. The command also takes the account, as `analyze` does.
CASES = {
    "`sd.analyze` in memory": in_memory(sd.analyze),
    "The command, Zarr to Zarr": command,
    "`sd.denoise` in memory": in_memory(sd.denoise),
    "`sd.denoise(...).to_zarr`": dask_graph,
}


def make_volume(path, gigabytes):
    """A float32 cube of waves and edges with noise, which hardly compresses. Returns its side."""
    side = round((gigabytes * 1e9 / 4) ** (1 / 3))
    volume = zarr.create_array(path, shape=(side,) * 3, chunks=(CHUNK,) * 3, dtype="float32")
    rng, axis = np.random.default_rng(0), np.arange(side, dtype="float32")
    for z, y in itertools.product(range(0, side, CHUNK), repeat=2):
        rows = slice(z, z + CHUNK), slice(y, y + CHUNK)
        waves = np.sin(axis[rows[0], None, None] / 23) * np.sin(axis[rows[1], None] / 17) + np.sin(axis / 29)
        volume[rows] = 3 * waves + 4 * (waves > 0.5) + rng.standard_normal(waves.shape, "float32")
    return side


def run_case(name, source, target):
    """In a process of its own, so that the peak is this case's."""
    work = CASES[name](source, target)
    wall, cpu = time.perf_counter(), time.process_time()
    try:
        work()
    except SystemExit as stop:
        if stop.code:
            raise
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resident_bytes("VmHWM")
    print(json.dumps([wall, cpu, peak]))


def large_table(gigabytes=4.0, folder=None):
    """A Markdown table for this size and for a tenth of it."""
    rows = []
    for size in (gigabytes / 10, gigabytes):
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            source, target = Path(scratch, "noisy.zarr"), Path(scratch, "denoised.zarr")
            side = make_volume(source, size)
            for name in CASES:
                arguments = [sys.executable, __file__, "--case", name, source, target]
                printed = subprocess.run(arguments, stdout=subprocess.PIPE, check=True).stdout
                wall, cpu, peak = json.loads(printed.splitlines()[-1])
                shutil.rmtree(target, ignore_errors=True)
                figures = f"{wall:.1f}", f"{cpu:.1f}", f"{4 * side**3 / 1e6 / wall:.0f}", f"{peak / 1e9:.2f}"
                rows.append([name, f"{size:g} GB ({side}³)", *figures])
    return table(["Run", "Volume", "Seconds", "CPU seconds", "MB/s", "Peak memory, GB"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=4.0, help="the larger volume's size (default: 4)")
    parser.add_argument("--folder", help="where to put the volumes (default: the temporary folder)")
    parser.add_argument("--case", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.case:
        run_case(*options.case)
    else:
        print(large_table(options.gigabytes, options.folder))
