"""A pyramid's lower levels, as means of the level above."""

from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, Region, spread
from suredenoise.core.lazy_array import LazyArray, Shaped


@dataclass(eq=False, repr=False)
class Reduced(Shaped):
    above: LazyArray

    def read(self, region: Region) -> Array:
        edges = [_edges(*sizes) for sizes in zip(self.above.shape, self.shape, region, strict=True)]
        values = self.above.read(tuple(slice(int(at[0]), int(at[-1])) for at in edges))
        for axis, at in enumerate(edges):
            if len(at) - 1 < values.shape[axis]:
                sums = np.add.reduceat(values, at[:-1] - at[0], axis, self.dtype)
                values = sums / spread(np.diff(at), sums[(0,) * axis]).astype(self.dtype)
        return values.astype(self.dtype, copy=False)


def _edges(above: int, length: int, span: slice) -> Array:
    """Where the blocks of a span begin and end. Writers round a length that does not divide either way."""
    factor = round(above / length)
    steps = np.arange(span.start, span.stop + 1)
    if length in (above // factor, -(-above // factor)):
        steps = np.minimum(steps * factor, above)
    else:
        steps = steps * above // length
    return np.asarray(steps)
