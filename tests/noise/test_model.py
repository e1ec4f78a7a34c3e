"""Models as objects: reused, combined, saved and shown."""

import json
import pickle

import numpy as np
import pytest
from noise.scenes import blurred_noise, colour_photo, normal, photo

import suredenoise as sd

CLEAN = photo()
NOISY = {
    "white": CLEAN + 10 * normal(CLEAN.shape),
    "colored": CLEAN + 10 * blurred_noise(CLEAN.shape),
    "poisson": 4.0 * np.random.default_rng(0).poisson(CLEAN / 4),
}
kinds = pytest.mark.parametrize("kind", NOISY)


def test_items_do_not_depend_on_each_other():
    images = [noisy[:128, 64:192] for noisy in NOISY.values()] + [np.ones((128, 128))]
    together = sd.denoise(np.stack(images), axes=(1, 2))
    np.testing.assert_allclose(together, [sd.denoise(image) for image in images], atol=1e-6)


def test_signals_do_not_depend_on_each_other():
    counts = np.random.default_rng(0).poisson(np.linspace(1, 300, 2048))
    signals = [
        normal(2048),
        normal(2048).cumsum(),
        counts,
        np.where(normal(2048, 1) > 1, np.nan, normal(2048)),
    ]
    together = sd.estimate_noise(np.stack(signals), axes=-1)
    np.testing.assert_allclose(together.sigma, [sd.estimate_noise(signal).sigma for signal in signals])
    np.testing.assert_allclose(together.gain, [0, 0, 1, 0], rtol=0.15)


@kinds
def test_a_pickled_model_denoises_as_the_fit_does(kind):
    model = pickle.loads(pickle.dumps(sd.estimate_noise(NOISY[kind], kind)))
    # A model that is given takes its mean level from the data again, which can tip a threshold.
    assert (
        np.std(sd.denoise(NOISY[kind], noise=model) - sd.denoise(NOISY[kind], noise=kind))
        < 0.01 * model.sigma
    )


@kinds
def test_a_model_shows_itself(kind):
    model = sd.estimate_noise(NOISY[kind], kind)
    fields = json.loads(json.dumps(model.as_dict(), allow_nan=False))
    assert (fields["kind"], fields["sigma"]) == (kind, model.sigma)
    assert ("sigma_by_level" in fields, "gain" in fields) == (kind == "colored", kind == "poisson")
    assert repr(model).startswith(f"NoiseModel(kind='{kind}', sigma={model.sigma:.3g}")
    assert f"sigma {model.sigma:.3g}" in model.describe()


def test_tables_have_the_axes_of_sigma():
    model = sd.estimate_noise(normal((2, 32, 32, 3)), axes=(1, 2), channel_axis=3)
    np.testing.assert_allclose(model.sigma_by_level(4), np.dstack([model.sigma] * 4))
    np.testing.assert_allclose(model.sigma_by_intensity([0, 9]), np.dstack([model.sigma] * 2))
    assert " to " in repr(model)


@pytest.mark.parametrize("kind", ["colored", "poisson"])
def test_drawn_noise_has_the_variance_and_whitens_to_the_spectrum(kind):
    clean = colour_photo()
    noisy = clean + np.sqrt(clean + 20) * blurred_noise(clean.shape, (0.7, 0.7, 0.6))
    model = sd.estimate_noise(noisy, kind)
    stack = np.full((1, 3, 1, 300, 300), 120.0)
    noise = model.draw(stack, normal(stack.shape))
    np.testing.assert_allclose(
        noise.var(axis=(2, 3, 4)), model.variance(stack).mean(axis=(2, 3, 4)), rtol=0.05
    )
    whitened = model.whiten(stack + noise, np.zeros((1, 3)), np.empty_like(stack))
    local = model.local_variance(stack, stack.dtype)
    expected = model.spectrum.total * (1 if local is None else local.mean())
    np.testing.assert_allclose(whitened.var(axis=(2, 3, 4)), expected, rtol=0.08)


def test_a_dark_frame_serves_data_of_another_size():
    model = sd.estimate_noise(10 * blurred_noise((400, 300), seed=1), "colored")
    result = sd.analyze(np.stack([NOISY["colored"]] * 2), noise=model, axes=(1, 2))
    assert result.risk == pytest.approx(np.mean((result.data - CLEAN) ** 2), rel=0.12)


def test_given_photon_noise_serves_any_channels():
    clean = colour_photo()
    result = sd.analyze(np.random.default_rng(0).poisson(clean), noise=sd.NoiseModel.poisson(1))
    np.testing.assert_allclose(result.noise.sigma, np.sqrt(clean.mean(axis=(0, 1))), rtol=0.05)


@pytest.mark.parametrize(
    ("frame", "frame_axes", "shape", "axes", "message"),
    [
        ((32, 32), None, (32, 32, 3), None, "1 channel"),
        ((2, 64), -1, (5, 64), -1, "2 items"),
        ((32, 32), None, (64,), None, "along 2 axes"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(frame, frame_axes, shape, axes, message):
    model = sd.estimate_noise(normal(frame), "colored", axes=frame_axes)
    with pytest.raises(ValueError, match=message):
        sd.denoise(normal(shape), noise=model, axes=axes)
