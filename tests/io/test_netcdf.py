"""NetCDF and the CF conventions, with netCDF4's own reading as the judge."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from suredenoise import io
from suredenoise.io.volumes.netcdf import netCDF4

MODELS = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA", "NETCDF4_CLASSIC", "NETCDF4"]
ROWS, COLUMNS = np.mgrid[:30, :40]
SCENE = 150 + 20 * np.sin(ROWS / 4) * np.cos(COLUMNS / 5)


def add(file, name, dimensions, values, **attributes):
    for dimension, length in zip(dimensions, values.shape, strict=True):
        if dimension not in file.dimensions:
            file.createDimension(dimension, None if dimension == "time" else length)
    fill = attributes.pop("_FillValue", None)
    variable = file.createVariable(name, values.dtype, dimensions, compression="zlib", fill_value=fill)
    variable.set_auto_maskandscale(False)
    variable.setncatts(attributes)
    variable[:] = values


def survey(path, rng, model):
    grid = ("time", "row", "column")
    with netCDF4.Dataset(path, "w", format=model) as file:
        file.setncatts({"title": "A survey", "history": "made"})
        add(file, "time", ["time"], np.arange(3.0), units="days since 2000-01-01")
        packed = (rng.normal([SCENE] * 3, 2) * 100 - 10000).astype("i2")
        packed[1, 2:5] = -1
        packing = {"scale_factor": 0.01, "add_offset": 100.0, "_FillValue": -1}
        add(file, "heat", grid, packed, ancillary_variables="spread qc", coordinates="northing", **packing)
        add(file, "spread", grid, np.full(packed.shape, 2.0), standard_name="temperature standard_error")
        add(file, "qc", grid, rng.normal([SCENE] * 3, 2).astype("i2"))
        add(file, "bits", grid, rng.normal([SCENE] * 3, 2).astype("i2"), flag_masks=[1, 2, 4])
        add(file, "northing", grid[1:], rng.normal(SCENE, 2))
        add(file, "bearing", grid[1:], rng.normal(SCENE, 2), units="degree")
        add(file, "land", grid[1:], (SCENE > 150).astype("i1"))
        add(file, "site", ["letters"], np.frombuffer(b"Oslo", "S1"))
        file.createVariable("height", "f4")[...] = 2
    return path


@pytest.mark.parametrize("dtype", [None, "float32"])
@pytest.mark.parametrize("model", MODELS)
def test_only_the_data_variable_changes(tmp_path, rng, rewrite, model, dtype):
    path = survey(tmp_path / "a.nc", rng, model)
    record = io.read(path)
    assert ([part.name for part in record.parts], record.axes, record.sigma_name) == (
        ["heat"],
        "TYX",
        "spread",
    )
    with (
        netCDF4.Dataset(path) as old,
        netCDF4.Dataset(rewrite(path, 0.5, dtype=dtype, history="suredenoise 1")) as new,
    ):
        assert (new.data_model, new.title, new.history) == (model, "A survey", "suredenoise 1\nmade")
        assert new.dimensions["time"].isunlimited()
        assert (new["heat"].dtype, new["heat"].filters()) == (dtype or "i2", old["heat"].filters())
        assert_allclose(new["heat"][:].filled(0), (old["heat"][:] + 0.5).filled(0), atol=1e-4)
        assert list(new.variables) == list(old.variables)
        for name in record.left:
            assert_array_equal(new[name][:], old[name][:], strict=True)
            assert str(vars(new[name])) == str(vars(old[name]))


@pytest.mark.parametrize("lazy_above", [0, np.inf])
@pytest.mark.parametrize("extension", [".nc", ".h5"])
@pytest.mark.parametrize(
    ("dtype", "gaps", "attributes"),
    [
        ("u2", [65535, 40000, 201], {"_FillValue": 65535, "valid_range": np.uint16([0, 200])}),
        ("f4", [-9999, -8888], {"_FillValue": -9999, "missing_value": np.float32(-8888)}),
        ("i2", [190, 191, 192], {"missing_value": np.int16([190, 191, 192])}),
        ("f8", [-5, 500], {"valid_min": 0.0, "valid_max": 200.0}),
        ("f4", [netCDF4.default_fillvals["f4"]], {}),
        ("i1", [255], {"_Unsigned": "true", "_FillValue": -1}),
    ],
)
def test_what_netcdf4_masks_stays_masked(tmp_path, dtype, gaps, attributes, extension, lazy_above):
    values = np.rint(SCENE)
    values[0, : len(gaps)] = gaps
    stored = values.astype("u1").view("i1") if dtype == "i1" else values.astype(dtype)
    with netCDF4.Dataset(tmp_path / "made.nc", "w") as file:
        add(file, "t", ("y", "x"), stored, **attributes)
    record = io.read(
        shutil.copy(tmp_path / "made.nc", tmp_path / f"a{extension}"), io.ReadOptions(lazy_above=lazy_above)
    )
    raised = (
        record.data.map(lambda block: block + 40.0, np.dtype(float))
        if lazy_above == 0
        else record.data + 40.0
    )
    written = io.write(tmp_path / f"b{extension}", record.with_data(raised))
    with netCDF4.Dataset(tmp_path / "made.nc") as old, netCDF4.Dataset(written.path) as new:
        assert np.ma.count_masked(old["t"][:]) == len(gaps)
        assert_array_equal(new["t"][:].mask, old["t"][:].mask)
        top = 200 if {"valid_range", "valid_max"} & set(attributes) else np.inf
        assert_allclose(new["t"][1:], np.minimum(values[1:] + 40, top), atol=2 if dtype == "i2" else 0)
        new.set_auto_maskandscale(False)
        assert_array_equal(new["t"][0, : len(gaps)], stored[0, : len(gaps)])


def test_stations_are_not_smoothed_across(tmp_path, rng):
    days = np.arange(400.0)
    own = np.sin(days[:, None] / 20 + rng.uniform(0, 6, 30)) + rng.normal(0, 0.2, (400, 30))
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        group = file.createGroup("network")
        add(group, "day", ["day"], days, units="days since 2000-01-01")
        add(group, "flow", ("day", "station"), 5 * np.sin(days[:, None] / 50) + own)
    record = io.read(tmp_path / "a.nc")
    assert (record.name, record.axes, record.x_axis()[1]) == (
        "network/flow",
        "NI",
        "day (days since 2000-01-01)",
    )


@pytest.mark.parametrize("model", MODELS)
def test_a_truncated_file_is_refused(tmp_path, rng, model):
    path = survey(tmp_path / "a.nc", rng, model)
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(io.FileError, match="truncated"):
        io.read(path)


@pytest.mark.parametrize("model", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"])
@pytest.mark.parametrize("dimension", ["time", "x"])
def test_a_file_that_is_mostly_header_is_whole(tmp_path, model, dimension):
    with netCDF4.Dataset(tmp_path / "a.nc", "w", format=model) as file:
        file.title = "é" * 5001
        add(file, "v", [dimension], np.int8([3, 1, 4, 1, 5]))
    assert io.read(tmp_path / "a.nc").data.tolist() == [3, 1, 4, 1, 5]
