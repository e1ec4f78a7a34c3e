"""Clean images."""

import string
from functools import cache

import numpy as np
import pywt
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage import data

from simulation.chance import hills, pick, scaled, scattered, shaped

_COLOUR = ("astronaut", "coffee", "chelsea", "rocket", "immunohistochemistry", "hubble_deep_field", "retina")
_GREY = ("camera", "coins", "moon", "page", "text", "cell", "clock")


MORE_PHOTOS = []
"""The paths of further photographs, which a fit can add."""


@cache
def _picture(name):
    if name in ("aero", "ascent"):
        return Image.fromarray(getattr(pywt.data, name)())
    if name in MORE_PHOTOS:
        return Image.open(name).convert("RGB")
    return Image.fromarray(data.stereo_motorcycle()[0] if name == "motorcycle" else getattr(data, name)())


def _view(rng, name, shape, zooms=(0.45, 1.2)):
    """A part of one of scikit-image's pictures, turned and scaled."""
    picture, zoom = _picture(name), 1 if rng.random() < 0.3 else scaled(rng, *zooms)
    turned = rng.random() < 0.5
    size = shape if turned else shape[::-1]
    box = [min(round(length / zoom), most) for length, most in zip(size, picture.size, strict=True)]
    corner = [rng.integers(most - length + 1) for length, most in zip(box, picture.size, strict=True)]
    part = picture.crop(np.r_[corner, np.add(corner, box)].tolist())
    planes = [np.asarray(plane.convert("F").resize(size, Image.LANCZOS), float) for plane in part.split()]
    view = np.stack(planes, axis=-1).clip(0, 255)[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
    return view.swapaxes(0, 1) if turned else view


def _softened(rng, scene, chance, most=1.5):
    return ndimage.gaussian_filter(scene, rng.uniform(0.3, most)) if rng.random() < chance else scene


def photo(rng, shape):
    """Often with a textured part, as of grass or water."""
    scene = _view(
        rng, rng.choice([*_COLOUR, *_GREY, "motorcycle", "aero", "ascent", *MORE_PHOTOS * 2]), shape
    ).mean(axis=-1)
    if rng.random() < 0.4:
        grain = texture(rng, shape) if rng.random() < 0.6 else clouds(rng, shape)
        part = (3 * hills(rng, shape, 50) + rng.uniform(-1, 5)).clip(scaled(rng, 0.01, 0.3), 1)
        scene *= np.exp(scaled(rng, 0.04, 0.35) * part * (grain - grain.mean()) / (grain.std() or 1))
    return _softened(rng, scene, 0.2)


def texture(rng, shape):
    return _softened(
        rng, _view(rng, rng.choice(["grass", "gravel", "brick"]), shape, (0.6, 1.6))[..., 0], 0.2
    )


def leaves(rng, shape):
    """Overlapping discs of all sizes, which have the statistics of natural scenes."""
    canvas, least = Image.new("L", (2 * shape[1], 2 * shape[0]), 128), scaled(rng, 2, 30)
    pen, count = ImageDraw.Draw(canvas), int(min(np.prod(shape) / least**2, 1200)) + 3
    radii = np.sort(least / rng.uniform(1e-3, 1, count) ** 0.6)[::-1]
    for (x, y), radius in zip(rng.random((count, 2)) * canvas.size, radii, strict=True):
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), int(radius * 1e4) % 256)
    scene = np.asarray(canvas.convert("F").reduce(2), float)
    if rng.random() < 0.25:
        return scene if rng.random() < 0.6 else np.asarray(canvas, float)[::2, ::2]
    return _softened(rng, scene * np.exp(scaled(rng, 0.01, 0.3) * clouds(rng, shape)), 0.5)


def clouds(rng, shape):
    slope = rng.uniform(0.9, 2.2)
    return shaped(rng, shape, lambda f: (f + 0.004) ** -slope)


def grain(rng, shape):
    """Even, fine speckle or patches that are the subject."""
    field = hills(rng, shape, scaled(rng, 0.9, 4))
    return (field, field**2, ndimage.gaussian_filter(field.clip(0), 0.7))[rng.integers(3)]


def _through_lens(rng, points, width):
    image = ndimage.gaussian_filter(points, width * np.exp(rng.normal(0, 0.08, 2)))
    return image if rng.random() < 0.7 else image + 0.4 * ndimage.gaussian_filter(image, 2 * width)


def stars(rng, shape):
    return _through_lens(rng, scattered(rng, shape, scaled(rng, 2e-4, 0.03)), scaled(rng, 0.5, 3))


def crowd(rng, shape):
    field = _through_lens(rng, scattered(rng, shape, scaled(rng, 0.015, 0.4)), scaled(rng, 0.45, 1.3))
    return field * np.exp(rng.uniform(0, 0.7) * hills(rng, shape, scaled(rng, 8, 60)))


def cells(rng, shape):
    """Fibres and bodies on a dark ground."""
    ridges = np.exp(-((hills(rng, shape, scaled(rng, 2, 10)) / scaled(rng, 0.08, 0.6)) ** 2))
    bodies = (hills(rng, shape, scaled(rng, 6, 40)) - rng.uniform(-1, 1)).clip(0, 1)
    inside = rng.random() * ridges + rng.random() * np.exp(0.4 * clouds(rng, shape))
    return ndimage.gaussian_filter(bodies * inside, rng.uniform(0.5, 2))


def gratings(rng, shape):
    y, x = np.ogrid[: shape[0], : shape[1]]
    pitch, count = 2 * np.pi / scaled(rng, 2.2, 20), rng.integers(1, 4)
    angles = rng.uniform(0, np.pi) * (rng.random() < 0.8) + np.pi * np.arange(count) / count
    waves = sum(np.cos(pitch * (y * np.sin(angle) + x * np.cos(angle))) for angle in angles)
    waves = waves if rng.random() < 0.7 else np.exp(waves * rng.uniform(0.3, 2))
    return waves * np.exp(rng.uniform(0, 0.5) * hills(rng, shape, scaled(rng, 15, 60)))


def dots(rng, shape):
    scene = np.zeros(shape)
    scene[:: rng.integers(3, 14), :: rng.integers(3, 14)] = 1
    return _softened(rng, scene * rng.uniform(rng.uniform(0.5, 1), 1, shape), 0.4)


@cache
def _glyphs(size, smooth):
    font, glyphs = ImageFont.load_default(size), []
    for letter in string.ascii_lowercase * 2 + string.digits + "ABEHMTW.,:" + " " * 12:
        glyph = Image.new("L", (max(round(font.getlength(letter)), 1), size + 3))
        pen = ImageDraw.Draw(glyph)
        pen.fontmode = "L" if smooth else "1"
        pen.text((0, 0), letter, 255, font)
        glyphs.append(np.asarray(glyph))
    return glyphs


def writing(rng, shape):
    glyphs = _glyphs(int(scaled(rng, 8, 26)), bool(rng.random() < 0.8))
    rows = [
        np.hstack([glyphs[at] for at in rng.integers(len(glyphs), size=shape[1])])[:, : shape[1]]
        for _ in range(shape[0] // len(glyphs[0]) + 1)
    ]
    return _softened(rng, np.vstack(rows)[: shape[0]] * rng.choice([-1.0, -1.0, 1.0]), 0.15, 0.8)


def regions(rng, shape):
    labels = (hills(rng, shape, scaled(rng, 3, 30)) * rng.uniform(0.3, 2) + 20).astype(int)
    return _softened(rng, rng.random(41)[labels], 0.25)


def glow(rng, shape):
    return hills(rng, shape, scaled(rng, 8, 80)) * (rng.random() < 0.7)


def section(rng, shape):
    """Across the frames of a movie or the slices of a stack: slow along one axis."""
    few = (max(int(shape[0] / scaled(rng, 2, 30)), 8), shape[1])
    scene = pick(rng, {photo: 3, texture: 1, cells: 2, crowd: 1})(rng, few)
    return np.asarray(Image.fromarray(scene.astype("f4")).resize(shape[::-1], Image.BICUBIC), float)


SCENES = {photo: 9, texture: 2.5, leaves: 2, clouds: 0.6, grain: 0.7, stars: 4, crowd: 3, cells: 3}
SCENES |= {gratings: 2.2, dots: 0.7, writing: 2.2, regions: 2, glow: 2.5, section: 1.5}


def in_colour(rng, shape):
    """Three channels from 0 to 1."""
    if rng.random() < 0.6:
        scene = _view(rng, rng.choice([*_COLOUR, "motorcycle", *MORE_PHOTOS]), shape, (0.5, 3.5)) / 255
        scene = scene[..., rng.permutation(3)]
    else:
        layers = np.dstack([pick(rng, SCENES)(rng, shape) for _ in range(2)] + [hills(rng, shape, 30)])
        layers = (layers - layers.mean(axis=(0, 1))) / (layers.std(axis=(0, 1)) + 1e-9)
        mixing = rng.uniform(0.6, 1, (3, 1)) + scaled(rng, 0.05, 1) * rng.normal(size=(3, 3))
        scene = rng.uniform(0.2, 0.7, 3) + layers @ (mixing * 0.2 * 0.1 ** rng.random((3, 1)))
    if rng.random() < 0.25:
        grain = texture(rng, shape)[..., None]
        scene = scene * np.exp(scaled(rng, 0.02, 0.3) * (grain - grain.mean()) / (grain.std() + 1e-9))
    return scene.clip(0, 1)
