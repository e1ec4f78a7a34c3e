import numpy as np
import pytest
import pywt
from samples import mse, noisy, signal

import suredenoise as sd
from suredenoise.methods.rules.blocks import BlockShrinker, WholeLevel
from suredenoise.methods.rules.thresholds import Soft

PERIODIC = {"sigma": 1, "wavelet": "sym8", "levels": 6, "mode": "periodization"}
SHRINKERS = {
    "soft": lambda z: Soft(np.array([1.1])),
    "disjoint": lambda z: BlockShrinker(np.array([3]), np.array([9.0]), overlap=False),
    "overlapping": lambda z: BlockShrinker(np.array([3]), np.array([9.0]), overlap=True),
    "level": lambda z: WholeLevel.fitted(z, z.size),
}


@pytest.mark.parametrize("units", [[1], [1, 1j]], ids=["real", "complex"])
@pytest.mark.parametrize("shape", [(23,), (7, 8), (4, 2, 5)])
@pytest.mark.parametrize("make", SHRINKERS.values(), ids=SHRINKERS)
def test_divergence_equals_finite_differences(make, shape, units):
    rng = np.random.default_rng(0)
    z = sum(unit * rng.normal(0, 1.6, (1, 1, *shape)) for unit in units)
    slopes = []
    for index in np.ndindex(z.shape):
        for unit in units:
            nudged = z.copy()
            nudged[index] += 1e-7 * unit
            slopes.append(1 - ((make(nudged).removed(nudged) - make(z).removed(z))[index] / unit).real / 1e-7)
    assert make(z).divergence(z)[0] == pytest.approx(np.mean(slopes), abs=1e-5)


def shrunk_by_hand(x, shrink):
    approximation, *details = pywt.wavedec(x, "sym8", "periodization", 6)
    return pywt.waverec([approximation, *map(shrink, details)], "sym8", "periodization")


def block_shrink(band, length, penalty):
    blocks = band.reshape(-1, length)
    return (blocks * np.maximum(1 - penalty / np.square(blocks).sum(axis=1, keepdims=True), 0)).ravel()


def hybrid(band):
    n = len(band)
    sparse = (band @ band - n) / n <= np.log2(n) ** 1.5 / np.sqrt(n)
    return pywt.threshold(band, np.sqrt(2 * np.log(n)) if sparse else sd.select_threshold(band))


@pytest.mark.parametrize(
    ("method", "shrink"),
    [
        (sd.SureShrink(), lambda band: pywt.threshold(band, sd.select_threshold(band))),
        (sd.SureShrink(hybrid=True), hybrid),
        (sd.Universal(), lambda band: pywt.threshold(band, np.sqrt(2 * np.log(2048)))),
        (sd.Universal(hard=True), lambda band: pywt.threshold(band, np.sqrt(2 * np.log(2048)), "hard")),
        (sd.JamesStein(block=8), lambda band: block_shrink(band, 8, 4.50524 * 8)),
        (sd.JamesStein(block="level"), lambda band: block_shrink(band, len(band), len(band) - 2)),
    ],
)
def test_methods_equal_their_textbook_forms(method, shrink):
    x = noisy(signal("Bumps"), 1)
    np.testing.assert_allclose(sd.denoise(x, method, **PERIODIC), shrunk_by_hand(x, shrink), atol=1e-8)


@pytest.mark.parametrize(
    ("name", "exact"), [("Blocks", 0.894), ("Bumps", 1.111), ("HeaviSine", 0.102), ("Doppler", 0.308)]
)
def test_universal_threshold_has_its_exact_risk(name, exact):
    clean = np.tile(signal(name), (300, 1))
    assert mse(sd.denoise(noisy(clean, 1), "universal", axes=-1, **PERIODIC), clean) == pytest.approx(
        exact, rel=0.02
    )


@pytest.mark.parametrize(
    "options",
    [PERIODIC, PERIODIC | {"shifts": "all"}, PERIODIC | {"wavelet": "bior4.4"}, {"sigma": 1}],
    ids=["orthonormal", "shifted", "biorthogonal", "symmetric"],
)
@pytest.mark.parametrize(
    "method", [sd.Universal(), sd.JamesStein(block=4), sd.JamesStein(4, 1.5, overlap=True)]
)
def test_sure_is_unbiased_at_fixed_parameters(method, options):
    clean = np.tile(signal("Bumps"), (300, 1))
    result = sd.analyze(noisy(clean, 1), method, axes=-1, **options)
    standard_error = np.sqrt(4 / clean.size)
    assert result.risk == pytest.approx(mse(result.data, clean), abs=4 * standard_error)


@pytest.mark.parametrize(
    ("method", "limits"),
    [
        ("sureshrink", [0.25, 0.27, 0.075, 0.13]),
        ("james-stein", [0.2, 0.2, 0.065, 0.08]),
        ("blend", [0.04, 0.1, 0.04, 0.05]),
    ],
)
def test_error_on_the_four_signals(method, limits):
    for name, limit in zip(["Blocks", "Bumps", "HeaviSine", "Doppler"], limits, strict=True):
        clean = np.tile(signal(name), (20, 1))
        assert mse(sd.denoise(noisy(clean, 1), method, sigma=1, axes=-1), clean) < limit


@pytest.mark.parametrize(
    "options", [{"block": 0}, {"block": 2.5}, {"penalty": 2}, {"block": 3, "penalty": -1}]
)
def test_bad_james_stein_options_are_named(options):
    with pytest.raises(ValueError, match=list(options)[-1]):
        sd.JamesStein(**options)


def test_pure_noise_seldom_keeps_a_false_spike():
    noise = np.random.default_rng(3).normal(size=(200, 1024))
    guarded, plain = (
        np.abs(sd.denoise(noise, sd.SureShrink(guard=g), axes=1, sigma=1)) for g in (True, False)
    )
    assert np.mean(guarded.max(axis=1) > 1) < 0.1 < np.mean(plain.max(axis=1) > 1)


@pytest.mark.parametrize("shifts", [1, "all"])
@pytest.mark.parametrize(
    "clean", [4 * np.arange(256.0), -900 * np.arange(999.0), 500 * np.exp(-np.arange(700) / 150)]
)
def test_steep_ends_are_no_worse_than_the_input(clean, shifts):
    observed = np.random.default_rng(0).normal(clean, size=(100, len(clean))).astype(np.float32)
    errors = np.mean((sd.denoise(observed, axes=1, sigma=1, shifts=shifts) - clean) ** 2, axis=0)
    assert max(errors[:4].max(), errors[-4:].max()) < 0.7
