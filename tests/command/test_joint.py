"""Related items, in one file and across files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from samples import mse, noisy, photo

import suredenoise as sd

X = np.linspace(1800, 900, 1000)
PEAKS = np.exp(-(((X - np.random.default_rng(0).uniform(900, 1800, (3, 12, 1))) / 8) ** 2)).sum(axis=1)
CLEAN = np.random.default_rng(1).uniform(0.5, 2, (24, 3)) @ PEAKS
SPECTRA = noisy(CLEAN, 0.1).round(5)


def save_spectrum(path, y, x=X):
    Path(path).parent.mkdir(exist_ok=True)
    np.savetxt(path, np.c_[x, y], "%.5f", ",", header="wavenumber,absorbance", comments="")


def load_spectra(folder):
    return np.array([np.loadtxt(p, delimiter=",", skiprows=1)[:, 1] for p in sorted(Path(folder).iterdir())])


@pytest.fixture
def folder(run):
    for index, y in enumerate(SPECTRA):
        save_spectrum(f"in/{index:02}.csv", y)


def test_a_folder_gets_the_librarys_values_a_record_each_and_a_plot(run, folder):
    assert "  joint    " in run("denoise in -o out --joint --report r.json --plot p.svg").stdout
    expected = sd.analyze(SPECTRA, axes=-1, joint=True)
    np.testing.assert_allclose(load_spectra("out"), expected.data, atol=1e-3)
    arrays = [record["arrays"][0] for record in json.loads(Path("r.json").read_text())]
    assert [array["risk"] for array in arrays] == pytest.approx(expected.item_risks, rel=0.01)
    assert arrays[0]["components"] == expected.components
    assert all(f"<!-- {text} -->" in Path("p.svg").read_text() for text in ("Component 1", "wavenumber"))


def test_the_hint_is_given_for_related_files_alone(run, folder):
    assert run("denoise in -o apart").stderr.count("--joint") == 1
    assert "--joint" not in run("denoise in -o out --joint").stderr
    assert mse(load_spectra("out"), CLEAN) < mse(load_spectra("apart"), CLEAN) / 2
    for index in range(24):
        own = np.cumsum(np.random.default_rng(index).normal(0, 0.1, 1000))
        save_spectrum(f"other/{index}.csv", noisy(own, 0.1, seed=99 + index))
    assert "--joint" not in run("denoise other").stderr


def test_a_resumed_run_still_draws_on_every_file(run, folder):
    run("denoise in -o out --joint")
    shutil.copytree("out", "resumed")
    for name in ("03.csv", "04.csv"):
        Path("resumed", name).unlink()
    assert "22 skipped" in run("denoise in -o resumed --joint --skip-existing").stdout
    np.testing.assert_array_equal(load_spectra("resumed"), load_spectra("out"))


@pytest.mark.parametrize(("x", "cause"), [(X[:200], "200 × 1 samples"), (X + 5, "another x axis")])
def test_a_file_that_does_not_match_is_named_and_nothing_is_written(run, folder, x, cause):
    save_spectrum("in/00.csv", SPECTRA[0, : len(x)], x)
    (error,) = run("denoise in -o out --joint", status=1).stderr.splitlines()
    assert "but in/00.csv" in error.replace("\\", "/")
    assert cause in error
    assert not Path("out").exists()


def test_rounding_of_x_and_a_damaged_file_do_not_stop_the_others(run, folder):
    save_spectrum("in/00.csv", SPECTRA[0], X.round(1))
    Path("in/bad.npy").write_text("damaged")
    assert "24 files denoised" in run("denoise in -o out --joint", status=1).stdout


def test_too_many_files_for_memory_are_refused(run, monkeypatch):
    for index in range(20):
        np.save(f"{index}.npy", noisy(photo(64), 5))
    monkeypatch.setenv("SUREDENOISE_MEMORY_GB", "0.001")
    assert "all 20 files in memory" in run("denoise . -o out --joint", status=1).stderr


@pytest.mark.parametrize("as_rows", [False, True])
def test_the_series_of_one_table(run, as_rows):
    table = np.vstack([X, SPECTRA])
    np.savetxt("a.csv", table if as_rows else table.T, "%.5f", ",")
    run("denoise a.csv -o b.csv --joint --plot p.png")
    written = np.loadtxt("b.csv", delimiter=",")
    expected = np.vstack([X, sd.denoise(SPECTRA, axes=-1, joint=True)])
    np.testing.assert_allclose(written if as_rows else written.T, expected, atol=1e-3)


def test_the_frames_of_one_file(run):
    movie = noisy(np.multiply.outer(np.linspace(1, 2, 10), photo(48)), 20).astype(np.float32)
    tifffile.imwrite("a.tif", movie, imagej=True, metadata={"axes": "TYX"})
    run("denoise a.tif -o b.tif --joint --plot p.png")
    np.testing.assert_array_equal(tifffile.imread("b.tif"), sd.denoise(movie, axes=(1, 2), joint=True))
    apart, joint = (json.loads(run(f"compare a.tif --json {more}").stdout)[0] for more in ("", "--joint"))
    assert joint["risk"] < apart["risk"] / 2
