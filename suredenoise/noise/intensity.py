"""Fitting the noise's variance against intensity, on blocks whose spectrum has the noise's shape.

The shape of a block's spectrum is independent of its energy, so picking by shape favours no level of noise.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from suredenoise.core.arrays import Array, Shape
from suredenoise.noise.blocks import Blocks, averaging, dot, indices, masked_mean, masked_quantile
from suredenoise.noise.curves import Curve, PhotonCurve, ToneCurve
from suredenoise.noise.spectrogram import chi_squared_quantile
from suredenoise.noise.spectrum import hats

_CLEAR = 4.5
"""Standard errors by which the variance must change with intensity."""
_LEAST_SPREAD = 0.12
"""The relative spread of the variance over the data, below which stabilising gains nothing."""
_WHITE_SPREAD = 0.2
_CORRELATED_SPREAD = 0.25
"""The spread of log variance over intensities that texture alone can seem to give."""
_LEAST_FLAT = 0.12
"""The share of a bin's blocks that must be flat. Pure noise gives about 0.7."""
_MOSTLY_FLAT = 0.45
_LOW = 0.15
"""The quantile of a bin's energies that is taken for correlated noise."""
_KNOTS = 33
_BINS = 12


@lru_cache
def _thirds(sides: Shape, is_fine: bool) -> tuple[Array, list[int]]:
    """Means over low, middle and high frequencies, or over three parts of the high, and how many each has."""
    order = indices(sides).sum(axis=0)
    least, *edges = np.array([0.4, 0.55, 0.7] if is_fine else [0, 0.33, 0.55]) * order.max()
    groups = (np.searchsorted(edges, order) == np.arange(3)[:, None]) & (order >= max(least, 2))
    return averaging(groups), groups.sum(axis=1).tolist()


@dataclass(frozen=True)
class Scatter:
    """Each block's intensity and energy, of shape ``(rows, blocks)``."""

    intensity: Array
    energy: Array
    live: Array
    flat: Array
    """The blocks that hold only noise, as far as their shape tells."""
    dof: int
    is_white: bool

    @staticmethod
    def of(blocks: Blocks, shape: Array | None = None, *, is_fine: bool = False) -> "Scatter":
        """`shape` is the noise's relative power at each frequency, if it is not white.

        With `is_fine`, the lower frequencies are ignored.
        """
        groups, (lows, middles, highs) = _thirds(blocks.sides, is_fine)
        low, middle, high = blocks.energies(groups, shape)
        upper = (middle * middles + high * highs) / (middles + highs)
        flat = blocks.live & (low < upper * (1 + (2 / max(lows, 1) + 2 / highs) ** 0.5))
        flat &= middle < high * (1 + (2 / max(middles, 1) + 2 / highs) ** 0.5)
        if shape is not None:
            # Fine texture can be whiter than correlated noise.
            flat &= (high < 1.4 * middle) & (upper < 1.7 * low)
            # Texture can also have the shape of the noise, and is weakest against it at high frequencies.
            return Scatter(blocks.mean, upper, blocks.live, flat, middles + highs, False)
        dof = lows + middles + highs
        return Scatter(blocks.mean, upper + (low - upper) * (lows / dof), blocks.live, flat, dof, True)

    def __getitem__(self, rows: Array | slice) -> "Scatter":
        parts = (self.intensity[rows], self.energy[rows], self.live[rows], self.flat[rows])
        return Scatter(*parts, self.dof, self.is_white)

    @property
    def chance(self) -> float:
        """The relative standard deviation of a block's energy."""
        return float((2 / self.dof) ** 0.5)


def may_vary(
    intensity: Array, energy: Array, flat: Array, dof: int, level: Array, spread: float = _LEAST_SPREAD
) -> Array:
    """A quick test, for each row, of whether the `flat` blocks' energy may follow their intensity.

    `level` is the row's white floor, and positive. `spread` is the least relative spread that counts.
    """
    weights = flat.astype(np.float64)
    count = np.maximum(dot(weights, weights), 1)
    centred = intensity - (dot(intensity, weights) / count)[:, None]
    centred *= weights
    # A bounded measure of energy, so that a few edges cannot decide. It moves by a quarter of the log energy.
    along = 4.5 * dot(energy / (energy + level[:, None]), centred)
    least = np.maximum(_CLEAR**2 * 2 / dof, spread**2 * count)
    varies: Array = along * along > least * dot(centred, centred)
    return varies


@dataclass(frozen=True)
class Lines:
    """For each row, the variance at the least and at the greatest intensity."""

    span: Array
    ends: Array
    error: Array
    """The standard error of the difference between the ends."""

    @property
    def rise(self) -> Array:
        rise: Array = self.ends[:, 1] - self.ends[:, 0]
        return rise

    def curve(self, row: int) -> PhotonCurve | None:
        (low, high), (dark, bright) = self.span[row].tolist(), self.ends[row].tolist()
        if high <= low or bright <= 1.01 * dark:
            return None
        gain = (bright - dark) / (high - low)
        return PhotonCurve(gain, dark - gain * low, (low, high))


def _span(scatter: Scatter) -> Array:
    low = np.where(scatter.live, scatter.intensity, np.inf).min(axis=1)
    high = np.where(scatter.live, scatter.intensity, -np.inf).max(axis=1)
    return np.where(scatter.live.any(axis=1, keepdims=True), np.stack([low, high], axis=1), 0)


def fit_lines(scatter: Scatter) -> Lines:
    """Gamma regression of the flat blocks' energy on intensity, which drops those far above the line."""
    span = _span(scatter)
    width = np.diff(span)
    place = ((scatter.intensity - span[:, :1]) / np.where(width > 0, width, 1)).clip(0, 1)
    unit = masked_quantile(scatter.energy, scatter.flat, 0.5)[:, None]
    energy = np.minimum(scatter.energy / np.where(unit > 0, unit, np.inf), 1e12)
    fitted, kept = np.ones_like(energy), scatter.flat
    for round_ in range(8):
        weight = kept / fitted**2
        total = np.maximum(weight.sum(axis=1), 1e-30)
        middle, level = ((weight * each).sum(axis=1) / total for each in (place, energy))
        offset = place - middle[:, None]
        leverage = np.maximum((weight * offset**2).sum(axis=1), 1e-30)
        slope = (weight * offset * energy).sum(axis=1) / leverage
        ends = level[:, None] + slope[:, None] * (np.arange(2) - middle[:, None])
        ends = np.maximum(ends, 0.02 * np.minimum(level, 1)[:, None] + 1e-12)
        fitted = ends[:, :1] + np.diff(ends) * place
        if round_ >= 2:
            kept = scatter.flat & (energy < fitted * (1 + 4 * scatter.chance))
    return Lines(span, ends * unit, scatter.chance * unit[:, 0] / np.sqrt(leverage))


def is_clear(scatter: Scatter, lines: Lines, least_flat: float) -> Array:
    """Whether each line rises beyond doubt, with at least a share `least_flat` of the bright blocks on it."""
    width = np.diff(lines.span)
    place = ((scatter.intensity - lines.span[:, :1]) / np.where(width > 0, width, 1)).clip(0, 1)
    fitted = lines.ends[:, :1] + np.diff(lines.ends) * place
    typical = masked_quantile(fitted, scatter.live, 0.1)[:, None]
    raised = scatter.live & (fitted > 1.5 * typical)
    # Peaks and texture also raise the energy of bright blocks, but they change its shape.
    noisy = masked_mean(scatter.flat & (scatter.energy > fitted / 4), raised)
    rises = lines.rise > _CLEAR * lines.error
    clear: Array = rises & (noisy >= least_flat) & (noisy * raised.sum(axis=1) >= 6)
    return clear


def _bins(scatter: Scatter) -> Array:
    """For each bin with flat blocks: their intensity, log variance, number and share of the bin."""
    order = np.argsort(scatter.intensity[scatter.live])
    intensity, energy, flat = (
        each[scatter.live][order] for each in (scatter.intensity, scatter.energy, scatter.flat)
    )
    # Bins halfway between equal in width and equal in count see both the bulk and the sparse bright end.
    position = (intensity - intensity[0]) / (np.ptp(intensity) or 1) + np.linspace(0, 1, len(order))
    numbers = np.minimum(position * _BINS / 2, _BINS - 1).astype(int)
    bins = []
    for number in range(_BINS):
        inside = numbers == number
        picked = inside & flat
        if picked.sum() >= 8:
            if scatter.is_white:
                # Small counts have heavy tails, which a quantile would miss.
                level, count = np.minimum(energy[picked], 3 * np.median(energy[picked])).mean(), picked.sum()
            else:
                # Edges pass for correlated noise too, but they do not agree on a level.
                level = np.quantile(energy[picked], _LOW) / chi_squared_quantile(_LOW, scatter.dof)
                count = max((energy[picked] < 1.5 * level).sum(), 1)
            bins.append([intensity[picked].mean(), np.log(level + 1e-290), count, count / inside.sum()])
    return np.reshape(bins, (-1, 4)).T


def _misfit(
    line: Curve | None, scatter: Scatter, centres: Array, levels: Array, counts: Array
) -> tuple[Array, float]:
    """The standard error of each bin's level, and by how many of those the line typically misses."""
    errors = np.sqrt(1.6 * scatter.chance**2 / counts + 0.05**2)
    if line is None:
        return errors, np.inf
    return errors, float(np.median(np.abs(levels - np.log(line.variance(centres))) / errors))


def fit_fine_line(blocks: Blocks) -> PhotonCurve | None:
    """The line of a single row with structure in every bright block, but too blurred to fill its spectrum."""
    scatter = Scatter.of(blocks, is_fine=True)
    centres, levels, counts, shares = _bins(scatter)
    if len(centres) < 5 or np.ptp(levels) < np.log(2.5) or np.quantile(shares, 0.25) < 0.3:
        return None
    line = fit_lines(scatter).curve(0)
    return line if _misfit(line, scatter, centres, levels, counts)[1] < 1.5 else None


def fit_curve(scatter: Scatter, insist: bool) -> Curve | None:
    """The line or smooth curve of a single row; `None` if its variance is even.

    Texture also makes the variance seem uneven, so it must be clearly so unless the caller will `insist`.
    """
    lines = fit_lines(scatter)
    line = lines.curve(0) if lines.rise[0] > 2 * lines.error[0] else None
    centres, levels, counts, shares = _bins(scatter)
    if len(centres) < 2 or scatter.flat.sum() < 16 * _BINS:
        return line if insist or is_clear(scatter, lines, 0.4)[0] else None
    errors, misfit = _misfit(line, scatter, centres, levels, counts)
    # Texture draws no straight line over a wide range, nor over a narrow one where most blocks are flat.
    wide = np.ptp(levels) > np.log(1.5 if shares.min() > _MOSTLY_FLAT else 2.5)
    if scatter.is_white and misfit < 1.5 and len(centres) >= 5 and wide:
        return line
    # Fine texture can pass for a few times more white noise, in bins where few blocks are flat.
    seen = shares >= (0.3 if scatter.is_white and np.ptp(levels) < np.log(8) else _LEAST_FLAT)
    if seen.sum() < 2:
        return line if insist else None
    centres, levels, errors, weights = centres[seen], levels[seen], errors[seen], np.sqrt(counts[seen])
    middle = np.average(levels, weights=weights)
    spread = np.average((levels - middle) ** 2 - errors**2, weights=weights)
    least = _WHITE_SPREAD if scatter.is_white else _CORRELATED_SPREAD
    if spread < least**2:
        return line if insist else None
    if misfit < (3 if insist else 1.5):
        return line
    if not scatter.is_white:
        levels = middle + (levels - middle) * (1 - least**2 / spread)
    return _smooth(centres, levels, errors**-2, lines.span[0])


def _smooth(centres: Array, levels: Array, weights: Array, span: Array) -> ToneCurve:
    """A penalised spline through log variances, which levels off beyond the last of them."""
    grid = np.linspace(span[0], span[1], _KNOTS)
    design = hats(centres, grid)
    slope, bend = (np.diff(np.eye(_KNOTS), order, axis=0) for order in (1, 2))
    normal = design.T * weights @ design + 50 * slope.T @ slope + 300 * bend.T @ bend
    return ToneCurve(grid, np.exp(np.linalg.solve(normal, design.T * weights @ levels)))
