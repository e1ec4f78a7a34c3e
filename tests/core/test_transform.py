import itertools
import pickle

import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn

from suredenoise.core.threads import Runner
from suredenoise.transform import SlidingCosines, Transform, find_wavelet

pytestmark = pytest.mark.filterwarnings("ignore:Level value")


def pywt_removed(x, wavelet, levels, mode, removed):
    coefficients = pywt.wavedecn(x, wavelet, mode, levels)
    details = [{key: removed(band) for key, band in level.items()} for level in coefficients[1:]]
    return pywt.waverecn([0 * coefficients[0], *details], wavelet, mode)[tuple(map(slice, x.shape))]


def ours_removed(x, transform, removed, runner=Runner()):  # noqa: B008
    bands = [removed(band) for band in transform.decompose(x[None, None], runner)]
    return transform.reconstruct(bands, (1, 1, *x.shape), runner)[0, 0]


def clip(band):
    return np.clip(band, -0.7, 0.7)


@given(
    shape=st.lists(st.integers(8, 37), min_size=1, max_size=3),
    wavelet=st.sampled_from(["haar", "db2", "sym4", "bior2.2"]),
    mode=st.sampled_from(pywt.Modes.modes),
    levels=st.integers(1, 3),
)
def test_bands_and_reconstruction_equal_pywavelets(shape, wavelet, mode, levels):
    x = np.random.default_rng(0).normal(size=shape)
    transform = Transform(find_wavelet(wavelet), (levels,) * x.ndim, mode)
    expected = pywt.wavedecn(x, wavelet, mode, levels)
    found = transform.decompose(x[None, None])
    for band, values, size in zip(transform.bands, found, transform.band_sizes(x.shape), strict=True):
        np.testing.assert_allclose(values[0, 0], expected[-band.level][band.orientation], atol=1e-7)
        assert values.size == size
    np.testing.assert_allclose(
        ours_removed(x, transform, clip), pywt_removed(x, wavelet, levels, mode, clip), atol=1e-7
    )


@pytest.mark.parametrize("shape", [(300_001,), (701, 523), (101, 67, 59)])
def test_strips_on_threads_equal_the_whole(shape):
    x = np.random.default_rng(0).normal(size=shape)
    transform = Transform(find_wavelet("db2"), (2,) * x.ndim)
    expected = pywt_removed(x, "db2", 2, "symmetric", clip)
    np.testing.assert_allclose(ours_removed(x, transform, clip, Runner(2)), expected, atol=1e-12)


@pytest.mark.parametrize("shifts", [2, 3, 5, 8])
@pytest.mark.parametrize("shape", [(64,), (32, 16)])
def test_shifts_equal_cycle_spinning(shape, shifts):
    x, axes = np.random.default_rng(0).normal(size=shape), tuple(range(len(shape)))
    spun = [
        np.roll(pywt_removed(np.roll(x, by, axes), "db2", 3, "periodization", clip), np.negative(by), axes)
        for by in itertools.product(range(shifts), repeat=x.ndim)
    ]
    transform = Transform(find_wavelet("db2"), (3,) * x.ndim, "periodization", shifts)
    np.testing.assert_allclose(ours_removed(x, transform, clip), np.mean(spun, axis=0), atol=1e-12)


@pytest.mark.parametrize("length", [201, 256])
def test_every_shift_is_shift_invariant_without_wrapping(length):
    x = np.random.default_rng(0).normal(size=length)
    transform = Transform(find_wavelet("db2"), (3,), shifts=8)
    whole = ours_removed(x, transform, clip)
    np.testing.assert_allclose(ours_removed(x[3:], transform, clip)[30:-30], whole[33:-30], atol=1e-12)
    x[-20:] += 1000
    np.testing.assert_array_equal(ours_removed(x, transform, clip)[:100], whole[:100])


def test_band_levels_of_a_biorthogonal_wavelet_equal_simulation():
    transform = Transform(find_wavelet("bior2.2"), (2, 2), "periodization")
    bands = transform.decompose(np.random.default_rng(0).normal(size=(1, 1, 512, 512)))
    np.testing.assert_allclose([band.std() for band in bands], transform.white_levels, rtol=0.03)


def test_a_used_wavelet_survives_pickling():
    wavelet = find_wavelet("sym4")
    assert pickle.loads(pickle.dumps(wavelet)).native.dec_lo == wavelet.native.dec_lo


@pytest.mark.parametrize(("sides", "steps"), [((8,), (2,)), ((4, 8), (1, 4)), ((2, 4, 4), (1, 2, 2))])
def test_sliding_cosines_equal_the_dct_of_each_window_and_invert(sides, steps):
    transform = SlidingCosines(sides, steps)
    x = np.random.default_rng(0).normal(size=(2, *[24] * len(sides)))
    coefficients = transform.analyse(x)
    second = tuple(slice(step, step + side) for side, step in zip(sides, steps, strict=True))
    index = tuple(slice(None) if axis in transform.frequency_axes else 1 for axis in range(coefficients.ndim))
    np.testing.assert_allclose(
        np.moveaxis(coefficients[index], 0, -1), dctn(x[1][second], norm="ortho"), atol=1e-12
    )
    inner = x[:, *(slice(margin, -margin) for margin in transform.margins)]
    np.testing.assert_allclose(transform.synthesise(coefficients), inner, atol=1e-12)
