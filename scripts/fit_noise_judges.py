"""Fit the weights with which the noise model judges its evidence, and write them into the package.

    python scripts/fit_noise_judges.py [JUDGE...] --data FOLDER [--cache FOLDER]

Each judge is fitted on what those before it decide, so refit them in order. It needs PyTorch. The folder of
data holds kodak12, sidd, polyu, cc15 and fmd. Seeds below a million are left for scoring.
"""

import argparse
import os
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import simulation
from fitting import examples, training
from simulation import images, pairs

from suredenoise.noise import choice, judge
from suredenoise.noise.evidence import ANCHORS
from suredenoise.noise.shapes import SHAPES

FOLDER = Path(judge.__file__).parent / "judges"
FURTHER_RUNS = dict(enumerate(["blanks"] * 2 + ["smoothed"] * 2 + ["print"] * 3, 56))
"""Runs of a thousand seeds that the judges of an image's spectrum see after their usual ones."""


def case_of(data, ndim, seed):
    """A case, and whether it is in colour."""
    run = seed // 1000
    if ndim == 1 or (ndim is None and seed % 5 < 2):
        return simulation.draw({0: "sounds", 6: "rough"}.get(run % 12, "signals"), seed), False
    if run % 1000 in FURTHER_RUNS:
        return simulation.draw(FURTHER_RUNS[run % 1000], seed), False
    if run % 20 == 13 or run % 7 == 6:
        return simulation.draw("scans" if run % 20 == 13 else "lookalikes", seed), False
    kind = "colour" if seed % 7 == 0 else "images"
    is_real = seed // 7 % (4 if kind == "colour" else 22) == 0
    return (partial(pairs.draw, data) if is_real else simulation.draw)(kind, seed), kind == "colour"


def run_of(name, options, start):
    """The examples of a thousand seeds. With a cache, they are made once."""
    path = options.cache and options.cache / f"{name}-{start}.npz"
    if path and path.exists():
        return dict(np.load(path))
    ndim, make, *_ = JUDGES[name]
    images.MORE_PHOTOS[:] = map(str, sorted(options.data.glob("kodak12/*.png"))[::2])
    run = joined([make(*case_of(options.data, ndim, seed)) for seed in range(start, start + 1000)])
    if path:
        np.savez(path, **run)
    return run


def joined(parts):
    return {key: np.concatenate([part[key] for part in parts], dtype="f4") for key in parts[0]}


def recipes(ndim):
    """For each judge: its examples, how many cases, its outputs, its loss, its widths and its epochs."""
    outputs = ANCHORS[ndim] + 6 + (ndim - 1) * len(choice.CONTROLS) ** 2
    return {
        "level": (
            examples.level_examples,
            (40_000, 17_000)[ndim - 1],
            len(SHAPES),
            training.level_loss,
            (96, 48),
            30,
        ),
        "spectrum": (
            examples.spectrum_examples,
            (76_000, 56_000)[ndim - 1],
            outputs,
            training.spectrum_loss(ndim),
            (96 * ndim + 32, 64 * ndim),
            50,
        ),
    }


JUDGES = {
    f"{stage}_{name}": (ndim, *recipe)
    for ndim, name in choice.NAMES.items()
    for stage, recipe in recipes(ndim).items()
}
JUDGES |= {
    f"screen_{name}": (ndim, examples.screen_examples, 40_000 // ndim, 4, training.screen_loss, (48, 24), 40)
    for ndim, name in choice.NAMES.items()
}
JUDGES |= {"error": (None, examples.error_examples, 20_000, 3, training.error_loss, (96, 48), 100)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("judges", nargs="*", default=list(JUDGES))
    parser.add_argument("--data", type=Path, default=os.environ.get("SUREDENOISE_DATA"))
    parser.add_argument("--cache", type=Path, help="a folder that keeps the examples between runs")
    parser.add_argument("--share", type=float, default=1, help="of the usual number of cases")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    for name in options.judges:
        _, _, count, *settings = JUDGES[name]
        first = 10**6 * (1 + list(JUDGES).index(name))
        with Pool(options.jobs) as pool:
            starts = [*range(first, first + int(count * options.share), 1000)]
            starts += [
                first + 1000 * run for run in FURTHER_RUNS if name in ("spectrum_images", "screen_images")
            ]
            rows = joined(pool.map(partial(run_of, name, options), starts, chunksize=1))
        print(name, "from", len(rows["evidence"]), "rows", flush=True)
        np.savez(FOLDER / f"{name}.npz", **training.train(rows, *settings))
        judge.judge.cache_clear()
