"""Random pairings of a scene and a noise, with the truth. The noise model is fitted and scored on these."""

from dataclasses import dataclass

import numpy as np

from simulation import cameras, images, noises, signals
from simulation.chance import pick, scaled

KINDS = ("signals", "images", "colour", "sounds", "scans")


@dataclass(frozen=True)
class Case:
    scene: str
    noise: str
    truth: np.ndarray
    """With a last axis of channels for colour."""
    noisy: np.ndarray
    twin: np.ndarray
    """The same with other draws of the noise."""


def draw(kind, seed):
    """One case of one of `KINDS`."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    if kind in _SPECIAL:
        scene, (noise, truth, expose) = _SPECIAL[kind](rng)
        return Case(scene, noise, truth, *(expose(child) for child in rng.spawn(2)))
    if kind == "signals":
        lengths = pick(rng, {(16, 200): 1, (200, 12000): 10, (12000, 40000): 1})
        shape, scenes = (int(scaled(rng, *lengths)),), signals.SCENES
    else:
        sides = pick(rng, {(8, 64): 1.2, (64, 160): 3, (160, 330): 6 if kind == "images" else 3})
        shape, scenes = tuple(int(scaled(rng, *sides)) for _ in range(2)), images.SCENES
    if kind == "colour":
        scene, (noise, truth, expose) = "colour", cameras.shoot(rng, images.in_colour(rng, shape))
    else:
        make = pick(rng, scenes)
        clean = _in_range(rng, make(rng, shape))
        if rng.random() < 0.15:
            clean = _in_range(
                rng, clean + scaled(rng, 0.05, 1) * _in_range(rng, pick(rng, scenes)(rng, shape))
            )
        scene, (noise, truth, expose) = make.__name__, noises.record(rng, clean)
    return Case(scene, noise, truth, *(expose(child) for child in rng.spawn(2)))


def _sound(rng):
    """Content that comes in bursts, often far above its noise."""
    make = pick(rng, signals.SOUNDS)
    clean = _in_range(rng, make(rng, (int(scaled(rng, 1000, 36000)),)))
    if rng.random() < 0.5:
        return make.__name__, noises.record(rng, clean)
    sigma = scaled(rng, 2e-5, 0.03)
    return make.__name__, ("white", clean, lambda rng: clean + sigma * rng.standard_normal(clean.shape))


def _scan(rng):
    """A dim frame from a scanning microscope."""
    make = pick(rng, {images.cells: 4, images.stars: 1, images.glow: 1, images.photo: 1})
    clean = _in_range(rng, make(rng, tuple(int(scaled(rng, 90, 300)) for _ in range(2)))) + scaled(
        rng, 0.02, 1
    )
    light, order = clean * scaled(rng, 0.1, 10), pick(rng, {1: 1, 3: 1, 30: 1})
    smear, read = noises.scanned(rng, clean.shape), scaled(rng, 0.005, 0.2)

    def expose(rng):
        pulses = rng.gamma(order * rng.poisson(light)) / order
        return light + smear(pulses - light) + read * rng.standard_normal(light.shape)

    return make.__name__, ("multiplied, scanned", light, expose)


_SPECIAL = {"sounds": _sound, "scans": _scan}


def _in_range(rng, scene):
    """From 0 up, with most of it below 1."""
    scene = scene - scene.min()
    top = max(np.quantile(scene, rng.uniform(0.98, 1)), scaled(rng, 0.01, 0.1) * scene.max())
    return scene / (top or 1)
