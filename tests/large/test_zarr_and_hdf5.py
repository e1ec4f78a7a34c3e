"""Stores and files of many arrays keep all but the values that were denoised."""

import json

import h5py
import numcodecs
import numpy as np
import pytest
import tifffile
import xarray
import zarr
from numpy.testing import assert_allclose, assert_array_equal

import suredenoise as sd
from suredenoise import io

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata")


@pytest.fixture(params=["loaded", "streamed"], autouse=True)
def _either_way(request, monkeypatch, small_blocks):
    if request.param == "streamed":
        monkeypatch.setenv("SUREDENOISE_MEMORY_GB", "1e-5")


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
@pytest.mark.parametrize(
    "layout",
    [
        {
            "zarr_format": 2,
            "compressors": numcodecs.Zlib(3),
            "chunk_key_encoding": {"name": "v2", "separator": "/"},
        },
        {"zarr_format": 2, "compressors": None},
        {"shards": (64, 80), "dimension_names": ("y", "x"), "compressors": zarr.codecs.GzipCodec()},
    ],
)
def test_a_zarr_array_keeps_its_layout(tmp_path, noisy, command, layout, dtype):
    x = noisy(150, 170, dtype="uint16")
    old = zarr.create_array(tmp_path / "a.zarr", data=x, chunks=(32, 40), attributes={"k": [1]}, **layout)
    command(f"{tmp_path}/a.zarr/", "--dtype", dtype)
    new = zarr.open_array(tmp_path / "a.denoised.zarr")
    assert (new.dtype, new.chunks, new.shards, new.compressors) == (
        dtype,
        old.chunks,
        old.shards,
        old.compressors,
    )
    assert (dict(new.attrs), new.metadata.zarr_format) == ({"k": [1]}, old.metadata.zarr_format)
    assert_allclose(new[...], sd.denoise(x), atol=0.5 if dtype == "uint16" else 0)


@pytest.mark.parametrize("options", [(), ("--dtype", "float64")])
@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("encoding", [{"dtype": "int16", "scale_factor": 0.01}, {"dtype": "float32"}])
def test_a_store_from_xarray(tmp_path, noisy, command, version, encoding, options):
    x = noisy(3, 60, 70)
    x[1, 5:9, 7] = np.nan
    dims = ("time", "lat", "lon")
    data = xarray.Dataset(
        {"heat": (dims, x), "mask": (dims, np.int8(x > 40))}, {"lon": np.arange(70) ** 2 % 71}
    )
    data.to_zarr(tmp_path / "a.zarr", zarr_format=version, encoding={"heat": encoding | {"_FillValue": -999}})
    command(tmp_path / "a.zarr", *options)
    new = xarray.open_zarr(tmp_path / "a.denoised.zarr")
    xarray.testing.assert_identical(new.drop_vars("heat"), data.drop_vars("heat"))
    assert_array_equal(np.isnan(new.heat), np.isnan(x))
    assert np.nanstd(new.heat - noisy(3, 60, 70, sigma=0)) < 0.6


def ome_image(path, values, version):
    axes = [{"name": "c", "type": "channel"}] + [
        {"name": n, "type": "space", "unit": "micrometer"} for n in "zyx"
    ]
    levels = [
        {
            "path": f"s{n}",
            "coordinateTransformations": [{"type": "scale", "scale": [1, 2, 0.5 * 2**n, 0.5 * 2**n]}],
        }
        for n in range(3)
    ]
    described = {
        "multiscales": [{"axes": axes, "datasets": levels}],
        "omero": {"channels": [{"label": "DAPI"}, {"label": "GFP"}]},
    }
    attributes = described if version == 2 else {"ome": {"version": "0.5", **described}}
    root = zarr.create_group(path, zarr_format=version, attributes=attributes)
    for group in (root, root.create_group("labels/cells", attributes=attributes)):
        for n in range(3):
            group.create_array(f"s{n}", data=values[..., :: 2**n, :: 2**n], chunks=(1, 4, 32, 32))
    return root


@pytest.mark.parametrize("version", [2, 3])
def test_ome_zarr_gets_its_lower_levels_from_the_denoised_one(tmp_path, noisy, command, version):
    x = noisy(2, 10, 61, 64)
    old = ome_image(tmp_path / "a.ome.zarr", x, version)
    assert "lower resolutions" in command(tmp_path / "a.ome.zarr")
    new = zarr.open_group(tmp_path / "a.denoised.ome.zarr")
    assert dict(new.attrs) == dict(old.attrs)
    assert_allclose(new["s0"], sd.denoise(x, axes=(1, 2, 3)), atol=1e-4)
    for above, level in (("s0", "s1"), ("s1", "s2")):
        padded = np.pad(new[above][...], [(0, 0), (0, 0), (0, 1), (0, 0)], "edge")
        assert_allclose(new[level], padded.reshape(2, 10, -1, 2, padded.shape[-1] // 2, 2).mean((3, 5)), 1e-6)
    assert_array_equal(new["labels/cells/s0"], x)


def test_ome_scales_survive_conversion_both_ways(tmp_path, noisy):
    ome_image(tmp_path / "a.zarr", noisy(2, 10, 20, 24), 2)
    record = io.read(tmp_path / "a.zarr")
    assert (record.axes, record.labels) == ("CZYX", ("DAPI", "GFP"))
    written = io.write(tmp_path / "b.ome.tif", record)
    assert "s1" in written.notes[0]
    pixels = tifffile.xml2dict(tifffile.tiffcomment(written.path))["OME"]["Image"]["Pixels"]
    assert [pixels[f"PhysicalSize{axis}"] for axis in "ZYX"] == pytest.approx([2, 0.5, 0.5])
    again = zarr.open_group(io.write(tmp_path / "c.ome.zarr", io.read(written.path)).path)
    scales = again.attrs["ome"]["multiscales"][0]
    assert (
        [axis["name"] for axis in scales["axes"]] == list(again["0"].metadata.dimension_names) == list("czyx")
    )
    assert scales["datasets"][0]["coordinateTransformations"][0]["scale"] == pytest.approx([1, 2, 0.5, 0.5])


def test_a_store_counts_as_one_file(tmp_path, noisy, command):
    for name in ("in/a.zarr", "in/deep/b.zarr", "bare"):
        zarr.create_array(tmp_path / name, data=noisy(40, 40))
    assert "2 files denoised" in command(tmp_path / "in", "-o", tmp_path / "out")
    assert "exists" in command(tmp_path / "in/a.zarr", "-o", tmp_path / "out/deep/b.zarr", status=1)
    command(tmp_path / "in/a.zarr", "-o", tmp_path / "in/a.zarr", "--overwrite")
    assert_array_equal(zarr.open_array(tmp_path / "in/a.zarr"), sd.denoise(noisy(40, 40)))
    assert "must end in .zarr" in command(tmp_path / "bare", status=1)


@pytest.mark.parametrize(
    "codec",
    [
        {"filters": [{"id": "pickle"}]},
        {"filters": [{"id": "zlib"}, {"id": "pickle"}]},
        {"compressor": {"id": "pickle"}},
    ],
)
def test_nothing_is_unpickled(tmp_path, noisy, monkeypatch, codec):
    zarr.create_array(tmp_path / "a.zarr", data=noisy(40, 40), zarr_format=2, compressors=None)
    metadata, decoded = tmp_path / "a.zarr/.zarray", []
    metadata.write_text(json.dumps(json.loads(metadata.read_text()) | codec))
    monkeypatch.setattr(numcodecs.Pickle, "decode", lambda *arguments: decoded.append(arguments))
    with pytest.raises(io.FileError, match="pickle"):
        io.read(tmp_path / "a.zarr")
    assert not decoded


def test_bad_stores_are_refused(tmp_path):
    (tmp_path / "empty.zarr").mkdir()
    for name, message in (("empty", "not a readable ZARR"), ("absent", "no such file")):
        with pytest.raises(io.FileError, match=message):
            io.read(tmp_path / f"{name}.zarr")


@pytest.fixture
def experiment(tmp_path, noisy):
    with h5py.File(tmp_path / "elsewhere.h5", "w") as file:
        file["far"] = noisy(40, 50)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.attrs["who"] = "Ada"
        scan = file.create_dataset(
            "run/scan", data=noisy(150, 170, dtype=">u2"), chunks=(32, 40), compression=4
        )
        scan.attrs.update(units="counts", fixed=np.bytes_("abc"), pair=[1.5, 2.5])
        file["x"] = np.arange(170.0)
        file["x"].make_scale("x")
        scan.dims[1].attach_scale(file["x"])
        file.update(trace=noisy(500), matrix=noisy(4, 8), scan_mask=noisy(150, 170), text="notes", alias=scan)
        file.update(soft=h5py.SoftLink("/run/scan"), linked=h5py.ExternalLink("elsewhere.h5", "far"))
        virtual = h5py.VirtualLayout((40, 50), "f4")
        virtual[:] = h5py.VirtualSource(tmp_path / "elsewhere.h5", "far", (40, 50))
        file.create_virtual_dataset("virtual", virtual)
    return tmp_path / "a.h5"


@pytest.mark.parametrize("options", [(), ("--dtype", "float32")])
def test_hdf5_keeps_everything_else(tmp_path, experiment, command, options):
    elsewhere = (tmp_path / "elsewhere.h5").read_bytes()
    command(experiment, *options)
    with h5py.File(experiment) as old, h5py.File(tmp_path / "a.denoised.h5") as new:
        scan = new["run/scan"]
        assert_allclose(scan, sd.denoise(old["run/scan"][...]), atol=0 if options else 0.5)
        assert_array_equal(new["trace"], sd.denoise(old["trace"][...]))
        assert (scan.dtype, scan.chunks, scan.compression_opts) == ("f4" if options else ">u2", (32, 40), 4)
        assert (scan.attrs["units"], scan.attrs["fixed"], new.attrs["who"]) == ("counts", b"abc", "Ada")
        assert scan == new["alias"] == new["soft"]
        assert scan.dims[1][0] == new["x"]
        for name in ("x", "matrix", "scan_mask", "text", "virtual", "linked"):
            assert_array_equal(new[name][()], old[name][()])
    assert (tmp_path / "elsewhere.h5").read_bytes() == elsewhere


def test_datasets_are_chosen_by_name(tmp_path, experiment, command):
    assert "choose from" in command(experiment, "--datasets", "absent", status=1)
    command(experiment, "--datasets", "/scan_mask", "-o", tmp_path / "one.npy")
    assert np.load(tmp_path / "one.npy").shape == (150, 170)
    command(experiment, "--datasets", "run/scan", "-o", tmp_path / "other.npy")
    assert np.load(tmp_path / "other.npy").dtype == np.uint16
