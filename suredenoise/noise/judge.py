"""Weighing evidence. The weights are in `judges/`, which `scripts/fit_noise_judges.py` fits."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from suredenoise.core.arrays import Array

MOST_DEVIATIONS = 5
"""Evidence further from what the fit saw counts as being this far, so nothing is extrapolated."""


@dataclass(frozen=True)
class Judge:
    """A continuous, piecewise linear function of each row of evidence: two hidden layers and a bypass."""

    centre: Array
    spread: Array
    first: Array
    first_bias: Array
    second: Array
    second_bias: Array
    last: Array
    direct: Array
    bias: Array

    def __call__(self, evidence: Array) -> Array:
        x = np.minimum(np.maximum((evidence - self.centre) / self.spread, -MOST_DEVIATIONS), MOST_DEVIATIONS)
        hidden = np.maximum(x @ self.first + self.first_bias, 0)
        hidden = np.maximum(hidden @ self.second + self.second_bias, 0)
        verdict: Array = hidden @ self.last + x @ self.direct + self.bias
        return verdict


@cache
def judge(name: str) -> Judge:
    with (files(__package__) / "judges" / f"{name}.npz").open("rb") as file, np.load(file) as arrays:
        return Judge(**{part: values.astype(np.float64) for part, values in arrays.items()})
