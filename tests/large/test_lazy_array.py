"""Views of arrays on disk behave as NumPy's do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, basic_indices
from numpy.testing import assert_array_equal

from suredenoise import io
from suredenoise.core.lazy_array import as_lazy, runs
from suredenoise.io.binary import raw
from suredenoise.io.staging import staging_beside

VALUES = np.arange(7 * 9 * 11).reshape(7, 9, 11)


@given(basic_indices(VALUES.shape), st.permutations(range(3)))
def test_indexing_and_transposing(index, order):
    view = as_lazy(VALUES.transpose(np.argsort(order))).transpose(order)
    assert_array_equal(np.asarray(view[index]), VALUES[index], strict=True)


@given(
    array_shapes(min_dims=3, max_dims=3, max_side=9),
    array_shapes(min_dims=3, max_dims=3),
    st.integers(0, 800),
)
def test_runs_cover_everything_once_in_whole_units(shape, unit, samples):
    counts = np.zeros(shape, int)
    for region in runs(shape, samples, unit):
        counts[region] += 1
        assert all(span.start % extent == 0 for span, extent in zip(region, unit, strict=True))
        assert counts[region].size <= max(samples, np.prod(unit))
    assert (counts == 1).all()


@pytest.mark.parametrize("window", [8, 40, 500, 2**20])
def test_raw_samples_are_read_through_any_window(tmp_path, monkeypatch, window):
    monkeypatch.setattr(raw, "_WINDOW_BYTES", window)
    (tmp_path / "raw").write_bytes(b"abc" + VALUES.tobytes())
    stored = raw.RawArray(VALUES.shape, VALUES.dtype, tmp_path / "raw", 3)
    assert_array_equal(stored[1:6, 2:9, 3:10], VALUES[1:6, 2:9, 3:10])


def test_a_stage_with_a_region_missing_is_refused(tmp_path):
    with staging_beside(tmp_path / "out.npy") as staging:
        stage = staging.stage((10,), np.dtype(float))
        stage[(slice(0, 4),)] = np.ones(4)
        with pytest.raises(io.FileError, match="did not arrive"):
            stage.array()
    assert not list(tmp_path.iterdir())


def test_a_stage_larger_than_the_disk_is_refused(tmp_path):
    with staging_beside(tmp_path / "out.npy") as staging, pytest.raises(io.FileError, match="GB are free"):
        staging.stage((10**7,) * 3, np.dtype(float))
