"""A second threshold, for where the noise is much louder than its mean.

SURE on coefficients of unit noise counts all places alike, so the many dark ones set the threshold. The few
bright ones hold most of the error, and a threshold that suits a dark sky would dim its stars.
"""

from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, spread
from suredenoise.methods.rules.rule import Shrinker
from suredenoise.methods.rules.thresholds import Soft

_LOUD = (1.3, 2.2)
"""Over this range of the noise's level against its root mean square, the second threshold takes over."""
_CLEAR = (1.0, 3.0)
"""Over this range of what it saves, in standard deviations of chance, it comes into force."""
_CHUNK = 2**17
_STEPS = 40
_SHARES = np.linspace(0, 1, _STEPS + 1)


def _loudness(local: Array) -> Array:
    share: Array = local - _LOUD[0]
    share *= 1 / (_LOUD[1] - _LOUD[0])
    share.clip(0, 1, out=share)
    return share


@dataclass(frozen=True)
class Graded(Soft):
    loud: Array

    def under(self, local: Array) -> Shrinker:
        usual, loud = (spread(each, local).astype(local.dtype) for each in (self.threshold, self.loud))
        thresholds = _loudness(local)
        thresholds *= loud - usual
        thresholds += usual
        return Soft(thresholds)


def with_loud_threshold(usual: Array, z: Array, local: Array) -> Soft:
    """For each row, the share of the `usual` threshold that has the least SURE in the data's own units."""
    rows, size, z, local = len(z), z.size // len(z), z.ravel(), local.ravel()
    per_size, sums = _STEPS / np.maximum(usual, 1e-9), np.zeros((3, rows * (_STEPS + 2)))
    for start in range(0, len(z), _CHUNK):
        (places,) = (local[start : start + _CHUNK] > _LOUD[0]).nonzero()
        if len(places):
            places += start
            row, levels, sizes = places // size, local[places], np.abs(z[places])
            weights = np.square(levels, dtype=np.float64) * _loudness(levels)
            steps = np.minimum(np.ceil(sizes * per_size[row]), _STEPS + 1).astype(np.intp)
            steps += row * (_STEPS + 2)
            for total, each in zip(sums, (weights, weights * sizes * sizes, weights * weights), strict=True):
                total += np.bincount(steps, each, len(total))
    if not sums.any():
        return Soft(usual)
    below, squares, chance = sums.reshape(3, rows, -1).cumsum(axis=-1)
    thresholds = usual[:, None] * _SHARES
    risks = squares[:, :-1] + (below[:, -1:] - below[:, :-1]) * (np.square(thresholds) + 2)
    saved = (risks[:, -1] - risks.min(axis=1)) / np.sqrt(chance[:, -1] + 1e-30)
    best = thresholds[np.arange(rows), risks.argmin(axis=1)]
    loud = usual + (best - usual) * np.interp(saved, _CLEAR, (0, 1))
    return Graded(usual, loud) if (loud != usual).any() else Soft(usual)
