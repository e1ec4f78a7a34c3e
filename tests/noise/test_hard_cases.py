"""Signal that looks like noise, and noise that looks like none."""

import numpy as np
import pytest
from noise.scenes import blurred_noise, decibels, gain, normal, photo
from scipy import ndimage, signal
from simulation.images import writing

import suredenoise as sd
from suredenoise.transform import demo_signal

RNG = np.random.default_rng


@pytest.mark.parametrize("share", [0.001, 0.01])
def test_hot_pixels_stay_and_cost_the_rest_little(share):
    clean = photo() + 100
    noisy, hot = RNG(0).poisson(clean) * 1.0, RNG(1).random(clean.shape) < share
    denoised = sd.denoise(np.where(hot, 4095, noisy))
    assert (denoised[hot] == 4095).mean() > 0.99  # The few that touch two others are not lone.
    assert denoised[hot].min() > 3900
    assert decibels(clean[~hot], noisy[~hot], denoised[~hot]) > gain(clean, noisy) - 0.3


def test_a_block_of_a_huge_fill_costs_the_rest_little():
    clean = photo()
    noisy = clean + 15 * normal(clean.shape)
    filled = noisy.copy()
    filled[30:55, 101:140] = -1e30
    rest = filled > -1e30
    assert decibels(clean[rest], noisy[rest], sd.denoise(filled)[rest]) > gain(clean, noisy) - 1


def dots():
    lattice = np.zeros((200, 200))
    lattice[::5, ::5] = 1
    return lattice


SHARP = {
    "regular pulses": 1.0 * (np.arange(4000) % 10 == 0),
    "random pulses": 1.0 * (RNG(0).random(4000) < 0.1),
    "dots": dots(),
    **{f"text {seed}": writing(RNG(seed), (200, 300)) / 255 for seed in (2, 3, 11)},
}


@pytest.mark.parametrize("clean", SHARP.values(), ids=SHARP)
@pytest.mark.parametrize("sigma", [0.01, 0.05])
def test_pulses_dots_and_text_are_signal(clean, sigma):
    assert gain(clean, clean + sigma * normal(clean.shape)) > -0.5


@pytest.mark.parametrize("name", [name for name in SHARP if name != "random pulses"])
def test_they_stay_without_noise_too(name):
    assert np.mean(np.square(sd.denoise(SHARP[name]) - SHARP[name])) < 1e-4


@pytest.mark.parametrize("width", [1, 1.5])
def test_fine_speckle_on_a_white_floor_is_kept(width):
    clean = blurred_noise((256, 256), width, 1)
    assert gain(clean, clean + 0.1 * normal(clean.shape)) > 0


def test_a_crowd_of_stars_is_kept():
    points = RNG(0).pareto(1.5, (300, 300)).clip(0, 300) * (RNG(1).random((300, 300)) < 0.1)
    clean = ndimage.gaussian_filter(points, 0.7)
    assert gain(clean, clean + 0.02 * normal(clean.shape)) > -0.3


@pytest.mark.parametrize("edge", [0.5, 0.7, 0.9])
def test_noise_behind_an_anti_alias_filter(edge):
    clean = np.sin(np.arange(8000) / 60)
    noisy = clean + signal.sosfiltfilt(signal.butter(8, edge, output="sos"), 0.2 * normal(8000))
    result = sd.analyze(noisy)
    assert result.noise.sigma == pytest.approx(0.2, rel=0.2)
    assert decibels(clean, noisy, result.data) > 10


def test_noise_in_bursts_gains_nearly_as_with_its_true_levels():
    clean, sigma = demo_signal("Doppler", 8192), np.where(np.arange(8192) // 400 % 4 == 1, 3, 0.3)
    noisy = clean + sigma * normal((8, 8192))
    assert sd.estimate_noise(noisy, axes=1).kind == "uneven"
    assert gain(clean, noisy, axes=1) > gain(clean, noisy, axes=1, sigma=sigma) - 1.5


@pytest.mark.parametrize("kind", ["auto", "uneven"])
def test_a_level_that_changes_across_an_image(kind):
    clean, sigma = photo(), np.geomspace(3, 30, 256) * np.ones((256, 1))
    noisy = clean + sigma * normal(clean.shape)
    assert gain(clean, noisy, noise=kind) > gain(clean, noisy, sigma=sigma) - 0.5


@pytest.mark.parametrize("light", [0.02, 0.2])
def test_sparse_counts(light):
    clean = light * (1 + 0.8 * np.sin(np.arange(256) / 20)) * np.ones((256, 1))
    assert gain(clean, RNG(0).poisson(clean)) > 12


def test_noise_smeared_along_the_scan_line():
    clean = ndimage.gaussian_filter(photo(), 2) / 20
    noisy = clean + signal.lfilter([0.4], [1, -0.6], RNG(0).poisson(clean) - clean)
    assert gain(clean, noisy) > 6


def test_no_advice_to_take_beats_or_hum_for_noise():
    time = np.arange(10_000)
    beats = ndimage.gaussian_filter1d(1.0 * (time % 290 == 0), 3) * 8
    for hum in (0, 0.05, 0.3):
        assert not sd.estimate_noise(beats + hum * np.sin(time * 1.05) + 0.02 * normal(10_000)).notes


def test_a_signal_with_no_white_floor_gets_no_figure():
    falling = np.fft.irfft(np.fft.rfft(normal(20_000)) * np.exp(-12 * np.fft.rfftfreq(20_000)))
    result = sd.analyze(falling * np.exp(blurred_noise(20_000, 300, 1) / 2))
    assert result.risk is result.risk_interval is None
    assert "told from the signal" in result.notes[0]


def test_the_candidates_say_what_won_and_why():
    model = sd.estimate_noise(RNG(0).poisson(photo()))
    chosen = {each.question: each.name for each in model.candidates if each.weight > 0.5}
    assert chosen == {"level": "photons", "spectrum": "white", "audit": "denoise"}
    flat = model.candidates[0]
    assert (flat.name, flat.weight) == ("flat", 0)
    assert flat.score < 0
    assert "less well" in flat.reason
    assert sd.NoiseModel.poisson(1).candidates == ()


def test_the_stars_that_another_band_confirms_stay(data_dir):
    k, h = (sd.io.read(data_dir / f"difficult/gc_2mass_{band}.fits").data.astype(float) for band in "kh")

    def heights(image):
        return image - ndimage.median_filter(image, 9)

    k_peaks, h_peaks = ((x == ndimage.maximum_filter(x, 3)) & (heights(x) > 0) for x in (k, h))
    stars = k_peaks & h_peaks
    assert np.mean(heights(sd.denoise(k))[stars] > heights(k)[stars] / 2) > 0.9


def test_short_spectra_get_their_level(data_dir):
    clean = np.load(data_dir / "related/collagen.npy").astype(float)
    sigma = sd.estimate_noise(clean + 0.005 * normal(clean.shape), axes=-1).sigma
    assert np.mean((sigma > 0.005 / 1.5) & (sigma < 0.005 * 1.5)) > 0.9


@pytest.mark.parametrize("kind", ["white", "uneven"])
def test_hot_pixels_do_not_move_a_given_model(kind):
    clean, hot = photo(), RNG(1).random((256, 256)) < 0.005
    model = sd.estimate_noise(clean + 10 * normal(clean.shape), kind)
    result = sd.analyze(np.where(hot, 4095, clean + 10 * normal(clean.shape, 1)), noise=model)
    assert result.noise.sigma == pytest.approx(10, rel=0.15)
    assert (result.data[hot] == 4095).mean() > 0.99
