"""What students and extenders build on: the plain SureShrink, and a rule of their own."""

import inspect
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from samples import gain, mse, noisy, photo, signal

import suredenoise as sd
from suredenoise.methods.base import HeadStart
from suredenoise.noise import Whitened

ROOT = Path(__file__).parents[2]
plain = runpy.run_path(ROOT / "scripts/plain_sureshrink.py")["sureshrink"]


@pytest.mark.parametrize(("clean", "sigma"), [(signal(length=1001), 1), (photo()[:, :125], 20)])
def test_the_plain_sureshrink_equals_the_fast_one(clean, sigma):
    observed = noisy(clean, sigma)
    fast = sd.denoise(
        observed, sd.SureShrink(guard=False), sigma=sigma, wavelet="sym4", levels=3, mode="symmetric"
    )
    np.testing.assert_allclose(plain(observed, sigma, "sym4", 3), fast, atol=1e-8)


def test_the_theory_page_shows_that_code():
    assert inspect.getsource(plain) in (ROOT / "docs/theory.md").read_text("utf-8")


class Garrote(sd.Rule, sd.Shrinker):
    def fit_band(self, z, sizes):
        return self

    def removed(self, z):
        return z * 4 / np.maximum(z**2, 4)

    def divergence(self, z):
        return np.where(z**2 > 4, 1 + 4 / np.maximum(z**2, 4), 0).reshape(len(z), -1).mean(axis=1)


def test_a_rule_of_ones_own_is_run_and_accounted_for():
    clean = photo()
    observed = noisy(clean, 20)
    row = sd.compare(observed, [Garrote(), "sureshrink"], sigma=20)["Garrote"]
    assert gain(row.result.data, observed, clean) > 3
    assert row.risk == pytest.approx(mse(row.result.data, clean), rel=0.15)


def test_a_head_start_serves_its_own_data_once_and_is_not_pickled():
    data, other = Whitened(np.zeros(3)), Whitened(np.zeros(3))
    start = HeadStart(data, "work")
    assert pickle.loads(pickle.dumps(start)).take(data) is None
    assert [start.take(other), start.take(data), start.take(data)] == [None, "work", None]
