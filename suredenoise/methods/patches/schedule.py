"""What each round does."""

from dataclasses import dataclass

from suredenoise.core.arrays import Shape

LARGEST_SIDE = 8
WINDOW = 48
"""The side of the square that is searched for similar patches."""

# Early pilots are poor, so they get large patches, which match reliably, and small groups.
_SIDES = (LARGEST_SIDE, 6)
_MEMBERS = (24, 32, 40, 48)
_STEP = 6
_FIRST_LEFT = 0.95
_PLASTIC = 1.3247
"""Steps by its inverse powers spread points evenly over a square."""


@dataclass(frozen=True)
class Round:
    side: int
    members: int
    """Patches in a group."""
    step: int
    """Between the patches that get a group of their own."""
    offsets: Shape
    """Of their grid, which moves so that each round has new groups."""
    left: float
    """The share of the noise's amplitude that is left in for later rounds."""


def schedule(count: int, shape: Shape) -> list[Round]:
    """The rounds for an image. Patches take up at most half of a short side, so that there are enough."""
    rounds = []
    for index in range(count):
        done = (index + 0.5) / count
        side = min(round(_SIDES[0] + 0.5 + done * (_SIDES[1] - _SIDES[0] - 1)), (min(shape) + 1) // 2)
        step = min(_STEP, side)
        offsets = tuple(int(step * (index / _PLASTIC**power % 1)) for power in (1, 2))
        members = _MEMBERS[min(int(6 * done), len(_MEMBERS) - 1)]
        rounds.append(Round(side, members, step, offsets, _FIRST_LEFT * (1 - (index + 1) / count)))
    return rounds
