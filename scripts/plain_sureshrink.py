"""SureShrink in plain PyWavelets and NumPy, to read beside docs/theory.md. `sd.denoise` does the same."""

import numpy as np
import pywt


def sureshrink(x, sigma, wavelet="sym8", levels=4):
    approximation, *details = pywt.wavedecn(x / sigma, wavelet, level=levels)
    for bands in details:
        for name, z in bands.items():
            n = z.size
            t = np.sort(np.append(0, abs(z)))  # the least SURE lies at 0 or at a magnitude
            below = np.arange(n + 1)
            sure = n - 2 * below + np.cumsum(t**2) + (n - below) * t**2
            best = t[sure[t <= np.sqrt(2 * np.log(n))].argmin()]
            bands[name] = z - z.clip(-best, best)
    return sigma * pywt.waverecn([approximation, *details], wavelet)[tuple(map(slice, x.shape))]


if __name__ == "__main__":
    clean = 20 * pywt.data.demo_signal("Doppler", 2048)
    noisy = np.random.default_rng(0).normal(clean)
    print(f"Mean squared error: 1 before, {np.mean((sureshrink(noisy, 1) - clean) ** 2):.3f} after")
