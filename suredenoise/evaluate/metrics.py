"""Scoring data against a clean reference."""

import math
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array, energy
from suredenoise.core.layout import Layout

_WINDOW = 7


@dataclass(frozen=True)
class Scores:
    """Each is `None` where it is undefined."""

    mse: float | None = None
    psnr: float | None = None
    ssim: float | None = None


def default_peak(reference: Array) -> float:
    """The full scale of an 8- or 16-bit picture, the largest complex magnitude, or else the range."""
    if reference.dtype.kind == "u" and reference.dtype.itemsize <= 2:
        return float(np.iinfo(reference.dtype).max)
    present = reference[np.isfinite(reference)]
    if not present.size:
        return 0.0
    return (
        float(np.abs(present).max())
        if present.dtype.kind == "c"
        else float(present.max()) - float(present.min())
    )


def score(values: Array, reference: Array, layout: Layout, peak: float) -> Scores:
    """Scores over the samples that both arrays have."""
    present = np.isfinite(values) & np.isfinite(reference)
    if not present.any():
        return Scores()
    wide = np.result_type(values, reference, np.float64)
    values, reference = (np.where(present, each, 0).astype(wide, copy=False) for each in (values, reference))
    mse = float(energy(values - reference).sum() / np.count_nonzero(present))
    if not peak:
        return Scores(mse)
    psnr = 20 * math.log10(peak) - 10 * math.log10(mse) if mse else math.inf
    if wide.kind == "c":
        values, reference = np.abs(values), np.abs(reference)
    return Scores(mse, psnr, _similarity(values / peak, reference / peak, present, layout))


def _similarity(values: Array, reference: Array, present: Array, layout: Layout) -> float | None:
    """Mean SSIM over the windows that hold no gap and lie within one item and channel."""
    from scipy.ndimage import minimum_filter
    from skimage.metrics import structural_similarity

    window = min(_WINDOW, (min(layout.space, default=0) - 1) | 1)
    if window < 3:
        return None
    total, count = 0.0, 0
    rows = (layout.stack(each).reshape(-1, *layout.space) for each in (values, reference, present))
    for ours, theirs, known in zip(*rows, strict=True):
        _, local = structural_similarity(ours, theirs, win_size=window, data_range=1, full=True)  # type: ignore[no-untyped-call, unused-ignore]
        whole = minimum_filter(known, window, mode="constant", cval=False)
        total, count = total + local[whole].sum(), count + int(whole.sum())
    return float(total / count) if count else None
