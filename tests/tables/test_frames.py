"""A data frame gets the choice of columns that its file would."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tables.exports import COLUMNS, INDEX, REFUSED, ROWS, N, wave

import suredenoise as sd

A, B = wave(N), wave(N)


def frame_of(marked):
    return pd.read_csv(io.StringIO(marked.replace("@", "")))


@pytest.mark.parametrize(
    "case",
    [
        "weather codes",
        "ranges and set points",
        "heading",
        "two codes",
        "channels with offsets",
        "R's X400",
        "pandas",
    ],
)
def test_the_marked_cells_are_denoised(case):
    marked = (ROWS | COLUMNS)[case]
    frame = frame_of(marked)
    measured = np.array([["@" in cell for cell in line.split(",")] for line in marked.splitlines()[1:]])
    changed = (sd.denoise(frame, sigma=0.3) != frame).to_numpy()
    assert not changed[~measured].any()
    assert changed[measured].mean() > 0.9


def test_years_keep_their_values_and_type_and_the_result_says_so():
    frame = pd.DataFrame({"year": 1959 + INDEX // 12, "when": 1959 + INDEX / 12, "a": A})
    result = sd.analyze(frame)
    pd.testing.assert_frame_equal(result.data, frame.assign(a=sd.denoise(A)))
    assert any("year, when" in note for note in result.notes)


def test_spectra_as_rows_run_along_the_rows_unless_told_otherwise():
    frame = frame_of(ROWS["wavelengths and names"]).set_index("name")
    for given, axes in ((None, 1), (1, 1), (0, 0)):
        assert_allclose(
            sd.denoise(frame, sigma=0.02, axes=given), sd.denoise(frame.to_numpy(), sigma=0.02, axes=axes)
        )


def test_each_column_keeps_its_kind():
    nullable = pd.array(A, "Float64")
    nullable[3] = pd.NA
    frame = pd.DataFrame(
        {"z": A + 1j * B, "a": nullable, "b": B.astype("f4"), "n": pd.array((B * 9).round(), "Int32")}
    )
    denoised = sd.denoise(frame)
    assert denoised.dtypes.astype(str).tolist() == ["complex128", "Float64", "float32", "Float64"]
    assert_allclose(denoised.z, sd.denoise(A) + 1j * sd.denoise(B), atol=1e-6)
    assert_allclose(denoised.b, sd.denoise(B), atol=1e-3)
    assert_array_equal(denoised.a.isna(), INDEX == 3)
    assert_allclose(sd.denoise(frame[["z"]]).z, sd.denoise(A + 1j * B))


def test_an_index_of_times_makes_a_rising_first_column_a_measurement():
    frame = pd.DataFrame({"a": A + INDEX, "b": B}, pd.date_range("2020", periods=N, freq="h", tz="UTC"))
    pd.testing.assert_frame_equal(sd.denoise(frame), frame.apply(sd.denoise))


def test_a_frame_that_goes_with_another_gives_the_same_cells():
    frame = pd.DataFrame({"t": INDEX, "a": A, "b": B})
    levels = pd.DataFrame({"t": 0, "a": np.full(N, 0.2), "b": 0.3})
    assert_allclose(
        sd.denoise(frame, sigma=levels)[["a", "b"]],
        sd.denoise(frame[["a", "b"]].to_numpy(), sigma=levels[["a", "b"]].to_numpy(), axes=0),
    )


@pytest.mark.parametrize("case", ["named sensors in turn", "an image"])
def test_a_doubt_names_the_argument_that_settles_it(case):
    frame = pd.read_csv(io.StringIO(REFUSED[case][0]), header=None if case == "an image" else 0)
    with pytest.raises(ValueError, match="axes=0"):
        sd.denoise(frame)
    assert sd.denoise(frame, axes=0).shape == frame.shape


@pytest.mark.parametrize("values", [np.ones((N, 9)), np.arange(9.0 * N).reshape(N, 9)])
def test_a_frame_without_noise_comes_back_as_it_is(values):
    assert_allclose(sd.denoise(pd.DataFrame(values)), values, atol=1e-6)
