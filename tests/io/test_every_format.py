"""The contract that each format keeps."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from suredenoise import io
from suredenoise.io.formats import Format

ARRAY_FORMATS = [format for format in io.FORMATS if format.kind != "table" and format.creates]
EXTENSIONS = [format.extensions[0] for format in ARRAY_FORMATS] + [
    ".nii.gz",
    ".fits.gz",
    ".fits.fz",
    ".ome.tif",
    ".map.gz",
]
every_extension = pytest.mark.parametrize("extension", [*EXTENSIONS, ".ome.zarr"])
every_single_file = pytest.mark.parametrize("extension", [name for name in EXTENSIONS if name != ".zarr"])


def sample(extension, dtype=None):
    values = np.random.default_rng(0).integers(0, 100, (40, 50))
    if io.format_of("a" + extension).kind == "audio":
        return io.Record(values.reshape(-1, 2).astype(dtype or "int16"), "NC", {"samplerate": 8000})
    plain = "int16" if io.format_of("a" + extension).name == "mrc" else "uint8"
    return io.Record(values.astype(dtype or plain), "YX")


def saved(folder, extension):
    return io.write(folder / ("in" + extension), sample(extension)).path


@pytest.mark.parametrize(
    ("extension", "name"),
    [
        (format.extensions[0], name)
        for format in ARRAY_FORMATS
        for name in format.load().TYPES
        if format.name not in ("jpeg", "webp") and name != "int24"
    ],
)
def test_every_type_survives_unchanged(tmp_path, rewrite, extension, name):
    record = sample(extension, name)
    if record.data.dtype.kind in "iu":
        record.data[0, :2] = np.iinfo(name).min + 1, np.iinfo(name).max - 1
    again = io.read(rewrite(io.write(tmp_path / ("in" + extension), record).path))
    assert again.data.dtype == name
    assert_array_equal(again.data.T if again.axes == "XY" else again.data, record.data)


@every_extension
def test_values_are_clipped_and_counted(tmp_path, extension):
    record = io.read(saved(tmp_path, extension))
    written = io.write(tmp_path / ("out" + extension), record.with_data(record.data + 1e6))
    assert written.clipped == record.data.size
    assert (io.read(written.path).data == np.iinfo(record.data.dtype).max).all()


@every_single_file
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_truncated_file_is_refused_quietly(tmp_path, capfd, extension, share):
    path = saved(tmp_path, extension)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(io.FileError, match="." if share else "empty"):
        io.read(path)
    assert capfd.readouterr() == ("", "")


@every_extension
def test_a_file_too_large_for_memory_is_lazy_or_refused(tmp_path, monkeypatch, extension):
    path = saved(tmp_path, extension)
    monkeypatch.setenv("SUREDENOISE_MEMORY_GB", "1e-5")
    if io.format_of(path).streams and not extension.endswith(".gz"):
        assert isinstance(io.read(path).data, io.LazyArray)
        assert_array_equal(io.read(path).data, sample(extension).data, strict=True)
        return
    with pytest.raises(io.TooLarge, match="limit is 1e-05 GB"):
        io.read(path)


@every_single_file
def test_a_full_disk_raises_and_leaves_nothing(tmp_path, extension):
    resource = pytest.importorskip("resource")
    source = saved(tmp_path, extension)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    for record in (sample(extension), io.read(source)):
        resource.setrlimit(resource.RLIMIT_FSIZE, (source.stat().st_size - 40, before[1]))
        try:
            with pytest.raises(io.FileError, match="too large"):
                io.write(tmp_path / ("out" + extension), record)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
        assert list(tmp_path.iterdir()) == [source]


@every_extension
def test_cropped_data_makes_a_new_file(tmp_path, extension):
    record = io.read(saved(tmp_path, extension))
    written = io.write(tmp_path / ("out" + extension), replace(record, data=record.data[:9]))
    assert io.read(written.path).data.shape == record.data[:9].shape


@every_extension
def test_extensions_in_capitals(tmp_path, extension):
    assert io.read(saved(tmp_path, extension.upper())).format == io.format_of("a" + extension).name


@pytest.mark.parametrize(
    ("name", "extension", "format"),
    [("a.b.NII.GZ", ".NII.GZ", "nifti"), ("a.ome.tif", ".ome.tif", "tiff"), ("a.1.spc", ".spc", "text")],
)
def test_split_extension(name, extension, format):
    assert io.split_extension(name) == (name.removesuffix(extension), extension)
    assert io.format_of(name).name == format


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "suredenoise.io.volumes.nifti")
    monkeypatch.setitem(sys.modules, "nibabel", None)
    with pytest.raises(io.FileError, match=r'nibabel.*pip install "\.\[all\]"'):
        Format("volumes", "nifti", (".nii",), "array", extra=True).load()


def test_importing_loads_no_format_library():
    code = "import sys, suredenoise.io; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    libraries = (
        "PIL imagecodecs tifffile soundfile astropy nibabel zarr h5py netCDF4 scipy mrcfile pydicom edfio"
    )
    assert not set(libraries.split()) & set(loaded.split())
