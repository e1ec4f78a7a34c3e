"""What a fit tried, and why each candidate won or lost."""

from dataclasses import dataclass

from suredenoise.core.arrays import Array
from suredenoise.noise.shapes import SHAPES

_MEANINGS = dict(
    zip(
        SHAPES,
        (
            "one level throughout",
            "a variance that rises along a line with the intensity",
            "a standard deviation that rises along a line with the intensity",
            "a variance that is a smooth curve of the intensity",
            "a level that changes quickly with the position",
            "a level that changes slowly with the position",
        ),
        strict=True,
    )
)
QUESTIONS = {
    "level": _MEANINGS,
    "spectrum": {"white": "independent samples", "colored": "correlated samples"},
    "audit": {"denoise": "removing that noise", "leave": "leaving the data alone"},
}
"""The candidates for each question, in the order of a model's `scores`."""
_WEIGHED = {
    "level": "would follow the noise less well, or no better for its complexity",
    "spectrum": "would leave more error, with harm counted five times",
    "audit": "goes against the skew, tails and correlation of the finest detail",
}


@dataclass(frozen=True)
class Candidate:
    """One answer to one question about the noise. For several items or channels, the figures are means.

    Attributes
    ----------
    question
        ``"level"``, ``"spectrum"`` or ``"audit"``.
    score
        Its log odds against the best answer, so 0 is best.
    weight
        Its share in the model. Answers that nearly tie are blended.
    reason
        Why it won or lost.
    """

    question: str
    name: str
    score: float
    weight: float
    reason: str


def candidates_of(scores: Array) -> tuple[Candidate, ...]:
    """From the score and the weight of each of `QUESTIONS`' answers, along the last two axes."""
    figures = iter(scores.reshape(-1, *scores.shape[-2:]).mean(axis=0).tolist())
    found = []
    for question, answers in QUESTIONS.items():
        for (name, meaning), (score, weight) in zip(answers.items(), figures, strict=False):
            if weight > 0:
                reason = "was chosen" if weight > 0.995 else f"was blended in at {weight:.0%}"
            else:
                reason = "is ruled out for this kind of noise or data" if score == 0 else _WEIGHED[question]
            found.append(Candidate(question, name, round(score, 2), round(weight, 3), f"{meaning} {reason}"))
    return tuple(found)
