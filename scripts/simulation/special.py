"""Kinds of case that random pairings seldom give, and in which a mistake costs much."""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from simulation import images, noises, signals
from simulation.chance import hills, in_range, pick, scaled


def _sound(rng):
    """Content that comes in bursts, often far above its noise."""
    make = pick(rng, signals.SOUNDS)
    clean = in_range(rng, make(rng, (int(scaled(rng, 1000, 36000)),)))
    if rng.random() < 0.5:
        return make.__name__, noises.record(rng, clean)
    sigma = scaled(rng, 2e-5, 0.03)
    return make.__name__, ("white", clean, lambda rng: clean + sigma * rng.standard_normal(clean.shape))


def _scan(rng):
    """A dim frame from a scanning microscope."""
    make = pick(rng, {images.cells: 4, images.stars: 1, images.glow: 1, images.photo: 1})
    clean = in_range(rng, make(rng, tuple(int(scaled(rng, 90, 300)) for _ in range(2)))) + scaled(
        rng, 0.02, 1
    )
    light, order = clean * scaled(rng, 0.1, 10), pick(rng, {1: 1, 3: 1, 30: 1})
    smear, read = noises.scanned(rng, clean.shape), scaled(rng, 0.005, 0.2)

    def expose(rng):
        pulses = rng.gamma(order * rng.poisson(light)) / order
        return light + smear(pulses - light) + read * rng.standard_normal(light.shape)

    return make.__name__, ("multiplied, scanned", light, expose)


def _lookalike(rng):
    """An image on either side of a fine line: texture on a white floor, or plain scenes under odd noise."""
    shape = tuple(int(scaled(rng, 90, 330)) for _ in range(2))
    which = pick(rng, {"floor": 6, "repeated": 1, "ramp": 2, "drawing": 1})
    if which == "floor":
        make = pick(rng, {images.grain: 1, images.texture: 1.5, images.photo: 2, images.crowd: 1.5, hills: 2})
        clean = hills(rng, shape, scaled(rng, 0.75, 2.5)) if make is hills else make(rng, shape)
        sigma = clean.std() * scaled(rng, 0.02, 0.4) + 1e-9
        return make.__name__, ("white", clean, lambda rng: clean + sigma * rng.standard_normal(shape))
    if which == "ramp":
        clean = in_range(rng, sum(rng.normal() * (rng.random() < 0.7) * x for x in np.indices(shape)))
        source = pick(
            rng, {noises.toned: 2, noises.sensor: 2, noises.counts: 1, noises.white: 1, noises.speckle: 1}
        )
        noise = source(rng, clean)
        return which, (source.__name__, clean, lambda rng: clean + noise(rng))
    if which == "drawing":
        tiles = sum(x // rng.integers(5, 40) for x in np.indices(shape)) % 2 * 255.0
        clean = (tiles, images.regions(rng, shape), 1.0 * (hills(rng, shape, 15) > 0))[rng.integers(3)]
        clean = (
            clean
            if rng.random() < 0.5
            else np.round(255 * in_range(rng, ndimage.gaussian_filter(clean, rng.uniform(0.3, 0.9))))
        )
        return which, ("none", clean, lambda _: clean)
    times, sigma = pick(rng, {2: 4, 3: 1}), scaled(rng, 0.015, 0.2)
    small = in_range(rng, pick(rng, images.SCENES)(rng, tuple(length // times for length in shape)))

    def repeated(x):
        return x.repeat(times, 0).repeat(times, 1)

    return which, ("white, resized", repeated(small), lambda rng: repeated(rng.normal(small, sigma)))


def _rough(rng):
    """A signal whose own samples differ much from each other: a short one, or nearly white content."""
    is_short = rng.random() < 0.6
    shape = (int(scaled(rng, 8, 80) if is_short else scaled(rng, 200, 20000)),)
    make = pick(
        rng,
        {signals.lines: 3, signals.wander: 1, signals.tones: 1, signals.drift: 1}
        if is_short
        else {signals.jitter: 3, signals.steps: 1},
    )
    clean = in_range(rng, make(rng, shape))
    if make is signals.steps:
        return make.__name__, ("none", clean, lambda _: clean)
    sigma = scaled(rng, 0.003, 0.3)
    return make.__name__, ("white", clean, lambda rng: rng.normal(clean, sigma))


def _blank(rng):
    """Correlated noise with next to nothing under it, as in a dark frame or a blank wall."""
    shape = tuple(int(scaled(rng, 64, 330)) for _ in range(2))
    clean = in_range(rng, images.glow(rng, shape)) * scaled(rng, 0.3, 60)
    spread = pick(rng, {noises.blurred: 3, noises.resized: 1, noises.scanned: 0.5})
    smear = spread(rng, shape)
    return "glow", (f"white, {spread.__name__}", clean, lambda rng: clean + smear(rng.standard_normal(shape)))


def _smoothed(rng):
    """A camera has smoothed its own noise, and more so at fine scales, so that blotches are left."""
    make = pick(rng, {images.cells: 4, images.photo: 1.5, images.stars: 1, images.glow: 0.5})
    shape, sigma = tuple(int(scaled(rng, 160, 330)) for _ in range(2)), scaled(rng, 0.03, 0.3)
    clean = in_range(rng, ndimage.gaussian_filter(make(rng, shape), rng.uniform(0.7, 2)))
    fine, coarse, share = rng.uniform(0.4, 0.8), scaled(rng, 1.2, 4), rng.uniform(0.2, 1.5)
    level = sigma * np.sqrt(1 + scaled(rng, 0.05, 2) * clean)

    def expose(rng):
        noise = rng.standard_normal(shape)
        noise = ndimage.gaussian_filter(noise, fine) + share * ndimage.gaussian_filter(noise, coarse)
        return np.round(150 * (clean + level * noise / noise.std()))

    return make.__name__, ("sensor, blurred", 150 * clean, expose)


def _print(rng):
    """Small, closely set type, whose own spectrum is nearly white."""
    size, (height, width) = int(scaled(rng, 8, 18)), (int(scaled(rng, 150, 360)) for _ in range(2))
    page, font = Image.new("L", (width, height), 255), ImageFont.load_default(size)
    letters = list(
        string.ascii_lowercase + "aeinrst" + string.digits * (rng.random() < 0.2) + " " * rng.integers(3, 9)
    )
    for top in range(-int(rng.integers(size)), height, size + int(rng.integers(1, 5))):
        ImageDraw.Draw(page).text((0, top), "".join(rng.choice(letters, 2 * width // size + 20)), 0, font)
    ink = np.asarray(page) / 255
    return "writing", noises.record(rng, ink if rng.random() < 0.8 else 1 - ink)


SPECIAL = {
    "sounds": _sound,
    "scans": _scan,
    "lookalikes": _lookalike,
    "rough": _rough,
    "blanks": _blank,
    "smoothed": _smoothed,
    "print": _print,
}
