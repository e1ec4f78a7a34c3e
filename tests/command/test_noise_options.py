"""Saving a noise model, and taking one from a file."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from samples import gain, noisy, photo, signal
from scipy.signal import lfilter

import suredenoise as sd


def test_a_saved_model_serves_other_files_and_the_report_has_its_candidates(run):
    counts = np.random.default_rng(0).poisson(photo(), (3, *photo().shape)) * 2.0
    for name, values in zip("abc", counts, strict=True):
        np.save(name, values)
    run("denoise a.npy --save-noise camera.json --report r.json")
    model = sd.analyze(counts[0]).noise
    listed = json.loads(Path("r.json").read_text())[0]["arrays"][0]["noise"]["candidates"]
    assert len(listed) == len(model.candidates) > 1
    run("denoise b.npy c.npy -o out --noise-from camera.json -j 1")
    np.testing.assert_allclose(np.load("out/c.npy"), sd.denoise(counts[2], noise=model), atol=1e-6)


@pytest.mark.parametrize("more", ["", "--joint"])
def test_a_model_of_several_items_fits_only_files_with_as_many(run, more):
    Path("rows").mkdir()
    Path("single").mkdir()
    for seed in range(8):
        np.save(f"rows/{seed}", noisy(np.tile(signal(length=256), (2, 1)), [[1], [3]], seed=seed))
        np.save(f"single/{seed}", noisy(signal(length=256), 1, seed=seed))
    run("denoise rows/0.npy -o first.npy --axes -1 --sigma 1,3 --save-noise m.json")
    run(f"denoise rows -o out --axes -1 --noise-from m.json -j 1 --report r.json {more}")
    assert json.loads(Path("r.json").read_text())[5]["arrays"][0]["noise"]["sigma"] == pytest.approx([1, 3])
    assert "0 files denoised" in run(f"denoise single --noise-from m.json -j 1 {more}", status=1).stdout


def test_a_recording_of_noise_alone_is_taken_with_its_colour(run):
    rumble = lfilter([1], [1, -0.95], np.random.default_rng(0).normal(0, 0.02, (2, 2**15)))
    tone = 0.2 * np.sin(np.arange(2**15) / 3)
    soundfile.write("tone.wav", tone + rumble[0], 8000, "FLOAT")
    soundfile.write("room.wav", rumble[1], 8000, "FLOAT")
    run("denoise tone.wav -o b.wav --noise-from room.wav")
    assert gain(soundfile.read("b.wav")[0], tone + rumble[0], tone) > 6


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--save-noise m.txt", ".json"),
        ("b.npy --save-noise m.json", "for one file"),
        ("--save-noise other.json", "exists"),
        ("--noise-from other.json", "no noise model"),
        ("--noise-from other.json --noise white", "used as it is"),
    ],
)
def test_wrong_usage_writes_nothing(run, options, cause):
    np.save("a.npy", noisy(photo(32), 5))
    Path("other.json").write_text("[]")
    assert cause in run(f"denoise a.npy {options}", status=2).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["a.npy", "other.json"]


def test_files_with_no_estimate_of_the_error_are_counted_and_drawn(run):
    np.save("a.npy", noisy(photo(64), 15))
    np.save("b.npy", photo(64) * 0)
    assert "no estimate for 1 of 2" in run("denoise a.npy b.npy -o out -j 1").stdout
    assert "error" not in run("denoise b.npy --plot p.png").stdout
