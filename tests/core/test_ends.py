import numpy as np
import pytest

from suredenoise.transform import Transform, find_wavelet
from suredenoise.transform.ends import remove_kinks


@pytest.mark.parametrize("shifts", [1, 4])
@pytest.mark.parametrize("length", [16, 101, 5003])
def test_the_kinks_are_all_the_details_of_a_parabola(length, shifts):
    slopes, at = np.random.default_rng(0).normal(size=(3, 2, 2)), np.arange(length) + 0.5
    parabolas = slopes[..., :1] * at - slopes.sum(axis=-1, keepdims=True) * at**2 / (2 * length)
    transform = Transform(find_wavelet("sym8"), (3,), shifts=shifts)
    bands = transform.decompose(parabolas)
    assert max(np.abs(band).max() for band in bands) > 0.1
    remove_kinks(bands, slopes, transform, length)
    assert max(np.abs(band).max() for band in bands) < 1e-6
