"""Small clean data and noise for the tests."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

from suredenoise.transform import demo_signal


def photo(side=128):
    return data.camera()[90 : 90 + side, 200 : 200 + side].astype(float)


def colour_photo(side=96):
    return data.astronaut()[60 : 60 + side, 170 : 170 + side].astype(float)


def signal(name="Doppler", length=2048):
    return demo_signal(name, length)


def ball(side=32):
    radius = np.linalg.norm(np.indices((side,) * 3) - side / 2.2, axis=0)
    return 100 / (1 + np.exp(2 * (radius - side / 3)))


def noisy(clean, sigma, seed=0):
    return clean + sigma * np.random.default_rng(seed).standard_normal(np.shape(clean))


def mse(a, b):
    return float(np.nanmean(np.abs(np.asarray(a, complex) - b) ** 2))


def gain(denoised, observed, clean):
    """The drop in error, in decibels."""
    return 10 * np.log10(mse(observed, clean) / mse(denoised, clean))


def save_photo(path, seed=0, side=64):
    """Writes a noisy 8-bit image, and returns its values."""
    values = noisy(photo(side), 20, seed).round().clip(0, 255).astype(np.uint8)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values).save(path)
    return values


def load_photo(path):
    with Image.open(path) as image:
        return np.asarray(image)


def lines(count, peaks, length=1024, seed=0):
    rng = np.random.default_rng(seed)
    places, heights = rng.uniform(0, length, (count, peaks, 1)), rng.uniform(3, 20, (count, peaks, 1))
    return (heights * np.exp(-(((np.arange(length) - places) / 5) ** 2))).sum(axis=1)


def mixtures(count=50, length=1024):
    return np.random.default_rng(1).uniform(0, 2, (count, 3)) @ lines(3, 8, length)
