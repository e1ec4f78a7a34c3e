"""Measure `despike`, Rician noise and raw mosaics, beside astroscrappy and DIPY.

    python scripts/instruments.py [pixels] [rays] [stars] [tracks] [mri] [diffusion] [mosaics] --data FOLDER

The folder holds `set12`, `kodak12`, `difficult` and `related`; `rays` and `stars` need none. `tracks` needs
astroscrappy, and `mri` and `diffusion` need DIPY.
"""

import itertools
from functools import partial

import numpy as np
import related
from markdown_table import table
from PIL import Image
from related import gain, mse
from table_parts import print_parts

import suredenoise as sd

denoise, analyze = partial(sd.denoise, workers=1), partial(sd.analyze, workers=1)


def pictures(folder, count):
    return [np.asarray(Image.open(path), np.float32) for path in sorted(folder.glob("*.png"))[:count]]


def pixels(data):
    """The loss against the same noisy image without the spikes: the mean and the worst over Set12."""
    faults = {
        "None": (0, [0]),
        "0.1% at 4095": (0.001, [4095]),
        "1% at 4095": (0.01, [4095]),
        "1% at 255": (0.01, [255]),
        "1% raised by 0 to 500": (0.01, None),
        "5% at 0 or 255": (0.05, [0, 255]),
    }
    rng, rows = np.random.default_rng(0), {label: [label] for label in faults}
    for sigma in (5, 10, 25):
        losses = {label: [] for label in faults}
        for clean in pictures(data / "set12", 12):
            noisy = rng.normal(clean, sigma).astype(np.float32)
            plain = denoise(noisy)
            for label, (share, values) in faults.items():
                wrong = (
                    rng.choice(values, clean.shape) if values else noisy + rng.uniform(0, 500, clean.shape)
                )
                spiked = np.where(rng.random(clean.shape) < share, wrong, noisy).astype(np.float32)
                losses[label].append(gain(plain, denoise(spiked, despike=True), clean))
        for label, each in losses.items():
            rows[label].append(f"{np.mean(each):.2f} ({max(each):.2f})")
    return table(["Loss in dB: mean (worst)", "Sigma 5", "Sigma 10", "Sigma 25"], list(rows.values()))


def gaussian(distance, width):
    return 2 ** -np.square(2 * distance / width)


def lorentzian(distance, width):
    return 1 / (1 + np.square(2 * distance / width))


def rays(_data):
    """Spectra of 1,024 points with 12 lines 4 wide, from 5 sigma up, and 3 rays anywhere in each."""
    rng, rows, x = np.random.default_rng(0), [], np.arange(1024)
    for shape, tallest in itertools.product((gaussian, lorentzian), (100, 1000)):
        centres = rng.uniform(10, 1014, 12)
        lines = np.geomspace(5, tallest, 12)[:, None] * shape(x - centres[:, None], 4)
        for low, high in ((10, 15), (10, 100)):
            for joint in (False, True):
                if joint:
                    at = np.tile(centres, (200, 1))
                    clean = rng.uniform(0.5, 1.5, (200, 3)).repeat(4, axis=1) @ lines
                else:
                    at = rng.uniform(10, 1014, (200, 12))
                    clean = np.geomspace(5, tallest, 12) @ shape(x - at[..., None], 4)
                spikes, items = np.zeros(clean.shape), np.arange(200)[:, None]
                starts, widths = rng.integers(0, 1021, (200, 3)), np.arange(1, 4)
                for step in range(3):
                    spikes[items, starts + step] += rng.uniform(low, high, (200, 3)) * (step < widths)
                noisy = rng.normal(clean + 50 * np.sin(x / 200)) + spikes
                found = analyze(noisy, axes=1, despike=True, joint=joint).spikes
                whole = np.all([found[items, starts + step] | (step >= widths) for step in range(3)], axis=0)
                near = items[..., None], at.round().astype(int)[..., None] + np.arange(-4, 5)
                touched = found[near].any(axis=-1)[~spikes[near].any(axis=-1)]
                is_clear = np.abs(starts[..., None] + 1 - at[:, None]).min(axis=-1) > 8
                shares = [whole.mean(), whole[is_clear].mean(), touched.mean()]
                label = (
                    f"{shape.__name__.title()} lines to {tallest}, rays of {low} to {high} sigma"
                    + ", `joint`" * joint
                )
                rows.append([label, *(f"{100 * share:.1f}" for share in shares)])
    return table(["Spectra", "% of rays found whole", "Of those off the lines", "% of lines touched"], rows)


def stars(_data):
    """961 stars 2.5 pixels wide, of 3 to 3,000 sigma, on a sky of 100 photons."""
    rng, rows = np.random.default_rng(0), []
    y, x = np.mgrid[-8:8, -8:8]
    profiles = {
        "Gaussian": gaussian,
        "Moffat": lambda r, width: (1 + 0.32 * np.square(2 * r / width)) ** -2.5,
    }
    for name, profile in profiles.items():
        shifts, heights = (
            rng.uniform(-0.5, 0.5, (2, 31, 31, 1, 1)),
            10 ** rng.uniform(1.5, 4.5, (31, 31, 1, 1)),
        )
        cells = 100 + heights * profile(np.hypot(y - shifts[0], x - shifts[1]), 2.5)
        for share in (0, 0.01):
            hot = rng.random(cells.shape) < share
            noisy = rng.poisson(cells + hot * rng.uniform(100, 2000, cells.shape))
            found = analyze(noisy.swapaxes(1, 2).reshape(496, 496), despike=True).spikes
            found, core = found.reshape(31, 16, 31, 16).swapaxes(1, 2), np.hypot(y, x) < 3
            touched = (found & ~hot)[..., core].any(axis=-1).mean()
            hits = f"{100 * found[hot].mean():.1f}" if share else ""
            rows.append([f"{name}, {share:.0%} hot pixels", f"{100 * touched:.1f}", hits])
    return table(["Stars", "% touched", "% of hot pixels found"], rows)


def tracks(data):
    from astropy.io import fits
    from astroscrappy import detect_cosmics

    frame, variance, sky = (
        fits.getdata(data / "difficult/gmos.fits", name) for name in ("SCI", "VAR", "SKYFIT")
    )
    theirs, _ = detect_cosmics(frame, invar=variance, inbkg=sky)
    ours = analyze(frame, despike=True).spikes
    counts = [theirs.sum(), ours.sum(), (theirs & ours).sum(), f"{100 * ours[theirs].mean():.1f}"]
    return table(["Pixels that astroscrappy finds", "`despike`", "Both", "% of astroscrappy's"], [counts])


def magnitudes(clean, sigma):
    real, imaginary = np.random.default_rng(0).normal(0, sigma, (2, *clean.shape))
    return np.hypot(clean + real, imaginary)


def mri(data):
    """A T1 slice scaled to 1, with Rician noise of sigma 0.08, and a crop of it that has no background."""
    from dipy.denoise.nlmeans import nlmeans

    whole, rows = np.load(data / "difficult/t1_coronal_slice.npy"), []
    denoisers = {
        "The input": lambda noisy: noisy,
        "`blend`, with `noise` left alone": partial(denoise, method="blend"),
        "DIPY's `nlmeans`, told sigma": lambda noisy: nlmeans(noisy[..., None], 0.08, rician=True)[..., 0],
    } | {
        f"`{method}`, `rician`": partial(denoise, method=method, noise="rician")
        for method in ("sureshrink", "blend", "nonlocal")
    }
    crop = whole[70:134, 85:170]
    for label, denoiser in denoisers.items():
        denoised, inner = (denoiser(magnitudes(clean, 0.08)) for clean in (whole, crop))
        scores = [-10 * np.log10(mse(*pair)) for pair in ((denoised, whole), (inner, crop))]
        floor = denoised[whole == 0] / 0.08
        rows.append([label, *(f"{x:.2f}" for x in (*scores, floor.mean(), mse(floor, 0) ** 0.5))])
    found = [sd.estimate_noise(magnitudes(clean, 0.08), "rician").sigma for clean in (whole, crop)]
    rows.append(["Sigma found", *(f"{sigma:.4f}" for sigma in found), "", ""])
    return table(["", "PSNR", "With no background", "Background's mean, sigmas", "Its rms"], rows)


def diffusion(data):
    return related.diffusion(data, noise="rician")


def mosaics(data):
    """Kodak photos behind a Bayer filter, with the gains of a raw frame, as photons with read noise."""
    rng, rows = np.random.default_rng(0), []
    phases = [np.s_[row::2, column::2] for row in (0, 1) for column in (0, 1)]
    for photons in (30, 300, 3000):
        scores = []
        for photo in pictures(data / "kodak12", 12):
            clean = np.empty(photo.shape[:2])
            for phase, colour, share in zip(phases, (0, 1, 1, 2), (0.5, 1, 1, 0.7), strict=True):
                clean[phase] = photons * share * (photo[phase][..., colour] / 255) ** 2.2
            noisy = rng.normal(rng.poisson(clean), 2)
            result = analyze(noisy)
            apart = denoise(np.stack([noisy[phase] for phase in phases]), axes=(1, 2))
            moved = max(abs(result.data[phase].mean() / noisy[phase].mean() - 1) for phase in phases)
            each = 10 * np.log10(mse(noisy, clean) / mse(apart, np.stack([clean[phase] for phase in phases])))
            scores.append([result.noise.is_mosaic, each, gain(result.data, noisy, clean), 100 * moved])
        found, each, together, moved = np.transpose(scores)
        rows.append(
            [
                photons,
                f"{found.sum():.0f}",
                f"{each.mean():.2f}",
                f"{together.mean():.2f}",
                f"{moved.max():.2f}",
            ]
        )
    header = [
        "Photons at white",
        "Found, of 12",
        "Gain of four images apart, dB",
        "Gain, dB",
        "Most that a mean moves, %",
    ]
    return table(header, rows)


PARTS = {part.__name__: part for part in (pixels, rays, stars, tracks, mri, diffusion, mosaics)}

if __name__ == "__main__":
    print_parts(PARTS, __doc__)
