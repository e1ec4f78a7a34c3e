"""The level of white noise, on the arrays that mislead the median rule."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from noise.scenes import blurred_noise, colour_photo, decibels, gain, normal, photo
from skimage import data

import suredenoise as sd
from suredenoise.transform import demo_signal

SCENES = {"image": photo(), "signal": 10 * demo_signal("Doppler", 8192)}
scenes = pytest.mark.parametrize("clean", SCENES.values(), ids=SCENES)


def noisy_kinds():
    clean = photo()
    return {
        "white": clean + 10 * normal(clean.shape),
        "colored": clean + 10 * blurred_noise(clean.shape),
        "poisson": 4.0 * np.random.default_rng(0).poisson(clean / 4),
        "signal": SCENES["signal"] + 10 * normal(8192),
    }


NOISY = noisy_kinds()
kinds = pytest.mark.parametrize("noisy", NOISY.values(), ids=NOISY)


@pytest.mark.parametrize("shape", [(4096,), (64, 64), (9, 500), (16, 16, 16), (8, 9, 60), (8,) * 4, (8,) * 5])
@pytest.mark.parametrize("kind", ["auto", "white", "colored", "poisson"])
def test_the_level_in_any_dimension(shape, kind):
    model = sd.estimate_noise(3 * normal(shape), kind)
    assert model.kind == ("white" if kind == "auto" else kind)
    assert model.sigma == pytest.approx(3, rel=0.12)


@given(
    st.lists(st.integers(2, 20), max_size=3),
    st.integers(8, 70),
    st.sampled_from(["auto", "colored", "poisson"]),
    st.integers(0, 100),
)
def test_small_and_thin_arrays_get_a_usable_model(others, length, kind, seed):
    noisy = normal(np.random.default_rng(seed).permutation([*others, length]), seed)
    result = sd.analyze(noisy, noise=kind, axes=range(noisy.ndim))
    assert 0.1 < result.noise.sigma < 3 or (noisy.size <= 64 and result.risk is None)
    assert np.isfinite(result.data).all()
    assert np.isfinite(result.risk_interval or 0).all()


@pytest.mark.parametrize("shape", [(64,), (1024,), (16, 16), (128, 128)])
def test_the_uncertainty_is_the_spread_over_draws(shape):
    model = sd.estimate_noise(normal((200, *shape)), "white", axes=range(1, len(shape) + 1))
    errors = np.log(model.sigma) / model.uncertainty[:, 0]
    assert np.mean(np.abs(errors) < 2) > 0.9
    assert np.median(np.abs(errors)) > 0.35


DRAWN = {
    "constant": np.full((40, 40), 7.0),
    "ramp": np.arange(100.0),
    "blocks": demo_signal("Blocks", 2048),
    "phantom": data.shepp_logan_phantom(),
    "checkerboard": data.checkerboard(),
    "silhouette": data.horse() * 1.0,
}


@pytest.mark.parametrize("clean", DRAWN.values(), ids=DRAWN)
@pytest.mark.parametrize("kind", ["auto", "colored"])
def test_noise_free_data_comes_back_as_it_is(clean, kind):
    result = sd.analyze(clean, noise=kind)
    np.testing.assert_array_equal(result.data, clean)
    assert "No noise" in result.notes[0]


@pytest.mark.parametrize("clean", [demo_signal("Doppler", 2048), np.outer(*np.sin(np.mgrid[:2, :99][1] / 9))])
def test_smooth_data_is_not_taken_for_noise(clean):
    np.testing.assert_allclose(sd.denoise(clean), clean, atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"sigma": 10}, {"noise": "colored"}])
def test_an_opaque_alpha_plane_stays_out_of_the_colours(options):
    noisy = colour_photo() + 10 * normal((256, 256, 3))
    result = sd.analyze(np.dstack([noisy, np.full((256, 256), 255)]), **options)
    assert result.noise.sigma[3] == 0
    np.testing.assert_array_equal(result.data[..., 3], 255)
    np.testing.assert_allclose(result.data[..., :3], sd.denoise(noisy, **options), atol=1e-6)


@kinds
@pytest.mark.parametrize(("factor", "dtype"), [(1e-12, np.float32), (1e18, np.float32), (1e-30, np.float64)])
def test_the_result_scales_with_the_data(noisy, factor, dtype):
    scaled = sd.denoise((noisy * factor).astype(dtype)).astype(np.float64) / factor
    assert np.std(scaled - sd.denoise(noisy)) < 0.1


@kinds
def test_an_offset_changes_nothing(noisy):
    noisy = noisy + 100  # At zero, the result would be kept from turning negative.
    assert np.std(sd.denoise(noisy + 1e7) - 1e7 - sd.denoise(noisy)) < 0.01


@scenes
def test_an_offset_at_the_limit_of_single_precision(clean):
    assert sd.estimate_noise(
        (1e7 + clean / 10 + normal(clean.shape)).astype(np.float32)
    ).sigma == pytest.approx(1.04, rel=0.08)


@kinds
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, ">i4", np.int64])
def test_integers_give_the_model_of_their_floats(noisy, dtype):
    whole = noisy.round().clip(0, 255).astype(dtype)
    assert sd.estimate_noise(whole).as_dict() == sd.estimate_noise(whole.astype(np.float64)).as_dict()


@scenes
@pytest.mark.parametrize("fill", [0, 128, -3.4e38, -1.7e308])
def test_half_a_constant_fill(clean, fill):
    noisy = clean + 10 * normal(clean.shape)
    noisy[..., : clean.shape[-1] // 2 - 3] = fill
    assert sd.estimate_noise(noisy).sigma == pytest.approx(10, rel=0.1)


@scenes
@pytest.mark.parametrize("share", [0.25, 0.6])
@pytest.mark.parametrize("sign", [1, -1])
def test_saturation(clean, share, sign):
    noisy = (clean + 10 * normal(clean.shape)).round()
    clipped = sign * np.minimum(noisy, np.quantile(noisy, 1 - share).round())
    assert sd.estimate_noise(clipped).sigma == pytest.approx(10, rel=0.15)


@pytest.mark.parametrize("sigma", [0, 0.1, 0.3])
@pytest.mark.parametrize("clean", [demo_signal("HeaviSine", 4096), 9 * blurred_noise((200, 200), 12)])
def test_steps_of_quantisation_are_noise(clean, sigma):
    rounded = (clean + sigma * normal(clean.shape, 1)).round()
    result = sd.analyze(rounded)
    assert 0.25 < result.noise.sigma < 0.5
    assert decibels(clean, rounded, result.data) > 1


@scenes
@pytest.mark.parametrize("share", [0.02, 0.3, "block"])
def test_gaps(clean, share):
    noisy = clean + 10 * normal(clean.shape)
    if share == "block":
        noisy[len(noisy) // 5 : -len(noisy) // 5] = np.nan
    else:
        noisy[np.random.default_rng(1).random(clean.shape) < share] = np.nan
    model = sd.estimate_noise(noisy)
    assert (model.kind, model.sigma) == ("white", pytest.approx(10, rel=0.1))


@pytest.mark.parametrize("shape", [(2, 512), (2, 64, 64)])
def test_an_item_of_gaps_alone_has_no_noise(shape):
    noisy = normal(shape)
    noisy[0] = np.nan
    np.testing.assert_allclose(sd.estimate_noise(noisy, axes=range(1, len(shape))).sigma, [0, 1], rtol=0.1)


@pytest.mark.parametrize("frequencies", [(0, 0.45), (0.31, 0.37), (0.5, 0.5), (0.13, 0.17), (0, 0.2)])
@pytest.mark.parametrize("sigma", [1, 10])
def test_a_grating_is_signal(frequencies, sigma):
    clean = 100 * np.cos(2 * np.pi * np.tensordot(frequencies, np.indices((128, 128)), 1))
    assert gain(clean, clean + sigma * normal(clean.shape)) > -0.5


@pytest.mark.parametrize("texture", [data.grass, data.gravel])
@pytest.mark.parametrize(("sigma", "least"), [(5, -0.5), (15, 1)])
def test_texture_all_over_is_signal(texture, sigma, least):
    clean = texture() * 1.0
    assert gain(clean, clean + sigma * normal(clean.shape)) > least


@pytest.mark.parametrize("clean", [data.camera, data.astronaut, data.coffee, data.grass])
def test_a_clean_photograph_is_hardly_changed(clean):
    assert np.mean((sd.denoise(clean()) - clean()) ** 2) < 255**2 / 1e4


def test_complex_noise_has_the_deviation_of_its_magnitude():
    assert sd.estimate_noise(normal(4096) + 1j * normal(4096, 1)).sigma == pytest.approx(2**0.5, rel=0.05)


@pytest.mark.parametrize("channel_axis", [None, 1])
def test_unrelated_columns_of_unequal_scale_each_gain(channel_axis):
    clean = np.stack([demo_signal("Blocks", 2048), 100 * demo_signal("Doppler", 2048)], axis=1)
    noisy = clean + [1, 100] * normal(clean.shape)
    denoised = sd.denoise(noisy, channel_axis=channel_axis)
    for column in range(2):
        alone = gain(clean[:, column], noisy[:, column])
        assert decibels(clean[:, column], noisy[:, column], denoised[:, column]) > alone - 0.3


def test_channels_that_share_a_signal_gain_from_each_other():
    clean = np.outer(demo_signal("Bumps", 2048), normal(12, 1))
    noisy = clean + normal(clean.shape)
    assert gain(clean, noisy, channel_axis=1) > gain(clean, noisy, axes=0) + 4
