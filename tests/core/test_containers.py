import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from samples import noisy, photo, signal

import suredenoise as sd

VALUES = noisy(signal(length=300), 1)


def test_a_series_keeps_its_labels():
    series = pd.Series(VALUES, pd.date_range("2020", periods=300, freq="h"), name="volts")
    expected = pd.Series(sd.denoise(VALUES), series.index, name="volts")
    pd.testing.assert_series_equal(sd.denoise(series), expected)


def test_a_frame_is_denoised_column_by_column():
    frame = pd.DataFrame({f"c{k}": noisy(VALUES, k, seed=k) for k in range(10)})
    pd.testing.assert_frame_equal(sd.denoise(frame), frame.apply(sd.denoise))


def test_other_columns_pass_through_and_missing_values_stay():
    counts = pd.array((VALUES * 10).round().astype(int), "Int64")
    counts[7] = pd.NA
    frame = pd.DataFrame({"site": "a", "volts": VALUES, "ok": True, "counts": counts})
    before = frame.copy()
    denoised = sd.denoise(frame)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(denoised[["site", "ok"]], frame[["site", "ok"]])
    np.testing.assert_allclose(denoised["volts"], sd.denoise(VALUES), atol=1e-6)
    assert list(np.flatnonzero(denoised["counts"].isna())) == [7]


def test_a_data_array_takes_names_as_axes():
    cube = xr.DataArray(
        noisy(np.tile(photo(32), (9, 1, 1)), 9), {"t": range(9)}, ("t", "y", "x"), "n", {"units": "V"}
    )
    xr.testing.assert_identical(
        sd.denoise(cube, axes=("y", "x")), cube.copy(data=sd.denoise(cube.values, axes=(1, 2)))
    )
    with pytest.raises(ValueError, match="'t', 'y', 'x'"):
        sd.denoise(cube, axes="z")


def test_masked_values_are_kept_and_not_used():
    counts = (VALUES * 10).astype(np.int16)
    counts[100:110] = -9999
    denoised = sd.denoise(np.ma.masked_equal(counts, -9999))
    np.testing.assert_array_equal(denoised.mask, counts == -9999)
    assert (denoised.data[100:110] == -9999).all()
    expected = sd.denoise(np.where(counts == -9999, np.nan, counts).astype(np.float32))
    np.testing.assert_array_equal(denoised.filled(np.nan), expected)


def test_the_default_path_imports_no_heavy_library():
    code = (
        "import sys, numpy, suredenoise.cli.commands, suredenoise as sd;"
        "sd.analyze(numpy.random.default_rng(0).normal(size=(64, 64)));"
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"scipy", "pandas", "xarray", "dask", "matplotlib", "numba", "skimage", "rich"} & set(loaded)
