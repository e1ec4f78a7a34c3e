"""Real noisy images with their ground truth. Half of the scenes of each set are kept out of every fit."""

import re
from functools import cache

import numpy as np
from PIL import Image

from simulation import Case

SETS = {"sidd": r"\d+", "polyu": r".*_(?=\d+_real)", "cc15": r".*(?=_real)", "fmd": r".*"}
"""For each set, the part of a file's name that tells its scene."""


def paths(data, name):
    """Pairs of a shot and its truth, and whether each may be fitted to."""
    if name == "fmd":
        pairs = [(path, data / "fmd/gt" / path.name) for path in sorted(data.glob("fmd/raw/*.png"))]
    else:
        shots = sorted((data / name).glob("*_real.*"))
        pairs = [(path, path.with_name(path.name.replace("_real", "_mean"))) for path in shots]
    scenes = [re.match(SETS[name], shot.name)[0] for shot, _ in pairs]
    order = list(dict.fromkeys(scenes))
    return [(*pair, order.index(scene) % 2 == 0) for pair, scene in zip(pairs, scenes, strict=True)]


@cache
def read(path):
    return np.asarray(Image.open(path))


def draw(data, kind, seed):
    """A turned crop of one of the pairs that may be fitted to, as a case of "images" or "colour"."""
    rng = np.random.default_rng([seed, 99])
    name = rng.choice(["sidd", "sidd", "polyu", "cc15"] + ["fmd"] * 4 * (kind == "images"))
    usable = [pair for *pair, is_fitted in paths(data, name) if is_fitted]
    pair = np.stack([read(path) for path in usable[rng.integers(len(usable))]])
    # Most crops keep JPEG's grid of blocks, as most users' files do.
    step = 8 if rng.random() < 0.8 else 1
    for axis in (1, 2):
        length = min(rng.integers(96, 400), pair.shape[axis]) // step * step
        start = rng.integers(pair.shape[axis] - length + 1) // step * step
        pair = pair.take(np.arange(start, start + length)[:: rng.choice([-1, 1])], axis)
    pair = (pair.swapaxes(1, 2) if rng.random() < 0.5 else pair).astype(float)
    if kind == "images" and pair.ndim == 4:
        pair = pair @ [0.3, 0.59, 0.11] if rng.random() < 0.6 else pair[..., rng.integers(3)]
    return Case(name, "real", pair[1], pair[0], pair[0])
