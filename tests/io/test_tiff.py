import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

from suredenoise import io

both_types = pytest.mark.parametrize("dtype", [None, "float32"])


@given(
    dtype=st.sampled_from(["uint8", "int16", "uint32", "float32", "float64"]),
    new_dtype=st.sampled_from([None, "float32", "uint16"]),
    compression=st.sampled_from([None, "lzw", "zlib", "packbits", "zstd", "lzma"]),
    predictor=st.booleans(),
    planar=st.booleans(),
    layout=st.sampled_from([{}, {"rowsperstrip": 5}, {"tile": (16, 16)}]),
    byteorder=st.sampled_from("<>"),
    bigtiff=st.booleans(),
)
def test_any_layout_is_kept(
    tmp_path_factory, dtype, new_dtype, compression, predictor, planar, layout, byteorder, bigtiff
):
    path = tmp_path_factory.mktemp("tiff") / "a.tif"
    shape = (2, 3, 19, 21) if planar else (2, 19, 21, 3)
    old, new = np.sort(np.random.default_rng(0).integers(0, 200, (2, *shape)), axis=None).reshape(2, *shape)
    new = np.random.default_rng(1).permuted(new)
    tifffile.imwrite(
        path,
        old.astype(dtype),
        photometric="rgb",
        planarconfig="separate" if planar else "contig",
        compression=compression,
        predictor=predictor and compression not in (None, "packbits"),
        byteorder=byteorder,
        bigtiff=bigtiff,
        extratags=[(65000, "s", 0, "custom", False)],
        **layout,
    )
    output = io.write(path.with_name("b.tif"), io.read(path).with_data(new * 1.0), dtype=new_dtype).path
    with tifffile.TiffFile(path) as before, tifffile.TiffFile(output) as after:
        assert after.asarray().dtype == (new_dtype or dtype)
        assert_array_equal(after.asarray(), new)
        for name in ("compression", "planarconfig", "chunks"):
            assert getattr(after.pages[1], name) == getattr(before.pages[1], name)
        assert after.pages[1].aspage().tags[65000].value == "custom"


@both_types
@pytest.mark.parametrize("truncate", [False, True])
def test_imagej_hyperstack(tmp_path, rng, rewrite, dtype, truncate):
    data = rng.integers(0, 200, (2, 3, 2, 9, 11), np.uint8)
    luts = [np.tile(np.arange(256, dtype=np.uint8), (3, 1))] * 2
    metadata = {"axes": "TZCYX", "unit": "um", "spacing": 0.5, "LUTs": luts, "Info": "notes"}
    tifffile.imwrite(
        tmp_path / "a.tif", data, imagej=True, resolution=(4, 4), metadata=metadata, truncate=truncate
    )
    assert io.read(tmp_path / "a.tif").axes == "TZCYX"
    with tifffile.TiffFile(rewrite(tmp_path / "a.tif", 1, dtype=dtype)) as file:
        assert_array_equal(file.asarray(), data + 1)
        assert file.series[0].dataoffset
        assert (file.series[0].axes, file.pages[0].resolution) == ("TZCYX", (4, 4))
        assert (file.imagej_metadata["spacing"], file.imagej_metadata["Info"]) == (0.5, "notes")
        assert_array_equal(file.imagej_metadata["LUTs"], luts)


@both_types
def test_ome_series_and_pyramids(tmp_path, rng, rewrite, dtype):
    first, second = rng.integers(0, 999, (2, 32, 32), np.uint16), rng.integers(0, 999, (3, 9, 11), np.uint16)
    path = tmp_path / "a.ome.tif"
    with tifffile.TiffWriter(path) as writer:
        writer.write(first, subifds=1, metadata={"axes": "CYX", "Channel": {"Name": ["é", "GFP"]}})
        writer.write(first[:, ::2, ::2], subfiletype=1)
        writer.write(second, photometric="minisblack", metadata={"axes": "ZYX", "PhysicalSizeX": 0.2})
    record = io.read(path)
    assert ([part.axes for part in record.parts], record.labels) == (["CYX", "CYX", "ZYX"], ("é", "GFP"))
    with tifffile.TiffFile(rewrite(path, 1, dtype=dtype)) as file:
        assert_array_equal(file.series[0].levels[1].asarray(), first[:, ::2, ::2] + 1)
        assert_array_equal(file.series[1].asarray(), second + 1)
        xml = tifffile.tiffcomment(path)
        assert file.ome_metadata == (xml.replace('"uint16"', '"float"') if dtype else xml)


def test_12_bits_clip_at_4095(tmp_path, rng, rewrite):
    data = rng.integers(0, 4096, (9, 11), np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", data, bitspersample=12)
    with tifffile.TiffFile(rewrite(tmp_path / "a.tif", 500)) as file:
        assert file.pages[0].bitspersample == 12
        assert_array_equal(file.asarray(), np.minimum(data + 500, 4095))


def test_jpeg_compression_becomes_lossless(tmp_path, rng, rewrite):
    tifffile.imwrite(tmp_path / "a.tif", rng.integers(50, 150, (32, 32, 3), np.uint8), compression="jpeg")
    assert_array_equal(Image.open(rewrite(tmp_path / "a.tif", 1)), tifffile.imread(tmp_path / "a.tif") + 1)


def test_a_colour_palette_becomes_rgb(tmp_path, rng, rewrite):
    colormap = rng.integers(0, 200, (3, 256), np.uint16)
    indices = rng.integers(0, 256, (2, 9, 11), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", indices, colormap=colormap * 257)
    assert_array_equal(tifffile.imread(rewrite(tmp_path / "a.tif", 1)), colormap.T[indices] + 1)


@both_types
def test_exif_directories_survive(tmp_path, rewrite, dtype):
    exif = Image.Exif()
    exif[34665] = {36867: "2020:01:02 03:04:05"}
    Image.new("L", (9, 11)).save(tmp_path / "a.tif", exif=exif.tobytes())
    with Image.open(rewrite(tmp_path / "a.tif", 1, dtype=dtype)) as image:
        assert image.getexif().get_ifd(34665) == {36867: "2020:01:02 03:04:05"}
        assert (np.asarray(image) == 1).all()


def test_no_data_values_are_masked(tmp_path, rewrite):
    data = np.array([[-9999, 1], [2, 3]], np.int16)
    tifffile.imwrite(tmp_path / "a.tif", data, extratags=[(42113, "s", 0, "-9999", True)])
    assert tifffile.imread(rewrite(tmp_path / "a.tif", 1)).tolist() == [[-9999, 2], [3, 4]]
    assert np.isnan(tifffile.imread(rewrite(tmp_path / "a.tif", dtype="float32"))[0, 0])


@pytest.mark.parametrize("imagej", [False, True])
def test_lost_pages_are_noticed(tmp_path, imagej):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, np.ones((8, 30, 30), np.uint8), imagej=imagej, truncate=imagej)
    path.write_bytes(path.read_bytes()[:-400])
    with pytest.raises(io.FileError, match="truncated"):
        io.read(path)


@pytest.mark.parametrize(
    ("shape", "options", "axes", "alpha"),
    [
        ((5, 9, 9), {}, "IYX", 0),
        ((9, 9, 4), {"photometric": "separated"}, "YXS", 0),
        ((9, 9, 4), {"photometric": "rgb"}, "YXS", 1),
        ((9, 9, 6), {"photometric": "minisblack", "planarconfig": "contig"}, "YXC", 0),
    ],
)
def test_axes(tmp_path, shape, options, axes, alpha):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros(shape, np.uint8), metadata=None, **options)
    record = io.read(tmp_path / "a.tif")
    assert (record.axes, record.alpha) == (axes, alpha)
