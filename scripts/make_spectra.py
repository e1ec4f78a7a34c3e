"""Regenerate the folder spectra/: made-up mixtures of three compounds, with noise of sigma 12."""

from pathlib import Path

import numpy as np

SHIFTS = np.arange(400, 1800, 2)
# Each line's position, half width and height.
COMPOUNDS = (
    ((520, 6, 150), (1002, 4, 320), (1032, 6, 110), (1604, 8, 130)),
    ((668, 9, 120), (884, 7, 260), (1094, 12, 90), (1454, 14, 140)),
    ((742, 5, 90), (1126, 8, 170), (1340, 22, 120), (1660, 16, 190)),
)


def spectra(count=24):
    """The clean spectra and the noisy ones, in rows. The seventh has an impurity that no other has."""
    rng = np.random.default_rng(0)
    pure = [sum(height / (1 + ((SHIFTS - at) / width) ** 2) for at, width, height in c) for c in COMPOUNDS]
    clean = rng.dirichlet([2, 2, 2], count) @ pure + 200 * np.exp(-SHIFTS / 1500)
    clean[6] += 120 * np.exp(-(((SHIFTS - 1230) / 6) ** 2))
    return clean, rng.normal(clean, 12)


if __name__ == "__main__":
    folder = Path(__file__).parent.parent / "spectra"
    folder.mkdir(exist_ok=True)
    for number, counts in enumerate(spectra()[1], 1):
        table = np.column_stack([SHIFTS, counts])
        np.savetxt(folder / f"sample-{number:02}.csv", table, "%d,%.1f", header="shift,counts", comments="")
