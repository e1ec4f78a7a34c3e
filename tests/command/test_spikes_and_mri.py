"""Cosmic rays, hot pixels, magnitude images and raw mosaics, through the command."""

import json
from pathlib import Path

import numpy as np
import pytest
from samples import colour_photo, load_photo, noisy, photo

import suredenoise as sd


def test_spikes_in_each_stretch_of_a_table_are_replaced_and_counted(run):
    time = np.r_[0:400, 5000:5400, 9000:9003]
    clean = 10 * np.sin(time / 40)
    values = noisy(clean, 1)
    values[[100, 650]] += 80
    np.savetxt("a.csv", np.c_[time, values], "%.4f", ",", header="time,counts", comments="")
    assert "spikes" in run("denoise a.csv -o b.csv --despike --report r.json --plot p.svg").stdout
    assert np.abs(np.loadtxt("b.csv", delimiter=",", skiprows=1)[:, 1] - clean).max() < 5
    assert json.loads(Path("r.json").read_text())[0]["arrays"][0]["spikes"] == 2
    assert "<!-- Spike -->" in Path("p.svg").read_text()


def test_hot_pixels_are_counted_over_a_batch_and_ringed_on_their_own_plane(run):
    frames = noisy(np.broadcast_to(photo(64), (3, 64, 64)), 5)
    frames[[0, 1, 1], [9, 20, 41], [9, 30, 7]] = 4000
    for index, frame in enumerate(frames):
        np.save(f"{index}.npy", frame)
    result = sd.analyze(frames, axes=(1, 2), despike=True)
    assert f"{result.spikes.sum()} samples replaced" in run("denoise . -o out --despike -j 1").stdout
    ringed = sd.plot.result(frames, result).axes[2].lines[0].get_xydata().tolist()
    assert ringed == np.argwhere(result.spikes[1])[:, ::-1].tolist()
    assert [30, 20] in ringed


@pytest.mark.parametrize(("option", "arguments"), [("", {}), ("--sigma 20", {"sigma": 20})])
def test_the_floor_of_a_magnitude_image_is_removed(run, option, arguments):
    clean = np.pad(photo(64), 32)
    values = np.hypot(noisy(clean, 20), noisy(0 * clean, 20, seed=1))
    np.save("a.npy", values)
    run(f"denoise a.npy -o b.npy --noise rician --plot p.png {option}")
    np.testing.assert_array_equal(np.load("b.npy"), sd.denoise(values, noise="rician", **arguments))
    assert np.load("b.npy")[:24].mean() < values[:24].mean() / 2


def test_a_raw_mosaic_is_drawn(run):
    colours = np.kron(colour_photo(), np.ones((2, 2, 1))) * [0.5, 1, 0.3] + 50
    rows, columns = np.indices(colours.shape[:2])
    values = noisy(colours[rows, columns, rows % 2 + columns % 2], 4)
    assert sd.analyze(values).noise.is_mosaic
    np.save("a.npy", values)
    run("denoise a.npy --plot p.png")
    assert load_photo("p.png").std() > 10
