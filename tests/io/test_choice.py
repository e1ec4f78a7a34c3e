"""Only measurements change: those that a file marks as such, or else those that look it."""

import h5py
import numpy as np
import pytest
import zarr
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from suredenoise import io

ROWS, COLUMNS = np.mgrid[:60, :80]
SCENE = 100 + 20 * np.sin(ROWS / 7) * np.cos(COLUMNS / 9)


def names_in(path, **options):
    return [part.name for part in io.read(path, io.ReadOptions(**options)).parts]


def save(path, arrays):
    if path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file.update(arrays)
    elif path.suffix == ".zarr":
        group = zarr.create_group(path)
        for name, values in arrays.items():
            group.create_array(name, data=values)
    else:
        savemat(path, arrays) if path.suffix == ".mat" else np.savez(path, **arrays)
    return path


def save_fits(path, *extensions, primary=None):
    hdus = [fits.ImageHDU(values, fits.Header(cards), name=name) for name, values, *cards in extensions]
    fits.HDUList([fits.PrimaryHDU(primary), *hdus]).writeto(path)
    return path


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("extension", [".h5", ".npz", ".zarr", ".mat"])
def test_values_tell_measurements_whatever_their_names(tmp_path, extension, seed):
    rng = np.random.default_rng(seed)
    measured = [
        rng.normal(SCENE, 3),
        rng.normal(SCENE, 40),
        rng.poisson((SCENE - 80) / 40),
        rng.normal(np.sin(np.arange(5000) / 200), 3),
        np.where(ROWS < 40, 0, rng.normal(SCENE, 3)),
        rng.normal(SCENE, 3) + 1e9 * (rng.random(SCENE.shape) < 0.002),
    ]
    others = [
        rng.choice([0, 1, 4, 1024], SCENE.shape, p=[0.9, 0.05, 0.03, 0.02]),  # flags
        rng.integers(0, 5, SCENE.shape),
        ROWS // 9 * 10 + COLUMNS // 11,  # labels
        100.0 * np.ones(SCENE.shape) < SCENE,
        ROWS * 0.1 + COLUMNS**2 * 0.003,  # a curved grid
        np.exp(-((ROWS - 30) ** 2 + (COLUMNS - 40) ** 2) / 400),  # a model
        np.tile(np.arange(25.0), 25) + rng.normal(0, 0.002, 625),  # a stage's positions
        np.cumsum(rng.uniform(0.5, 1, 700)),  # times
        rng.lognormal(0, 3, 200),  # settings
        rng.normal(size=(3, 3)),
    ]
    arrays = {
        f"a{letter}": values + 0 for letter, values in zip("abcdefghijklmnop", measured + others, strict=True)
    }
    record = io.read(save(tmp_path / f"a{extension}", arrays))
    assert [part.name for part in record.parts] == list(arrays)[: len(measured)]
    assert list(record.left) == list(arrays)[len(measured) :]


@pytest.mark.parametrize("extension", [".h5", ".npz", ".zarr", ".mat"])
def test_datasets_settles_a_doubt(tmp_path, rewrite, extension):
    path = save(tmp_path / f"a{extension}", {"one": ROWS // 9, "two": COLUMNS // 9})
    with pytest.raises(io.FileError, match="choose from one, two with --datasets"):
        io.read(path)
    assert names_in(path, datasets=("TWO",)) == ["two"]
    with pytest.raises(io.FileError, match="'three'; choose from one, two"):
        names_in(path, datasets=("three",))


@pytest.mark.parametrize("science", ["SCI", "FLUX", "CCD1", None])
def test_fits_changes_only_its_science_image(tmp_path, rng, rewrite, science):
    image = rng.normal(SCENE, 3)
    others = [
        ("PIXELDQ", rng.integers(0, 99, SCENE.shape)),
        ("ANDMASK", rng.integers(0, 99, SCENE.shape)),
        ("INVVAR", 1 / rng.normal(SCENE / 11, 0.1)),
        ("PSF", np.exp(-((ROWS - 30) ** 2 + (COLUMNS - 40) ** 2) / 400)),
        *[("SKYFIT", rng.normal(SCENE, 1))] * (science != "CCD1"),
    ]
    path = save_fits(
        tmp_path / "a.fits", *[(science, image)] * bool(science), *others, primary=None if science else image
    )
    assert io.read(path).left == tuple(name for name, _ in others)
    output = rewrite(path, 1)
    assert_allclose(fits.getdata(output, science or 0), image + 1)
    for name, values in others:
        assert_array_equal(fits.getdata(output, name), values)


@pytest.mark.parametrize(
    ("name", "power", "cards"),
    [
        ("ERR", 1, []),
        ("VAR", 2, []),
        ("IVAR", -2, []),
        ("UNCERT", 2, [("UTYPE", "VarianceUncertainty")]),
        ("SCI_ERR", -1, [("HDUCLAS3", "INVRMSE")]),
    ],
)
def test_fits_gives_each_image_its_own_sigma(tmp_path, rng, name, power, cards):
    sigmas = [1.0 + COLUMNS / 20, 9.0 + ROWS / 20]
    extensions = []
    for version, sigma in enumerate(sigmas, 1):
        stated = sigma**power
        stated[0, :3] = 0, np.nan, -1
        extensions += [("SCI", rng.normal(SCENE, sigma), ("EXTVER", version))]
        extensions += [(name, stated, ("EXTVER", version), *cards)]
    path = save_fits(tmp_path / "a.fits", *extensions)
    for number, (part, sigma) in enumerate(zip(io.read(path).parts, sigmas, strict=True), 1):
        assert (part.name, part.sigma_name) == (f"SCI:{number}", f"{name}:{number}")
        assert_allclose(part.sigma[1:], sigma[1:])
        assert_allclose(part.sigma[0, :3], np.median(sigma), rtol=0.02)
    assert names_in(path, datasets=("sci",)) == ["SCI:1", "SCI:2"]
    assert names_in(path, datasets=("SCI:2",)) == names_in(path, datasets=("3",)) == ["SCI:2"]


@pytest.mark.parametrize("stated", [0.0, 100.0])
def test_errors_that_the_values_belie_are_not_used(tmp_path, rng, stated):
    record = io.read(save_fits(tmp_path / "a.fits", ("SCI", rng.normal(SCENE)), ("ERR", SCENE * 0 + stated)))
    assert record.sigma is None
    assert "ERR does not match" in io.write(tmp_path / "b.fits", record).notes[0]


@pytest.mark.parametrize("stated", [1.0, 2.0])
def test_errors_above_the_scatter_get_a_note(tmp_path, rng, stated):
    striped = rng.normal(50.0 * (COLUMNS % 2))
    record = io.read(save_fits(tmp_path / "a.fits", ("SCI", striped), ("ERR", SCENE * 0 + stated)))
    assert (record.sigma_name, [note[:20] for note in record.notes]) == (
        "ERR",
        ["ERR states 2.0 times"] * (stated > 1),
    )


def test_fits_spectrum_has_its_axis_and_history(tmp_path, rng):
    cards = [("CRVAL1", 4000.0), ("CDELT1", 2.0), ("CRPIX1", 3), ("CTYPE1", "WAVE"), ("CUNIT1", "Angstrom")]
    record = io.read(save_fits(tmp_path / "a.fits", ("SCI", rng.normal(size=50), *cards)))
    positions, label = record.x_axis()
    assert (positions[0], positions[2], label) == (3996, 4000, "WAVE (Angstrom)")
    written = io.write(tmp_path / "b.fits", record, history="suredenoise 1 --columns é\n")
    assert list(fits.getheader(written.path, 1)["HISTORY"]) == [r"suredenoise 1 --columns \xe9\n"]


@pytest.mark.parametrize("lazy_above", [0, np.inf])
@pytest.mark.parametrize("style", ["present", "old"])
def test_nexus_changes_only_its_signal(tmp_path, rng, style, lazy_above):
    counts = rng.normal(SCENE[5], 2)
    with h5py.File(tmp_path / "a.nxs", "w") as file:
        file["entry/a_detector/counts"], file["entry/ring_current"] = counts, rng.normal(SCENE[9], 2)
        data = file.create_group("entry/data")
        data.attrs["NX_class"] = np.bytes_("NXdata")
        data.update(
            counts=h5py.SoftLink("/entry/a_detector/counts"), errors=np.full(80, 2.0), q=np.arange(80.0)
        )
        data["q"].attrs["units"] = "1/nm"
        if style == "old":
            data["counts"].attrs.update(signal=1, axes="q")
        else:
            data.attrs.update(signal="counts", axes=["q"])
    record = io.read(tmp_path / "a.nxs", io.ReadOptions(lazy_above=lazy_above))
    assert [part.name for part in record.parts] == ["entry/data/counts"]
    assert_array_equal(record.sigma, np.full(80, 2.0))
    assert lazy_above == 0 or record.x_axis()[1] == "q (1/nm)"
    with h5py.File(io.write(tmp_path / "b.nxs", record.with_data(counts + 1)).path) as file:
        assert_array_equal(file["entry/a_detector/counts"], counts + 1)


def test_a_nexus_signal_in_another_file_is_named(tmp_path, rng):
    save(tmp_path / "frames.h5", {"frames": rng.normal(SCENE)})
    with h5py.File(tmp_path / "a.nxs", "w") as file:
        file.update(data=h5py.ExternalLink("frames.h5", "frames"), current=rng.normal(SCENE))
        file.attrs.update(NX_class="NXdata", signal="data")
    with pytest.raises(io.FileError, match="denoise the file that holds it"):
        io.read(tmp_path / "a.nxs")


def test_public_files_change_only_their_data(data_dir):
    assert names_in(data_dir / "formats/focus.hdf5") == ["entry1/counter0/data"]
    record = io.read(data_dir / "difficult/gmos.fits")
    assert (record.name, record.sigma_name, record.left) == ("SCI", "VAR", ("VAR", "SKYFIT"))


@pytest.mark.parametrize("in_ome_group", [True, False])
def test_zeros_in_a_zarr_image_are_data(tmp_path, rng, in_ome_group):
    counts, scales = (
        rng.poisson(1, (40, 50)),
        [{"version": "0.3", "axes": ["y", "x"], "datasets": [{"path": "0"}]}],
    )
    if in_ome_group:
        zarr.create_group(tmp_path / "a.zarr", zarr_format=2, attributes={"multiscales": scales})
    zarr.create_array(
        tmp_path / "a.zarr" / ("0" if in_ome_group else ""),
        data=counts,
        zarr_format=2,
        fill_value=0,
        attributes={"_ARRAY_DIMENSIONS": ["y", "x"]},
    )
    assert not np.ma.is_masked(io.read(tmp_path / "a.zarr").data)


@pytest.mark.parametrize("extension", [".h5", ".zarr"])
def test_chunks_that_were_never_written_stay_missing(tmp_path, rng, rewrite, extension):
    path, layout = tmp_path / f"a{extension}", {"shape": (60, 80), "dtype": "f4", "chunks": (20, 20)}
    if extension == ".h5":
        with h5py.File(path, "w") as file:
            file.create_dataset("t", fillvalue=-9999, **layout)[:40] = SCENE[:40]
    else:
        zarr.create_array(path, fill_value=-9999, **layout)[:40] = SCENE[:40]
    again = io.read(rewrite(path, 1)).data
    assert_array_equal(again.mask, ROWS >= 40)
    assert_allclose(again.data, np.where(ROWS < 40, SCENE + 1, -9999), rtol=1e-6)
