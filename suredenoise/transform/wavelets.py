"""Finding a wavelet, and checking that it can denoise."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pywt

from suredenoise.core.arrays import Array

PERIODIC_MODES = ("periodization", "periodic")

# Thresholding band by band is only near the best choice while synthesis does not amplify errors.
_MOST_ERROR_GAIN = 3.0
_CHECKED_LEVELS = 5


@dataclass(frozen=True)
class Wavelet:
    """A filter bank, as plain values that can be hashed and sent to other processes."""

    name: str
    filters: tuple[tuple[float, ...], ...]
    """Analysis low and high pass, then synthesis low and high pass."""

    @property
    def taps(self) -> int:
        return len(self.filters[0])

    @cached_property
    def native(self) -> Any:
        return pywt.Wavelet(self.name, filter_bank=self.filters)

    @cached_property
    def ignores_parabolas(self) -> bool:
        """Whether it has three vanishing moments."""
        return bool(np.abs(self.filters[1] @ np.vander(np.arange(self.taps), 3)).max() < 1e-8)

    @cached_property
    def averaging(self) -> "Wavelet":
        """The bank that gives each coefficient's variance from the variances of the samples under it."""
        weights = np.square(self.filters)
        return Wavelet(self.name, tuple(map(tuple, weights / weights.sum(axis=1, keepdims=True))))

    def __hash__(self) -> int:
        return hash(self.name)  # It keys several caches in every call, and the filters are slow to hash.

    def __getstate__(self) -> dict[str, Any]:
        return {"name": self.name, "filters": self.filters}


@lru_cache(maxsize=256)
def cascade(low: tuple[float, ...], high: tuple[float, ...], depth: int) -> Array:
    """The filters from samples to coefficients, zero-padded: the identity, then each level's low and high."""
    rows = np.zeros((2 * depth + 1, (len(low) - 1) * (2**depth - 1) + 1))
    rows[0, 0] = 1
    for level in range(depth):
        step, approximation = 2**level, rows[max(2 * level - 1, 0)]
        for tap, weights in enumerate(zip(low, high, strict=True)):
            rows[2 * level + 1 : 2 * level + 3] += np.outer(weights, np.roll(approximation, tap * step))
    return rows


def find_wavelet(wavelet: Any) -> Wavelet:
    """The wavelet for a name or a `pywt.Wavelet`. One that cannot work is refused with the reason."""
    if isinstance(wavelet, str):
        return _named(wavelet)
    if not isinstance(wavelet, pywt.Wavelet):
        raise TypeError(f"wavelet must be a name such as 'sym4', or a pywt.Wavelet, not {wavelet!r}")
    return _checked(Wavelet(wavelet.name, tuple(map(tuple, wavelet.filter_bank))))


@lru_cache(maxsize=128)
def _named(name: str) -> Wavelet:
    if name.lower() not in pywt.wavelist(kind="discrete"):
        raise ValueError(
            f"unknown wavelet {name!r}: use 'auto', or a discrete PyWavelets wavelet such as "
            "'haar', 'db2', 'sym4', 'sym8', 'coif2' or 'bior4.4'"
        )
    return find_wavelet(pywt.Wavelet(name.lower()))


def _checked(wavelet: Wavelet) -> Wavelet:
    impulses = np.eye(2, 2 * wavelet.taps)
    halves = pywt.dwt(impulses, wavelet.native, "periodization")
    error = np.abs(pywt.idwt(*halves, wavelet.native, "periodization") - impulses).max()
    if error > 1e-6:
        raise ValueError(
            f"wavelet {wavelet.name!r} does not reconstruct its input (error {error:.0e}); try 'sym8'"
        )
    analysis, synthesis = (
        np.square(cascade(*pair, _CHECKED_LEVELS)).sum(axis=1)
        for pair in (wavelet.filters[:2], wavelet.filters[2:])
    )
    gain = (analysis * synthesis).max()
    if gain > _MOST_ERROR_GAIN:
        raise ValueError(
            f"wavelet {wavelet.name!r} is ill-conditioned: it amplifies the error of thresholding "
            f"{gain:.1f} times; try 'bior4.4' or 'sym4'"
        )
    return wavelet


def check_mode(mode: object) -> str:
    if not isinstance(mode, str) or mode not in pywt.Modes.modes:
        raise ValueError(f"unknown mode {mode!r}: use one of {', '.join(pywt.Modes.modes)}")
    return mode


def demo_signal(name: str, length: int) -> Array:
    """One of Donoho and Johnstone's test signals, scaled to a standard deviation of 7 as they did."""
    signal = pywt.data.demo_signal(name, length)[:length]  # some lengths come back one too long
    scaled: Array = signal * 7 / signal.std()
    return scaled
