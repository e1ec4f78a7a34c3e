import dask.array as da
import numpy as np
import pytest
from scipy.stats import rice

import suredenoise as sd
from suredenoise.noise.notes import TRY_RICIAN
from suredenoise.noise.rician import moments, without_floor


def magnitudes(clean, sigma, rng):
    return np.hypot(rng.normal(clean, sigma), rng.normal(0, sigma, np.shape(clean)))


def phantom(side=160):
    """A disc of 8 around one of 2, on a background of 0."""
    radius = np.hypot(*np.ogrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j])
    return np.select([radius < 0.35, radius < 0.7], [2.0, 8.0])


def test_the_moments_are_those_of_rices_law():
    signals, means, variances = (each[::10] for each in moments())
    assert means == pytest.approx(rice.mean(signals), abs=1e-3)
    assert variances == pytest.approx(rice.var(signals), abs=2e-3)


def test_the_mean_is_inverted():
    signals = np.array([0, 0.8, 1, 2, 5, 7, 20, 30])
    means = 3 * rice.mean(signals).reshape(1, 1, 1, -1)
    assert without_floor(means, np.array([[3.0]])).ravel() == pytest.approx(3 * signals, abs=0.01)


@pytest.mark.parametrize("method", [*sd.METHODS, "best"])
def test_every_method_removes_the_floor(rng, method):
    clean = phantom()
    result = sd.analyze(magnitudes(30 * clean, 30, rng), method, noise="rician")
    denoised = result.data / 30
    assert (result.noise.kind, result.noise.sigma) == ("rician", pytest.approx(30, rel=0.03))
    assert denoised.min() >= 0
    assert denoised[:20].mean() < 0.4
    assert denoised[65:95, 65:95].mean() == pytest.approx(2, abs=0.12)


@pytest.mark.parametrize("shape", [(16384,), (128, 128), (16, 32, 32)])
@pytest.mark.parametrize("least", [1, 3, 30])
def test_the_level_is_found_with_no_background(rng, shape, least):
    wave = np.sin(np.linspace(0, 5, shape[-1])) ** 2
    clean = np.broadcast_to(least + 3 * wave, shape)
    result = sd.analyze(magnitudes(clean, 1, rng), noise="rician")
    assert result.noise.sigma == pytest.approx(1, rel=0.1)
    assert np.mean(result.data - clean) == pytest.approx(0, abs=0.08)


def test_interpolated_images_have_their_level_and_their_spectrum(rng):
    clean = phantom(192)
    waves = np.fft.fft2(rng.normal(size=clean.shape) + 1j * rng.normal(size=clean.shape))
    kept = np.abs(np.fft.fftfreq(192)) < 0.25
    noisy = np.abs(clean + 2 * np.fft.ifft2(waves * np.outer(kept, kept)))
    result = sd.analyze(noisy, noise="rician")
    assert result.noise.sigma == pytest.approx(1, rel=0.05)
    assert np.mean((result.data - clean) ** 2) < np.mean((noisy - clean) ** 2) / 3


def test_a_mask_and_gaps_stay_and_do_not_move_the_level(rng):
    noisy = magnitudes(phantom(), 1, rng) * (phantom() > 0)
    noisy[80, 70:90] = np.nan
    result = sd.analyze(noisy, noise="rician")
    assert result.noise.sigma == pytest.approx(1, rel=0.12)
    assert not result.data[:20].any()
    assert np.array_equal(np.isnan(result.data), np.isnan(noisy))


def test_related_items(rng):
    clean = phantom(48) * np.linspace(0.15, 2, 24)[:, None, None]
    noisy = magnitudes(clean, 1, rng)
    apart, together = (sd.analyze(noisy, axes=(1, 2), noise="rician", joint=each) for each in (False, True))
    assert together.noise.sigma == pytest.approx(np.ones(24), rel=0.05)
    assert np.mean((together.data - clean) ** 2) < np.mean((apart.data - clean) ** 2) / 2


def test_the_risk_counts_what_is_left_of_the_floor(rng):
    result = sd.analyze(magnitudes(phantom(), 1, rng), noise="rician")
    assert result.risk == pytest.approx(np.mean((result.data - phantom()) ** 2), rel=0.35)


def test_a_saved_model_a_given_sigma_and_tiles(rng, tmp_path, in_tiles):
    noisy = magnitudes(phantom(320), 1, rng)
    model, whole = sd.estimate_noise(noisy, "rician"), sd.denoise(noisy, noise="rician", levels=3)
    model.save(tmp_path / "noise.json")
    assert np.allclose(sd.denoise(noisy, noise=sd.NoiseModel.load(tmp_path / "noise.json"), levels=3), whole)
    assert np.allclose(sd.denoise(noisy, noise="rician", sigma=model.sigma, levels=3), whole)
    in_tiles()
    tiled = sd.denoise(da.from_array(noisy, chunks=100), noise="rician", levels=3).compute()
    assert np.mean((tiled - whole) ** 2) < 0.1 * np.mean((whole - phantom(320)) ** 2)


def test_other_data_is_refused(rng):
    signed = rng.normal(size=(64, 64))
    with pytest.raises(ValueError, match="negative values"):
        sd.denoise(signed, noise="rician")
    with pytest.raises(ValueError, match="complex"):
        sd.denoise(signed + 1j, noise="rician")
    with pytest.raises(ValueError, match="each sample"):
        sd.denoise(np.abs(signed), noise="rician", sigma=np.ones((64, 64)))


def test_it_is_offered_for_a_rayleigh_background_alone(rng):
    def is_offered(image):
        return TRY_RICIAN in sd.estimate_noise(image).notes

    clean = phantom()
    assert is_offered(magnitudes(clean, 1, rng))
    assert is_offered(magnitudes(10 * clean, 10, rng).round().astype(np.uint16))
    others = [rng.normal(clean + 5), rng.normal(clean).clip(0), rng.poisson(3.7 + 5 * clean)]
    assert not any(map(is_offered, (*others, (1 + clean) * rng.rayleigh(size=clean.shape))))


def test_a_real_slice(data_dir, rng):
    clean = np.load(data_dir / "difficult/t1_coronal_slice.npy")
    denoised = sd.denoise(magnitudes(clean, 0.08, rng), "blend", noise="rician")
    assert np.mean((denoised - clean) ** 2) < 1e-3
    assert denoised[clean == 0].mean() < 0.4 * 0.08
