import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ball, colour_photo, gain, mse, noisy, photo, signal
from scipy.ndimage import gaussian_filter
from skimage import data

import suredenoise as sd
from suredenoise.core.threads import SERIAL
from suredenoise.methods.base import Setting, noise_like
from suredenoise.methods.patches import method, schedule
from suredenoise.noise import Spectrum, Whitened
from suredenoise.noise.spectrum import knots

EVERY = (0, 1, 2)


def panned(frames, side=48, speed=3):
    scene = photo(side + speed * frames)
    return np.array([scene[t : t + side, speed * t : speed * t + side] for t in range(frames)])


def shaken(frames, side=48):
    corners = np.random.default_rng(1).integers(0, 3, (frames, 2))
    return np.array([photo()[y : y + side, x : x + side] for y, x in corners + 30])


def foam(side=32):
    field = gaussian_filter(noisy(np.zeros((side,) * 3), 1, seed=7), 2.5)
    return 60 * np.tanh(field / field.std())


def unrelated(count, side=64):
    corners = np.random.default_rng(1).integers(60, 400, (count, 2))
    return np.array(
        [data.astronaut()[y : y + side, x : x + side, t % 3] for t, (y, x) in enumerate(corners)], float
    )


def denoised(observed, sigma=20, axes=EVERY, **options):
    return sd.denoise(observed, "nonlocal", sigma=sigma, axes=axes, **options)


def test_it_beats_blend_where_patterns_repeat():
    clean = data.brick()[:160, :160].astype(float)
    observed = noisy(clean, 25)
    calls = "blend", sd.NonLocal(rounds=1), sd.NonLocal()
    gains = [gain(sd.denoise(observed, call, sigma=25), observed, clean) for call in calls]
    assert np.diff(gains).min() > 0.1


def test_it_follows_correlated_noise():
    clean = photo(192)
    observed = clean + gaussian_filter(noisy(0 * clean, 40), 0.8)
    model = sd.estimate_noise(gaussian_filter(noisy(0 * clean, 40, seed=1), 0.8), "colored")
    gains = [gain(sd.denoise(observed, name, noise=model), observed, clean) for name in ("blend", "nonlocal")]
    assert 2 < gains[0] < gains[1]


def test_tiles_are_as_good_as_the_whole(monkeypatch):
    clean = photo(256)
    observed = noisy(clean, 25)
    whole = sd.denoise(observed, "nonlocal", sigma=25)
    monkeypatch.setattr(method, "_TILE_SAMPLES", 2**15)
    tiled, border = sd.denoise(observed, "nonlocal", sigma=25), np.s_[124:132]
    assert not np.array_equal(tiled, whole)
    assert mse(tiled, clean) < 1.02 * mse(whole, clean)
    assert mse(tiled[border], clean[border]) < 1.05 * mse(whole[border], clean[border])


def test_signals_are_pointed_to_blend():
    with pytest.raises(ValueError, match="for signals use 'blend'"):
        sd.denoise(signal(), "nonlocal")


@pytest.mark.parametrize("rounds", [0, 1.5, True])
def test_rounds_must_be_a_count(rounds):
    with pytest.raises(ValueError, match="rounds"):
        sd.NonLocal(rounds)


def test_the_estimated_error_is_close_to_the_true_one():
    clean = data.camera()[40:296, 130:386].astype(np.float32)
    results = [sd.analyze(noisy(clean, 25, seed=seed), "nonlocal", sigma=25) for seed in range(3)]
    true = np.mean([mse(result.data, clean) for result in results])
    assert np.mean([result.risk for result in results]) == pytest.approx(true, rel=0.07)


@pytest.mark.parametrize(
    ("clean", "style", "order"),
    [
        (foam, schedule.VOLUME, (0, 1, 2)),
        (lambda: shaken(20), schedule.MOVIE, (0, 1, 2)),
        (lambda: shaken(20).transpose(1, 2, 0), schedule.MOVIE, (2, 0, 1)),
        (lambda: unrelated(6).transpose(1, 0, 2), schedule.IMAGE, (1, 0, 2)),
    ],
)
def test_the_patches_follow_the_data(clean, style, order):
    values = noisy(clean() / 20, 1).astype(np.float32)
    (chosen,) = (
        sd.NonLocal().fit(Whitened(values[None, None, None]), Setting(values.shape), SERIAL).arrangements
    )
    assert (chosen.style, chosen.order) == (style, order)


@pytest.mark.parametrize("clean", [foam, lambda: panned(16)])
def test_volumes_and_movies_gain_from_their_third_axis(clean):
    observed = noisy(clean(), 20)
    others = sd.denoise(observed, "blend", sigma=20, axes=EVERY), denoised(observed, axes=(1, 2))
    assert min(gain(denoised(observed), other, clean()) for other in others) > 1


@pytest.mark.parametrize("count", [2, 3, 10])
@pytest.mark.parametrize(("stack", "least"), [(unrelated, -0.05), (panned, 0.1)])
def test_thin_stacks_do_as_well_as_plane_by_plane(count, stack, least):
    observed = noisy(stack(count), 20)
    assert gain(denoised(observed), denoised(observed, axes=(1, 2)), stack(count)) > least


@pytest.mark.parametrize(("width", "height"), [(1, 12), (3, 4), (3, 6), (10, 3)])
def test_a_flash_keeps_its_timing_and_height(width, height):
    still = noisy(shaken(9, 64) / 20, 1)
    distances = np.square(np.indices((64, 64)) % 32 - 16).sum(axis=0)
    lit = still.copy()
    lit[4] += height * 0.5 ** (4 * distances / width**2)
    together, apart = (
        (denoised(lit, 1, axes) - denoised(still, 1, axes))[:, distances == 0].mean(axis=1) / height
        for axes in (EVERY, (1, 2))
    )
    assert apart[4] - 0.02 < together[4] < 1.15
    assert np.abs(np.delete(together, 4)).max() < 0.05


@pytest.mark.parametrize(("height", "least"), [(2, 0.35), (4, 0.75), (10, 0.93)])
def test_faint_stars_keep_their_flux(height, least):
    distances = np.square(np.indices((192, 192)) % 32 - 16).sum(axis=0)
    clean, aperture = height * 0.5 ** (4 * distances / 9), distances <= 25
    assert least < denoised(noisy(clean, 1), 1, None)[aperture].sum() / clean[aperture].sum() < 1.05


def test_it_follows_a_level_that_changes_from_sample_to_sample():
    clean = panned(8)
    sigma = np.broadcast_to(np.where(np.arange(48) < 21, 3.0, 30.0), clean.shape).copy()
    sigma[:, :4] = 0
    observed = noisy(clean, sigma)
    result = denoised(observed, sigma)
    assert gain(result, sd.denoise(observed, "blend", sigma=sigma, axes=EVERY), clean) > 1
    assert gain(*(each[:, 4:, 17:21] for each in (result, observed, clean))) > 1
    np.testing.assert_allclose(result[:, :4], observed[:, :4], atol=0.01)


def test_a_colour_movie_with_gaps_is_the_same_on_any_number_of_threads():
    scene = colour_photo(128)
    clean = np.array([scene[t : t + 32, 2 * t : 2 * t + 104] for t in range(6)])
    observed = noisy(clean, 20)
    observed[2, 10:14, 20:30] = np.nan
    one, three = (denoised(observed, channel_axis=-1, workers=workers) for workers in (1, 3))
    np.testing.assert_array_equal(one, three)
    np.testing.assert_array_equal(np.isnan(one), np.isnan(observed))
    assert gain(one, denoised(observed, axes=(1, 2), channel_axis=-1), clean) > 1


def test_four_axes_gain_on_three():
    clean = np.array([np.roll(ball(16), t, axis=2) for t in range(5)])
    observed = noisy(clean, 20)
    assert gain(denoised(observed, axes=(0, 1, 2, 3)), denoised(observed, axes=(1, 2, 3)), clean) > 0.3


def test_tiles_of_a_volume_are_as_good_as_the_whole(monkeypatch):
    clean = foam(48)
    observed = noisy(clean, 20)
    whole = denoised(observed)
    monkeypatch.setattr(method, "_TILE_SAMPLES", 2**16)
    tiled, border = denoised(observed), np.s_[22:26]
    assert not np.array_equal(tiled, whole)
    assert mse(tiled, clean) < 1.03 * mse(whole, clean)
    assert mse(tiled[border], clean[border]) < 1.06 * mse(whole[border], clean[border])


@pytest.mark.parametrize("clean", [lambda: foam(48), lambda: panned(16, 80)])
def test_the_estimated_error_holds_in_three_axes(clean):
    shares = []
    result = sd.analyze(noisy(clean(), 20), "nonlocal", sigma=20, axes=EVERY, progress=shares.append)
    low, high = result.risk_interval
    assert low < mse(result.data, clean()) < high
    assert np.diff([0, *shares, 1]).max() < 0.2


@settings(max_examples=12, deadline=None)
@given(
    shape=st.lists(st.integers(2, 14), min_size=2, max_size=3).map(lambda sides: (*sides, 9)),
    seed=st.integers(0, 3),
)
def test_any_small_shape_is_no_worse_for_it(shape, seed):
    shape = tuple(np.roll(shape, seed))
    observed = noisy(np.zeros(shape), 20, seed)
    assert mse(denoised(observed, axes=tuple(range(len(shape)))), 0) < mse(observed, 0)


@pytest.mark.parametrize("clean", [lambda: shaken(8, 64), lambda: unrelated(4)])
def test_a_stack_follows_a_spectrum_and_a_variance_map_together(clean):
    clean = clean().transpose(1, 0, 2)[None, None, None] / 20
    falling = np.exp(-12 * knots(3) ** 2)
    power = Spectrum.white((1, 1), 3).power * falling[:, None, None] * falling
    setting = Setting(clean.shape[3:], spectrum=Spectrum(power / Spectrum(power).total))
    variance = 0.1 + clean / clean.mean()
    observed = clean + noise_like(Whitened(clean, variance), setting, noisy(0 * clean, 1))

    def result(method, given, setting):
        return observed - method.fit(given, setting, SERIAL).apply(given, SERIAL).values

    told = Whitened(observed, variance)
    best = result(sd.NonLocal(), told, setting)
    assert gain(best, result(sd.Blend(), told, setting), clean) > 0.5
    assert gain(best, result(sd.NonLocal(), Whitened(observed), setting), clean) > 0.2
    assert gain(best, result(sd.NonLocal(), told, Setting(setting.shape)), clean) > 0.5


@pytest.mark.parametrize("wild", [1e6, -1e30, 1e200])
def test_a_wild_value_in_a_movie_stays_and_harms_nothing(wild):
    clean = shaken(6)
    observed = noisy(clean, 20)
    spoilt = observed.copy()
    spoilt[3, 4, 4] = wild
    result, far = denoised(spoilt), np.s_[:, 30:, 30:]
    assert result[3, 4, 4] == pytest.approx(wild, rel=1e-3)
    assert np.isfinite(result).all()
    assert gain(result[far], denoised(observed)[far], clean[far]) > -0.3


def test_a_variance_taken_from_the_noisy_counts_does_nearly_as_well_as_the_true_one():
    clean = shaken(8) / 10 + 2
    counts = np.random.default_rng(0).poisson(clean).astype(float)
    rough, true = (denoised(counts, np.sqrt(np.maximum(each, 0.05))) for each in (counts, clean))
    assert gain(rough, true, clean) > -0.5
