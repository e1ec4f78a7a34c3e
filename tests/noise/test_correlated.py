"""Correlated noise in images and volumes."""

import io

import numpy as np
import pytest
from noise.scenes import blurred_noise, colour_photo, decibels, gain, normal, photo
from PIL import Image
from scipy import ndimage

import suredenoise as sd
from suredenoise.transform import Transform, find_wavelet


def demosaiced(image):
    mask = np.zeros(image.shape)
    mask[::2, ::2, 0] = mask[::2, 1::2, 1] = mask[1::2, ::2, 1] = mask[1::2, 1::2, 2] = 1
    square, cross = np.outer([1, 2, 1], [1, 2, 1]) / 4, np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]]) / 4
    planes = zip(np.moveaxis(image * mask, -1, 0), (square, cross, square), strict=True)
    return np.dstack([ndimage.convolve(plane, kernel, mode="mirror") for plane, kernel in planes])


@pytest.mark.parametrize(
    ("scene", "process"),
    [
        (colour_photo, demosaiced),
        (photo, lambda image: ndimage.zoom(image, 1.5)),
        (photo, lambda image: image.repeat(2, 0).repeat(2, 1)),
    ],
    ids=["demosaiced", "resized", "repeated"],
)
def test_noise_that_was_processed_with_the_image(scene, process):
    clean = scene()
    assert gain(process(clean), process(clean + 10 * normal(clean.shape))) > 1


def test_compressed_noise():
    clean, file = photo(), io.BytesIO()
    Image.fromarray((clean + 10 * normal(clean.shape)).round().clip(0, 255).astype(np.uint8)).save(
        file, "jpeg", quality=50
    )
    assert gain(clean, np.asarray(Image.open(file)) * 1.0) > 1


@pytest.mark.parametrize(("shape", "width"), [((384, 384), 0.6), ((384, 384), (1, 0.3)), ((64, 64, 64), 0.6)])
@pytest.mark.parametrize("wavelet", ["haar", "sym4"])
def test_the_spectrum_gives_the_level_of_each_band_of_any_wavelet(shape, width, wavelet):
    noise = 5 * blurred_noise(shape, width)
    model = sd.estimate_noise(noise, "colored")
    transform = Transform(find_wavelet(wavelet), (5 - len(shape),) * len(shape), "periodization")
    table = model.scale.item() * np.sqrt(model.spectrum.variances(transform.filter_banks)[0, 0])
    measured = [band.std() for band in transform.decompose(noise[None, None])]
    np.testing.assert_allclose([table[band.filters] for band in transform.bands], measured, rtol=0.12)
    assert model.sigma == pytest.approx(5, rel=0.03)


def test_correlated_noise_is_found_under_a_photo_with_gaps():
    clean = photo()
    noisy = clean + 10 * blurred_noise(clean.shape)
    noisy[100:150, :180] = np.nan
    result = sd.analyze(noisy)
    assert result.noise.sigma == pytest.approx(10, rel=0.15)
    assert decibels(clean, noisy, result.data) > 2


def test_channels_keep_their_own_levels():
    model = sd.estimate_noise(np.dstack([10.0**c * blurred_noise((128, 128), seed=c) for c in range(3)]))
    assert model.kind == "colored"
    np.testing.assert_allclose(model.sigma, [1, 10, 100], rtol=0.1)


def test_noise_that_colours_share_and_that_follows_the_brightness():
    clean = np.linspace(20, 230, 384)[:, None, None] + np.zeros((384, 384, 3))
    shared = blurred_noise((384, 384))[..., None] + 0.3 * blurred_noise(clean.shape, (1.2, 1.2, 0), 1)
    noisy = clean + (2 + 4 * np.sin(clean / 250 * np.pi) ** 2) * shared
    result = sd.analyze(noisy)
    assert result.noise.kind == "poisson"
    dark, middle, bright = result.noise.sigma_by_intensity([35, 125, 215]).mean(axis=0)
    assert middle == pytest.approx(6.3, rel=0.2)
    assert max(dark, bright) < 0.65 * middle
    assert decibels(clean, noisy, result.data) > 7
