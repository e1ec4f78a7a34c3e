"""Zarr 2 and 3: arrays, groups, and OME-Zarr images."""

from suredenoise.io.volumes.npy import TYPES, arrange
from suredenoise.io.volumes.zarr.reader import read
from suredenoise.io.volumes.zarr.writer import write

__all__ = ["TYPES", "arrange", "read", "write"]
