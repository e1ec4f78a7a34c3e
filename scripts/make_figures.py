"""Regenerate every sample and figure in images/. The crops include BM3D if the bm3d package is installed."""

import importlib.util
from pathlib import Path

import numpy as np
from benchmark import SIGMA, bm3d_peer, noisy, seconds, shown
from matplotlib.figure import Figure
from PIL import Image
from quality import mse, peer
from skimage import color, data
from theory_figures import risk_figure, shrinkage_figure

import suredenoise as sd

IMAGES = Path(__file__).parent.parent / "images"


def psnr(image, clean):
    return f"{10 * np.log10(255**2 / mse(image, clean)):.1f} dB"


def picture_grid(rows, inches):
    """Rows of (title, grey image)."""
    lines = len(rows[0][0][0].splitlines())
    figure = Figure((inches * len(rows[0]), (inches + 0.24 * lines) * len(rows)), layout="constrained")
    for panels, row in zip(figure.subplots(len(rows), len(rows[0]), squeeze=False), rows, strict=True):
        for axes, (title, image) in zip(panels, row, strict=True):
            axes.imshow(image, cmap="gray", vmin=0, vmax=255)
            axes.set_title(title, fontsize=11)
            axes.set_axis_off()
    return figure


def before_and_after():
    clean = data.camera().astype(np.float32)
    observed = noisy(clean, "uint8", 15)
    images = {
        "Noisy": observed,
        "sureshrink (the default)": sd.denoise(observed),
        "nonlocal": sd.denoise(observed, "nonlocal"),
    }
    return picture_grid(
        [[(f"{name}: {psnr(x, clean)}", x[60:316, 130:386]) for name, x in images.items()]], 3.2
    )


def crops():
    denoisers = {"scikit-image": peer}
    denoisers |= {
        name: lambda x, name=name: sd.denoise(x, name) for name in ("sureshrink", "blend", "nonlocal")
    }
    if importlib.util.find_spec("bm3d"):
        denoisers["BM3D"] = bm3d_peer
    rows = []
    for clean, window in [
        (255 * color.rgb2gray(data.astronaut()), np.s_[60:200, 155:295]),
        (data.brick(), np.s_[:140, :140]),
    ]:
        observed = noisy(clean.astype(np.float32))
        rows.append([(f"Noisy, sigma {SIGMA}\n{psnr(observed, clean)}", observed[window])])
        for name, denoiser in denoisers.items():
            (taken,), image = seconds(lambda: denoiser(observed), budget=0.5, least=1), denoiser(observed)  # noqa: B023
            rows[-1].append((f"{name}\n{psnr(image, clean)}, {shown(taken)}", image[window]))
    return picture_grid(rows, 2)


FIGURES = {
    "before-after": before_and_after,
    "crops": crops,
    "compare": lambda: sd.compare_signals().plot(),
    "james-stein-risk": risk_figure,
    "james-stein-draw": shrinkage_figure,
}

if __name__ == "__main__":
    Image.fromarray(noisy(data.camera(), "uint8", 15)).save(IMAGES / "camera-noisy.png")
    Image.fromarray(noisy(data.astronaut()[:256, 96:352], "uint8", 15)).save(IMAGES / "astronaut-noisy.png")
    for name, draw in FIGURES.items():
        path = IMAGES / f"{name}.png"
        draw().savefig(path)
        with Image.open(path) as image:  # a palette makes the file a third of the size
            small = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
        small.save(path, optimize=True)
        print(path.name)
