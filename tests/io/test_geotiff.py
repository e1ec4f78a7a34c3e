"""TIFF as GDAL reads it, before and after."""

import numpy as np
import pytest
import rasterio
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from suredenoise import io

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

ROWS, COLUMNS = np.mgrid[:64, :80]
SCENE = 100.0 + ROWS + COLUMNS
GAPS = (ROWS < 16) & (COLUMNS < 32)


def create(path, dtype, driver="GTiff", **options):
    return rasterio.open(path, "w", driver, 80, 64, 1, dtype=dtype, **options)


def masks_of(path):
    with rasterio.open(path) as file:
        return file.read_masks() == 0


@pytest.mark.parametrize("dtype", [None, "float64"])
@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("-3.40282e+38", np.finfo("f4").min),
        ("-3.4028234663852886e+38", np.finfo("f4").min),
        ("-1.#QNAN", np.nan),
        ("-9999,9", -9999.9),
        ("0.1", 0.1),
    ],
)
def test_the_pixels_that_gdal_masks_are_the_gaps(tmp_path, rewrite, text, stored, dtype):
    path = tmp_path / "a.tif"
    tifffile.imwrite(
        path, np.where(GAPS, stored, SCENE).astype("f4"), extratags=[(42113, "s", 0, text, True)]
    )
    assert_array_equal(masks_of(path)[0], GAPS)
    assert_array_equal(np.ma.masked_invalid(io.read(path).data).mask, GAPS)
    output = rewrite(path, 1, dtype=dtype)
    assert_array_equal(masks_of(output)[0], GAPS)
    assert_array_equal(tifffile.imread(output)[~GAPS], SCENE[~GAPS] + 1)


@pytest.mark.parametrize("mark", [0, 120])
def test_no_float_becomes_the_mark(tmp_path, rewrite, mark):
    with create(tmp_path / "a.tif", "float32", nodata=mark) as file:
        file.write(np.where(GAPS, mark, SCENE + 0.5), 1)
    assert_array_equal(masks_of(rewrite(tmp_path / "a.tif", mark - 150.5))[0], GAPS)


@pytest.mark.parametrize("grey", [True, False])
def test_a_palette_keeps_its_mask(tmp_path, rewrite, grey):
    with create(tmp_path / "a.tif", "uint8", nodata=0, photometric="palette") as file:
        file.write(np.where(GAPS, 0, SCENE).astype("u1"), 1)
        file.write_colormap(1, {i: (i, i, i) if grey else (i * 7 % 256, 0, 255 - i) for i in range(256)})
    assert (masks_of(rewrite(tmp_path / "a.tif", -3)) == GAPS).all()


def test_an_internal_mask_marks_gaps(tmp_path, rewrite):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), create(tmp_path / "a.tif", "int16") as file:
        file.write(SCENE.astype("i2"), 1)
        file.write_mask(~GAPS)
    assert_array_equal(io.read(tmp_path / "a.tif").data.mask, GAPS)
    with rasterio.open(rewrite(tmp_path / "a.tif", 5)) as file:
        assert_array_equal(file.read_masks(1) == 0, GAPS)
        assert_array_equal(file.read(1), SCENE + 5 * ~GAPS)


@pytest.mark.parametrize("lazy_above", [0, np.inf])
@pytest.mark.parametrize("options", [{}, {"compress": "deflate", "tiled": True}])
def test_complex_integers(tmp_path, options, lazy_above):
    values = (SCENE - 1j * ROWS).astype("c8")
    with create(tmp_path / "a.tif", "complex_int16", **options) as file:
        file.write(values, 1)
    record = io.read(tmp_path / "a.tif", io.ReadOptions(lazy_above=lazy_above))
    with rasterio.open(
        io.write(tmp_path / "b.tif", record.with_data(np.asarray(record.data) + 0.25)).path
    ) as file:
        assert_array_equal(file.read(1), values + 0.25)


def test_a_cloud_optimised_file_stops_claiming_to_be_one(tmp_path, rng):
    with create(tmp_path / "a.tif", "int16", "COG", blocksize=32, nodata=-9) as file:
        file.write(np.where(GAPS, -9, rng.normal(SCENE, 9)).astype("i2"), 1)
    record = io.read(tmp_path / "a.tif")
    written = io.write(tmp_path / "b.tif", record.with_data(*(part.data // 8 for part in record.parts)))
    assert "not a cloud-optimised" in written.notes[0]
    with rasterio.open(tmp_path / "a.tif") as old, rasterio.open(written.path) as new:
        assert [file.tags(ns="IMAGE_STRUCTURE").get("LAYOUT") for file in (old, new)] == ["COG", None]
        assert_array_equal(new.read(1), np.where(GAPS, -9, old.read(1) // 8))
        assert new.overviews(1) == old.overviews(1)


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("bits", [8, 16])
def test_cielab_has_signed_colours(tmp_path, rewrite, bits, planar):
    lab = np.stack([SCENE, ROWS - 30, 5 - COLUMNS], 0 if planar else -1).astype(int)
    layout = {"photometric": "cielab", "planarconfig": "separate" if planar else "contig"}
    tifffile.imwrite(tmp_path / "a.tif", lab.astype(f"uint{bits}"), **layout)
    assert_array_equal(io.read(tmp_path / "a.tif").data, lab)
    assert_array_equal(tifffile.imread(rewrite(tmp_path / "a.tif", 3)), (lab + 3).astype(f"uint{bits}"))
    assert_allclose(tifffile.imread(rewrite(tmp_path / "a.tif", 0.5, dtype="float32")), lab + 0.5)


def test_datasets_picks_a_series(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        for name in ("label", "scan"):
            file.write(SCENE.astype("u2"), metadata={"Name": name}, compression="zlib")
    record = io.read(tmp_path / "a.ome.tif", io.ReadOptions(datasets=("scan",)))
    assert record.left == ("label",)
    written = io.write(tmp_path / "b.ome.tif", record.with_data(record.data + 1))
    for number in (0, 1):
        assert_array_equal(tifffile.imread(written.path, series=number), SCENE + number)
    with pytest.raises(io.FileError, match="every series"):
        io.write(tmp_path / "c.ome.tif", record, dtype="float32")
