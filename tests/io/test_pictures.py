import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageSequence

from suredenoise import io
from suredenoise.io.images.png_chunks import Chunk, Header, compress_pixels, join_chunks


def frames_of(path):
    with Image.open(path) as image:
        return [(np.array(f.convert("RGB")), f.info.get("duration")) for f in ImageSequence.Iterator(image)]


def test_16_bit_colour_keeps_its_depth_and_alpha(tmp_path, rng, rewrite):
    pixels = rng.integers(0, 60000, (9, 11, 4), np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(pixels))
    output = rewrite(tmp_path / "a.png", 0.7)
    assert_array_equal(imagecodecs.png_decode(output.read_bytes()), pixels + np.array([1, 1, 1, 0]))


@pytest.mark.parametrize("depth", [2, 4])
def test_shallow_grey_keeps_its_depth(tmp_path, rng, rewrite, depth):
    white = 2**depth - 1
    levels = rng.integers(0, white + 1, (9, 11), np.uint8)
    path = tmp_path / "a.png"
    path.write_bytes(
        join_chunks([Header(11, 9, depth, 0).chunk, Chunk(b"IDAT", *compress_pixels(levels, depth))])
    )
    output = rewrite(path, 0.6 * 255 / white)
    assert output.read_bytes()[24] == depth
    assert_array_equal(Image.open(output), np.minimum(levels + 1, white) * (255 // white))
    assert_array_equal(Image.open(rewrite(path, extension=".bmp")), levels * (255 // white))


def test_a_transparent_colour_marks_the_same_pixels(tmp_path, rewrite):
    pixels = np.arange(100, dtype=np.uint8).reshape(10, 10)
    Image.fromarray(pixels).save(tmp_path / "a.png", transparency=50)
    with Image.open(rewrite(tmp_path / "a.png", 1)) as image:
        assert (image.mode, image.info["transparency"]) == ("L", 50)
        assert_array_equal(np.asarray(image) == 50, pixels == 50)


@pytest.mark.parametrize("extension", [".png", ".webp"])
def test_animations_keep_every_frame(tmp_path, rng, rewrite, extension):
    frames = np.repeat(rng.integers(0, 200, (1, 16, 20, 3), np.uint8), 3, axis=0)
    frames[1, 4:12, 4:14], frames[2, :8] = 9, 70
    first, *rest = map(Image.fromarray, frames)
    path = tmp_path / ("a" + extension)
    first.save(path, save_all=True, append_images=rest, duration=[30, 50, 70], lossless=True)
    after = frames_of(rewrite(path, 2))
    assert_array_equal([pixels for pixels, _ in after], frames + 2)
    assert [duration for _, duration in after] == [30, 50, 70]
    with pytest.raises(io.FileError, match="holds one"):
        rewrite(path, extension=".jpg")


def test_a_corrupt_png_names_its_checksum(tmp_path):
    content = bytearray(imagecodecs.png_encode(np.eye(9, dtype=np.uint8)))
    content[45] ^= 1
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(io.FileError, match="checksum"):
        io.read(tmp_path / "a.png")


def test_a_declared_size_is_refused_before_decoding(tmp_path):
    (tmp_path / "a.png").write_bytes(join_chunks([Header(10**6, 10**6, 16, 6).chunk, Chunk(b"IDAT", b"")]))
    with pytest.raises(io.TooLarge, match="limit"):
        io.read(tmp_path / "a.png")


@pytest.mark.parametrize("extension", [".jpg", ".bmp", ".webp"])
def test_pillows_pixel_limit_does_not_apply(tmp_path, monkeypatch, extension):
    Image.new("RGB", (40, 30)).save(tmp_path / ("a" + extension))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert io.read(tmp_path / ("a" + extension)).data.shape == (30, 40, 3)


@pytest.mark.parametrize(("mode", "options"), [("CMYK", {}), ("RGB", {"keep_rgb": True}), ("L", {})])
def test_jpeg_keeps_its_colours_and_segments(tmp_path, rewrite, mode, options):
    custom = b"\xff\xe9\0\7hello"
    colour = (10, 80, 150, 220)[: len(mode)]
    Image.new(mode, (16, 16), colour).save(tmp_path / "a.jpg", extra=custom, progressive=True, **options)
    assert io.read(tmp_path / "a.jpg").alpha == 0
    output = rewrite(tmp_path / "a.jpg", 10)
    assert custom in output.read_bytes()
    assert np.abs(np.asarray(Image.open(output), int) - colour - 10).max() <= 2


def test_jpeg_keeps_appended_images(tmp_path, rng, rewrite):
    first, second = map(Image.fromarray, rng.integers(0, 200, (2, 24, 24, 3), np.uint8))
    first.save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[second])
    assert_array_equal(frames_of(rewrite(tmp_path / "a.jpg", 5))[1][0], frames_of(tmp_path / "a.jpg")[1][0])
    assert "appended" in io.write(tmp_path / "a.png", io.read(tmp_path / "a.jpg")).notes[0]


@pytest.mark.parametrize("extension", [".bmp", ".webp", ".tif", ".png"])
@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_alpha_and_palettes_survive_conversion(tmp_path, rng, rewrite, extension, mode):
    image = Image.fromarray(rng.integers(0, 4, (9, 11, 4), np.uint8) * 80)
    image = image.convert("RGB").quantize() if mode == "P" else image.convert(mode)
    image.save(tmp_path / "a.png")
    converted = rewrite(rewrite(tmp_path / "a.png", extension=extension))
    assert_array_equal(Image.open(converted).convert("RGBA"), image.convert("RGBA"))


def test_lossy_webp_stays_close(tmp_path, rewrite):
    Image.linear_gradient("L").save(tmp_path / "a.webp")
    before, after = (
        np.asarray(Image.open(p), int) for p in (tmp_path / "a.webp", rewrite(tmp_path / "a.webp", -3))
    )
    assert np.abs(after - before + 3).mean() < 1


@pytest.mark.parametrize("greys", [range(256), range(255, -1, -1), range(0, 256, 17)])
def test_a_bitmap_with_a_palette_of_greys_is_read_as_grey(tmp_path, rng, greys):
    indices = rng.integers(0, len(greys), (20, 30), dtype=np.uint8)
    image = Image.fromarray(indices)
    image.putpalette(np.repeat(greys, 3).tolist())
    image.save(tmp_path / "in.bmp")
    assert_array_equal(io.read(tmp_path / "in.bmp").data, np.array(greys, np.uint8)[indices], strict=True)
