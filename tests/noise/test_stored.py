"""Models that users have stored: as JSON, and as pickles of the first release."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from noise.scenes import blurred_noise, colour_photo, decibels, normal, photo

import suredenoise as sd

STORED = Path(__file__).parents[1] / "stored"
RELEASED = json.loads((STORED / "models.json").read_text())
CLEAN = photo()
NOISY = {
    "white": CLEAN + 10 * normal(CLEAN.shape),
    "colored": CLEAN + 10 * blurred_noise(CLEAN.shape),
    "poisson": 4.0 * np.random.default_rng(0).poisson(CLEAN / 4),
    "uneven": CLEAN + np.geomspace(3, 30, 256) * normal(CLEAN.shape),
    "colour": np.random.default_rng(0).poisson(colour_photo()),
}


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_pickle_opens_whole(name, tmp_path):
    model, expected = pickle.loads((STORED / f"{name}.pickle").read_bytes()), RELEASED[name]
    model.save(tmp_path / "model.json")
    for each in (model, sd.NoiseModel.load(tmp_path / "model.json")):
        assert each.kind == expected["kind"]
        np.testing.assert_allclose(each.sigma, expected["sigma"])
        np.testing.assert_allclose(each.sigma_by_level(), expected["sigma_by_level"])
        np.testing.assert_allclose(each.sigma_by_intensity([20, 80, 150]), expected["sigma_by_intensity"])


@pytest.mark.parametrize("name", ["white", "colored", "photon_line", "photon_known", "tone_curve", "shading"])
def test_a_released_pickle_removes_its_own_noise(name):
    model = pickle.loads((STORED / f"{name}.pickle").read_bytes())
    channels = model.scale.shape[1]
    clean = np.linspace(30, 190, 128) + np.zeros((1, channels, 1, 128, 1))
    noisy = clean + model.draw(clean, normal(clean.shape))
    clean, noisy = clean[0, :, 0], noisy[0, :, 0]
    assert decibels(clean, noisy, sd.denoise(noisy, noise=model, channel_axis=0)) > 6


@pytest.mark.parametrize("noisy", NOISY.values(), ids=NOISY)
def test_a_saved_model_is_the_same_model(noisy, tmp_path):
    model = sd.estimate_noise(noisy)
    model.save(tmp_path / "model.json")
    loaded = sd.NoiseModel.load(tmp_path / "model.json")
    assert json.dumps(loaded.as_dict()) == json.dumps(model.as_dict())
    np.testing.assert_array_equal(sd.denoise(noisy, noise=loaded), sd.denoise(noisy, noise=model))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-9], "not JSON"),
        (lambda _: "[1]", "not written by"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "later suredenoise"),
        (lambda text: text.replace('"scale": [[', '"scale": [[-'), "zero or more"),
        (lambda text: text.replace('"uncertainty": [[', '"uncertainty": [[1, '), "uncertainty must be"),
        (lambda text: text.replace('"level"', '"lever"'), "damaged"),
    ],
)
def test_other_files_are_refused_with_the_cause(damage, message, tmp_path):
    sd.estimate_noise(normal(100)).save(path := tmp_path / "model.json")
    path.write_text(damage(path.read_text()))
    with pytest.raises(ValueError, match=message):
        sd.NoiseModel.load(path)
