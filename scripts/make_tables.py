"""Regenerate the tables of docs/benchmarks.md. All of them take about an hour, on an idle machine.

python scripts/make_tables.py [NAME...] --data FOLDER
"""

import argparse
import os
from functools import partial
from pathlib import Path

import benchmark
import benchmark_large
import noise_sweep
import quality
import related
import volumes
from tune_denoisers import tuning_table

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("names", nargs="*", help="the tables' names, from the page's comments; by default all")
parser.add_argument(
    "--data",
    type=Path,
    default=os.environ.get("SUREDENOISE_DATA"),
    required="SUREDENOISE_DATA" not in os.environ,
)
chosen = parser.parse_args()

makers = {
    name: partial(part, chosen.data)
    for name, part in (quality.PARTS | related.PARTS | volumes.PARTS | {"tuning": tuning_table}).items()
}
makers |= {"simulated": noise_sweep.simulated}
makers |= benchmark.PARTS | {"large": benchmark_large.large_table}
makers["library"] = partial(benchmark.library, folder=chosen.data)
for name in chosen.names or makers:
    print(text := makers[name](), end="\n\n", flush=True)
    before, rest = PAGE.read_text("utf-8").split(start := f"<!-- {name} -->\n")
    PAGE.write_text(f"{before}{start}{text}\n{rest[rest.index('<!-- end -->') :]}", "utf-8")
