import dask.array as da
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import suredenoise as sd
from suredenoise.api import analyze_each
from suredenoise.core import mosaic
from suredenoise.noise.notes import MOSAIC

PHASES = [np.s_[..., row::2, column::2] for row in (0, 1) for column in (0, 1)]


def filtered(image, gains=(0.5, 1, 1, 0.7)):
    raw = image.copy()
    for phase, gain in zip(PHASES, gains, strict=True):
        raw[phase] *= gain
    return raw


def mse(a, b):
    return np.nanmean((a - b) ** 2)


def shows(image):
    return mosaic.shows_mosaic(image[mosaic.window_places(*image.shape)])


@given(st.integers(2, 9), st.integers(2, 9))
def test_a_split_mosaic_is_put_together_again(height, width):
    stack = np.arange(2 * height * width).reshape(2, 1, 1, height, width)
    channels = mosaic.split(stack)
    assert np.array_equal(channels[:, 3, :, : height // 2, : width // 2], stack[:, 0, :, 1::2, 1::2])
    assert np.isfinite(channels).sum() == stack.size
    assert np.array_equal(mosaic.merged(channels, (height, width)), stack)


@pytest.mark.parametrize("gains", [(0.5, 1, 1, 0.7), (1, 0.5, 0.7, 1), (0.9, 1, 1, 0.9), (0.6, 1, 0.8, 0.4)])
@pytest.mark.parametrize("fault", [0, np.nan, 4095])
def test_a_mosaic_is_found_beside_gaps_and_hot_pixels(scene, rng, gains, fault):
    raw = rng.normal(filtered(scene(), gains), 5)
    raw[rng.random(raw.shape) < 0.01] = fault
    assert shows(raw)


def test_other_images_are_no_mosaics(scene, rng):
    y, x = np.mgrid[:128, :128]
    images = [scene(), 0.0 * x, 3.0 * x + 2 * y, np.exp(x / 20 + y / 30), 50 * (x % 2), 50 * (y % 2)]
    images += [50 * np.sin(x * np.cos(a) * k + y * np.sin(a) * k) for a in (0, 0.4, 0.8) for k in (0.5, 2, 3)]
    images += [100 * ((x // side + y // side) % 2) for side in (2, 3, 4, 8)]
    assert not any(shows(rng.normal(image, sigma)) for image in images for sigma in (0, 1, 20))
    noise = rng.normal(size=(2000, 32, 32))
    assert mosaic.shows_mosaic(noise[:, *mosaic.window_places(32, 32)]).sum() <= 1


def test_a_checkerboard_of_single_pixels_comes_to_no_harm(rng):
    clean = 100.0 * (np.add(*np.ogrid[:64, :64]) % 2)
    assert np.allclose(sd.denoise(clean), clean)
    assert mse(sd.denoise(rng.normal(clean, 5)), clean) < 3


@pytest.mark.parametrize("shape", [(128, 128), (127, 130), (101, 99)])
@pytest.mark.parametrize("method", ["sureshrink", "blend", "best"])
def test_each_filter_keeps_its_mean(scene, rng, shape, method):
    clean = filtered(scene(*shape))
    raw = rng.poisson(clean).astype(np.uint16)
    result = sd.analyze(raw, method)
    assert MOSAIC in result.notes
    assert result.missing == 0
    assert result.noise.sigma == pytest.approx([clean[phase].mean() ** 0.5 for phase in PHASES], rel=0.2)
    assert [result.data[p].mean() for p in PHASES] == pytest.approx([raw[p].mean() for p in PHASES], rel=2e-3)
    assert mse(result.data, clean) < mse(raw, clean) / 4


@pytest.mark.parametrize("options", [{}, {"axes": (1, 2)}, {"axes": (1, 2), "joint": True}, {"sigma": 5}])
def test_frames_with_gaps(scene, rng, options):
    clean = filtered(scene(97, 96))
    frames = rng.normal(clean, 5, (8, *clean.shape))
    frames[:, 10:14, 20:30] = np.nan
    result = sd.analyze(frames, **options)
    assert result.noise.is_mosaic
    assert result.missing == 320
    assert np.array_equal(np.isnan(result.data), np.isnan(frames))
    assert mse(result.data, clean) < 10


def test_models_serve_other_mosaics(scene, rng, tmp_path):
    clean = filtered(scene())
    raw = rng.normal(clean, 5)
    sd.estimate_noise(raw).save(tmp_path / "noise.json")
    own, dark = sd.NoiseModel.load(tmp_path / "noise.json"), sd.estimate_noise(rng.normal(0, 5, (64, 64)))
    assert (own.is_mosaic, dark.is_mosaic) == (True, False)
    for noise in (own, dark, sd.NoiseModel.poisson(1e-3, 5)):
        result = sd.analyze(raw, noise=noise)
        assert result.noise.sigma == pytest.approx([5] * 4, rel=0.2)
        assert mse(result.data, clean) < 7
    assert mse(sd.denoise(raw, sigma=np.full(raw.shape, 5)), clean) < 7


@pytest.mark.parametrize("is_large", [False, True])
def test_lazy_mosaics_give_the_same_values(scene, rng, in_tiles, is_large):
    if is_large:
        in_tiles()
    clean = filtered(scene(303, 411))
    raw = rng.normal(clean, 5).astype(np.float32)
    lazy, result = da.from_array(raw, chunks=(77, 101)), sd.analyze(raw, levels=3)
    assert mse(result.data, clean) < 4
    assert np.array_equal(sd.denoise(lazy, levels=3).compute(), result.data)
    assert sd.analyze(lazy, levels=3).risk == pytest.approx(result.risk)
    assert sd.estimate_noise(lazy).is_mosaic


def test_files_of_both_kinds_are_not_stacked(scene, rng):
    raw, grey = rng.normal(filtered(scene()), 5), rng.normal(scene(), 5)
    assert analyze_each(np.stack([raw, raw]), "sureshrink", axes=(1, 2))[1].noise.sigma.shape == (4,)
    with pytest.raises(ValueError, match="mosaics"):
        analyze_each(np.stack([raw, grey]), "sureshrink", axes=(1, 2))


def test_a_real_raw_frame(data_dir):
    from astropy.io import fits

    raw = fits.getdata(data_dir / "difficult/bayer.fits")
    denoised = sd.denoise(raw)
    assert [denoised[p].mean() for p in PHASES] == pytest.approx([raw[p].mean() for p in PHASES], rel=2e-3)
    flat = np.s_[340:376:2, 20:100:2]
    assert np.diff(denoised[flat]).std() < np.diff(raw[flat].astype(float)).std() / 1.5


def test_texture_and_saturation_do_not_move_the_line(scene, rng):
    clean = 10 * scene(256, 256)
    clean[:, 80:] *= rng.uniform(0.7, 1.3, (256, 176))
    raw = rng.normal(2 * rng.poisson(filtered(clean) / 2), 3).clip(max=1500).round()
    model = sd.estimate_noise(raw)
    assert model.sigma_by_intensity([400, 1200]) == pytest.approx(np.tile([28.4, 49.1], (4, 1)), rel=0.12)
