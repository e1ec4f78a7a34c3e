import dask.array as da
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

import suredenoise as sd
from suredenoise.api import analyze_each
from suredenoise.core.neighbours import around, median_around, ring
from suredenoise.noise.notes import WILD

X = np.arange(1000)


def mse(a, b):
    return np.nanmean((a - b) ** 2)


def gaussian(distance, width):
    return 2 ** -np.square(2 * distance / width)


def with_rays(spectra, rng, low=10, high=40):
    """A ray of each width in each row, at places that no other row has."""
    rays = np.zeros(spectra.shape)
    for row, ray in enumerate(rays):
        for width in (1, 2, 3):
            at = 300 * width - 270 + 5 * row
            ray[at : at + width] = rng.uniform(low, high, width)
    return spectra + rays, rays > 0


@given(st.lists(st.integers(5, 12), min_size=1, max_size=2), st.integers(0, 99))
def test_the_median_of_the_neighbours(plane, seed):
    x = np.random.default_rng(seed).normal(size=(2, 3, *plane))
    offsets = ring(1, 4 if len(plane) == 1 else 1, len(plane))
    expected = np.median(around(x, np.nonzero(np.ones(x.shape)), offsets), axis=1)
    assert np.allclose(median_around(x).ravel(), expected)


@pytest.mark.parametrize(
    ("share", "values"), [(0.001, [4095]), (0.01, [4095]), (0.01, [255]), (0.01, [0]), (0.04, [0, 255])]
)
def test_bad_pixels_cost_under_half_a_decibel(scene, rng, share, values):
    clean = scene(192, 192)
    noisy, bad = rng.normal(clean, 10), rng.random(clean.shape) < share
    result = sd.analyze(np.where(bad, rng.choice(values, clean.shape), noisy), despike=True)
    assert 10 * np.log10(mse(result.data, clean) / mse(sd.denoise(noisy), clean)) < 0.5
    assert result.spikes[bad].mean() > 0.95
    assert result.spikes[~bad].mean() < 5e-4
    assert result.missing == 0
    assert WILD not in result.notes
    assert f"{result.spikes.sum():,} of" in result.summary()["spikes"]


def test_a_third_of_salt_and_pepper_and_no_other_noise(scene, rng):
    clean = scene().round()
    spiked = np.where(rng.random(clean.shape) < 0.3, rng.choice([0, 255], clean.shape), clean)
    result = sd.analyze(spiked.astype(np.uint8), despike=True)
    assert mse(result.data, clean) < mse(spiked, clean) / 100
    assert result.removed == pytest.approx(mse(result.data, spiked) ** 0.5, rel=1e-4)


@pytest.mark.parametrize("noise", ["auto", "white", "colored", "poisson", "uneven", "rician"])
def test_every_noise_model_with_gaps(scene, rng, noise):
    sigma = np.sqrt(scene()) if noise in ("auto", "poisson", "uneven") else 10
    noisy, hot = rng.normal(scene(), sigma), rng.random((128, 128)) < 0.005
    noisy[5:9, 30:50] = np.nan
    without = sd.denoise(noisy, noise=noise)
    noisy += 3000 * hot
    result = sd.analyze(noisy, noise=noise, despike=True)
    assert np.array_equal(result.spikes & hot, hot & np.isfinite(noisy))
    assert np.array_equal(np.isnan(result.data), np.isnan(noisy))
    assert mse(result.data, scene()) < 1.12 * mse(without, scene())


@pytest.mark.parametrize("photons", [0.05, 1, 20])
@pytest.mark.parametrize("shape", [(128, 128), (16384,)])
def test_single_photons_are_no_spikes(rng, photons, shape):
    counts = rng.poisson(photons * (1 + 0.8 * np.sin(np.arange(16384) / 900))).reshape(shape)
    assert sd.analyze(counts, despike=True).spikes.sum() <= 8


def test_stars_stay_and_a_track_goes(rng):
    y, x = np.mgrid[-8:8, -8:8]
    shifts, heights = rng.uniform(-0.5, 0.5, (2, 15, 15, 1, 1)), 10 ** rng.uniform(0.5, 2.5, (15, 15, 1, 1))
    stars = heights * gaussian(np.hypot(y - shifts[0], x - shifts[1]), 2.5)
    image = rng.normal(np.pad(stars.swapaxes(1, 2).reshape(240, 240), ((0, 40), (0, 0))))
    track = np.zeros(image.shape, bool)
    track[245 + np.arange(60) // 2, 50 + np.arange(60)[None] // 4 + [[0], [1]]] = True
    found = sd.analyze(image + 500 * track, despike=True).spikes
    assert found[track].all()
    assert found[:240].sum() <= 2


@pytest.mark.parametrize("line", [gaussian, lambda distance, width: 1 / (1 + (2 * distance / width) ** 2)])
def test_rays_go_and_lines_stay(rng, line):
    centres = np.add.outer([0, 300, 600], [260, 285, 310]).ravel() + rng.uniform(-5, 5, (40, 9))
    clean = np.geomspace(5, 3000, 9) @ line(X - centres[..., None], 4)
    spectra, rays = with_rays(rng.normal(clean), rng)
    result = sd.analyze(spectra, axes=1, despike=True)
    assert result.spikes[rays].mean() > 0.95
    assert result.spikes[~rays].sum() <= 6
    assert np.abs(result.data - clean)[rays & result.spikes].max() < 5


def test_steps_and_fast_waves_are_no_spikes(rng):
    signals = [300 * (X // 50 % 2), 300 * np.sin(X), 300 * np.exp(-(X % 100) / 15), 30 * np.abs(X % 80 - 40)]
    assert (
        sd.analyze(rng.normal(signals), axes=1, sigma=1, despike=True).spikes.sum(axis=1).tolist() == [0] * 4
    )


def test_related_spectra_keep_a_line_that_is_as_sharp_as_a_ray(rng):
    clean = rng.uniform(30, 60, (30, 1)) * (gaussian(X - 500, 1) + 20 * gaussian(X - 100, 4))
    spectra, rays = with_rays(rng.normal(clean), rng)
    assert sd.analyze(spectra, axes=1, despike=True).spikes[:, 500].all()
    found = sd.analyze(spectra, axes=1, despike=True, joint=True).spikes
    assert not found[:, 500].any()
    assert found[rays].mean() > 0.97


def test_other_frames_show_a_spike_that_texture_hides(rng):
    frames = rng.normal(rng.normal(100, 20, (48, 48)), 1, (12, 48, 48))
    hit = rng.random(frames.shape) < 0.002
    found = sd.analyze(frames + 30 * hit, axes=(1, 2), despike=True, joint=True).spikes
    assert found[hit].mean() > 0.9
    assert found[~hit].mean() < 2e-3


def test_the_mask_has_the_callers_axes(scene, rng):
    data = rng.normal(scene()[:40, None, 70:120, None], 3, (40, 2, 50, 3)) * (1 + 0j)
    data += rng.normal(0, 3, data.shape) * 1j
    data[7, 1, 44, 2] += 500j
    result = sd.analyze(data, axes=(0, 2), channel_axis=3, despike=True)
    assert np.argwhere(result.spikes).tolist() == [[7, 1, 44, 2]]
    assert sd.analyze(data, axes=(0, 2)).spikes is None
    stack = np.moveaxis(data.imag, 1, 0)
    parts = analyze_each(stack, "sureshrink", axes=(1, 2), channel_axis=3, despike=True)
    assert [np.argwhere(part.spikes).tolist() for part in parts] == [[], [[7, 44, 2]]]


def test_a_mosaic_loses_its_hot_pixels_and_keeps_its_stars(rng):
    y, x = np.ogrid[:96, :97]
    sky = (100 + 2000 * gaussian(np.hypot(y % 24 - 12.2, x % 24 - 11), 2.5)) * (1 - (y % 2 + x % 2) / 4)
    raw = rng.normal(sky, 3)
    raw[[3, 50, 95], [4, 71, 96]] += 300
    assert np.argwhere(sd.analyze(raw, despike=True).spikes).tolist() == [[3, 4], [50, 71], [95, 96]]


def test_tiles_and_dask(scene, rng, in_tiles):
    in_tiles()
    clean, hot = scene(300, 400), rng.random((2, 300, 400)) < 0.003
    noisy, options = np.where(hot, 4095, rng.normal(clean, 5, hot.shape)), {"axes": (1, 2), "levels": 3}
    result = sd.analyze(noisy, despike=True, **options)
    assert result.spikes[hot].all()
    assert result.spikes[~hot].sum() < 10
    assert mse(result.data, clean) < 3
    lazy = sd.analyze(da.from_array(noisy, chunks=128), despike=True, **options)
    assert np.array_equal(lazy.data.compute(), result.data)
    assert np.array_equal(lazy.spikes[1:, 100:, :77], result.spikes[1:, 100:, :77])
    assert np.array_equal(lazy.spikes.nonzero(), result.spikes.nonzero())


def test_compare_and_bad_arguments(scene, rng):
    noisy = rng.normal(scene(), 5)
    noisy[60, 90] = 4095
    table = sd.compare(noisy, ["sureshrink", "best"], reference=scene(), despike=True)
    assert all(row.mse < 8 and row.result.spikes[60, 90] for row in table)
    with pytest.raises(TypeError, match="despike must be True or False"):
        sd.denoise(noisy, despike="yes")


def test_the_option_is_offered_for_rays_and_not_for_pulses_or_lines(scene, rng):
    def is_offered(clean):
        return WILD in sd.analyze(rng.normal(clean)).notes

    hot, track, dots = scene(), scene(), np.zeros((128, 128))
    hot[rng.random(hot.shape) < 0.002] = 4095
    track[np.arange(20, 50), np.arange(20, 50) + np.array([[0], [1]])] += 3000
    stars = gaussian_filter(1000.0 * (rng.random((128, 128)) < 0.01), 0.45)
    dots[4::8, 4::8] = 100
    assert all(map(is_offered, (hot, track, 40.0 * np.isin(X, [200, 201, 202, 640, 641]))))
    pulses = [100.0 * (X % 100 == 50), 100.0 * (rng.random(1000) < 0.05), 500 * gaussian(X % 170 - 80, 4)]
    assert not any(map(is_offered, (scene(), dots, stars, *pulses)))


def test_a_real_spectrograph_frame(data_dir):
    from astropy.io import fits

    frame, sky = (fits.getdata(data_dir / "difficult/gmos.fits", name) for name in ("SCI", "SKYFIT"))
    found = sd.analyze(frame, despike=True).spikes
    assert found[frame - sky > 100].mean() > 0.95
    assert found[frame - sky < 20].sum() < 10
