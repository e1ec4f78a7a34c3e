"""Clean signals."""

import numpy as np
import pywt
from scipy import ndimage, signal

from simulation.chance import hills, pick, scaled, scattered, shaped

_CLASSICS = ("Blocks", "Bumps", "HeaviSine", "Doppler", "Piece-Regular", "Piece-Polynomial", "Ramp")
_CHIRPS = ("MishMash", "LinChirp", "TwoChirp", "QuadChirp", "WernerSorrows", "HiSine")


def lines(rng, shape):
    """Gaussian or Lorentzian peaks on a baseline."""
    (length,), narrowest = shape, scaled(rng, 0.8, 12)
    count = int(scaled(rng, 2, 8 + min(length / 25, 50)))
    centres, widths = rng.uniform(0, length, count), narrowest * rng.uniform(1, 20) ** rng.random(count)
    squares = np.square((np.arange(length, dtype="f4")[:, None] - centres) / widths, dtype="f4")
    peaks = 1 / (1 + squares) if rng.random() < 0.6 else np.exp(-np.minimum(squares, 60))
    return peaks @ 0.05 ** rng.random(count) + scaled(rng, 0.002, 0.5) * hills(rng, shape, length / 7)


def tones(rng, shape):
    count, time = int(scaled(rng, 1, 10)), np.arange(shape[0])
    pitches = scaled(rng, 0.005, 3) * np.arange(1, count + 1)
    pitches = pitches[pitches < 3.1] if rng.random() < 0.3 else 3.1 * 0.004 ** rng.random(count)
    waves = np.cos(np.outer(time, pitches) + rng.uniform(0, 7, len(pitches))) @ 0.08 ** rng.random(
        len(pitches)
    )
    envelope = (
        1,
        np.exp(-time / shape[0] * scaled(rng, 1, 10)),
        hills(rng, shape, scaled(rng, 30, 500)).clip(0),
    )
    return waves * envelope[pick(rng, {0: 4, 1: 1, 2: 1})]


def pulses(rng, shape):
    period = scaled(rng, 5, 300)
    if rng.random() < 0.5:
        return rng.uniform(rng.uniform(0.4, 1), 1, shape) * (rng.random(shape) < 1 / period)
    width = pick(rng, {1: 5, 2: 1, max(int(period / 2), 1): 1})
    return rng.uniform(rng.uniform(0.4, 1), 1, shape) * ((np.arange(shape[0]) + 3) % int(period) < width)


def beats(rng, shape):
    beat = pywt.data.ecg().astype(float)
    places = rng.uniform(0, len(beat)) + np.arange(shape[0]) * scaled(rng, 0.25, 3)
    return ndimage.map_coordinates(beat, [places], mode="grid-wrap")


def steps(rng, shape):
    levels = np.cumsum(scattered(rng, shape, scaled(rng, 3, 40) / shape[0]) * rng.choice([-1, 1], shape))
    return levels if rng.random() < 0.7 else ndimage.gaussian_filter(levels, scaled(rng, 0.5, 5))


def wander(rng, shape):
    """Random walks and other rough content, such as an EEG."""
    if rng.random() < 0.5:
        return rng.normal(size=shape).cumsum()
    if rng.random() < 0.5:
        return signal.lfilter([1], [1, scaled(rng, 0.01, 0.5) - 1], rng.normal(size=shape))
    slope, knee = rng.uniform(0.6, 2.5), scaled(rng, 1e-4, 0.03)
    return shaped(rng, shape, lambda f: (f + knee) ** -slope)


def jitter(rng, shape):
    return signal.lfilter([1], [1, -rng.uniform(0.3, 0.85)], rng.normal(size=shape))


def band(rng, shape):
    """Random content in one band of frequencies, such as a seismic trace or a hiss."""
    centre = rng.uniform(0.02, 0.5)
    width = centre * rng.uniform(0.05, 0.4)
    return shaped(rng, shape, lambda f: np.exp(-(((f - centre) / width) ** 2)))


def decays(rng, shape):
    events = scattered(rng, shape, scaled(rng, 0.002, 0.08))
    tail = signal.lfilter([1], [1, scaled(rng, 0.02, 0.6) - 1], events)
    return tail if rng.random() < 0.75 else ndimage.gaussian_filter(tail, rng.uniform(0.5, 2))


def classic(rng, shape):
    # PyWavelets makes some of these only at some lengths.
    return pywt.data.demo_signal(rng.choice(_CLASSICS), max(1 << (shape[0] - 1).bit_length(), 64))[: shape[0]]


def chirps(rng, shape):
    return pywt.data.demo_signal(rng.choice(_CHIRPS), shape[0])[: shape[0]]


def drift(rng, shape):
    return hills(rng, shape, shape[0] / scaled(rng, 2, 60)) * (rng.random() < 0.7)


def voice(rng, shape):
    """Syllables of buzz or hiss through resonances, from one speaker or a crowd."""
    sound, syllable = np.zeros(shape), scaled(rng, 150, 2500)
    for _ in range(int(scaled(rng, 1, 8) * shape[0] / syllable) + 1):
        length = int(syllable * rng.uniform(0.5, 2))
        is_voiced = rng.random() < 0.7
        source = rng.normal(size=length) * (0.03 if is_voiced else 0.1)
        source += is_voiced * (np.arange(length) % int(rng.uniform(30, 160)) == 0)
        poles = rng.uniform(0.75, 0.98, 3) * np.exp(1j * rng.uniform(0.1, 1.6 if is_voiced else 2.9, 3))
        part = signal.lfilter([1], np.poly([*poles, *poles.conj()]).real, source) * np.hanning(length)
        start = rng.integers(shape[0])
        sound[start : start + length] += (part / part.std() * 0.1 ** rng.random())[: shape[0] - start]
    return (
        sound
        if rng.random() < 0.5
        else signal.sosfilt(signal.butter(10, rng.uniform(0.4, 0.9), output="sos"), sound)
    )


def quakes(rng, shape):
    """Coloured bursts that ring down, as in a seismic trace or a muscle's activity."""
    onsets = scattered(rng, shape, scaled(rng, 1, 20) / shape[0])
    return band(rng, shape) * signal.lfilter([1], [1, scaled(rng, 0.002, 0.05) - 1], onsets)


SOUNDS = {voice: 3, quakes: 1, tones: 0.5}
SCENES = {lines: 5, tones: 3, pulses: 3, beats: 2, steps: 2, wander: 3.5, band: 0.8, decays: 3, classic: 4}
SCENES |= {chirps: 0.7, drift: 2}
