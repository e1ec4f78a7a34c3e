import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

from suredenoise.transform import Transform, find_wavelet, level
from suredenoise.transform.halves import merge, split


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float64", 1e-13)])
@given(
    name=st.sampled_from(["haar", "db2", "sym8", "coif3", "db20", "bior4.4"]),
    mode=st.sampled_from(["symmetric", "symmetric", "periodization", "zero"]),
    shape=st.tuples(st.integers(1, 3), st.integers(1, 20), st.integers(1, 70)),
    axis=st.sampled_from([-1, -2]),
    transposed=st.booleans(),
)
def test_both_directions_agree_with_pywavelets(dtype, tolerance, name, mode, shape, axis, transposed):
    x = np.random.default_rng(shape).standard_normal(shape).astype(dtype)
    x = np.asfortranarray(x) if transposed else x
    both = split(x, axis, find_wavelet(name), mode)
    halves = [both.take(range(start, both.shape[axis], 2), axis) for start in (0, 1)]
    np.testing.assert_allclose(halves, pywt.dwt(x, name, mode, axis), atol=tolerance, strict=True)
    merged = merge(both, axis, find_wavelet(name), mode)
    np.testing.assert_allclose(merged, pywt.idwt(*halves, name, mode, axis), atol=tolerance, strict=True)


@pytest.mark.parametrize("mode", ["symmetric", "zero"])
@pytest.mark.parametrize("shape", [(5001,), (131, 750), (41, 50, 333)])
def test_patches_leave_no_seams(monkeypatch, shape, mode):
    x = np.random.default_rng(0).standard_normal((2, 1, *shape))
    transform = Transform(find_wavelet("db3"), (2,) * len(shape), mode)
    results = []
    for most in (2**30, 2**12):
        monkeypatch.setattr(level, "_WHOLE_BYTES", most)
        bands = transform.decompose(x)
        results.append([*bands, transform.reconstruct(bands, x.shape)])
    for whole, patched in zip(*results, strict=True):
        np.testing.assert_allclose(patched, whole, atol=1e-12)
