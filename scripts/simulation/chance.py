"""Small random building blocks."""

import numpy as np
from scipy import fft


def scaled(rng, low, high):
    """A number whose logarithm is uniform."""
    return low * (high / low) ** rng.random()


def pick(rng, odds):
    """A key of a dictionary whose values are the odds."""
    weights = np.array(list(odds.values()), float)
    return list(odds)[rng.choice(len(odds), p=weights / weights.sum())]


def shaped(rng, shape, response):
    """Gaussian values of unit variance, with an amplitude that is a function of the frequency's size."""
    padded = [fft.next_fast_len(length, True) for length in shape]
    along = [*map(fft.fftfreq, padded[:-1]), fft.rfftfreq(padded[-1])]
    size = np.sqrt(sum(f**2 for f in np.meshgrid(*along, indexing="ij", sparse=True))).astype("f4")
    gain = response(size)
    gain.flat[0] = 0
    field = fft.irfftn(fft.rfftn(rng.standard_normal(padded, "f4")) * gain, padded)
    field = field[tuple(map(slice, shape))].astype(float)
    return field / (field.std() or 1)


def hills(rng, shape, width):
    """A smooth field, whose features are about `width` samples wide."""
    width = min(width, max(shape) / 3)
    return shaped(rng, shape, lambda f: np.exp(-20 * (f * width) ** 2))


def scattered(rng, shape, density):
    """Points whose heights are alike, or exponential, or have a long tail."""
    count = max(int(density * np.prod(shape)), 2)
    heights = (
        rng.uniform(rng.uniform(0.3, 1), 1, count),
        rng.exponential(size=count),
        np.minimum(rng.random(count) ** -rng.uniform(0.3, 1), 300),
    )[pick(rng, {0: 2, 1: 1, 2: 4})]
    return np.bincount(rng.integers(np.prod(shape), size=count), heights, np.prod(shape)).reshape(shape)


def in_range(rng, scene):
    """From 0 up, with most of it below 1."""
    scene = scene - scene.min()
    top = max(np.quantile(scene, rng.uniform(0.98, 1)), scaled(rng, 0.01, 0.1) * scene.max())
    return scene / (top or 1)
