"""Replacing a block's spikes before it is denoised, and keeping their places."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from suredenoise.core.arrays import LEADING, Array, Region, Shape, spread
from suredenoise.core.gaps import fill_gaps
from suredenoise.core.layout import Layout
from suredenoise.core.lazy_array import Shaped, shape_of
from suredenoise.engine.block import Block
from suredenoise.engine.job import Job
from suredenoise.methods.joint import filled_together
from suredenoise.methods.joint.decomposition import flat, shared_directions
from suredenoise.noise import NoiseModel
from suredenoise.noise.planes import as_planes, from_planes
from suredenoise.noise.spikes import Heights, Variance, find_spikes

_LEAST_RELATED = 3
_SUSPECT = 4
"""Times the usual departure from the other rows, at that place and in that row."""
_OWN = 0.7
"""A component with this share of its weight in one row is that row's own."""


def spikes_of(job: Job, block: Block, noise: NoiseModel, is_doubted: bool = False) -> Array:
    """The mask of a block's spikes. Gaps are none. A model that was fitted with them in `is_doubted`."""
    stack = block.filled
    planes, variance = as_planes(stack), _variance_of(block, noise)
    is_related = job.is_joint and len(planes) >= _LEAST_RELATED
    # Signals that share a narrow line keep it, but frames that share a bright pixel share a detector.
    found = _unshared(planes, variance, is_doubted) if is_related else np.zeros(planes.shape, bool)
    if not is_related or planes.ndim > LEADING:
        found |= find_spikes(
            planes, variance, _in_other_filters(stack) if job.is_mosaic else None, is_doubted
        )
    found = from_planes(found, stack.shape)
    if job.setting.is_complex:
        found = found | np.roll(found, stack.shape[LEADING - 1] // 2, axis=LEADING - 1)
    return found if block.missing is None else found & ~block.missing


def _variance_of(block: Block, noise: NoiseModel) -> Variance:
    """The block's noise, for its values as planes."""

    def variance(intensities: Array) -> Array:
        if block.sigma is not None:
            return as_planes(np.square(block.sigma, dtype=np.float64))
        values = noise.variance(from_planes(intensities, block.filled.shape))
        return (
            as_planes(values) if values.shape == block.filled.shape else spread(values.ravel(), intensities)
        )

    return variance


def despiked(job: Job, block: Block, spikes: Array) -> Block:
    """The block with its spikes filled as gaps are. Unlike gaps, they keep their fills."""
    if not spikes.any():
        return block
    gaps = spikes if block.missing is None else spikes | block.missing
    filled = fill_gaps(block.filled, gaps)
    filled = filled_together(filled, gaps) if job.is_joint else filled
    return replace(block, raw=np.where(spikes, filled, block.raw), filled=filled)


def _in_other_filters(stack: Array) -> Array:
    """The middle height among a mosaic's four filters. A star is sharp in each of them, but shows in all."""
    sizes = np.abs(Heights.of(as_planes(stack)).height)
    middle: Array = np.sort(sizes.reshape(*stack.shape[:2], *sizes.shape[1:]), axis=1)[:, 2]
    return middle.repeat(stack.shape[1], axis=0) / 1.5


def _unshared(planes: Array, variance: Variance, is_doubted: bool) -> Array:
    """The spikes in what is left of each row beyond the components that the rows share."""
    seen = Heights.of(planes)
    noise = seen.noise(variance, is_doubted)
    units = spread(flat(noise).mean(axis=1), noise)
    # A spike that went into the components would be taken for shared, so all that may be one are kept out.
    own = seen.height / units
    own -= np.median(own, axis=0)
    sizes = np.abs(own)
    usual = np.maximum(
        np.sort(sizes, axis=0)[(3 * len(planes) - 2) // 4], spread(flat(sizes).mean(axis=1), own)
    )
    clean = seen.values / units - own * (sizes > _SUSPECT * usual)
    clean = flat(clean).astype(np.float64)
    clean -= (means := clean.mean(axis=1, keepdims=True))
    loadings = shared_directions(clean)
    loadings = loadings[:, np.square(loadings).max(axis=0, initial=0) < _OWN]
    rest = seen.values - (loadings @ (loadings.T @ clean) + means).reshape(planes.shape) * units
    usual = np.median(np.abs(Heights.of(rest).height) / noise, axis=0)
    modelled = variance(seen.intensity)
    return find_spikes(rest, lambda _: modelled, noise * usual / 1.5, is_doubted)


def spike_mask(places: Array, layout: Layout, is_lazy: bool) -> Any:
    """A mask with the caller's axes, from rows of an item's number, a channel and a place in space."""
    index = np.zeros((len(layout.shape), len(places)), np.intp)
    if layout.item_axes:
        index[list(layout.item_axes)] = np.unravel_index(places[:, 0], layout.items)
    if layout.channel_axis is not None:
        index[layout.channel_axis] = places[:, 1]
    index[list(layout.space_axes)] = places[:, 2:].T
    mask = SparseMask(layout.shape, np.dtype(bool), index)
    return mask if is_lazy else mask.load()


@dataclass(eq=False, repr=False)
class SparseMask(Shaped):
    """A mask that takes memory only for the samples that are set, and for a region that is read."""

    shape: Shape
    index: Array
    """A row for each axis."""

    def read(self, region: Region) -> Array:
        mask = np.zeros(shape_of(region), bool)
        index = self.index - [[span.start] for span in region]
        mask[*index[:, ((index >= 0) & (index < np.array(mask.shape)[:, None])).all(axis=0)]] = True
        return mask

    def sum(self) -> int:
        return int(self.index.shape[1])

    def nonzero(self) -> tuple[Array, ...]:
        return tuple(self.index[:, np.lexsort(self.index[::-1])])
