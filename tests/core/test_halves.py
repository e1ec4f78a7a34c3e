import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

from suredenoise.transform import find_wavelet
from suredenoise.transform.halves import halves


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float64", 1e-13)])
@given(
    name=st.sampled_from(["haar", "db2", "sym8", "coif3", "bior4.4"]),
    length=st.integers(2, 70),
    transposed=st.booleans(),
)
def test_the_fast_route_gives_the_bands_of_pywavelets(dtype, tolerance, name, length, transposed):
    x = np.random.default_rng(length).standard_normal((3, length)).astype(dtype)
    x = np.asfortranarray(x) if transposed else x
    bands = halves(x, find_wavelet(name), "symmetric", item_size=10**6)
    np.testing.assert_allclose(bands, pywt.dwt(x, name), atol=tolerance, strict=True)
