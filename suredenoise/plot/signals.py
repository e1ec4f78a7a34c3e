"""Panels that show a signal: one version over another, a zoom, and their spectra."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter

from suredenoise.core.arrays import Array, energy
from suredenoise.plot.labels import Labels
from suredenoise.plot.style import ORANGE, SPIKE, style
from suredenoise.plot.view import busiest, real

INPUT = "#aab1b9"
_WIDTH = 0.9
"""Of every line. A thicker one would make the same data look noisier."""
_MOST_POINTS = 4096
_MOST_ZOOMED = 200
_LEAST_ZOOMED = 24
_SEGMENT_LENGTHS = 128, 4096
_MOST_SEGMENTS = 256

Version = tuple[Array, str]
"""A signal's values, and the colour to draw them in."""


def key(colour: str) -> Line2D:
    return Line2D([], [], color=colour, linewidth=2)


def draw_signals(axes: Axes, versions: Sequence[Version], labels: Labels, span: slice = slice(None)) -> None:
    """Each over the one before. A long signal keeps its peaks, as the least and greatest of each run."""
    length = len(versions[0][0])
    positions = (np.arange(length) if labels.positions is None else labels.positions)[span]
    starts = np.linspace(0, len(positions), _MOST_POINTS // 2, endpoint=False).astype(np.intp)
    is_long = len(positions) > _MOST_POINTS
    for values, colour in versions:
        shown = real(values[span])
        if is_long:
            shown = np.column_stack(
                [np.fmin.reduceat(shown, starts), np.fmax.reduceat(shown, starts)]
            ).ravel()
        at = positions[starts].repeat(2) if is_long else positions
        axes.plot(at, shown, color=colour, linewidth=_WIDTH, marker="." if len(shown) < 30 else "")
    axes.margins(x=0.01)
    axes.xaxis.set_inverted(bool(positions[0] > positions[-1]))  # as infrared spectra are written and read
    if positions.dtype.kind == "M":
        axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))  # type: ignore[no-untyped-call]
    else:
        axes.locator_params(axis="x", nbins="auto" if span == slice(None) else 5)


def zoom_of(denoised: Array) -> slice:
    return busiest(denoised, [min(max(len(denoised) // 6, _LEAST_ZOOMED), _MOST_ZOOMED)])[0]


def mark_zoom(axes: Axes, zoom: slice, labels: Labels) -> None:
    ends = [zoom.start, zoom.stop - 1]
    start, stop = ends if labels.positions is None else labels.positions[ends]
    axes.axvspan(start, stop, facecolor=(ORANGE, 0.14), edgecolor=(ORANGE, 0.7), linewidth=0.8, zorder=3)


def mark_spikes(axes: Axes, values: Array, at: Array, labels: Labels) -> Line2D:
    return axes.plot(at if labels.positions is None else labels.positions[at], real(values[at]), **SPIKE)[0]


def draw_spectra(axes: Axes, versions: Sequence[Version], labels: Labels) -> None:
    rate, unit = labels.frequency()
    spectra = [(*amplitude_spectrum(values), colour) for values, colour in versions]
    for frequencies, amplitudes, colour in spectra:
        axes.plot(rate * frequencies, amplitudes, color=colour, linewidth=_WIDTH)
    if (first := spectra[0][1]).size and first.min() > 0:
        axes.loglog()
        axes.set_ylim(bottom=max(axes.get_ylim()[0], first.min() / 300))
        axes.xaxis.set_minor_formatter(NullFormatter())
    style(axes, "Spectrum", unit)


def amplitude_spectrum(values: Array) -> tuple[Array, Array]:
    """Cycles per sample, and Welch's estimate at each, scaled so that white noise reads as its sigma."""
    at, present = np.arange(len(values)), np.isfinite(values)
    if present.sum() < 4:
        return np.empty(0), np.empty(0)
    filled = values if present.all() else np.interp(at, at[present], values[present])
    length = min(int(np.clip(len(values) // 8, *_SEGMENT_LENGTHS)), len(values))
    count = min(math.ceil(2 * len(values) / length) - 1, _MOST_SEGMENTS)
    segments = filled[np.linspace(0, len(values) - length, count).astype(np.intp)[:, None] + at[:length]]
    segments = segments - segments.mean(axis=1, keepdims=True)
    unit, taper = np.abs(segments).max() or 1, np.hanning(length)
    power = energy(np.fft.fft(segments / unit * taper)).mean(axis=0) / np.sum(taper**2)
    bins = np.arange(1, length // 2 + 1)
    return bins / length, unit * np.sqrt((power[bins] + power[-bins]) / 2)
