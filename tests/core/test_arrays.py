"""Arrays as users really bring them."""

import numpy as np
import pytest
import pywt
from samples import colour_photo, gain, mse, noisy, photo, signal

import suredenoise as sd
from suredenoise.engine import job


@pytest.mark.parametrize(
    "shape", [(8,), (9,), (101,), (1, 97), (97, 1), (13, 1009), (11, 13, 17), (8, 9, 10, 11)]
)
@pytest.mark.parametrize(
    "options", [{}, {"shifts": "all"}, {"shifts": 3}, {"levels": 20}, {"wavelet": "auto"}]
)
def test_awkward_shapes_keep_their_shape(shape, options):
    observed = noisy(np.zeros(shape), 1)
    denoised = sd.denoise(observed, sigma=1, **options)
    assert denoised.shape == shape
    assert mse(denoised, 0) < mse(observed, 0)


@pytest.mark.parametrize("shape", [(), (1,), (7,), (5, 7), (4, 4, 3)])
def test_tiny_data_is_returned_with_a_warning(shape):
    observed = noisy(np.zeros(shape), 1)
    with pytest.warns(UserWarning, match="unchanged"):
        np.testing.assert_array_equal(sd.analyze(observed).data, observed)


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [
        *[(name, "f4") for name in ("u1", "u2", "i2", ">u2", "f2", ">f4")],
        *[(name, "f8") for name in ("i4", "u4", "i8", ">f8", "g")],
    ],
)
def test_every_type_gives_the_values_of_the_float_call(dtype, expected):
    values = noisy(photo() / 2 + 60, 10).round().clip(1, 254)
    denoised = sd.denoise(values.astype(dtype))
    assert denoised.dtype == expected
    np.testing.assert_allclose(denoised, sd.denoise(values.astype(expected)), atol=1e-3)


def test_lists_read_only_and_strided_arrays():
    values = noisy(photo(), 10)[::-1, ::2].T
    values.flags.writeable = False
    expected = sd.denoise(values.copy())
    np.testing.assert_allclose(sd.denoise(values), expected)
    np.testing.assert_allclose(sd.denoise(values.tolist()), expected)


def test_zero_sigma_changes_nothing():
    observed = noisy(colour_photo(), 10)
    result = sd.analyze(observed, sigma=0)
    np.testing.assert_array_equal(result.data, observed)
    assert result.risk == 0


@pytest.mark.parametrize("sigma", [None, 15])
def test_an_opaque_alpha_plane_is_untouched(sigma):
    clean = colour_photo()
    observed = np.dstack([noisy(clean, 15), np.full(clean.shape[:2], 255)])
    denoised = sd.denoise(observed, sigma=sigma)
    assert (denoised[..., 3] == 255).all()
    np.testing.assert_allclose(denoised[..., :3], sd.denoise(observed[..., :3], sigma=sigma), atol=1.5)


@pytest.mark.parametrize(("dtype", "scale"), [("f4", 1e-12), ("f4", 1e18), ("f8", 1e-30), ("f8", 1e100)])
def test_the_result_scales_with_the_data(dtype, scale):
    observed = noisy(photo(), 20)
    plain, scaled = sd.analyze(observed.astype(dtype)), sd.analyze((observed * scale).astype(dtype))
    np.testing.assert_allclose(scaled.data / scale, plain.data, atol=0.3)
    np.testing.assert_allclose(np.divide(scaled.risk_interval, scale**2), plain.risk_interval, rtol=0.01)


@pytest.mark.parametrize(("dtype", "rounding"), [("f4", 2 / 12), ("f8", 1e-6)])
def test_an_offset_costs_only_the_types_own_rounding(dtype, rounding):
    clean = signal()
    observed = noisy(clean, 1)
    denoised = sd.denoise((observed + 1e7).astype(dtype)).astype(float) - 1e7
    assert mse(denoised, clean) < mse(sd.denoise(observed), clean) + rounding


@pytest.mark.parametrize("rise", [100, 2000])
@pytest.mark.parametrize("options", [{}, {"shifts": "all"}, {"method": "james-stein"}, {"method": "blend"}])
def test_ends_do_not_wrap_round(rise, options):
    clean = np.tile(np.linspace(0, rise, 2000), (15, 1))
    errors = np.abs(sd.denoise(noisy(clean, 1), axes=-1, **options) - clean)
    assert np.median(errors[:, np.r_[:32, -32:0]].max(axis=1)) < 2


def test_columns_of_unequal_scale_each_gain():
    clean = np.stack([signal("Doppler"), signal("HeaviSine")], axis=1)
    observed = noisy(clean, 1)
    denoised = sd.denoise(observed * [1, 100]) / [1, 100]
    assert min(gain(denoised[:, k], observed[:, k], clean[:, k]) for k in (0, 1)) > 7


@pytest.mark.parametrize("share", [0.05, 0.3])
@pytest.mark.parametrize(("clean", "sigma"), [(signal(), 1), (photo(), 25)], ids=["signal", "image"])
def test_scattered_gaps_keep_most_of_the_gain(clean, sigma, share):
    observed = noisy(clean, sigma)
    whole = gain(sd.denoise(observed), observed, clean)
    observed[np.random.default_rng(1).random(clean.shape) < share] = np.nan
    assert gain(sd.denoise(observed), observed, clean) > 0.6 * whole


def test_complex_coefficients_keep_their_phase():
    clean = signal() * np.exp(1j * np.linspace(0, 20, 2048))
    observed = noisy(clean, 1) + 1j * noisy(np.zeros(2048), 1, seed=1)
    result = sd.analyze(observed, sigma=np.sqrt(2), wavelet="sym8", mode="periodization")
    for before, after in zip(
        *(pywt.wavedec(x, "sym8", "periodization", 6) for x in (observed, result.data)), strict=True
    ):
        ratio = after / before
        np.testing.assert_allclose(ratio.imag, 0, atol=1e-7)
        assert ratio.real.min() > -1e-7
        assert ratio.real.max() < 1 + 1e-7
    assert result.noise.sigma == pytest.approx(np.sqrt(2))
    assert result.risk_interval[0] < mse(result.data, clean) < result.risk_interval[1]


@pytest.mark.parametrize(
    "wavelet", ["bior2.2", "bior4.4", "rbio2.2", "bior3.5", "rbio3.5", pywt.Wavelet("db3")]
)
def test_biorthogonal_wavelets_gain(wavelet):
    observed = noisy(photo(), 25)
    assert gain(sd.denoise(observed, sigma=25, wavelet=wavelet), observed, photo()) > 3


def test_sure_picks_the_wavelet_that_suits():
    assert sd.analyze(noisy(signal("Blocks"), 1), wavelet="auto").wavelet == "haar"
    assert sd.analyze(noisy(signal("Doppler"), 1), wavelet="auto").wavelet in ("sym6", "sym8", "coif4")


def test_sigma_for_each_channel_item_or_sample():
    stack = noisy(np.tile(signal(length=256), (2, 3, 1)), 1)
    levels = np.array([[1.0, 2, 3], [4, 5, 6]])
    expected = [[sd.denoise(stack[i, k], sigma=levels[i, k]) for k in range(3)] for i in range(2)]
    np.testing.assert_allclose(sd.denoise(stack, sigma=levels), expected)
    np.testing.assert_allclose(sd.denoise(stack, sigma=levels[..., None]), expected)
    np.testing.assert_allclose(sd.denoise(stack, sigma=levels[..., None] * np.ones(256)), expected, atol=1e-6)
    np.testing.assert_allclose(sd.analyze(noisy(colour_photo(), 5), sigma=[4, 5, 6]).noise.sigma, [4, 5, 6])


def test_bands_report_the_thresholds_in_the_datas_units():
    observed = noisy(signal(), 1) * 3
    result = sd.analyze(
        observed, sd.SureShrink(guard=False), sigma=3, wavelet="sym8", levels=4, mode="periodization"
    )
    details = pywt.wavedec(observed, "sym8", "periodization", 4)[:0:-1]
    for band, values in zip(result.bands, details, strict=True):
        assert (band.size, band.sigma) == (len(values), 3)
        assert band.threshold == pytest.approx(3 * sd.select_threshold(values / 3))
        assert band.kept == pytest.approx(np.mean(np.abs(values) > band.threshold + 1e-9))
    assert result.dof == pytest.approx(128 + sum(band.kept * band.size for band in result.bands))


def test_a_result_shows_its_account():
    result = sd.analyze(noisy(signal(), 2), sigma=2)
    assert result.gain == pytest.approx(10 * np.log10(4 / result.risk))
    assert f"{result.gain:.1f} dB" in repr(result)
    assert "white noise, sigma 2" in result._repr_html_()


def test_hard_thresholding_reports_no_risk():
    result = sd.analyze(noisy(signal(), 1), sd.Universal(hard=True))
    assert result.risk is result.risk_interval is result.dof is None


@pytest.mark.parametrize(
    "options",
    [{}, {"shifts": 2}, {"method": sd.JamesStein(block=3)}, {"method": sd.JamesStein(3, 1.5, True)}],
)
def test_the_tiles_of_a_large_item_equal_the_whole(monkeypatch, options):
    observed, options = (
        noisy(np.tile(photo(), (3, 3)), 20),
        {"method": "universal", "sigma": 20, "levels": 2} | options,
    )
    whole = sd.analyze(observed, **options)
    for budget in ("WHOLE_BYTES", "TILE_BYTES", "SAMPLE_BYTES"):
        monkeypatch.setattr(job, budget, 2**18)
    tiled = sd.analyze(observed, **options)
    np.testing.assert_allclose(tiled.data, whole.data, atol=1e-7)
    assert tiled.risk == pytest.approx(whole.risk, rel=0.05)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"sigma": -1}, ValueError, "sigma must be finite and zero or more"),
        ({"sigma": np.nan}, ValueError, "sigma must be finite"),
        ({"sigma": "3"}, TypeError, "sigma must hold"),
        ({"sigma": [1, 2]}, ValueError, "sigma has the shape"),
        ({"sigma": -np.ones((16, 16))}, ValueError, "sigma must be zero or more"),
        ({"sigma": 1, "noise": "colored"}, ValueError, "sigma is the level of white noise"),
        ({"method": "sure"}, ValueError, "method 'sure'.*sureshrink"),
        ({"method": sd.SureShrink}, TypeError, "method"),
        ({"noise": "pink"}, ValueError, "noise 'pink'.*colored"),
        ({"wavelet": "morl"}, ValueError, "wavelet 'morl'.*sym4"),
        ({"wavelet": 4}, TypeError, "wavelet"),
        ({"wavelet": "dmey"}, ValueError, "does not reconstruct"),
        ({"wavelet": "bior3.1"}, ValueError, "ill-conditioned"),
        ({"mode": "wrap"}, ValueError, "mode 'wrap'.*periodization"),
        ({"levels": 0}, ValueError, "levels"),
        ({"shifts": "some"}, ValueError, "shifts.*'all'"),
        ({"workers": 1.5}, TypeError, "workers"),
        ({"progress": True}, TypeError, "progress"),
        ({"axes": 2}, ValueError, "axes takes integers from -2 to 1"),
        ({"axes": (0, -2)}, ValueError, "axes must name"),
        ({"axes": "x"}, TypeError, "axes"),
        ({"axes": 0, "channel_axis": 0}, ValueError, "channel_axis"),
        ({"data": []}, ValueError, "data is empty"),
        ({"data": [[1, 2], [3]]}, ValueError, "data must be a rectangular"),
        ({"data": np.ones(20, bool)}, TypeError, "data must hold.*not bool"),
        ({"data": "photo.png"}, TypeError, "data must hold"),
        ({"data": [None] * 20}, TypeError, "not object"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    with pytest.raises(error, match=message):
        sd.denoise(**{"data": noisy(np.zeros((16, 16)), 1)} | options)
