"""Tune three denoisers without clean data, by `sd.tune` and by scikit-image's `calibrate_denoiser`.

    python scripts/tune_denoisers.py              # one sample image
    python scripts/tune_denoisers.py --data DIR   # the images in DIR/set12

Each column is the PSNR of the denoiser, run as usual, with the parameters that were picked that way.
"""

import argparse
import os
from functools import partial
from pathlib import Path

import numpy as np
from markdown_table import table
from scipy.ndimage import gaussian_filter
from skimage.data import camera
from skimage.metrics import peak_signal_noise_ratio
from skimage.restoration import calibrate_denoiser, denoise_nl_means, denoise_tv_chambolle

import suredenoise as sd

SIGMA = 25
DENOISERS = {
    "Total variation": (denoise_tv_chambolle, {"weight": [10, 14, 18, 23, 30, 40]}),
    "Non-local means": (
        partial(denoise_nl_means, patch_size=5, patch_distance=5, sigma=SIGMA),
        {"h": [9, 12, 15, 19, 24]},
    ),
    "Gaussian filter": (gaussian_filter, {"sigma": [0.6, 0.75, 0.9, 1.1, 1.4, 1.8]}),
}


def scores(denoiser, grid, clean, noisy):
    """The PSNR of the grid's best, of the pick of `sd.tune`, and of that of `calibrate_denoiser`."""
    tuning = sd.tune(denoiser, noisy, grid, sigma=SIGMA)
    _, (tried, losses) = calibrate_denoiser(noisy, denoiser, grid, extra_output=True)
    psnrs = [peak_signal_noise_ratio(clean, denoiser(noisy, **params), data_range=255) for params in tried]
    return max(psnrs), psnrs[tried.index(tuning.params)], psnrs[np.argmin(losses)]


def tuning_table(data=None):
    """A Markdown table of mean PSNR: over Set12 in the folder `data`, or on a sample image."""
    if data is None:
        images = [camera()[64:320, 128:384]]
    else:
        images = [sd.io.read(path).data for path in sorted(Path(data, "set12").glob("*.png"))]
    if not images:
        raise FileNotFoundError(f"there is no PNG image in {Path(data, 'set12')}")
    pairs = [
        (image.astype(float), image + np.random.default_rng(seed).normal(0, SIGMA, image.shape))
        for seed, image in enumerate(images)
    ]
    rows = []
    for name, (denoiser, grid) in DENOISERS.items():
        means = np.mean([scores(denoiser, grid, *pair) for pair in pairs], axis=0)
        rows.append([name, *(f"{mean:.2f}" for mean in means)])
    return table(["Denoiser", "Best in the grid", "`sd.tune`", "`calibrate_denoiser`"], rows)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", default=os.environ.get("SUREDENOISE_DATA") or None, help="holds set12/")
    try:
        print(tuning_table(parser.parse_args().data))
    except FileNotFoundError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
