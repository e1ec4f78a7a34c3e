"""Batches lose nothing."""

import json
from pathlib import Path

import numpy as np
import pytest
from samples import load_photo, save_photo

import suredenoise as sd

NAMES = ["a.png", "day 1/a.png", "day 1/b.png", "day[2]/a.png"]


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


@pytest.fixture
def photos(run):
    return {name: save_photo(Path("in", name), seed) for seed, name in enumerate(NAMES)}


@pytest.mark.parametrize(
    "inputs", [["in"], ["in/**/*.png"], [f"in/{name}" for name in NAMES], ["in", "in/a.png"]]
)
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_the_tree_is_mirrored(run, photos, inputs, jobs):
    assert "4 files denoised" in run(["denoise", *inputs, "-o", "out", "-j", jobs]).stdout
    assert files("out") == NAMES
    for name, values in photos.items():
        np.testing.assert_array_equal(load_photo(Path("out", name)), sd.denoise(values).round().clip(0, 255))


def test_a_bad_file_is_named_and_the_others_finish(run, photos):
    Path("in/cut.png").write_bytes(Path("in/a.png").read_bytes()[:200])
    Path("in/README.txt").write_text("Taken on a Tuesday.")
    errors = run("denoise in in/lost.png in/*.tif -o out --report r.json", status=1).stderr
    assert all(
        text in errors for text in ("cut.png: ", "lost.png: no such file", "no file matches", "README.txt")
    )
    assert files("out") == NAMES
    statuses = {
        Path(record["input"]).name: record["status"] for record in json.loads(Path("r.json").read_text())
    }
    assert (statuses["cut.png"], statuses["README.txt"], statuses["b.png"]) == ("failed", "ignored", "done")


def test_nothing_is_replaced_without_overwrite(run, photos):
    Path("out").mkdir()
    Path("out/a.png").write_text("mine")
    assert "--overwrite" in run("denoise in -o out", status=1).stderr
    run("denoise in -o in", status=1)
    assert Path("out/a.png").read_text() == "mine"
    np.testing.assert_array_equal(load_photo("in/a.png"), photos["a.png"])
    run("denoise in -o out --overwrite")
    assert load_photo("out/a.png").shape == (64, 64)


@pytest.mark.parametrize("line", ["in", "in -o in/out", "in/*.png", "in/a.png in/a.denoised.png"])
def test_a_rerun_leaves_earlier_outputs_alone(run, photos, line):
    run(f"denoise {line} --report in/report.txt")
    before = files("in")
    run(f"denoise {line} --report in/report.txt --overwrite")
    assert files("in") == before


def test_an_output_never_lands_on_another_input(run, photos):
    Path("out").mkdir()
    Path("out/day 1").symlink_to(Path("in").resolve())
    assert "is also" in run("denoise in -o out --overwrite", status=1).stderr
    np.testing.assert_array_equal(load_photo("in/a.png"), photos["a.png"])


def test_skipping_continues_the_report(run, photos):
    run("denoise in/a.png -o out/ --report r.json")
    assert "1 skipped" in run("denoise in -o out --report r.json --skip-existing").stdout
    assert [record["status"] for record in json.loads(Path("r.json").read_text())] == ["done"] * 4
