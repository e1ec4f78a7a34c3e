"""Random pairings of a scene and a noise, with the truth. The noise model is fitted and scored on these."""

from dataclasses import dataclass

import numpy as np

from simulation import cameras, images, noises, signals
from simulation.chance import in_range, pick, scaled
from simulation.special import SPECIAL

KINDS = ("signals", "images", "colour", *SPECIAL)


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
    if kind in SPECIAL:
        scene, (noise, truth, expose) = SPECIAL[kind](rng)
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
        clean = in_range(rng, make(rng, shape))
        if rng.random() < 0.15:
            clean = in_range(rng, clean + scaled(rng, 0.05, 1) * in_range(rng, pick(rng, scenes)(rng, shape)))
        scene, (noise, truth, expose) = make.__name__, noises.record(rng, clean)
    return Case(scene, noise, truth, *(expose(child) for child in rng.spawn(2)))
