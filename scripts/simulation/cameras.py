"""Noise in colour images, from independent channels to a camera's whole processing."""

import numpy as np
from scipy import ndimage

from simulation.chance import pick, scaled
from simulation.noises import as_jpeg

_TO_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


def shoot(rng, scene):
    """The noise's name, the truth, and a function that gives the noisy data, on a scale of 0 to 255."""
    kind = pick(rng, {"white": 3, "counts": 1.2, "clean": 0.7, "camera": 6})
    if kind == "camera":
        return kind, *_camera(rng, scene)
    truth = 255 * scene
    if kind == "counts":
        gain = scaled(rng, 0.2, 100)
        return kind, truth + 2, lambda rng: gain * rng.poisson((truth + 2) / gain)
    sigma = scaled(rng, 3, 60) * np.exp(rng.normal(0, pick(rng, {0: 3, 0.4: 1}), 3)) * (kind == "white")
    is_stored = kind == "clean" or rng.random() < 0.4

    def expose(rng):
        noisy = truth + sigma * rng.standard_normal(truth.shape)
        return noisy.round().clip(0, 255) if is_stored else noisy

    return kind, truth, expose


def _soft(image, width):
    return ndimage.gaussian_filter(image, (width, width, 0), truncate=3)


def _camera(rng, scene):
    balance, peak = np.array([rng.uniform(1.2, 2.3), 1, rng.uniform(1.2, 2.3)]), scaled(rng, 20, 4000)
    light = (peak * _soft(scene * rng.uniform(0.4, 1), rng.uniform(0.3, 1.2)) ** 2.2 / balance).astype("f4")
    sigma, vivid = np.sqrt(light + scaled(rng, 0.3, 5) ** 2), rng.uniform(0, 0.6)
    sites = np.zeros(scene.shape, "f4")
    sites[::2, ::2, 0] = sites[1::2, 1::2, 2] = 4
    sites[::2, 1::2, 1] = sites[1::2, ::2, 1] = 2
    colour_blur, brightness_blur = scaled(rng, 0.5, 4), pick(rng, {0: 1, rng.uniform(0.3, 1): 1})
    detail, quality = rng.uniform(0, 0.9), pick(rng, {0: 1, int(rng.integers(75, 99)): 1})

    def develop(raw):
        # Demosaicing interpolates each colour, and shares the fine detail among them.
        smooth = raw * sites
        for axis in (0, 1):
            smooth = ndimage.correlate1d(smooth, [0.25, 0.5, 0.25], axis, mode="mirror")
        smooth *= balance
        rgb = smooth + detail * ((raw * balance - smooth) * (sites > 0)).sum(axis=-1, keepdims=True)
        rgb = (rgb + vivid * (rgb - rgb.mean(axis=-1, keepdims=True))) / peak
        parts = (255 * ((rgb.clip(0, 1) + 0.004) ** (1 / 2.2) - 0.08)) @ _TO_OPPONENT.T.astype("f4")
        return (
            np.dstack([_soft(parts[..., :1], brightness_blur), _soft(parts[..., 1:], colour_blur)])
            @ _TO_OPPONENT
        )

    def expose(rng):
        picture = develop(light + sigma * rng.standard_normal(light.shape, "f4"))
        return as_jpeg(picture, quality, 1) if quality else picture.round().clip(0, 255)

    return develop(light).clip(0, 255), expose
