"""Noise models, and fitting them to data."""

from suredenoise.noise.estimate import KINDS, fit_noise, known_noise
from suredenoise.noise.model import NoiseModel
from suredenoise.noise.spectrum import Spectrum
from suredenoise.noise.whitened import Whitened

__all__ = ["KINDS", "NoiseModel", "Spectrum", "Whitened", "fit_noise", "known_noise"]
