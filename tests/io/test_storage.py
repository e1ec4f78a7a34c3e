import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from suredenoise import io
from suredenoise.io import FileError
from suredenoise.io.storage import INTEGERS, Storage


@given(
    st.sampled_from([*INTEGERS, "int24"]),
    arrays(st.sampled_from([np.float32, np.float64]), 6, elements={"allow_nan": False}),
)
def test_floats_go_to_the_nearest_integer_in_range(name, values):
    storage = Storage.of(name)
    low, high = storage.range
    stored, clipped = storage.encode(values)
    whole = [round(min(max(value, -1e30), 1e30)) for value in values.tolist()]
    assert clipped == sum(not low <= value <= high for value in whole)
    for got, value in zip(stored.tolist(), whole, strict=True):
        assert abs(got - min(max(value, low), high)) <= high >> 52


@given(arrays(st.sampled_from(INTEGERS), 6), st.sampled_from(INTEGERS))
def test_integers_never_wrap(values, name):
    low, high = Storage.of(name).range
    assert Storage.of(name).encode(values)[0].tolist() == [min(max(v, low), high) for v in values.tolist()]


@given(arrays(st.sampled_from(INTEGERS), 6), st.sampled_from([(1, 0), (0.37, -1e4)]))
def test_unchanged_values_come_back_exactly(stored, scaling):
    data, metadata = Storage(stored.dtype, None, *scaling).describe(stored)
    again, clipped = metadata["storage"].encode(data.astype(np.float64))
    assert_array_equal(again, stored)
    assert clipped == 0


def test_a_value_never_becomes_the_blank():
    values = np.ma.MaskedArray([-40000.0, 5, 7], [False, True, False])
    stored, clipped = Storage.of("int16").with_blank(-32768).encode(values)
    assert (stored.tolist(), clipped) == ([-32767, -32768, 7], 1)


def test_gaps_are_not_turned_into_numbers():
    with pytest.raises(FileError, match="missing"):
        Storage.of("uint8").encode(np.array([1, np.nan]))


def test_narrow_floats_clip_instead_of_overflowing():
    stored, clipped = Storage.of("float16").encode(np.array([1e6, np.inf, 1]))
    assert (stored.tolist(), clipped) == ([65504, np.inf, 1], 1)


def test_rounding_is_that_of_the_written_file(tmp_path, rng):
    values = rng.uniform(-0.1, 0.6, (30, 40))
    record = io.read(io.write(tmp_path / "a.tif", io.Record(np.ones((30, 40), "u1"), "YX")).path).with_data(
        values
    )
    written = io.read(io.write(tmp_path / "b.tif", record).path).data
    for dtype, meant in ((None, values.clip(0)), ("uint8", values)):
        (rounding,) = io.rounding("b.tif", record, dtype)
        assert rounding.mean_square == pytest.approx(np.mean((written - meant) ** 2))
        assert rounding.total_shift == pytest.approx((written - meant).sum() / np.abs(meant).sum())
    assert io.rounding("b.tif", record, "float32") == (io.Rounding(),)
    assert [io.holds_floats(name, record) for name in ("b.tif", "b.png")] == [True, False]
