"""A checked request, and how it is cut into blocks. The cuts depend on the data's shape alone."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array, Region
from suredenoise.core.geometry import Tile, sample_regions, tiles
from suredenoise.core.layout import Layout
from suredenoise.core.lazy_array import runs, shape_of
from suredenoise.methods import Method, Setting
from suredenoise.noise import NoiseModel

WHOLE_BYTES = 2**28
"""An item up to this size, in the working precision, is fitted and denoised whole."""
TILE_BYTES = 2**27
"""A larger one is fitted on a sample and denoised in tiles of this size."""
SAMPLE_BYTES = 2**25
BATCH_BYTES = 2**25
_SAMPLE_BLOCK = 2**19
_GROUP_SAMPLES = 2**17


@dataclass(frozen=True)
class Group:
    """Neighbouring items: a region of the item axes, and their places in row-major order."""

    region: Region
    places: slice


@dataclass(frozen=True)
class Job:
    method: Method
    layout: Layout
    setting: Setting
    noise: str | NoiseModel
    """A kind of model to fit, or the model to use."""
    sigma: Array | None
    """The given noise level, of shape ``(items, channels)``."""
    dtype: np.dtype[Any]
    """Of the output."""
    with_account: bool = False

    @property
    def precision(self) -> np.dtype[Any]:
        """The real type in which the work is done."""
        return np.finfo(self.dtype).dtype

    def _samples(self, size: int) -> int:
        return max(size // self.dtype.itemsize // self.layout.channels, 1)

    @property
    def is_tiled(self) -> bool:
        return math.prod(self.layout.space) > self._samples(WHOLE_BYTES)

    def groups(self, samples: int = _GROUP_SAMPLES, first: int = 0) -> list[Group]:
        """Runs of items of about so many samples together, or single items that are larger."""
        groups, place = [], first
        for region in runs(self.layout.items, samples // self.layout.item_size):
            count = math.prod(shape_of(region))
            groups.append(Group(region, slice(place, place + count)))
            place += count
        return groups

    def batches(self) -> list[Group]:
        """Runs of items that are worth a read and a task of their own. A large item is alone in its batch."""
        return self.groups(1 if self.is_tiled else BATCH_BYTES // self.dtype.itemsize)

    def tiles(self) -> list[Tile]:
        """The tiles of a large item."""
        return tiles(self.layout.space, self.method.reach(self.setting), self._samples(TILE_BYTES))

    def fitted_regions(self, group: Group) -> list[Region]:
        """The part of the caller's array that settles a group's noise model and parameters."""
        if not self.is_tiled:
            return [self.layout.region(group.region)]
        space, budget = self.layout.space, self._samples(SAMPLE_BYTES)
        block = min(_SAMPLE_BLOCK, budget)
        side = 8
        while math.prod(min(length, 2 * side) for length in space) <= block and side < max(space):
            side *= 2
        return [self.layout.region(group.region, region) for region in sample_regions(space, budget, side)]
