"""Measure `joint=True` on related items, beside PCA, Savitzky–Golay and DIPY's `mppca`.

    python scripts/related.py [related] [diffusion] [repeats] [safety] --data FOLDER

The folder holds `related`; `safety` needs none, and `diffusion` needs DIPY.
"""

import time
from functools import partial

import numpy as np
from markdown_table import table
from scipy.signal import savgol_filter
from table_parts import print_parts

import suredenoise as sd
from suredenoise.transform import demo_signal

SETS = {"coffee": (0.02, -1), "collagen": (0.02, -1), "jasper": (270, (0, 1))}


def mse(a, b):
    return np.mean(np.square(a - b, dtype=np.float64))


def gain(denoised, noisy, clean):
    return 10 * np.log10(mse(noisy, clean) / mse(denoised, clean))


def seconds(*calls, repeats=9):
    """The median processor time of each, from alternating runs."""

    def once(call):
        start = time.process_time()
        call()
        return time.process_time() - start

    return np.median([[once(call) for call in calls] for _ in range(repeats)], axis=0)


def ours(**options):
    return {
        "Apart": partial(sd.denoise, workers=1, **options),
        "`joint`": partial(sd.denoise, joint=True, workers=1, **options),
        "`joint`, `blend`": partial(sd.denoise, method="blend", joint=True, workers=1, **options),
    }


def pca(values):
    """The estimate at each rank, with the last axis as the features."""
    mean = (rows := values.reshape(-1, values.shape[-1])).mean(axis=0)
    u, s, vt = np.linalg.svd(rows - mean, full_matrices=False)
    for rank in range(min(len(s), 40)):
        yield (mean + (u[:, :rank] * s[:rank]) @ vt[:rank]).reshape(values.shape)


def savitzky_golay(values):
    return (
        savgol_filter(values, width, order) for width in (5, 7, 11, 15, 21, 31, 45, 65) for order in (2, 4)
    )


PEERS = {"Savitzky–Golay, best window": savitzky_golay, "PCA, best rank": pca}


def related(data):
    columns = []
    for name, (sigma, axes) in SETS.items():
        clean = np.load(data / "related" / f"{name}.npy").astype(float)
        noisy = clean + np.random.default_rng(0).normal(0, sigma, clean.shape)
        gains = [max(gain(each, noisy, clean) for each in peer(noisy)) for peer in PEERS.values()]
        calls = [partial(denoiser, noisy) for denoiser in ours(axes=axes).values()]
        gains += [gain(call(), noisy, clean) for call in calls]
        apart, together = seconds(*calls[:2])
        result = sd.analyze(noisy, axes=axes, joint=True)
        missed = 10 * np.log10(result.risk / mse(result.data, clean))
        columns.append(
            [*(f"{g:.2f}" for g in gains), result.components, f"{missed:+.1f}", f"{together / apart:.1f}"]
        )
    labels = [*PEERS, *ours(), "Components", "`risk` over the true error, dB", "`joint`'s time over apart's"]
    return table(["Gain in dB", *SETS], [list(map(str, row)) for row in zip(labels, *columns, strict=True)])


def diffusion(data, **options):
    """The truth is a tensor fit of a real scan, with Rician noise of sigma 20."""
    import nibabel
    from dipy.core.gradients import gradient_table
    from dipy.denoise.localpca import mppca
    from dipy.io import read_bvals_bvecs
    from dipy.reconst.dti import TensorModel

    values, vectors = read_bvals_bvecs(*(str(data / f"related/diffusion.{end}") for end in ("bval", "bvec")))
    model = TensorModel(gradients := gradient_table(values, bvecs=vectors), return_S0_hat=True)
    fit = model.fit(nibabel.load(data / "related/diffusion.nii").get_fdata())
    clean = fit.predict(gradients, S0=fit.S0_hat)
    real, imaginary = np.random.default_rng(0).normal(0, 20, (2, *clean.shape))
    noisy, rows = np.hypot(clean + real, imaginary), []
    for label, denoiser in (
        {"The input": np.copy, "DIPY's `mppca`": mppca} | ours(axes=(0, 1, 2), **options)
    ).items():
        denoised, (took,) = denoiser(noisy), seconds(partial(denoiser, noisy), repeats=3)
        errors = mse(denoised, clean) ** 0.5, mse(model.fit(denoised).fa, fit.fa) ** 0.5
        rows.append([label, f"{errors[0]:.2f}", f"{errors[1]:.4f}", f"{1000 * took:.0f}"])
    return table(["Rms error", "Signal", "Fractional anisotropy", "Milliseconds"], rows)


def repeats(data):
    """Real noise: the even repeats are scored against the mean of the odd ones, less that mean's variance."""
    import tifffile

    def error(denoised, repeats, where=...):
        odd = repeats[1::2][:, where]
        return mse(denoised[:, where], odd.mean(axis=0)) - odd.var(axis=0, ddof=1).mean() / len(odd)

    shift, *spectra = np.loadtxt(data / "related/raman_repeats.txt", skiprows=2).T
    raman, movie = np.array(spectra), tifffile.imread(data / "related/two_photon.tif").astype(float)

    def cells(spectra, movies):
        least = min(error(each, raman, shift > 600) for each in spectra)
        drop = 10 * np.log10(error(raman[::2], raman, shift > 600) / least)
        return [f"{drop:.2f}", f"{min(error(each, movie) for each in movies) ** 0.5:.0f}"]

    frames = movie[::2].reshape(len(movie[::2]), -1)
    # The mean of the repeats would win by erasing their real differences, so PCA keeps three components.
    peers = {"Savitzky–Golay, best window": savitzky_golay, "PCA, rank 3": lambda rows: list(pca(rows))[3:4]}
    rows = [
        [label, *cells(peer(raman[::2]), (each.reshape(movie[::2].shape) for each in peer(frames)))]
        for label, peer in peers.items()
    ]
    rows += [
        [label, *cells([denoiser(raman[::2], axes=-1)], [denoiser(movie[::2], axes=(1, 2))])]
        for label, denoiser in ours().items()
    ]
    return table(["Real noise", "Raman repeats, gain in dB", "Two-photon frames, rms error"], rows)


def safety(_data):
    """Unrelated items, and a peak of 10 sigma that one item of a related set has, as a mean of 8 draws."""
    rng, rows = np.random.default_rng(0), []
    apart, together, _ = ours(axes=-1).values()
    names = ("Blocks", "Bumps", "HeaviSine", "Doppler")
    for count in (8, 24, 60, 300):
        clean = np.array(
            [np.roll(demo_signal(names[at % 4], 1024), rng.integers(1024)) for at in range(count)]
        )
        noisy = rng.normal(clean)
        cost = gain(apart(noisy), noisy, clean) - gain(together(noisy), noisy, clean)
        mixes = rng.uniform(0.5, 2, (count, 2)) @ [demo_signal(name, 1024) for name in names[1:3]]
        draws = rng.normal(mixes, size=(8, *mixes.shape))
        heights, leaks = [], []
        for width in (1, 3, 8, 25):
            peak = np.zeros_like(noisy)
            peak[3] = 10 * np.exp(-4 * np.log(2) * ((np.arange(1024) - 900) / width) ** 2)
            alone, shared = (
                np.mean([(each(y + peak) - each(y))[:, 900] for y in draws], axis=0)
                for each in (apart, together)
            )
            heights.append(shared[3] / alone[3])
            leaks.append(np.abs(np.delete(shared, 3)).max())
        rows.append([str(count), f"{cost:.2f}", f"{min(heights):.2f}", f"{max(leaks):.2f}"])
    header = ["Items", "Cost if unrelated, dB", "Peak's height over apart's", "Peak in other items, sigmas"]
    return table(header, rows)


PARTS = {part.__name__: part for part in (related, diffusion, repeats, safety)}

if __name__ == "__main__":
    print_parts(PARTS, __doc__)
