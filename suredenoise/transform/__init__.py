"""Wavelet and local cosine transforms. Only this package imports PyWavelets."""

from suredenoise.transform.cosine import SlidingCosines, cosine_basis
from suredenoise.transform.multilevel import Band, Transform
from suredenoise.transform.wavelets import PERIODIC_MODES, Wavelet, check_mode, demo_signal, find_wavelet

__all__ = [
    "PERIODIC_MODES",
    "Band",
    "SlidingCosines",
    "Transform",
    "Wavelet",
    "check_mode",
    "cosine_basis",
    "demo_signal",
    "find_wavelet",
]
