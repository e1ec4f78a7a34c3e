"""Telling a lookup table for display from a palette of unrelated colours."""

import numpy as np

from suredenoise.core.arrays import Array

_SMOOTH_STEP = 65535 / 32


def intensity_limit(indices: Array, colormaps: Array, *, microscopy: bool, channels: bool) -> int | None:
    """The greatest valid index if indices are intensities, which can be denoised as they are."""
    colormap = colormaps[0].astype(int)
    steps = np.diff(colormap)
    if microscopy and (channels or np.abs(steps).max(axis=0).mean() < _SMOOTH_STEP):
        return int(steps.shape[1])
    # A grey ramp may fill only the start of the table.
    in_ramp = (steps[0] >= 0) & (colormap[:, 1:] == colormap[0, 1:]).all(axis=0)
    end = int(np.argmin(np.append(in_ramp, False)))
    return end if end >= max(indices.max(), 2) and (colormaps == colormaps[0]).all() else None


def look_up(indices: Array, colormaps: Array) -> Array:
    """RGB pixels, given a colour map for each page. They have 8 bits unless the colours need 16."""
    high, low = np.divmod(colormaps, 256)
    if not high.any():  # Old writers store 8-bit values as they are.
        colormaps = low.astype(np.uint8)
    elif ((low == 0) | (low == high)).all():
        colormaps = high.astype(np.uint8)
    pages = indices.reshape(len(colormaps), -1)
    colours = [colormap.T[page] for colormap, page in zip(colormaps, pages, strict=True)]
    return np.reshape(colours, (*indices.shape, 3))
