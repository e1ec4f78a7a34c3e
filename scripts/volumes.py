"""Measure `nonlocal` on a volume and a movie beside the bm4d package, and the flux that each method keeps.

    python scripts/volumes.py [volumes] [stars] --data FOLDER

The folder holds related/brain.npy and related/carphone.npy; `stars` needs none. bm4d is measured if it is
installed. Its licence is non-commercial, and it is no dependency.
"""

import time
from functools import partial
from importlib.util import find_spec

import numpy as np
from markdown_table import table
from quality import mse, ours
from table_parts import print_parts

import suredenoise as sd

SIGMAS = {"brain": 15, "carphone": 20}
HEIGHTS = (2, 4, 10)


def bm4d_peer(noisy, sigma):
    import bm4d

    return bm4d.bm4d(noisy, sigma)


def volumes(data):
    """With sigma given. A gain is the input's mean squared error over the output's."""
    denoisers = {
        label: partial(denoiser, axes=(0, 1, 2))
        for label, denoiser in ours("sureshrink", "blend", "nonlocal").items()
    }
    denoisers["`nonlocal`, plane by plane"] = partial(sd.denoise, method="nonlocal", axes=(1, 2))
    if find_spec("bm4d"):
        denoisers["`bm4d`"] = bm4d_peer

    def cells(denoiser, name):
        clean, sigma = np.load(data / "related" / f"{name}.npy").astype(float), SIGMAS[name]
        noisy = clean + sigma * np.random.default_rng(0).standard_normal(clean.shape)
        denoiser(noisy[:16, :16, :16], sigma=sigma)  # Imports and compiling are not timed.
        wall, processor = time.perf_counter(), time.process_time()
        result = denoiser(noisy, sigma=sigma)
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
        return (
            f"{10 * np.log10(mse(noisy, clean) / mse(result, clean)):.2f} dB",
            f"{wall:.2f} / {processor:.2f}",
        )

    rows = [
        [label, *(cell for name in SIGMAS for cell in cells(denoiser, name))]
        for label, denoiser in denoisers.items()
    ]
    header = [
        title
        for name, sigma in SIGMAS.items()
        for title in (f"Gain on {name}, sigma {sigma}", "Seconds, wall / processor")
    ]
    return table(["Method", *header], rows)


def stars(_data):
    """Gaussian stars 3 pixels wide at half height, summed within 5 pixels, above the result's own sky."""
    spacing, count = 32, 20
    places = np.random.default_rng(0).uniform(12, 20, (2, count, 1, count, 1))
    within = np.indices((count, spacing, count, spacing))[1::2]
    distances = np.hypot(*(within - places)).reshape(count * spacing, -1)
    aperture, sky = distances <= 5, distances > 10

    def flux(denoiser, height):
        clean = height * 0.5 ** np.square(distances / 1.5)
        result = denoiser(clean + np.random.default_rng(1).standard_normal(clean.shape), sigma=1)
        return f"{(result[aperture] - result[sky].mean()).sum() / clean[aperture].sum():.0%}"

    denoisers = {"The noisy input": lambda noisy, sigma: noisy} | ours(*sd.METHODS)
    rows = [[label, *(flux(denoiser, height) for height in HEIGHTS)] for label, denoiser in denoisers.items()]
    return table(["Flux kept", *(f"Peak of {height} sigma" for height in HEIGHTS)], rows)


PARTS = {part.__name__: part for part in (volumes, stars)}

if __name__ == "__main__":
    print_parts(PARTS, __doc__)
