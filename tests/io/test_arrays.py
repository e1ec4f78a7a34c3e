"""NPY, NPZ, FITS and NIfTI."""

import nibabel
import numpy as np
import pytest
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal

from suredenoise import io


def test_npy_keeps_its_byte_and_memory_order(tmp_path, rewrite):
    np.save(tmp_path / "a.npy", np.arange(12, dtype=">i2").reshape(3, 4).T)
    assert rewrite(tmp_path / "a.npy").read_bytes() == (tmp_path / "a.npy").read_bytes()


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}]))
    with pytest.raises(io.FileError, match="pickled"):
        io.read(tmp_path / "a.npy")


def test_npz_changes_only_measurements(tmp_path, rng, rewrite):
    others = {"t": np.arange(20.0), "rate": 5, "note": "text", "settings": np.array([{"a": 1}])}
    signal = rng.normal(size=20)
    np.savez_compressed(tmp_path / "a.npz", **others, y=signal)
    with np.load(rewrite(tmp_path / "a.npz", 1), allow_pickle=True) as archive:
        assert list(archive) == [*others, "y"]
        for name, expected in (others | {"y": signal + 1}).items():
            assert_array_equal(archive[name], expected)


@pytest.mark.parametrize("dtype", [None, "float32"])
@pytest.mark.parametrize("kind", [fits.ImageHDU, fits.CompImageHDU])
@pytest.mark.parametrize("stored", ["uint16", "float32", "scaled"])
def test_fits_keeps_every_hdu(tmp_path, rng, rewrite, stored, kind, dtype):
    image = kind(rng.uniform(0, 999, (20, 30)).astype(stored.replace("scaled", "float64")), name="SCI")
    image.header["OBJECT"] = "M31"
    if stored == "scaled":
        image.scale("int16", bscale=0.5, bzero=100)
    table = fits.BinTableHDU.from_columns([fits.Column("a", "E", array=np.arange(3))])
    flags = fits.ImageHDU(np.ones((20, 30), np.uint8), name="DQ")
    fits.HDUList([fits.PrimaryHDU(), image, table, flags]).writeto(tmp_path / "a.fits", checksum=True)
    output = rewrite(tmp_path / "a.fits", 2, dtype=dtype)
    with fits.open(output, disable_image_compression=True, do_not_scale_image_data=True) as hdus:
        assert [hdu.verify_checksum() for hdu in hdus] == [1] * 4
    with fits.open(tmp_path / "a.fits") as old, fits.open(output) as new:
        assert (type(new[1]), new[1].header["OBJECT"]) == (kind, "M31")
        assert new[1].header["BITPIX"] == (-32 if dtype else old[1].header["BITPIX"])
        assert_array_equal(new[1].data, old[1].data + 2)
        assert_array_equal(new[2].data, old[2].data)
        assert_array_equal(new["DQ"].data, 1)


def test_fits_blank_stays_missing(tmp_path, rewrite):
    hdu = fits.PrimaryHDU(np.array([[-1, 5], [6, 7]], np.int16))
    hdu.header["BLANK"] = -1
    hdu.writeto(tmp_path / "a.fits")
    for dtype in (None, "float32"):
        assert_array_equal(fits.getdata(rewrite(tmp_path / "a.fits", 1, dtype=dtype)), [[np.nan, 6], [7, 8]])
    with pytest.raises(io.FileError, match="missing"):
        io.check_writable("a.tif", io.read(tmp_path / "a.fits"))


def test_fits_with_only_tables_is_refused(tmp_path):
    fits.BinTableHDU.from_columns([fits.Column("a", "E", array=np.arange(3))]).writeto(tmp_path / "a.fits")
    with pytest.raises(io.FileError, match="only tables"):
        io.read(tmp_path / "a.fits")


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_nifti_keeps_its_scaling_and_units(tmp_path, rng, rewrite, kind):
    path = tmp_path / "a.nii.gz"
    image = kind(rng.integers(0, 99, (4, 5, 6, 2), np.int16), np.diag([2, 3, 4, 1]))
    image.header.set_xyzt_units("mm", "sec")
    image.header.set_zooms((2, 3, 4, 1.5))
    image.header.set_slope_inter(0.25, 10)
    image.to_filename(path)
    old, new = nibabel.load(path), nibabel.load(rewrite(path, 0.3))
    assert io.read(path).axes == "XYZT"
    assert (new.header, new.dataobj.slope) == (old.header, 0.25)
    assert_array_equal(new.get_fdata(), old.get_fdata() + 0.25)
    new = nibabel.load(rewrite(path, 0.3, dtype="float32"))
    assert new.header.get_zooms() == (2, 3, 4, 1.5)
    assert_allclose(new.get_fdata(), old.get_fdata() + 0.3, rtol=1e-6)


def test_nifti_colour(tmp_path, rewrite):
    colours = np.zeros((4, 5, 6), [(name, "u1") for name in "RGB"])
    nibabel.Nifti1Image(colours, np.eye(4)).to_filename(tmp_path / "a.nii")
    assert (np.asarray(nibabel.load(rewrite(tmp_path / "a.nii", 3)).dataobj)["G"] == 3).all()
