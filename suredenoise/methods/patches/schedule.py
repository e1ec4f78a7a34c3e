"""What each round does, in an image, a movie and a volume."""

from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Shape

WINDOW = 48
"""The side of the square within which similar patches are sought, in the last two axes."""

Ramp = tuple[float, float]
"""A value in the first round and in the last. Shares are fitted, and some come out below 0: taking a little
more of the noise off the pilot cancels what has leaked into it."""


@dataclass(frozen=True)
class Style:
    """A kind of patch, with the constants that suit it. Shapes are for the last three axes."""

    patches: tuple[Shape, ...]
    """Over the rounds. Changing the shape gains more than keeping the best one."""
    members: tuple[int, ...]
    """Patches in a group, over the rounds."""
    steps: Shape
    """Between the patches that get a group of their own."""
    half_window: int
    """Half the side of the square that is searched in a patch's own plane."""
    planes: int
    """How many are searched on either side of that."""
    level_window: Shape
    """Over which the noise that is left is measured."""
    first_left: float
    """Where the straight line starts that the share of noise left follows down to 0."""
    caution: Ramp
    """The noise's variance is overstated by this, since some of it has leaked into the pilot."""
    trust: Ramp
    """The pilot's share in a group's mean."""
    roughening: Ramp
    """The share of what the pilot removed that is put back for a group's covariance."""
    softening: Ramp
    """How much of the pilot is blurred for matching."""
    dither: Ramp
    """The share of the noise that is matched on. It holds lost texture, and scatters a flat area's groups."""
    whitening: Ramp
    """How much of that noise's local mean is taken off, so that groups are not picked for sharing it."""
    joins_planes: bool = True
    """Whether it counts on planes being alike. If not, other planes only supply more patches."""


IMAGE = Style(
    patches=((1, 4, 4), (1, 8, 8), (1, 7, 7), (1, 6, 6), (1, 7, 7), (1, 6, 6)),
    members=(24, 32, 32, 24, 32, 40),
    steps=(1, 6, 6),
    half_window=20,
    planes=4,
    level_window=(1, 9, 9),
    first_left=1.1,
    caution=(1.3, 1.2),
    trust=(0.7, 0.75),
    roughening=(0.16, 0),
    softening=(0.57, 0.42),
    dither=(0.23, 0.25),
    whitening=(1.2, 0.1),
    joins_planes=False,
)
MOVIE = Style(
    patches=((1, 7, 7), (2, 5, 5), (1, 8, 8), (1, 6, 6), (1, 9, 9), (1, 8, 8)),
    members=(24, 40, 32, 48, 48, 40),
    steps=(2, 6, 6),
    half_window=8,
    planes=10,
    level_window=(3, 3, 3),
    first_left=0.7,
    caution=(2.2, 1.8),
    trust=(-0.2, 1.0),
    roughening=(0.18, -0.16),
    softening=(0.7, 0.6),
    dither=(-0.2, -0.1),
    whitening=(0, 0.5),
)
VOLUME = Style(
    patches=((4, 5, 5), (4, 4, 4), (3, 5, 5), (4, 4, 4), (3, 6, 6), (4, 5, 5)),
    members=(24, 40, 48, 48, 48, 64),
    steps=(4, 6, 6),
    half_window=12,
    planes=6,
    level_window=(3, 3, 3),
    first_left=0.9,
    caution=(2.3, 1.7),
    trust=(-0.3, 1.0),
    roughening=(0.05, -0.22),
    softening=(0.4, 0.4),
    dither=(0.24, 0.17),
    whitening=(0.5, 0),
)

_PLASTIC = 1.3247
"""Steps by its inverse powers spread points evenly over a square."""


@dataclass(frozen=True)
class Round:
    style: Style
    done: float
    """From 0 in the first round to 1 in the last."""
    patch: Shape
    members: int
    steps: Shape
    offsets: Shape
    """Of the grid of patches, which moves so that each round has new groups."""
    left: float
    """The share of the noise's amplitude that is left in for later rounds."""

    def on(self, ramp: Ramp) -> float:
        return ramp[0] + self.done * (ramp[1] - ramp[0])


def for_axes(sides: Shape, ndim: int) -> Shape:
    """Sides for the last axes, cut or completed with ones to suit `ndim` axes."""
    return ((1,) * ndim + sides)[-ndim:]


def schedule(style: Style, count: int, shape: Shape) -> list[Round]:
    """The rounds for a shape. Patches take up at most half of a plane's side, so that there are enough."""
    room = (*shape[:-2], *((length + 1) // 2 for length in shape[-2:]))
    rounds = []
    for index in range(count):
        middle = (index + 0.5) / count
        patch = tuple(map(min, for_axes(style.patches[int(middle * len(style.patches))], len(shape)), room))
        steps = tuple(map(min, for_axes(style.steps, len(shape)), room))
        turns = (*((index + 0.5) / step for step in steps[:-2]), index / _PLASTIC, index / _PLASTIC**2)
        rounds.append(
            Round(
                style,
                done=index / (count - 1) if count > 1 else 0.5,
                patch=patch,
                members=style.members[int(middle * len(style.members))],
                steps=steps,
                offsets=tuple(int(step * (turn % 1)) for step, turn in zip(steps, turns, strict=True)),
                left=float(np.clip(style.first_left * (1 - (index + 1) / count), 0, 0.95)),
            )
        )
    return rounds
