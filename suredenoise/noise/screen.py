"""A quick first judge. Most data has plain white noise, and then the other candidates need not be fitted."""

from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.noise.blocks import TINY, picked, ramp
from suredenoise.noise.choice import NAMES
from suredenoise.noise.evidence import Survey, facts, relative
from suredenoise.noise.floor import white_floor
from suredenoise.noise.judge import judge
from suredenoise.noise.level import purity
from suredenoise.noise.sample import Sample

_PLAIN = (-0.3, 0.2)
"""Over this range of its log odds, the plain answer takes over."""
_PAIRS = np.triu_indices(6)


@dataclass(frozen=True)
class Screening:
    """For each row."""

    floor: Array
    """The white level as measured, in the sample's units."""
    odds: Array
    doubt: Array

    @staticmethod
    def of(sample: Sample, survey: Survey) -> "Screening":
        floor = white_floor(sample, None)
        output = judge(f"screen_{NAMES[sample.ndim]}")(screen_evidence(sample, survey, floor))
        # Sparse counts and coarse steps hide much of their noise from the flattest blocks.
        coarse = 20 * ramp(sample.ties, 0.25, 0.5)
        return Screening(floor, np.where(floor > 1e-6, output[:, 0] - coarse, -9), np.sort(output[:, 1:]))

    @property
    def weight(self) -> Array:
        return ramp(self.odds, *_PLAIN)

    def __getitem__(self, rows: Array) -> "Screening":
        return Screening(self.floor[rows], self.odds[rows], self.doubt[rows])


def screen_evidence(sample: Sample, survey: Survey, floor: Array) -> Array:
    """The finest scale's survey, and how its high detail goes with the intensity and with that nearby."""
    low, high = survey.bands[:, -2], survey.bands[:, -1]
    mean, (rows, count) = picked(sample.blocks.mean, sample.index), high.shape
    weights = purity(low, high)
    weights /= np.add.reduce(weights, axis=1)[:, None]
    series = np.zeros((rows, 6, count))
    u = mean - np.vecdot(mean, weights)[:, None]
    u /= np.sqrt(np.vecdot(u * u, weights))[:, None] + 1e-6 * sample.unit[:, None]
    series[:, 0] = u = np.arcsinh(u)
    series[:, 1] = u * u
    series[:, 2] = logs = np.log(high / (floor[:, None] + TINY) + 0.05)
    series[:, 3] = np.log(low / (floor[:, None] + TINY) + 0.05)
    # Blocks that follow each other are neighbours.
    running = np.add.accumulate(np.minimum(logs, 2), axis=1)
    for at, reach in ((4, 3), (5, 24)):
        series[:, at, reach + 1 :] = (running[:, reach:-1] - running[:, : -reach - 1]) / reach
    series -= np.vecdot(series, weights[:, None])[..., None]
    moments = ((series * weights[:, None]) @ series.swapaxes(1, 2))[:, *_PAIRS]
    level = relative(np.log(floor + TINY)[:, None], survey.reference)
    parts = level, np.arcsinh(10 * moments), survey.values(survey.reference), facts(sample, survey.reference)
    return np.concatenate(parts, axis=1)
