"""Zarr 2 and 3: arrays, groups, and OME-Zarr images."""

from suredenoise.io.npy import TYPES, arrange
from suredenoise.io.zarr.reader import read
from suredenoise.io.zarr.writer import write

__all__ = ["TYPES", "arrange", "read", "write"]
