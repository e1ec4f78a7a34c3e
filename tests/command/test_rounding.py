"""The reported error is the written file's, and integers are kept only where they do no harm."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from samples import load_photo, mse, noisy, photo

WAVE = np.sin(np.add.outer(np.arange(256), np.arange(256)) / 40)
DIM = 0.3 + 0.2 * WAVE
COUNTS = np.random.default_rng(0).poisson(DIM).astype(np.uint8)


def reported():
    return json.loads(Path("r.json").read_text())[0]["arrays"][0]


def test_low_counts_are_written_as_floats(run):
    tifffile.imwrite("a.tif", COUNTS)
    assert "float32" in run("denoise a.tif -o b.tif").stderr
    written = tifffile.imread("b.tif")
    assert written.dtype == np.float32
    assert mse(written, DIM) < mse(COUNTS, DIM) / 20


def test_a_large_gain_is_not_given_back(run):
    tifffile.imwrite("a.tif", noisy(100 + 5 * WAVE, 0.5).round().astype(np.uint16))
    run("denoise a.tif -o b.tif")
    assert mse(tifffile.imread("b.tif"), 100 + 5 * WAVE) < 1 / 24


def test_a_format_without_floats_is_refused_with_ways_out_that_work(run):
    Image.fromarray(COUNTS).save("a.png")
    assert all(way in run("denoise a.png -o b.png", status=1).stderr for way in (".tif", "--dtype uint8"))
    assert not Path("b.png").exists()
    run("denoise a.png -o b.tif")
    assert tifffile.imread("b.tif").dtype == np.float32
    run("denoise a.png -o b.png --dtype uint8 --report r.json")
    assert reported()["risk"] == pytest.approx(mse(load_photo("b.png"), DIM), rel=0.25)


def test_changes_that_round_away_are_no_gain(run):
    values = noisy(photo(), 0.1).round().clip(0, 255).astype(np.uint8)
    Image.fromarray(values).save("a.png")
    run("denoise a.png -o b.png --sigma 0.1 --report r.json")
    np.testing.assert_array_equal(load_photo("b.png"), values)
    assert reported()["risk"] == pytest.approx(0.1**2, rel=0.01)


@pytest.mark.parametrize("values", [noisy(photo(), 2), 100 + 5 * WAVE])
def test_ordinary_and_merely_quantised_images_keep_their_type(run, values):
    tifffile.imwrite("a.tif", values.round().clip(0, 255).astype(np.uint8))
    run("denoise a.tif -o b.tif")
    assert tifffile.imread("b.tif").dtype == np.uint8
