"""What a file says of itself reaches the result, and the summary says what was changed and left."""

import json
from pathlib import Path

import numpy as np
import pydicom
import pytest
from astropy.io import fits
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid
from samples import noisy, photo, signal

import suredenoise as sd


def test_a_files_own_variance_is_used_unless_the_user_describes_the_noise(run):
    variance = photo() + 20
    science = noisy(photo(), np.sqrt(variance))
    planes = [fits.ImageHDU(values, name=name) for name, values in (("SCI", science), ("VAR", variance))]
    fits.HDUList([fits.PrimaryHDU(), *planes]).writeto("a.fits")
    printed = run("denoise a.fits -o b.fits --report r.json").stdout
    assert all(text in printed for text in ("SCI", "from VAR", "left     VAR"))
    assert json.loads(Path("r.json").read_text())[0]["left"] == ["VAR"]
    np.testing.assert_allclose(fits.getdata("b.fits", "SCI"), sd.denoise(science, sigma=np.sqrt(variance)))

    assert "from VAR" not in run("denoise a.fits -o c.fits --sigma 9").stdout
    np.testing.assert_allclose(fits.getdata("c.fits", "SCI"), sd.denoise(science, sigma=9))
    assert "--method sureshrink --sigma 9" in str(fits.getheader("c.fits", "SCI")["HISTORY"])


def save_series(folder, volume):
    Path(folder).mkdir(parents=True)
    series = generate_uid()
    for depth, plane in enumerate(volume):
        image = pydicom.Dataset()
        image.SOPClassUID, image.SeriesInstanceUID = CTImageStorage, series
        image.ImagePositionPatient, image.ImageOrientationPatient = [0, 0, depth], [1, 0, 0, 0, 1, 0]
        image.set_pixel_data(plane, "MONOCHROME2", 16)
        image.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        image.save_as(Path(folder, f"IM{depth}"), enforce_file_format=True)


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("study/1.2.3", "study/1.2.3.denoised"),
        ("study", "study/1.2.3.denoised"),
        ("study/1.2.3 -o empty", "empty"),
        ("study -o out", "out/1.2.3"),
        ("study -o study --overwrite", "study/1.2.3"),
    ],
)
def test_a_folder_that_is_one_series_is_denoised_as_a_volume(run, line, output):
    volume = noisy(np.broadcast_to(photo(32) + 200, (9, 32, 32)), 20).astype(np.uint16)
    save_series("study/1.2.3", volume)
    Path("empty").mkdir()
    run(f"denoise {line}")
    written = [pydicom.dcmread(Path(output, f"IM{depth}")).pixel_array for depth in range(9)]
    np.testing.assert_array_equal(written, sd.denoise(volume).round())
    if "--overwrite" not in line:
        assert "1 skipped" in run(f"denoise {line} --skip-existing").stdout
    assert not list(Path().rglob(".*"))


def save_rows(path, rows):
    header = "name," + ",".join(str(400 + 2 * at) for at in range(len(rows[0])))
    lines = [f"leaf {at}," + ",".join(f"{value:.4f}" for value in row) for at, row in enumerate(rows)]
    Path(path).write_text("\n".join([header, *lines]) + "\n")


def load_rows(path):
    return np.genfromtxt(path, delimiter=",", skip_header=1)[:, 1:]


def test_spectra_as_rows_with_their_plot_and_a_blank_of_the_same_layout(run):
    spectra = noisy(np.outer(np.random.default_rng(0).uniform(1, 3, 10), signal(length=400)), 1).round(4)
    save_rows("a.csv", spectra)
    printed = run("denoise a.csv -o b.csv --plot p.svg").stdout
    assert all(text in printed for text in ("10 series of 400 points", "left     name"))
    assert all(f"<!-- {text} -->" in Path("p.svg").read_text() for text in ("leaf 1", "1000"))
    np.testing.assert_allclose(load_rows("b.csv"), sd.denoise(spectra, axes=1), atol=1e-3)

    levels = np.random.default_rng(1).uniform(0.8, 1.2, spectra.shape).round(4)
    save_rows("levels.csv", levels)
    run("denoise a.csv -o c.csv --sigma levels.csv")
    np.testing.assert_allclose(load_rows("c.csv"), sd.denoise(spectra, sigma=levels, axes=1), atol=1e-3)


@pytest.mark.parametrize(("option", "axes"), [("0", 0), ("1", 1), ("-1", 1), ("0,1", (0, 1))])
def test_axes_settle_a_table_that_can_be_read_in_two_ways(run, option, axes):
    values = noisy(photo(40), 5).round(4)
    np.savetxt("a.csv", values, "%.4f", ",")
    assert "--axes" in run("denoise a.csv", status=1).stderr
    run(f"denoise a.csv --axes {option} --plot p.png")
    written = np.loadtxt("a.denoised.csv", delimiter=",")
    np.testing.assert_allclose(written, sd.denoise(values, axes=axes), atol=1e-3)


def test_a_vendors_file_in_a_folder_is_named_with_its_library(run):
    np.save("a.npy", noisy(photo(32), 5))
    Path("b.nd2").write_bytes(bytes(range(256)))
    assert "package nd2" in run("denoise . -o out").stderr
    assert "package nd2" in run("denoise b.nd2", status=1).stderr
