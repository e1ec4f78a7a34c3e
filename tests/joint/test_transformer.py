import subprocess
import sys

import numpy as np
import pytest
from samples import lines, mixtures, mse, noisy
from sklearn.utils.estimator_checks import parametrize_with_checks

import suredenoise as sd


@parametrize_with_checks([sd.Denoiser(), sd.Denoiser("best", joint=True)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("options", [{}, {"joint": True}, {"method": "best", "wavelet": "auto"}])
def test_no_row_depends_on_the_rows_given_with_it(options):
    observed = noisy(mixtures(60, 512), 1)
    observed[55, 100:104] += 12
    observed[56, 200:260] = np.nan
    denoiser = sd.Denoiser(**options).fit(observed[:50])
    alone = [denoiser.transform(row[None])[0] for row in observed[50:]]
    np.testing.assert_allclose(denoiser.transform(observed[50:]), alone, atol=1e-6)


@pytest.mark.parametrize("kind", ["white", "levels", "counts"])
def test_new_rows_gain_from_what_the_training_rows_share(kind):
    clean, rng = mixtures(150) + 3, np.random.default_rng(0)
    levels = rng.uniform(0.3, 2, (150, 1)) if kind == "levels" else 1
    observed = rng.poisson(clean).astype(float) if kind == "counts" else rng.normal(clean, levels)
    observed[120, 300:400] = np.nan
    denoiser = sd.Denoiser(joint=True).fit(observed[:100])
    denoised, known = denoiser.transform(observed[100:]), np.isfinite(observed[100:])
    np.testing.assert_array_equal(np.isfinite(denoised), known)
    assert mse(denoised[known], clean[100:][known]) < mse(observed[:100], clean[:100]) / 20
    assert 3 <= len(denoiser.components_) <= 4


def test_a_new_row_keeps_what_the_training_rows_lack():
    denoiser, novel = sd.Denoiser(joint=True).fit(noisy(mixtures(), 1)), lines(5, 3, seed=4) + mixtures(5)
    observed = noisy(novel, 1, seed=2)
    assert mse(denoiser.transform(observed), novel) < mse(sd.denoise(observed, axes=1, sigma=1), novel)


def test_without_scikit_learn_the_package_loads_and_says_what_is_needed():
    code = "import sys; sys.modules['sklearn'] = None; from suredenoise import *; Denoiser()"
    assert (
        "pip install scikit-learn"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
