"""The one choice: from the judges' scores to a level, a spectrum and the doubt about them.

Candidates are blended by weights that follow their scores, and are exactly zero for clear losers. So a small
change in the data makes a small change in the model, and plain white noise still gets the plain white model.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.noise.blocks import TINY, mean_of, quantiles, ramp
from suredenoise.noise.evidence import ANCHORS, Evidence
from suredenoise.noise.judge import judge
from suredenoise.noise.shapes import Shapes
from suredenoise.noise.spectrum import hats, knots

NAMES = {1: "signals", 2: "images"}
CONTROLS = np.array([1 / 64, 1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2])
"""The frequencies along each axis at which the judge gives the logarithm of a spectrum."""
LEVEL_EVIDENCE = 72
"""How many of the first values of the evidence on the level the spectrum's judge sees too."""

_NEVER = -np.inf
_FLAT = np.array([0] + [_NEVER] * 5)
_PRIORS = {
    "auto": np.zeros(6),
    "poisson": np.array([-0.5, 0, 0, 0, _NEVER, _NEVER]),
    "uneven": np.array([_NEVER] * 4 + [0, 0]),
}
"""What asking for a kind of noise adds to the score of each of `SHAPES`."""
_LOSER = 0.4
"""A shape with less than this share of the winner's odds gets no weight."""
_SIMPLER = (
    (4, 5, 3, (0.35, 0.25)),
    (5, 5, 3, (0.35, 0.25)),
    (3, 3, 1, (0.18, 0.12)),
    (2, 2, 1, (0.12, 0.08)),
)
"""A shape, the one that it is compared by, a simpler one, and the distances at which they are alike."""
_BROADBAND = (0.6, 0.8)
_VARIES = (0.02, 0.05)
"""Over this range of its logarithm's spread, beyond chance, a shape comes to differ from the flat one."""
_UNDECIDED = 0.7
"""Within these log odds of a tie, both answers to a question get some weight."""
_AS_MEASURED = (0.06, 0.14)
"""A correction to the white level's logarithm comes into force over this range."""


def weigh_shapes(shapes: Shapes, ndim: int, kind: str) -> tuple[Array, Array]:
    """Each shape's log odds against the best, and its weight. A `kind` of noise rules some out."""
    scores = judge(f"level_{NAMES[ndim]}")(shapes.evidence)
    eligible = scores + _PRIORS.get(kind, _FLAT)
    weights = np.maximum(np.exp(eligible - eligible.max(axis=1, keepdims=True)) - _LOSER, 0)
    weights /= weights.sum(axis=1, keepdims=True)
    # A shape that adds nothing to a simpler one gives its weight to that.
    logs = shapes.logs - mean_of(shapes.logs)[..., None]
    spreads = np.sqrt(mean_of(np.square(logs)))
    for own, seen_as, simpler, alike in _SIMPLER:
        if kind != "uneven" and weights[:, own].any():
            apart = np.sqrt(mean_of(np.square(logs[:, seen_as] - logs[:, simpler]))) / (
                spreads[:, seen_as] + 1e-9
            )
            moved = weights[:, own] * ramp(apart, *alike)
            weights[:, own] -= moved
            weights[:, simpler] += moved
    if kind == "auto" and ndim > 1 and weights[:, 4:].any():
        # Louder noise is louder at every frequency, whereas stripes raise only a few.
        quiet = np.log(quantiles(shapes.bands.swapaxes(1, 2), (0.25,))[..., 0] + TINY)
        slope = np.vecdot(logs[:, 4], quiet) / (np.vecdot(logs[:, 4], logs[:, 4]) + 1e-9)
        weights[:, 4:] *= ramp(slope, *_BROADBAND)[:, None]
    varies = np.vecdot(weights, (spreads - shapes.chance).clip(0))
    weights *= ramp(spreads - shapes.chance, *_VARIES) * ramp(varies, *_VARIES)[:, None]
    weights[:, 0] = np.maximum(1 - weights.sum(axis=1), 0).round(12)
    return scores - scores.max(axis=1, keepdims=True), weights


def level_summary(shapes: Shapes, weights: Array) -> Array:
    return np.concatenate([weights, shapes.evidence[:, :LEVEL_EVIDENCE]], axis=1)


@dataclass(frozen=True)
class Verdict:
    """For each row. Powers are in the sample's units."""

    white: Array
    colored: Array | None
    """The logarithm of the spectrum at the `knots`, for images."""
    colored_odds: Array
    noise_odds: Array
    """The log odds that denoising is better than leaving the data alone."""
    doubt: Array
    """The 2.5%, 50% and 97.5% points of the logarithm of the true variance over the model's."""


def parts_of(output: Array, ndim: int) -> tuple[Array, ...]:
    """A spectrum judge's output: weights of the anchors, a shift, two odds, the doubt, and the controls."""
    at = ANCHORS[ndim]
    return (
        output[:, :at],
        *(output[:, at + k] for k in range(3)),
        output[:, at + 3 : at + 6],
        output[:, at + 6 :],
    )


@lru_cache
def to_knots() -> Array:
    along = hats(knots(2), CONTROLS)
    return np.kron(along, along).T


def weigh_spectrum(found: Evidence, ndim: int) -> Verdict:
    output = judge(f"spectrum_{NAMES[ndim]}")(found.values)
    attention, shift, colored_odds, noise_odds, doubt, controls = parts_of(output, ndim)
    attention = np.exp(attention - attention.max(axis=1, keepdims=True))
    anchors = found.values[:, : ANCHORS[ndim]]
    correction = np.vecdot(attention, anchors) / attention.sum(axis=1) + shift - anchors[:, 0]
    correction *= ramp(np.abs(correction), *_AS_MEASURED)
    white = found.reference * np.exp(anchors[:, 0] + correction)
    colored = None if ndim == 1 else controls @ to_knots() + np.log(found.reference)[:, None]
    return Verdict(white, colored, colored_odds, noise_odds, np.sort(doubt))


def weight_of(odds: Array) -> Array:
    return ramp(odds, -_UNDECIDED, _UNDECIDED)
