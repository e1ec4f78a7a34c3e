"""Small files go through the pipeline as one array, and nothing shows it."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import colour_photo, noisy, photo, signal

import suredenoise as sd
from suredenoise.batch import together


def close(value):
    """The same data, with room for the order in which floats are summed."""
    if isinstance(value, dict):
        return {name: close(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(close, value))
    return pytest.approx(value, rel=2e-3, nan_ok=True) if isinstance(value, float) else value


@pytest.fixture
def mixed(run):
    """Each shape comes with several kinds of noise, so that a stack holds unlike models and notes."""
    Path("in").mkdir()
    rng, scene = np.random.default_rng(0), photo(64)
    grey = [noisy(scene, 20), rng.poisson(scene / 8) * 8, scene, noisy(scene, 3), np.full((64, 64), 200)]
    for index, values in enumerate([*grey, noisy(colour_photo(), 9), noisy(colour_photo(), 20)]):
        Image.fromarray(values.clip(0, 255).astype(np.uint8)).save(f"in/a{index}.png")
    for index in range(3):
        values = noisy(signal(length=300), 1 + index, seed=index)
        values[7] = values[7] if index else np.nan
        np.save(f"in/b{index}.npy", values)
    for index in range(30):
        np.save(f"in/c{index}.npy", np.arange(3.0))


@pytest.mark.parametrize(
    "options", ["", "--sigma 5", "--method blend", "--gain 2", "--despike", "--wavelet auto"]
)
def test_the_files_and_their_records_are_those_of_one_at_a_time(run, mixed, monkeypatch, options):
    sizes, stack = [], together.denoise_alike
    monkeypatch.setattr(
        together, "denoise_alike", lambda *given: [stack(*given), sizes.append(len(given[0]))][0]
    )
    run(f"denoise in -o out -j 1 --report stacked.json {options}")
    assert sizes == ([] if "auto" in options else [5, 2, 3])
    Path("out").rename("stacked")
    monkeypatch.setattr(together, "_MOST_SAMPLES", 0)
    run(f"denoise in -o out -j 1 --report alone.json {options}")
    for path in Path("out").iterdir():
        alone, stacked = (sd.io.read(each).data.astype(float) for each in (path, Path("stacked", path.name)))
        # Sums in another order can tip a rounding.
        assert np.mean(~np.isclose(alone, stacked, atol=1e-6, equal_nan=True)) < 0.002, path
        assert np.nanmax(np.abs(alone - stacked)) <= 1
    stacked, alone = (json.loads(Path(f"{name}.json").read_text()) for name in ("stacked", "alone"))
    assert stacked == close(alone)
