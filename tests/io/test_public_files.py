"""The formats' public test files, as other readers see them after a round trip."""

import imagecodecs
import nibabel
import numpy as np
import pytest
import soundfile
import tifffile
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from suredenoise import io


def files(data_dir, folder):
    found = sorted(path for path in (data_dir / folder).iterdir() if path.name != "SOURCE.txt")
    assert found
    return found


@pytest.mark.parametrize("shift", [0, 20])
def test_pngsuite(data_dir, rewrite, shift):
    for path in files(data_dir, "pngsuite"):
        if path.stem.endswith("0g01"):
            with pytest.raises(io.FileError, match="black and white"):
                io.read(path)
            continue
        output = rewrite(path, shift)
        before, after = (imagecodecs.png_decode(p.read_bytes()) for p in (path, output))
        assert (after.shape, after.dtype) == (before.shape, before.dtype), path
        assert (
            np.array_equal(before, after) == (not shift) or path.stem.endswith("g02") or "3p01" in path.stem
        )
        if io.read(path).alpha:
            assert_array_equal(after[..., -1], before[..., -1], path.name)
        with Image.open(path) as old, Image.open(output) as new:
            old.load(), new.load()
            if old.mode == "P":
                old.info.pop("transparency", None)
            else:
                assert output.read_bytes()[16:26] == path.read_bytes()[16:26], path
            old.info.pop("interlace", None)
            assert new.info == old.info, path


def test_jpeg(data_dir, rewrite):
    for path in files(data_dir, "jpeg"):
        assert rewrite(path).read_bytes() == path.read_bytes()
        with Image.open(path) as old, Image.open(rewrite(path, 3)) as new:
            assert (new.size, new.mode) == (old.size, old.mode)
            for key in ("exif", "icc_profile", "dpi", "xmp", "photoshop", "comment"):
                assert new.info.get(key) == old.info.get(key), (path, key)
            assert np.abs(np.asarray(new) - np.minimum(np.asarray(old) + 3.0, 255)).mean() < 1.5, path


@pytest.mark.parametrize(("shift", "dtype"), [(0, None), (1, None), (0.25, "float32")])
def test_tiff(data_dir, rewrite, shift, dtype):
    for path in files(data_dir, "tiff"):
        if "1b" in path.stem:
            with pytest.raises(io.FileError, match="black and white"):
                io.read(path)
            continue
        output = rewrite(path, shift, dtype=dtype)
        free = {273, 279, 324, 325}
        free |= {258, 262, 277, 320} if "palette" in path.stem else set()
        free |= {258, 262, 270, 280, 281, 317, 320, 339} if dtype else set()
        with tifffile.TiffFile(path) as old, tifffile.TiffFile(output) as new:
            assert new.series[0].axes.rstrip("S") == old.series[0].axes.rstrip("S"), path
            for a, b in zip(old.pages, new.pages, strict=True):
                a, b = a.aspage(), b.aspage()
                tags = [{t.code: repr(t.value) for t in p.tags if t.code not in free} for p in (a, b)]
                assert tags[0] == tags[1], path
                if "palette" in path.stem:
                    top = np.iinfo(b.dtype).max if b.dtype.kind == "u" else np.inf
                    colours = io.read(path).data
                    assert_array_equal(colours >> (8 * colours.itemsize - 8), a.asrgb() >> 8)
                    assert_allclose(b.asarray(), np.minimum(colours + float(shift), top))
                    continue
                top = 88 if path.stem == "mri" else 2 ** (a.bitspersample - (a.dtype.kind == "i")) - 1
                expected = np.minimum(a.asarray() + float(shift), np.inf if dtype else top)
                assert b.dtype == (dtype or a.dtype)
                assert_allclose(b.asarray(), expected, rtol=1e-6, err_msg=path.name)


@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
def test_fits(data_dir, rewrite):
    for path in files(data_dir, "fits"):
        if path.stem == "swp06542llg":
            with pytest.raises(io.FileError, match="only tables"):
                io.read(path)
            continue
        assert_array_equal(fits.getdata(rewrite(path)), fits.getdata(path))
        with fits.open(path) as old, fits.open(rewrite(path, 6)) as new:
            for a, b in zip(old, new, strict=True):
                assert a.header.tostring() == b.header.tostring()
                assert np.median(b.data - a.data) == pytest.approx(6, abs=0.2)


def test_nifti(data_dir, rewrite):
    for path in files(data_dir, "nifti"):
        for shift in (0, 2):
            old, new = nibabel.load(path), nibabel.load(rewrite(path, shift))
            assert new.header == old.header
            assert new.header.extensions == old.header.extensions
            assert_array_equal(new.get_fdata(), old.get_fdata() + shift)


def test_audio(data_dir, rewrite):
    path = data_dir / "signals" / "audio_fish.wav"
    assert rewrite(path).read_bytes() == path.read_bytes()
    before, after = (soundfile.read(p, dtype="int16")[0] for p in (path, rewrite(path, 0.6)))
    assert_array_equal(after, np.minimum(before + 1.0, 32767))
