"""Floors on public sets of related items, a little under what scripts/related.py prints."""

import numpy as np
import pytest
import tifffile
from samples import gain, mse

import suredenoise as sd


@pytest.mark.parametrize(
    ("name", "sigma", "axes", "floors"),
    [
        ("coffee", 0.02, -1, (19, 20)),
        ("collagen", 0.02, -1, (10.8, 11.2)),
        ("jasper", 270, (0, 1), (14.5, 15.4)),
    ],
)
def test_gain_with_added_noise(data_dir, name, sigma, axes, floors):
    clean = np.load(data_dir / "related" / f"{name}.npy").astype(float)
    observed = clean + np.random.default_rng(0).normal(0, sigma, clean.shape)
    for method, floor in zip(("sureshrink", "blend"), floors, strict=True):
        assert gain(sd.denoise(observed, method, axes=axes, joint=True), observed, clean) > floor


def test_a_two_photon_movie_against_its_other_frames(data_dir):
    movie = tifffile.imread(data_dir / "related/two_photon.tif").astype(float)
    denoised, odd = sd.denoise(movie[::2], axes=(1, 2), joint=True), movie[1::2]
    assert mse(denoised, odd.mean(axis=0)) - odd.var(axis=0, ddof=1).mean() / len(odd) < 160**2
