"""A checked request, and how it is cut into blocks. The cuts depend on the data's shape alone."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from suredenoise.core import mosaic
from suredenoise.core.arrays import Array, Region, Shape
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
_GROUP_SAMPLES = 2**19
_RELATED_ROWS = 256, 1024
"""The rows that are denoised together: at least the first, and at most the second unless they are short."""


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
    is_joint: bool = False
    """Whether the items of a group are denoised together. The method is then a `Joint`."""
    despikes: bool = False
    is_mosaic: bool | None = False
    """`None` until the values have been seen. A mosaic's blocks have four channels of half the size."""

    def as_mosaic(self) -> "Job":
        """The job for four channels. It is cut as before, so lazy data can be cut before it is seen."""
        return replace(
            self,
            setting=replace(self.setting, shape=mosaic.halved(self.layout.space)),
            noise=self.noise if isinstance(self.noise, str) else self.noise.for_mosaic(),
            sigma=None if self.sigma is None else self.sigma.repeat(mosaic.CHANNELS, axis=1),
            is_mosaic=True,
        )

    @property
    def noise_kind(self) -> str:
        return self.noise if isinstance(self.noise, str) else self.noise.kind

    @property
    def channels(self) -> int:
        """Of the blocks."""
        return mosaic.CHANNELS if self.is_mosaic else self.layout.channels

    @property
    def precision(self) -> np.dtype[Any]:
        """The real type in which the work is done."""
        return np.finfo(self.dtype).dtype

    @cached_property
    def _related(self) -> int:
        """How many items are denoised together, so that runs of about equal length cover them all."""
        least, most = (max(rows // self.layout.channels, 1) for rows in _RELATED_ROWS)
        room, count = (
            WHOLE_BYTES // 2 // self.dtype.itemsize // self.layout.item_size,
            math.prod(self.layout.items),
        )
        room = max(least, room if math.prod(self.layout.space) <= _RELATED_ROWS[1] else min(room, most))
        return math.ceil(count / math.ceil(count / room))

    def _samples(self, size: int) -> int:
        """The places that fit in so many bytes. Related items are all held at once, with more copies."""
        rows = self.layout.channels * (2 * self._related if self.is_joint else 1)
        return max(size // self.dtype.itemsize // rows, 1)

    @property
    def is_tiled(self) -> bool:
        return math.prod(self.layout.space) > self._samples(WHOLE_BYTES)

    def groups(self, samples: int = _GROUP_SAMPLES, first: int = 0) -> list[Group]:
        """Runs of items of about so many samples together, or single items that are larger."""
        groups, place, samples = [], first, 1 if self.is_tiled else samples
        for region in runs(
            self.layout.items, self._related if self.is_joint else samples // self.layout.item_size
        ):
            count = math.prod(shape_of(region))
            groups.append(Group(region, slice(place, place + count)))
            place += count
        return groups

    def batches(self) -> list[Group]:
        """Runs of items that are worth a read and a task of their own. A large item is alone in its batch."""
        return self.groups(BATCH_BYTES // self.dtype.itemsize)

    def tiles(self) -> list[Tile]:
        """The tiles of a large item."""
        reach = self.method.reach(replace(self.setting, shape=self.layout.space))
        steps = tuple(map(math.lcm, reach.alignment, self._periods))
        return tiles(self.layout.space, replace(reach, alignment=steps), self._samples(TILE_BYTES))

    @property
    def _periods(self) -> Shape:
        """Regions start at multiples of these, so that all of a mosaic's start on the same filter."""
        ndim = len(self.layout.space)
        return (1,) * (ndim - 2) + (2, 2) if ndim > 1 and self.layout.channels == 1 else (1,) * ndim

    def fitted_regions(self, group: Group) -> list[Region]:
        """The part of the caller's array that settles a group's noise model and parameters."""
        if not self.is_tiled:
            return [self.layout.region(group.region)]
        space, budget = self.layout.space, self._samples(SAMPLE_BYTES)
        block = min(_SAMPLE_BLOCK, budget)
        side = 8
        while math.prod(min(length, 2 * side) for length in space) <= block and side < max(space):
            side *= 2
        regions = sample_regions(space, budget, side)
        return [
            self.layout.region(group.region, tuple(map(_aligned, each, self._periods))) for each in regions
        ]


def _aligned(span: slice, period: int) -> slice:
    return slice(span.start - span.start % period, span.stop - span.start % period)
