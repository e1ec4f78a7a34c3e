"""Measure the error of each method, beside scikit-image.

    python scripts/quality.py [white] [given] [real] [signals] [estimates] [peaks] --data FOLDER

The folder holds set12, bsd68, kodak12, sidd, polyu, cc15 and fmd; `signals` and `peaks` need none.
"""

from functools import cache, partial

import numpy as np
from markdown_table import table
from simulation import pairs
from skimage.io import imread
from skimage.restoration import denoise_wavelet
from table_parts import print_parts

import suredenoise as sd
from suredenoise.transform import demo_signal

SIGMAS = (15, 25, 50)
SIGNALS = ("Blocks", "Bumps", "HeaviSine", "Doppler")
RULES = [name for name in sd.METHODS if name not in ("blend", "nonlocal")]


@cache
def images(folder, pattern="*.png"):
    return [imread(path).astype(np.float32) for path in sorted(folder.glob(pattern))]


def with_noise(cleans, sigma):
    """Pairs of noisy and clean images, each seeded by its index and not clipped."""
    for index, clean in enumerate(cleans):
        yield (
            (clean + sigma * np.random.default_rng(index).standard_normal(clean.shape)).astype(np.float32),
            clean,
        )


def mse(a, b):
    return np.mean(np.square(a - b, dtype=np.float64))


def psnr(denoiser, cases):
    return f"{np.mean([10 * np.log10(255**2 / mse(denoiser(noisy), clean)) for noisy, clean in cases]):.2f}"


def peer(image):
    colour = {"channel_axis": -1, "convert2ycbcr": True} if image.ndim == 3 else {}
    # Its colour path clips to [0, 1] or [-1, 1], so it needs that scale.
    return 255 * denoise_wavelet(image / 255, **colour)


def ours(*methods):
    return {f"`{method}`": partial(sd.denoise, method=method) for method in methods}


SHIFTED = {'`sureshrink`, `shifts="all"`': partial(sd.denoise, shifts="all")}


def by_sigma(data, sets, denoisers, given):
    def cell(denoiser, name):
        calls = [(partial(denoiser, sigma=sigma) if given else denoiser, sigma) for sigma in SIGMAS]
        return " / ".join(psnr(call, with_noise(images(data / name), sigma)) for call, sigma in calls)

    rows = [
        [label, *(cell(denoiser, name.lower()) for name in sets)] for label, denoiser in denoisers.items()
    ]
    return table(["PSNR at sigma 15 / 25 / 50", *sets], rows)


def white(data):
    return by_sigma(data, ["Set12", "BSD68", "kodak12"], {"scikit-image": peer} | ours(*RULES), given=False)


def given(data):
    return by_sigma(
        data, ["Set12", "BSD68"], ours("sureshrink") | SHIFTED | ours("blend", "nonlocal"), given=True
    )


def real(data):
    denoisers = {"The noisy input": np.copy, "scikit-image": peer} | ours("sureshrink", "james-stein")
    denoisers |= SHIFTED | ours("blend", "nonlocal")
    sets = [pairs.paths(data, name) for name in pairs.SETS]

    def scores(denoiser, files):
        shots = ((pairs.read(shot).astype(np.float32), pairs.read(truth)) for shot, truth, _ in files)
        return np.array([10 * np.log10(255**2 / mse(denoiser(x).clip(0, 255), y)) for x, y in shots])

    found = {label: [scores(denoiser, files) for files in sets] for label, denoiser in denoisers.items()}
    rows = [[label, *(f"{each.mean():.2f}" for each in by_set)] for label, by_set in found.items()]
    gains = [
        after - before for before, after in zip(found["The noisy input"], found["`sureshrink`"], strict=True)
    ]
    for label, is_fitted in (("fitted", True), ("held-out", False)):
        halves = (
            gain[[pair[2] == is_fitted for pair in files]] for gain, files in zip(gains, sets, strict=True)
        )
        rows.append([f"Gain of `sureshrink`, {label} half", *(f"{half.mean():.2f}" for half in halves)])
    return table(["PSNR", "sidd (phones)", "polyu (JPEGs)", "cc15 (cameras)", "fmd (microscopes)"], rows)


def draws(name, count=50):
    clean = np.tile(demo_signal(name, 2048), (count, 1))
    return clean + np.random.default_rng(0).standard_normal(clean.shape), clean


def signals(_data):
    denoisers = {"scikit-image": lambda rows, **_: np.array([denoise_wavelet(row) for row in rows])}
    denoisers |= ours(*RULES) | SHIFTED | ours("blend")
    rows = [
        [
            label,
            *(f"{mse(denoiser(noisy, sigma=1, axes=-1), clean):.3f}" for noisy, clean in map(draws, SIGNALS)),
        ]
        for label, denoiser in denoisers.items()
    ]
    return table(["Mean squared error", *SIGNALS], rows)


def estimates(data):
    def checked(cases, blind, **options):
        """For each case: the error of `risk` in dB, whether the interval holds, and its wider half in dB."""
        for noisy, clean, sigma in cases:
            result = sd.analyze(noisy, sigma=None if blind else sigma, **options)
            error, (low, high) = mse(result.data, clean), result.risk_interval
            half = max(high / result.risk, result.risk / max(low, 1e-9))
            yield abs(10 * np.log10(result.risk / error)), low <= error <= high, 10 * np.log10(half)

    photos = [(*pair, 25) for pair in with_noise(images(data / "set12"), 25)]
    lines = [(*pair, 1) for name in SIGNALS for pair in zip(*draws(name, 25), strict=True)]
    calls = {f"`{name}`": {"method": name} for name in sd.METHODS} | dict.fromkeys(SHIFTED, {"shifts": "all"})  # noqa: RUF024
    rows = []
    for label, options in calls.items():
        known, blind = (np.array(list(checked(photos, blind, **options))) for blind in (False, True))
        row = [label, f"{known[:, 0].mean():.2f} dB", f"±{known[7:, 2].max():.2f} dB"]
        row += [f"{blind[:, 0].mean():.2f} dB", f"{known[:, 1].mean():.0%} / {blind[:, 1].mean():.0%}"]
        held = (
            []
            if "nonlocal" in label
            else [np.mean(list(checked(lines, b, **options)), 0)[1] for b in (False, True)]
        )
        rows.append([*row, " / ".join(f"{share:.0%}" for share in held) or "–"])
    header = [
        "Error of `risk`",
        "Interval at 512²",
        "Error, blind",
        "Held, images (given / blind)",
        "Held, signals",
    ]
    return table(["Method", *header], rows)


def peaks(_data):
    """Gaussian lines ten times as high as the noise."""
    position, centres, widths = np.arange(4096), np.arange(200, 4000, 251), (3, 8, 25)

    def height(denoiser, width):
        clean = 10 * np.exp(-4 * np.log(2) * ((position[:, None] - centres) / width) ** 2).sum(axis=1)
        noisy = clean + np.random.default_rng(0).standard_normal((40, len(clean)))
        return f"{denoiser(noisy, sigma=1, axes=-1)[:, centres].mean() / 10:.0%}"

    denoisers = ours("universal", "sureshrink", "james-stein", "ebayes", "blend")
    rows = [[label, *(height(denoiser, width) for width in widths)] for label, denoiser in denoisers.items()]
    return table(["Height kept", *(f"{width} samples wide" for width in widths)], rows)


PARTS = {part.__name__: part for part in (white, given, real, signals, estimates, peaks)}

if __name__ == "__main__":
    print_parts(PARTS, __doc__)
