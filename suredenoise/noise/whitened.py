"""Data as the methods see it."""

from collections.abc import Callable
from dataclasses import dataclass

from suredenoise.core.arrays import Array, Region, cut


@dataclass(frozen=True)
class Whitened:
    """A stack in units of its noise level, with its channels decorrelated."""

    values: Array
    variance: Array | None = None
    """The noise's variance at each sample, where the caller knows it. Otherwise it is 1 throughout."""

    def map(self, select: Callable[[Array], Array]) -> "Whitened":
        """The same selection from the values and their variances."""
        return Whitened(select(self.values), None if self.variance is None else select(self.variance))

    def __getitem__(self, region: Region) -> "Whitened":
        return self.map(lambda stack: cut(stack, region))
