"""Seeing a volume as planes. Its slices are mostly separate exposures, whose noise is independent.

Squares show the noise far better than cubes: cubes of 8 are few and seldom flat where a volume is bright, and
in cubes of 4 texture passes for noise.
"""

from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Shape
from suredenoise.core.geometry import sample
from suredenoise.noise.blocks import Blocks, indices
from suredenoise.noise.correlated import flat_spectrum

_CLEAR_SLOPE = 1.3
"""Of the power in the lower half of an axis's frequencies over that in the upper half."""


@dataclass(frozen=True)
class Planes:
    axes: Shape
    """The two that span a plane."""
    are_independent: bool

    @staticmethod
    def of(blocks: Blocks, space: Shape) -> "Planes":
        """Along the axes in which the flattest `blocks` are correlated, and failing that the longest."""
        numbers, table = indices(blocks.sides), flat_spectrum(blocks)[0]
        slopes = []
        for axis, side in enumerate(blocks.sides):
            # Structure has least say at high frequencies along the other axes.
            others = numbers.sum(axis=0) - numbers[axis]
            fine, upper = others >= others.max() / 2, numbers[axis] >= side / 2
            low, high = (np.log(table[:, fine & half]) for half in (~upper, upper))
            slopes.append(abs(low.mean() - high.mean()) if high.size else 0.0)
        correlated = np.array(slopes) > np.log(_CLEAR_SLOPE)
        ranked = sorted(range(len(space)), key=lambda a: (min(space[a], 16), correlated[a], space[a]))
        return Planes(tuple(sorted(ranked[-2:])), not correlated[ranked[:-2]].any())

    def folded(self, stack: Array, budget: int, side: int) -> Array:
        """A stack of two dimensions, whose pieces are squares from all over this one."""
        sides = tuple(side if axis in self.axes else 1 for axis in range(stack.ndim - LEADING))
        picked = np.moveaxis(sample(stack, budget, sides), [LEADING + axis for axis in self.axes], (-2, -1))
        return picked.reshape(*stack.shape[: LEADING - 1], -1, *picked.shape[-2:])
