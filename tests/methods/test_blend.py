import numpy as np
from samples import gain, noisy, photo, signal
from scipy.optimize import minimize

import suredenoise as sd
from suredenoise.methods.blend import method as blend


def test_weights_minimise_sure_with_its_ridge():
    rng = np.random.default_rng(0)
    parts, responses = rng.normal(size=(2, 3, 50))
    probe, expected = rng.choice([-1.0, 1.0], 50), np.array([0.5, 0.3, 0.2])

    def cost(w):
        return (
            np.sum((w @ parts) ** 2) - 2 * (w @ responses) @ probe + 2 * np.sum((w - expected) ** 2) / 0.4**2
        )

    best = minimize(cost, expected, constraints={"type": "eq", "fun": lambda w: w.sum() - 1}, tol=1e-12).x
    found = blend.best_weights(parts[None, None], responses[None, None], probe[None, None], expected, 0.4)
    np.testing.assert_allclose(found[0, 0], best, atol=1e-5)


def test_tiles_leave_no_seams(monkeypatch):
    observed = noisy(np.tile(signal("Blocks", 20_000), 6), 1)
    whole = sd.denoise(observed, "blend", sigma=1, levels=5)
    monkeypatch.setattr(blend, "_TILE_SAMPLES", 2**14)
    np.testing.assert_allclose(sd.denoise(observed, "blend", sigma=1, levels=5), whole, atol=1e-9)


def test_each_step_up_in_method_lowers_the_error():
    clean = photo(256)
    observed = noisy(clean, 25)
    calls = [{}, {"shifts": "all"}, {"method": "blend"}]
    gains = [gain(sd.denoise(observed, sigma=25, **call), observed, clean) for call in calls]
    assert np.diff(gains).min() > 0.6


def test_the_estimated_error_of_a_short_smooth_signal_is_never_zero():
    clean = np.tile(signal("HeaviSine"), (40, 1))
    values = noisy(clean, 1)
    result = sd.analyze(values, "blend", sigma=1, axes=-1)
    assert (result.item_risks > np.square(result.data - clean).mean(axis=1) / 20).all()


def test_tiles_leave_no_seams_in_an_image_of_uneven_noise(monkeypatch):
    levels = np.linspace(10, 30, 512) + np.zeros((512, 1))
    observed = np.tile(photo(256), (2, 2)) + levels * np.random.default_rng(0).normal(size=levels.shape)
    whole = sd.denoise(observed, "blend", sigma=levels, levels=2)
    monkeypatch.setattr(blend, "_TILE_SAMPLES", 2**14)
    np.testing.assert_allclose(sd.denoise(observed, "blend", sigma=levels, levels=2), whole, atol=1e-6)
