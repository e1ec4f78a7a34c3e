"""The command line of the scripts that print tables."""

import argparse
import inspect
import os
from pathlib import Path


def print_parts(parts, description):
    """Print the tables that the user names. A part whose argument is `_data` needs no data."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--data", type=Path, default=os.environ.get("SUREDENOISE_DATA"))
    chosen = parser.parse_args()
    for name in chosen.parts:
        if name not in parts:
            parser.error(f"unknown table {name!r}: use {', '.join(parts)}")
        if chosen.data is None and "_data" not in inspect.signature(parts[name]).parameters:
            parser.error("give the benchmark data's folder with --data or SUREDENOISE_DATA")
    for name in chosen.parts:
        print(parts[name](chosen.data), end="\n\n", flush=True)
