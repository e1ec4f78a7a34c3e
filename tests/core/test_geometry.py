import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from suredenoise.core.arrays import cut
from suredenoise.core.geometry import Reach, pool, sample, sample_regions, strips, tiles

shapes = st.lists(st.integers(1, 70), min_size=1, max_size=3).map(tuple)


def cover(shape, regions):
    counts = np.zeros(shape, int)
    for region in regions:
        counts[region] += 1
    return counts


@given(shapes, st.integers(0, 9), st.sampled_from([1, 2, 8]), st.integers(50, 5000))
def test_tiles_cover_once_and_keep_their_halo_and_alignment(shape, halo, step, budget):
    grid = tiles(shape, Reach((halo,) * len(shape), (step,) * len(shape)), budget)
    assert (cover(shape, [tile.core for tile in grid]) == 1).all()
    for tile in grid:
        for core, outer, length in zip(tile.core, tile.outer, shape, strict=True):
            assert outer.start % step == 0
            assert outer.start <= max(core.start - halo, 0)
            assert outer.stop >= min(core.stop + halo, length)


@given(shapes, st.integers(0, 5000), st.integers(1, 20))
def test_strips_cover_once(shape, budget, least):
    assert (cover(shape, [strip.core for strip in strips(shape, budget, least)]) == 1).all()


@given(shapes, st.integers(600, 5000))
def test_a_sample_is_disjoint_and_within_its_budget(shape, budget):
    counts = cover(shape, sample_regions(shape, budget, 8))
    assert counts.max() == 1
    assert counts.sum() <= budget


@pytest.mark.parametrize("shape", [(5,), (1000,), (37, 90), (3, 200), (20, 21, 22)])
def test_a_sample_holds_the_blocks_of_its_regions(shape):
    stack = np.random.default_rng(0).random((2, 3, 2, *shape))
    blocks = [cut(stack, region) for region in sample_regions(shape, 300, 8)]
    np.testing.assert_array_equal(sample(stack, 600, 8), pool(blocks), strict=True)
