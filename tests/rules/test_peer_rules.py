import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats
from skimage.restoration import denoise_wavelet

import suredenoise as sd
from suredenoise.methods.rules import ebayes
from suredenoise.methods.rules.rule import Sizes
from suredenoise.methods.rules.tails import as_complex_magnitude, as_real_magnitude

RULES = [sd.Minimax(), sd.BayesShrink(), sd.EBayes(), sd.EBayes(rate=2), sd.FDR(), sd.FDR(q=0.4)]
both_kinds = pytest.mark.parametrize("is_complex", [False, True])
every_rule = pytest.mark.parametrize("rule", RULES, ids=repr)


def band(size, is_complex=False, seed=0, shares=(0, 0.05, 0.3, 0.9)):
    """Rows from pure noise to nearly all signal."""
    rng = np.random.default_rng(seed)
    present = rng.random((len(shares), 1, size)) < np.reshape(shares, (-1, 1, 1))
    real, imaginary = rng.normal(size=(2, *present.shape)) + present * rng.laplace(0, 3, (2, *present.shape))
    return real + 1j * imaginary if is_complex else real


def fitted(rule, z):
    return rule.fit_band(z, Sizes(z[0].size, 2 * z[0].size))


@every_rule
@both_kinds
def test_divergence_equals_finite_differences(rule, is_complex):
    z = band(300, is_complex)
    shrinker, step = fitted(rule, z), 1e-7
    slopes = [
        1 - ((shrinker.removed(z + step * way) - shrinker.removed(z - step * way)) / (2 * step * way)).real
        for way in ([1, 1j] if is_complex else [1])
    ]
    np.testing.assert_allclose(shrinker.divergence(z), np.mean(slopes, axis=(0, 2, 3)), atol=1e-6)


@every_rule
@both_kinds
@given(size=st.integers(1, 600), seed=st.integers(0, 99), scale=st.sampled_from([0, 1e-20, 1, 1e14]))
def test_magnitudes_shrink_and_phases_stay(rule, is_complex, size, seed, scale):
    z = (scale * band(size, is_complex, seed)).astype(np.complex64 if is_complex else np.float32)
    shrinker = fitted(rule, z)
    removed = shrinker.removed(z)
    assert removed.dtype == z.dtype
    share = removed[z != 0].astype(complex) / z[z != 0]
    assert np.all((share.real >= 0) & (share.real <= 1 + 1e-6) & (np.abs(share.imag) < 1e-6))
    assert np.isfinite(shrinker.divergence(z)).all()


@every_rule
@both_kinds
@pytest.mark.parametrize("size", [40, 2000])
def test_rows_are_independent(rule, is_complex, size):
    z = band(size, is_complex)
    alone = [fitted(rule, row).removed(row)[0] for row in z[:, None]]
    np.testing.assert_allclose(fitted(rule, z).removed(z), alone)


@every_rule
@pytest.mark.parametrize(
    ("shape", "phase"), [((20000,), 1), ((20000,), 1j), ((160, 150), 1), ((30, 32, 34), 1)]
)
def test_risk_is_near_the_true_error(rule, shape, phase):
    rng = np.random.default_rng(1)
    clean = 4 * phase * np.sign(np.sin(sum(np.indices(shape)) / 9))
    noise = rng.normal(size=shape) if phase == 1 else rng.normal(0, 0.5**0.5, (*shape, 2)) @ [1, 1j]
    result = sd.analyze(clean + noise, rule, sigma=1, mode="periodization", levels=1, workers=1)
    assert result.risk == pytest.approx(np.mean(np.abs(result.data - clean) ** 2), rel=0.06)


@pytest.mark.parametrize("rule", [sd.Minimax, sd.BayesShrink, sd.FDR])
def test_hard_thresholds_keep_or_kill_and_report_no_risk(rule):
    z = band(500)
    removed = fitted(rule(hard=True), z).removed(z)
    assert np.all((removed == 0) | (removed == z))
    assert sd.analyze(z.ravel(), rule(hard=True)).risk is None


def test_minimax_uses_the_size_of_the_item():
    result = sd.analyze(band(1024)[1, 0], "minimax", sigma=2)
    assert [each.threshold for each in result.bands] == pytest.approx([2 * 2.2226] * result.levels)


def test_bayesshrink_equals_scikit_image():
    image = np.random.default_rng(0).normal(size=(2, 96, 80))
    image = image[0] + image[1].cumsum(axis=0)
    theirs = denoise_wavelet(image, sigma=1, wavelet="db2", wavelet_levels=3)
    np.testing.assert_allclose(
        sd.denoise(image, "bayesshrink", sigma=1, wavelet="db2", levels=3), theirs, atol=1e-9
    )


@both_kinds
@given(size=st.integers(1, 800), seed=st.integers(0, 99), q=st.floats(0.001, 0.9))
def test_fdr_equals_benjamini_hochberg(is_complex, size, seed, q):
    z = band(size, is_complex, seed)
    kept = fitted(sd.FDR(q=q), z).removed(z) != z
    chances = stats.chi(1 + is_complex).sf(np.abs(z))
    np.testing.assert_array_equal(kept, stats.false_discovery_control(chances, axis=-1) <= q)


@both_kinds
def test_fdr_finds_something_in_noise_with_chance_q(is_complex):
    z = band(64, is_complex, shares=[0] * 4000)
    found = (fitted(sd.FDR(q=0.2), z).removed(z) != z).any(axis=-1)
    assert found.mean() == pytest.approx(0.2, abs=0.02)


def test_real_and_complex_magnitudes_have_equal_tails():
    real = np.linspace(0, 9, 10)
    np.testing.assert_allclose(stats.chi(2).sf(as_complex_magnitude(real)), stats.chi(1).sf(real))
    np.testing.assert_allclose(as_real_magnitude(as_complex_magnitude(real)), real, atol=1e-12)


def threshold_for(weight, rate):
    return optimize.brentq(lambda t: ebayes.weight_for(t, rate) - weight, 0, 10)


def posterior_median(x, weight, rate):
    z = np.array([x], float)
    return (z - ebayes.PosteriorMedian(np.array([threshold_for(weight, rate)]), rate).removed(z))[0]


def test_ebayes_equals_the_r_package(data_dir):
    known = json.loads((data_dir.parent / "reference" / "ebayesthresh.json").read_text())
    np.testing.assert_allclose(ebayes.excess_likelihood(np.array(known["x"]), 0.5), known["beta_laplace"])
    np.testing.assert_allclose(posterior_median(known["x"], 0.5, 0.5), known["postmed"])
    thresholds = [threshold_for(weight, 0.5) for weight in known["tfromw"]["w"]]
    np.testing.assert_allclose(thresholds, known["tfromw"]["t"], atol=1e-6)


@given(x=st.floats(0, 16), weight=st.floats(0.001, 0.99), rate=st.floats(0.1, 3))
def test_posterior_median_halves_the_posterior(x, weight, rate):
    def mass(low, high):
        def slab(theta):
            return weight * rate / 2 * math.exp(-rate * abs(theta) - (x - theta) ** 2 / 2)

        return integrate.quad(slab, low, high, epsabs=0)[0]

    median = posterior_median([x], weight, rate)[0]
    above = mass(median, 30) / (mass(-10, 0) + mass(0, 30) + (1 - weight) * math.exp(-(x**2) / 2))
    assert above == pytest.approx(0.5, abs=1e-6) if median else above <= 0.5


@pytest.mark.parametrize("size", [100, 5000])
def test_ebayes_maximises_the_likelihood(size):
    z = band(size)
    grid = np.linspace(0, math.sqrt(2 * math.log(size)), 400)
    excess = ebayes.excess_likelihood(np.minimum(np.abs(z), 30), 0.5)
    likelihoods = np.log1p(ebayes.weight_for(grid, 0.5)[:, None] * excess).sum(axis=-1)
    np.testing.assert_allclose(fitted(sd.EBayes(), z).threshold, grid[likelihoods.argmax(axis=1)], atol=0.03)


@pytest.mark.parametrize(
    ("rule", "option", "value", "error"),
    [
        (sd.FDR, "q", 0, ValueError),
        (sd.FDR, "q", 5, ValueError),
        (sd.FDR, "q", "0.1", TypeError),
        (sd.FDR, "hard", 0.1, TypeError),
        (sd.EBayes, "rate", math.nan, ValueError),
    ],
)
def test_bad_options_are_named(rule, option, value, error):
    with pytest.raises(error, match=f"^{option} must"):
        rule(**{option: value})
