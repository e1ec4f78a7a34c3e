"""Clean data, noise and scores for the noise tests."""

import numpy as np
from scipy import ndimage
from skimage import data

import suredenoise as sd


def normal(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def photo():
    return data.camera().reshape(256, 2, 256, 2).mean(axis=(1, 3))


def colour_photo():
    return data.astronaut().reshape(256, 2, 256, 2, 3).mean(axis=(1, 3))


def blurred_noise(shape, width=0.8, seed=0):
    noise = ndimage.gaussian_filter(normal(shape, seed), width, mode="wrap")
    return noise / noise.std()


def decibels(clean, noisy, denoised):
    return 10 * np.log10(np.nanmean((noisy - clean) ** 2) / np.nanmean((denoised - clean) ** 2))


def gain(clean, noisy, **options):
    return decibels(clean, noisy, sd.denoise(noisy, **options))
