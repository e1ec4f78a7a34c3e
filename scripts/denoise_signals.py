"""Denoise many signals: python scripts/denoise_signals.py [INPUT_FOLDER OUTPUT_FOLDER]"""

import sys
from pathlib import Path

import numpy as np

import suredenoise as sd

if len(sys.argv) > 1:
    # A folder of tables. Each measured column is a signal; headers and the x column stay as they are.
    source, target = map(Path, sys.argv[1:])
    for path in sorted(source.glob("*.csv")):
        record = sd.io.read(path)
        sd.io.write(
            target / path.name, record.with_data(*(sd.denoise(part.data, axes=0) for part in record.parts))
        )
        print(f"{path.name}: denoised {', '.join(record.labels)}")
else:
    # An array of 1,000 spectra, in one call. Each row gets its own noise level and thresholds.
    rng = np.random.default_rng(0)
    clean = 20 / (1 + ((np.arange(1024) - rng.uniform(100, 900, (1000, 1))) / 12) ** 2)
    noisy = clean + rng.uniform(0.5, 2, (1000, 1)) * rng.standard_normal(clean.shape)
    result = sd.analyze(noisy, axes=-1)
    before, after = np.mean((noisy - clean) ** 2), np.mean((result.data - clean) ** 2)
    print(f"Mean squared error: {before:.3f} before, {after:.3f} after")
    print(f"Noise levels found: {result.noise.sigma.min():.2f} to {result.noise.sigma.max():.2f}")
