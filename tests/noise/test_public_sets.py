"""The noise models on public benchmark images."""

import imagecodecs
import numpy as np
import pytest
from noise.scenes import normal

import suredenoise as sd


def read(paths):
    return [imagecodecs.imread(path).astype(np.float32) for path in sorted(paths)]


def psnr(image, clean):
    return 10 * np.log10(255**2 / np.mean((image - clean) ** 2))


@pytest.mark.parametrize(
    ("noisy", "clean", "least"),
    [("cc15/*_real.png", "cc15/*_mean.png", 35.4), ("fmd/raw/*", "fmd/gt/*", 33.3)],
)
def test_real_noise(data_dir, noisy, clean, least):
    pairs = zip(read(data_dir.glob(noisy)), read(data_dir.glob(clean)), strict=True)
    assert np.mean([psnr(sd.denoise(shot), mean) for shot, mean in pairs]) > least


@pytest.mark.parametrize(("sigma", "most"), [(5, 0.04), (15, 0.02)])
def test_white_noise_on_textured_photos(data_dir, sigma, most):
    errors, held = [], []
    for index, clean in enumerate(read(data_dir.glob("bsd68/*.png"))):
        result = sd.analyze(clean + sigma * normal(clean.shape, index))
        low, high = result.risk_interval
        errors.append(abs(result.noise.sigma / sigma - 1))
        held.append(low < np.mean((result.data - clean) ** 2) < high)
    assert np.mean(errors) < most
    assert np.mean(held) > 0.85


def test_clean_photographs(data_dir):
    assert min(psnr(sd.denoise(clean), clean) for clean in read(data_dir.glob("kodak12/*.png"))) > 40
