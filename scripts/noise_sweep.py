"""Score blind denoising on random pairings of a scene and a noise, with seeds that no judge was fitted to.

    python scripts/noise_sweep.py [--count N] [--method M] [--record]

`--record` stores the fits that tests/noise/test_simulated.py expects, which a refit of the judges changes.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import simulation
from markdown_table import table

import suredenoise as sd

RECORD = Path(__file__).parents[1] / "tests" / "noise" / "simulated.json"


def run(kind, seed, method="sureshrink"):
    case = simulation.draw(kind, seed)
    axes = range(case.noisy.ndim - (kind == "colour"))
    return case, sd.analyze(
        case.noisy, method, axes=axes, channel_axis=-1 if kind == "colour" else None, workers=1
    )


def score(case, result):
    """The gain in decibels, and whether the interval holds the true error or is far below it."""
    before, after = (np.nanmean(np.square(x - case.truth)) for x in (case.noisy, result.data))
    low, high = result.risk_interval or (0, np.inf)
    return 10 * np.log10(before / after), low <= after <= high, after > 2 * high


def fingerprint(result):
    """Figures that follow every step of the fit."""
    return [float(f"{x:.5g}") for x in (np.mean(result.noise.sigma), result.removed, result.risk or 0)]


def is_portable(case):
    """Whether a case is the same under other versions of the libraries that draw and compress."""
    return case.scene not in ("writing", "leaves", "colour") and "jpeg" not in case.noise


def simulated(count=1000, method="sureshrink"):
    groups = defaultdict(list)
    for kind in simulation.KINDS:
        for seed in range(count if kind in simulation.KINDS[:2] else count // 5):
            case, result = run(kind, seed, method)
            if not np.array_equal(case.noisy, case.truth, equal_nan=True):
                scores = score(case, result)
                for label in (kind.capitalize(), *case.noise.split(", ") * (kind in simulation.KINDS[:2])):
                    groups[label].append(scores)
    rows = []
    for label in sorted(groups):
        gains, held, misled = np.transpose(groups[label])
        shares = (gains < -0.5, gains < -3, held, misled)
        rows.append([label, len(gains), f"{np.median(gains):.1f}", *(f"{np.mean(x):.1%}" for x in shares)])
    rows = [[str(cell) for cell in row] for row in rows if row[0] != "none"]
    return table(["Noise", "Cases", "Median gain, dB", "0.5 dB worse", "3 dB worse", "Held", "Misled"], rows)


def record():
    runs = {f"{kind} {seed}": run(kind, seed) for kind in simulation.KINDS[:2] for seed in range(70)}
    prints = {name: fingerprint(result) for name, (case, result) in runs.items() if is_portable(case)}
    RECORD.write_text(json.dumps(prints).replace("], ", "],\n") + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--method", default="sureshrink")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    record() if options.record else print(simulated(options.count, options.method))
