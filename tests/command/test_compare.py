import json

import pytest
from PIL import Image
from samples import load_photo, mse, photo, save_photo

import suredenoise as sd


def test_with_no_input_it_compares_the_four_signals(run):
    rows = json.loads(run("compare --json --plot p.png").stdout)
    errors = {(row["signal"], row["method"]): row["mse"] for row in rows}
    assert len(errors) == 12
    assert errors["Blocks", "sureshrink"] < errors["Blocks", "universal"] / 2
    assert load_photo("p.png").std() > 10


def test_a_reference_gives_true_errors_and_none_gives_estimates(run):
    values = save_photo("a.png")
    Image.fromarray(photo(64).astype("uint8")).save("clean.png")
    (row,) = json.loads(run("compare a.png --methods universal --reference clean.png --json").stdout)
    assert row["mse"] == pytest.approx(mse(sd.denoise(values, "universal"), photo(64)), rel=1e-4)
    assert json.loads(run("compare a.png --json").stdout)[0]["mse"] is None
    assert "james-stein" in run("compare a.png").stdout


def test_added_noise_is_scored_against_the_input(run):
    Image.fromarray(photo().astype("uint8")).save("clean.png")
    rows = json.loads(run("compare clean.png --add-noise 30 --methods sureshrink,blend --json").stdout)
    assert 0 < rows[1]["mse"] < rows[0]["mse"] < 30**2 / 2


def test_the_hybrid_stands_beside_the_plain_rule(run):
    rows = json.loads(run("compare --methods sureshrink,hybrid --json").stdout)
    assert [row["method"] for row in rows[:2]] == ["sureshrink", "sureshrink(hybrid=True)"]
    assert rows[0]["mse"] != rows[1]["mse"]
    assert json.loads(run("compare --hybrid --json").stdout)[0]["mse"] == rows[1]["mse"]


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("a.png --methods sure", 2, "sureshrink"),
        ("a.png --reference a.png --add-noise 3", 2, "--add-noise"),
        ("--gain 2", 2, "need an INPUT"),
        ("lost.png", 1, "lost.png: no such file"),
        ("a.png --reference small.png", 1, "shape"),
    ],
)
def test_mistakes_are_named(run, options, status, cause):
    save_photo("a.png")
    save_photo("small.png", side=32)
    assert cause in run(f"compare {options}", status).stderr
