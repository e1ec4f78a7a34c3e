"""Denoising related items together."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import gain, lines, mixtures, mse, noisy, photo, signal

import suredenoise as sd
from suredenoise.api import analyze_each
from suredenoise.engine import job


def cube(bands=24):
    return np.tensordot(
        mixtures(3, 256)[:, :bands] + np.sin(np.arange(bands) * [[1], [2], [3]]), _maps(), (0, 0)
    )


def _maps():
    return np.stack([photo(96), photo(96).T, photo(96)[::-1]]) / 20


def together(data, *method, **options):
    return sd.analyze(data, *method, **{"axes": -1, "joint": True} | options)


@pytest.mark.parametrize("method", [name for name in sd.METHODS if name != "nonlocal"])
def test_every_method_gains_much_and_finds_the_rank(method):
    clean = mixtures()
    observed = noisy(clean, 1)
    result = together(observed, method)
    np.testing.assert_array_equal(result.data, sd.denoise(observed, method, axes=-1, joint=True))
    assert mse(result.data, clean) < mse(sd.denoise(observed, method, axes=-1, sigma=1), clean) / 4
    assert (result.components, result.basis.shape, result.method) == (3, (3, 1024), method)
    assert np.sum(result.singular_values > 1) == 3
    np.testing.assert_allclose(result.noise.sigma, 1, rtol=0.02)


@pytest.mark.parametrize("method", ["sureshrink", "nonlocal"])
def test_bands_gain_as_items_or_as_channels(method):
    clean = cube()
    observed = noisy(clean, 3)
    items, channels = (together(observed, method, axes=(1, 2), channel_axis=axis) for axis in (None, 0))
    np.testing.assert_allclose(items.data, channels.data, atol=1e-6)
    assert mse(items.data, clean) < mse(sd.denoise(observed, axes=(1, 2), sigma=3), clean) / 3


def test_the_risk_counts_the_fitted_basis():
    """Among short signals the scores make most of the error, and a fixed basis would miss them."""
    clean = mixtures(300, 128)
    results = [together(noisy(clean, 1, seed=seed), sigma=1) for seed in range(8)]
    errors = np.array([mse(result.data, clean) for result in results])
    assert np.mean([result.risk for result in results]) == pytest.approx(errors.mean(), rel=0.25)
    assert sum(r.risk_interval[0] < e < r.risk_interval[1] for r, e in zip(results, errors, strict=True)) >= 7


@pytest.mark.parametrize("count", [3, 12, 100])
@pytest.mark.parametrize("kind", ["lines", "walks"])
def test_unrelated_items_lose_nothing(count, kind):
    clean = lines(count, 5) if kind == "lines" else noisy(np.zeros((count, 1024)), 0.3, seed=5).cumsum(axis=1)
    observed = noisy(clean, 1)
    assert mse(together(observed).data, clean) < 1.045 * mse(sd.denoise(observed, axes=-1), clean)


@pytest.mark.parametrize("width", [1, 3, 8, 30])
@pytest.mark.parametrize("shape", [(40, 1024), (400, 256)])
def test_one_items_peak_neither_vanishes_nor_spreads(width, shape):
    observed, peak = noisy(mixtures(*shape), 1), np.zeros(shape)
    peak[7] = 10 * np.exp(-4 * np.log(2) * ((np.arange(shape[1]) - 200) / width) ** 2)
    alone, shared = (
        sd.denoise(observed + peak, axes=-1, joint=joint) - sd.denoise(observed, axes=-1, joint=joint)
        for joint in (False, True)
    )
    assert shared[7, 200] > 0.9 * min(alone[7, 200], 10)
    assert np.abs(np.delete(shared[:, 200], 7)).max() < 0.5


def test_cosmic_rays_in_every_item_stay_and_cost_little():
    clean = mixtures()
    clean[np.arange(50).repeat(2), np.random.default_rng(2).integers(5, 1000, 100)] += 300
    observed = noisy(clean, 1)
    assert gain(together(observed).data, observed, clean) > 13


def test_items_have_their_own_levels_where_those_differ():
    clean, levels = mixtures(), np.geomspace(0.3, 3, 50)
    observed = noisy(clean, levels[:, None])
    result = together(observed)
    np.testing.assert_allclose(result.noise.sigma, levels, rtol=0.15)
    assert gain(result.data, observed, clean) > 15


def test_repeats_show_the_noise_where_nothing_is_flat():
    clean = np.tile(noisy(np.zeros((64, 64)), 5, seed=9), (16, 1, 1))
    result = together(noisy(clean, 1), axes=(1, 2))
    np.testing.assert_allclose(result.noise.sigma, 1, rtol=0.02)
    assert mse(result.data, clean) == pytest.approx(1 / 16, rel=0.1)


@pytest.mark.parametrize("kind", ["counts", "map", "colored"])
def test_other_noise_gains(kind):
    clean, rng = 3 * mixtures() + 2, np.random.default_rng(0)
    sigma = np.broadcast_to(np.linspace(0.3, 3, 1024), clean.shape)
    white = rng.normal(size=(50, 1026))
    observed, options = {
        "counts": (rng.poisson(clean).astype(float), {}),
        "map": (rng.normal(clean, sigma), {"sigma": sigma}),
        "colored": (clean + white[:, 2:] + white[:, 1:-1] + white[:, :-2] / 2, {"noise": "colored"}),
    }[kind]
    assert gain(together(observed, **options).data, observed, clean) > 9


def test_the_other_items_show_the_gain_of_photon_noise():
    clean = 3 * mixtures() + 2
    result = together(100 + 4.0 * np.random.default_rng(0).poisson(clean))
    np.testing.assert_allclose(result.noise.gain, 4, rtol=0.1)


def test_a_rank_that_is_low_only_locally_is_found_in_windows():
    clean = np.random.default_rng(0).uniform(size=(100, 80)) @ lines(80, 1, 6000)
    observed = noisy(clean, 1)
    result = together(observed)
    assert result.joint == "windows"
    assert result.components < 20
    assert mse(result.data, clean) < mse(sd.denoise(observed, axes=-1), clean) / 3


@pytest.mark.parametrize("long", [False, True])
def test_gaps_stay_and_cost_little(long):
    clean, rng = mixtures(), np.random.default_rng(3)
    starts = rng.integers(900, size=(50, 1))
    gaps = abs(np.arange(1024) - starts - 60) < 60 if long else rng.random(clean.shape) < 0.05
    gaps[4] = True
    denoised = together(np.where(gaps, np.nan, observed := noisy(clean, 1))).data
    np.testing.assert_array_equal(np.isnan(denoised), gaps)
    assert mse(denoised[~gaps], clean[~gaps]) < 1.6 * mse(together(observed).data, clean)


@pytest.mark.parametrize(("factor", "offset", "dtype"), [(1e-30, 0, "f8"), (1e18, 0, "f4"), (1, 1e5, "f4")])
def test_the_result_follows_the_datas_units(factor, offset, dtype):
    clean = mixtures()
    denoised = together((noisy(clean, 1) * factor + offset).astype(dtype)).data
    assert denoised.dtype == dtype
    assert mse((denoised.astype(float) - offset) / factor, clean) < 0.035


def test_complex_items_gain():
    clean = mixtures() * np.exp(1j * np.arange(1024) / 90)
    observed = noisy(clean, 1) + 1j * noisy(0 * clean.real, 1, seed=1)
    result = together(observed)
    assert gain(result.data, observed, clean) > 13
    assert result.basis.dtype.kind == "c"


@settings(max_examples=40)
@given(
    st.integers(2, 12),
    st.sampled_from([(8,), (9,), (37,), (8, 8), (9, 21), (8, 3, 9)]),
    st.sampled_from(["plain", "constant", "copy", "huge", "gaps", "clean"]),
)
def test_any_small_set_comes_back_finite_and_keeps_its_constant_rows(count, space, flaw):
    clean = np.outer(np.arange(count), np.cos(np.arange(np.prod(space)))).reshape(count, *space)
    observed = clean if flaw == "clean" else noisy(clean, 1)
    observed[0] = {"constant": 2, "copy": observed[1]}.get(flaw, observed[0])
    observed[1].flat[3] = {"huge": -1e30, "gaps": np.nan}.get(flaw, observed[1].flat[3])
    result = together(observed, axes=tuple(range(1, observed.ndim)))
    np.testing.assert_array_equal(np.isfinite(result.data), np.isfinite(observed))
    assert np.isfinite(result.risk) if np.any(result.noise.sigma) else not result.risk
    if flaw == "constant":
        np.testing.assert_array_equal(result.data[0], 2)


@pytest.mark.parametrize("budget", [2**28, 2**20])
def test_dask_and_threads_give_the_same_in_tiles_or_whole(monkeypatch, budget):
    for name in ("WHOLE", "TILE", "SAMPLE"):
        monkeypatch.setattr(job, f"{name}_BYTES", budget)
    clean = cube()
    observed = noisy(clean, 3)
    result = together(observed, axes=(1, 2), workers=1)
    lazy = together(da.from_array(observed, (5, 40, 50)), axes=(1, 2))
    np.testing.assert_allclose(lazy.data.compute(), result.data, atol=1e-9)
    np.testing.assert_array_equal(together(observed, axes=(1, 2), workers=3).data, result.data)
    assert (lazy.components, lazy.risk) == (result.components, pytest.approx(result.risk))
    assert gain(result.data, observed, clean) > 10


def test_very_many_items_go_in_runs_of_equal_length(monkeypatch):
    monkeypatch.setattr(job, "WHOLE_BYTES", 2**21)
    clean = mixtures(1025, 256)
    observed = noisy(clean, 1)
    errors = np.mean((together(observed).data - clean) ** 2, axis=1)
    assert errors[-20:].mean() < 2 * errors.mean() < 0.06


@pytest.mark.parametrize(
    ("clean", "hinted"), [(mixtures(), True), (lines(50, 5), False), (0 * mixtures(), False)]
)
def test_the_summary_says_when_joint_would_gain_much(clean, hinted):
    assert ("--joint" in repr(sd.analyze(noisy(clean, 1), axes=-1, sigma=1))) == hinted


@pytest.mark.parametrize("length", [10, 16, 40])
def test_items_too_short_to_show_their_noise_show_it_together(length):
    rng = np.random.default_rng(0)
    clean = 5 * rng.normal(size=(500, 2)) @ rng.normal(size=(2, length))
    observed = rng.normal(clean)
    assert "--joint" in repr(sd.analyze(observed, axes=-1))
    assert mse(together(observed).data, clean) < 3.6 / length


@pytest.mark.parametrize("noise", ["auto", "white"])
def test_unrelated_crops_of_a_photo_lose_nothing(noise):
    clean = np.array([np.roll(photo(256), 37 * step, (0, 1))[:64, :64] for step in range(24)])
    observed, options = noisy(clean, 25), {"axes": (1, 2), "noise": noise}
    assert mse(together(observed, **options).data, clean) < 1.045 * mse(
        sd.denoise(observed, **options), clean
    )


def test_items_with_the_very_same_noise_are_left_apart():
    clean = lines(24, 5)
    result = together(clean + noisy(np.zeros(1024), 1), sigma=1)
    assert (result.joint, mse(result.data, clean) < 0.3) == ("apart", True)


def test_bad_requests_are_named():
    with pytest.raises(ValueError, match="several items or channels"):
        sd.denoise(mixtures(), joint=True)
    with pytest.raises(TypeError, match="joint must be True or False"):
        sd.denoise(mixtures(), axes=-1, joint="yes")


def test_compare_runs_each_method_jointly():
    clean = mixtures()
    table = sd.compare(noisy(clean, 1), ["sureshrink", "best"], reference=clean, axes=-1, joint=True)
    assert [row.method for row in table] == ["sureshrink", f"best ({table[1].result.method})"]
    assert max(row.mse for row in table) < 0.035


def test_a_stack_of_files_gives_each_its_own_result():
    stack = np.stack([noisy(signal(), level) for level in (1, 3)])
    for result, alone in zip(analyze_each(stack, "sureshrink", axes=1), map(sd.analyze, stack), strict=True):
        np.testing.assert_allclose(result.data, alone.data)
        assert repr(result) == repr(alone)


@pytest.mark.parametrize(("clean", "sigma"), [(signal("Bumps", 8192), 1), (photo(), 25)])
def test_best_picks_a_method_near_the_best_and_names_it(clean, sigma):
    observed = noisy(clean, sigma)
    result = sd.analyze(observed, "best")
    names = [name for name, method in sd.METHODS.items() if method().suits(clean.ndim)]
    errors = {name: mse(sd.denoise(observed, name), clean) for name in names}
    assert mse(result.data, clean) == errors[result.method] < 1.1 * min(errors.values())
