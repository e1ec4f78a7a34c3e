"""Data as the methods see it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, Region, cut


@dataclass
class Whitened:
    """A stack in units of its noise level, with its channels decorrelated."""

    values: Array
    variance: Array | None = None
    """The noise's variance at each sample, where the caller knows it. Otherwise it is 1 throughout."""
    is_read_once: bool = False
    """Whether nothing needs the values after their first transform, so that their memory can be freed."""

    def done_with_values(self) -> None:
        if self.is_read_once:
            self.values = np.broadcast_to(self.values.dtype.type(np.nan), self.values.shape)

    def map(self, select: Callable[[Array], Array]) -> "Whitened":
        """The same selection from the values and their variances."""
        return Whitened(select(self.values), None if self.variance is None else select(self.variance))

    def __getitem__(self, region: Region) -> "Whitened":
        return self.map(lambda stack: cut(stack, region))
