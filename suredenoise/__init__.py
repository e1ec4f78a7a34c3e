"""Wavelet denoising of signals and images that reports how much error is left."""

import lazy_loader

# Names load on first use, so that the command starts fast. `__init__.pyi` lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"
