"""Noise for one channel: a source, then what spreads it over neighbours, then what the recording does.

Each step draws its parameters once and returns a function that draws the noise, so that it can be repeated.
"""

import io

import numpy as np
from PIL import Image
from scipy import ndimage, signal

from simulation.chance import hills, pick, scaled


def _sigma(rng):
    return scaled(rng, 0.012, 0.25) if rng.random() < 0.8 else scaled(rng, 0.002, 1)


def white(rng, x):
    sigma = _sigma(rng)
    return lambda rng: sigma * rng.standard_normal(x.shape)


def tails(rng, x):
    sigma, freedom = _sigma(rng), pick(rng, {3.5: 1, 5: 2, 8: 1, "laplace": 1, "uniform": 1})
    if freedom == "uniform":
        return lambda rng: sigma * rng.uniform(-2, 2, x.shape)
    if freedom == "laplace":
        return lambda rng: sigma * rng.laplace(size=x.shape)
    return lambda rng: sigma * rng.standard_t(freedom, x.shape)


def _photons(rng, x, least, most):
    peak = scaled(rng, least, most)
    return peak, peak * (x + (scaled(rng, 0.004, 0.3) if x.any() else 1))


def counts(rng, x):
    peak, light = _photons(rng, x, 0.3, 4000) if rng.random() < 0.85 else _photons(rng, x, 0.02, 1)
    return lambda rng: (rng.poisson(light) - light) / peak


def sensor(rng, x):
    (peak, light), read = _photons(rng, x, 4, 4000), scaled(rng, 0.3, 8)
    return lambda rng: (rng.poisson(light) - light + read * rng.standard_normal(x.shape)) / peak


def multiplied(rng, x):
    """Each photon gives a pulse of random height."""
    (peak, light), read, order = (
        _photons(rng, x, 1, 400),
        scaled(rng, 0.04, 0.7),
        pick(rng, {1: 3, 2: 1, 5: 1}),
    )
    return lambda rng: (
        (rng.gamma(order * rng.poisson(light)) / order - light + rng.normal(0, read, x.shape)) / peak
    )


def speckle(rng, x):
    looks, mean = scaled(rng, 1, 150), x + scaled(rng, 0.02, 0.3)
    return lambda rng: mean * (rng.gamma(looks, size=x.shape) / looks - 1)


def toned(rng, x):
    """Greatest at some intensity, as after a tone curve."""
    bump = np.exp(-(((x.clip(0, 1) - rng.uniform(-0.2, 0.7)) / rng.uniform(0.2, 0.6)) ** 2))
    sigma = _sigma(rng) * (bump + rng.uniform(0.15, 0.6))
    return lambda rng: sigma * rng.standard_normal(x.shape)


def uneven(rng, x):
    swell = hills(rng, x.shape, max(x.shape) / scaled(rng, 3, 16))
    sigma = _sigma(rng) * np.exp(rng.uniform(0.15, 0.8) * swell)
    return lambda rng: sigma * rng.standard_normal(x.shape)


def bursts(rng, x):
    loud = hills(rng, x.shape, max(x.shape) / scaled(rng, 5, 80 if x.ndim == 1 else 15)) > rng.uniform(0, 1.4)
    sigma = _sigma(rng) * np.where(loud, scaled(rng, 1.7, 15), 1) / 2
    return lambda rng: sigma * rng.standard_normal(x.shape)


def none(_rng, x):
    return lambda _rng: np.zeros(x.shape)


def independent(_rng, _shape):
    return lambda noise: noise


def blurred(rng, _shape):
    widths = rng.uniform(0.3, 1.5) * np.exp(rng.normal(0, pick(rng, {0: 3, 0.1: 1, 0.5: 1}), 2))
    floor = 0 if rng.random() < 0.8 else scaled(rng, 0.03, 0.5)

    def spread(noise):
        soft = ndimage.gaussian_filter(noise, widths, mode="wrap")
        return soft * noise.std() / (soft.std() or 1) + floor * noise

    return spread


def scanned(rng, _shape):
    """An amplifier smears the noise along each line."""
    lag, axis = rng.uniform(0.2, 0.85), pick(rng, {1: 3, 0: 1})
    taps = (
        ([1 - lag], [1, -lag]) if rng.random() < 0.7 else (signal.windows.hann(rng.integers(4, 9)) / 2, [1])
    )
    return lambda noise: signal.lfilter(*taps, noise, axis=axis)


def resized(rng, shape):
    factors = rng.uniform(1.15, 3) * np.exp(rng.normal(0, pick(rng, {0: 1, 0.2: 1}), 2))
    kernel = pick(rng, {Image.BICUBIC: 4, Image.BILINEAR: 2, Image.LANCZOS: 1, Image.NEAREST: 1})
    few = tuple(max(int(length / factor), 2) for length, factor in zip(shape[::-1], factors, strict=True))

    def spread(noise):
        small = Image.fromarray(noise.astype("f4")).resize(few, Image.NEAREST)
        return np.asarray(small.resize(shape[::-1], kernel), float)

    return spread


def filtered(rng, _shape):
    """A digitiser's anti-alias filter."""
    edge = rng.uniform(0.55, 0.95) if rng.random() < 0.75 else rng.uniform(0.25, 0.55)
    order = pick(rng, {4: 1, 8: 2, 16: 3, 30: 1})
    return lambda noise: np.fft.irfft(
        np.fft.rfft(noise)
        / np.sqrt(
            1
            + (np.tan(np.pi * np.fft.rfftfreq(len(noise))).clip(0, 50) / np.tan(np.pi * edge / 2))
            ** (2 * order)
        ),
        len(noise),
    )


def as_jpeg(values, quality, subsampling=0):
    file = io.BytesIO()
    picture = Image.fromarray(values.round().clip(0, 255).astype("u1"))
    picture.save(file, "jpeg", quality=quality, subsampling=subsampling)
    return np.asarray(Image.open(file), float)


_SOURCES = {
    white: 9,
    tails: 2,
    counts: 4,
    sensor: 4,
    multiplied: 2.2,
    speckle: 2,
    toned: 0.7,
    uneven: 2,
    none: 2.2,
}


def record(rng, x):
    """The noise's name, the truth, and a function that gives the noisy data."""
    spread = pick(
        rng,
        {independent: 10, filtered: 1.2}
        if x.ndim == 1
        else {independent: 12, blurred: 2, scanned: 1.5, resized: 1.3},
    )
    source = pick(rng, _SOURCES | {bursts: 2.5 if x.ndim == 1 else 0.4})
    if spread is not independent and (source is none or rng.random() < 0.5):
        source = counts if spread is scanned else white
    names = [source.__name__] + [spread.__name__] * (spread is not independent)
    raw, smear = source(rng, x), spread(rng, x.shape)
    typical = raw(rng).std()
    ending = pick(
        rng,
        {
            "": 14,
            "rounded": 3,
            "clipped": 2.2,
            "hot": 1.8,
            "filled": 0.7,
            "gaps": 0.8,
            "jpeg": 1.8 * (x.ndim == 2),
        },
    )
    if source is none and ending in ("jpeg", "hot"):
        ending = ""
    is_whole = source is counts and spread is independent
    return ", ".join(filter(None, [*names, ending])), *_finished(
        rng, x, ending, typical, is_whole, lambda rng: x + smear(raw(rng))
    )


def _finished(rng, x, ending, sigma, is_whole, expose):
    if ending == "rounded" and not is_whole:
        step = sigma / scaled(rng, 0.1, 10) if sigma else scaled(rng, 0.004, 0.1)
        return x, lambda rng: np.round(expose(rng) / step) * step
    if ending == "jpeg":
        gain, quality = min(scaled(rng, 2, 25) / (sigma or 1), 220), int(rng.integers(50, 99))
        over = (x - 1.05).clip(0)
        return 20 + gain * (x - over), lambda rng: as_jpeg(20 + gain * (expose(rng) - over), quality)
    if ending == "clipped":
        edge = np.quantile(x, rng.uniform(0.4, 0.99)) + sigma * rng.uniform(0, 2)
        ends = (
            (-np.inf, edge)
            if rng.random() < 0.75
            else (np.quantile(x, rng.uniform(0, 0.3)) - sigma * rng.random(), np.inf)
        )
        return x.clip(*ends), lambda rng: expose(rng).clip(*ends)
    if ending == "hot":
        where = rng.random(x.shape) < scaled(rng, 1e-4, 0.015)
        value = (
            (x.max() + 3 * sigma)
            * scaled(rng, 1, 30)
            * rng.uniform(0.2, 2, x.shape)
            * pick(rng, {1: 5, -1: 1})
        )
    elif ending == "filled":
        where, value = (
            hills(rng, x.shape, max(x.shape) / 8) > rng.uniform(-0.5, 1.5),
            pick(rng, {0: 3, 0.5: 1, -1e4: 0.5, -1e30: 0.5}),
        )
    elif ending == "gaps":
        where, value = rng.random(x.shape) < scaled(rng, 0.005, 0.45), np.nan
    else:
        return x, expose
    return np.where(where, value, x), lambda rng: np.where(where, value, expose(rng))
