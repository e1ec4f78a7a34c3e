"""Reading regions of the caller's data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array, Region
from suredenoise.core.containers import unwrap
from suredenoise.core.lazy_array import as_lazy, is_dask, loaded
from suredenoise.engine.block import Block
from suredenoise.engine.job import Group, Job
from suredenoise.methods.joint import filled_together


@dataclass(frozen=True)
class Source:
    """The caller's values, and their noise levels if given sample by sample. Either may be lazy."""

    values: Any
    sigma: Any = None

    def __getitem__(self, region: Region) -> "Source":
        """A region, of which nothing is read yet."""
        return Source(view(self.values, region), view(self.sigma, region))

    def sample(self, job: Job, group: Group) -> list["Source"]:
        """The regions that settle a group's noise model and parameters."""
        return [self[region] for region in job.fitted_regions(group)]

    def read(self, job: Job, regions: list[Region]) -> Block:
        return block_of(job, [self[region] for region in regions])


def view(array: Any, region: Region) -> Any:
    if array is None:
        return None
    return (array if isinstance(array, np.ndarray) or is_dask(array) else as_lazy(array))[region]


def plain(array: Any) -> Array:
    """The values in memory, with NaN for those that are masked."""
    values: Array = array if type(array) is np.ndarray else unwrap(loaded(array)).values
    return values


def block_of(job: Job, parts: list[Source]) -> Block:
    """The block whose pieces are these regions of one shape."""
    sigmas = None if parts[0].sigma is None else [plain(part.sigma) for part in parts]
    block = Block.of(job, [plain(part.values) for part in parts], sigmas)
    if job.is_joint and block.missing is not None:
        return replace(block, filled=filled_together(block.filled, block.missing))
    return block
