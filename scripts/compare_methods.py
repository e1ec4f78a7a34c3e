"""Compare SureShrink with James–Stein and the universal threshold.

python scripts/compare_methods.py                     # Donoho and Johnstone's four signals
python scripts/compare_methods.py NOISY [REFERENCE]   # your own image or array
"""

import argparse

import suredenoise as sd

METHODS = ["sureshrink", "james-stein", "universal"]

parser = argparse.ArgumentParser(description="Compare denoising methods.")
parser.add_argument("noisy", nargs="?", help="an image or array file; by default, four test signals")
parser.add_argument("reference", nargs="?", help="the same data without noise")
parser.add_argument("--plot", default="comparison.png", help="where to save the figure")
arguments = parser.parse_args()

if arguments.noisy:
    reference = sd.io.read(arguments.reference).data if arguments.reference else None
    table = sd.compare(sd.io.read(arguments.noisy).data, METHODS, reference=reference)
else:
    table = sd.compare_signals(METHODS)

print(table)
table.plot().savefig(arguments.plot)
print(f"Saved {arguments.plot}")
