from itertools import permutations

import nibabel
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms

from suredenoise import io

GREY = np.zeros((9, 11), np.uint8)


@pytest.mark.parametrize(("source", "target"), list(permutations([".png", ".jpg", ".tif", ".webp"], 2)))
def test_resolution_profile_and_orientation_carry_over(tmp_path, rewrite, source, target):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif = Image.Exif()
    exif[274] = 6
    Image.new("RGB", (11, 9)).save(tmp_path / ("a" + source), dpi=(300, 150), icc_profile=profile, exif=exif)
    with Image.open(rewrite(tmp_path / ("a" + source), extension=target)) as image:
        assert (image.info["icc_profile"], image.getexif()[274]) == (profile, 6)
        if ".webp" not in (source, target):
            assert_allclose(np.array(image.info["dpi"], float), (300, 150), atol=0.02)


@pytest.mark.parametrize(
    ("record", "name", "dtype", "cause"),
    [
        (io.Record(GREY.astype(np.uint16), "YX"), "a.jpg", None, "lose depth"),
        (io.Record(GREY.astype(np.int8), "YX"), "a.png", None, "lose depth"),
        (io.Record(GREY.astype(np.float32), "YX"), "a.png", None, "--dtype"),
        (io.Record(GREY, "YX"), "a.png", "float32", "not float32"),
        (io.Record(GREY, "YX"), "a.tif", "bool", "dtype must be"),
        (io.Record(GREY + np.nan, "YX"), "a.tif", "uint8", "missing"),
        (io.Record(GREY + 1j, "YX"), "a.npy", "float32", "complex"),
        (io.Record(np.zeros((9, 9, 4), np.uint8), "YXS", alpha=1), "a.jpg", None, "transparency"),
        (io.Record(np.zeros((3, 9, 9), np.uint8), "ZYX"), "a.png", None, "one image"),
        (io.Record(np.zeros((3, 9, 9), np.uint8), "ZYX"), "a.csv", None, "1 or 2 dimensions"),
        (io.Record(GREY, "YX", others=(io.Record(GREY, "YX"),)), "a.npy", None, "2 parts"),
        (io.Record(GREY, "NC"), "a.png", None, "signal"),
        (io.Record(GREY, "NC"), "a.wav", None, "sample rate"),
        (io.Record(GREY, "YX"), "a.gif", None, "no format"),
    ],
)
def test_losses_are_refused_before_anything_is_written(tmp_path, record, name, dtype, cause):
    with pytest.raises(io.FileError, match=cause):
        io.check_writable(tmp_path / name, record, dtype)
    with pytest.raises(io.FileError, match=cause):
        io.write(tmp_path / name, record, dtype=dtype)
    assert not list(tmp_path.iterdir())


def test_white_stays_white_in_a_picture(tmp_path):
    record = io.Record(np.array([[0, 100 * 257, 65535]], np.uint16), "YX")
    written = io.write(tmp_path / "a.png", record, dtype="uint8")
    assert np.asarray(Image.open(written.path)).tolist() == [[0, 100, 255]]
    assert "multiplied" in written.notes[0]
    assert io.write(tmp_path / "a.tif", record, dtype="uint8").clipped == 2


def test_a_volume_keeps_its_axes_and_voxel_size(tmp_path, rng, rewrite):
    data = rng.integers(0, 99, (2, 3, 9, 11), np.uint16)
    metadata = {"axes": "TZYX", "unit": "um", "spacing": 5}
    tifffile.imwrite(tmp_path / "a.tif", data, imagej=True, resolution=(0.5, 0.25), metadata=metadata)
    for path in (tmp_path / "a.tif", rewrite(tmp_path / "a.tif", extension=".ome.tif")):
        image = nibabel.load(rewrite(path, extension=".nii"))
        assert_array_equal(image.dataobj, data.T)
        assert_allclose(image.header.get_zooms()[:3], (0.002, 0.004, 0.005), rtol=1e-6)
    assert_array_equal(tifffile.imread(rewrite(image.get_filename(), extension=".tif")), data)


def test_parts_are_kept_through_every_format_that_holds_several(tmp_path, rng, rewrite):
    arrays = {"a": rng.normal(size=(9, 11)), "b": rng.normal(size=(3, 12, 8))}
    path = tmp_path / "a.npz"
    np.savez(path, **arrays)
    for extension in (".tif", ".fits", ".npz"):
        path = rewrite(path, extension=extension)
    for part, expected in zip(io.read(path).parts, arrays.values(), strict=True):
        assert_array_equal(part.data, expected)


def test_a_table_keeps_its_x_column_in_an_array(tmp_path, rng, rewrite):
    table = np.column_stack([np.arange(30) / 4, rng.normal(size=30).round(3)])
    np.savetxt(tmp_path / "a.csv", table, "%.3f", ",", header="time,volts", comments="")
    assert_allclose(np.load(rewrite(tmp_path / "a.csv", 1, ".npy")), table + np.array([0, 1]))
    assert rewrite(tmp_path / "a.csv").read_bytes() == (tmp_path / "a.csv").read_bytes()


def test_a_table_with_text_does_not_become_an_array(tmp_path, rng):
    (tmp_path / "a.csv").write_text("site,volts\n" + "".join(f"north,{v}\n" for v in rng.normal(size=30)))
    with pytest.raises(io.FileError, match="text"):
        io.check_writable("a.npy", io.read(tmp_path / "a.csv"))
