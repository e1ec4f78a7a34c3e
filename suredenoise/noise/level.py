"""How the noise's variance changes from place to place: with the intensity, or with the position."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any

import numpy as np

from suredenoise.core.arrays import Array, Region, cut, spread
from suredenoise.core.geometry import Reach, Tile, join, tiles
from suredenoise.core.threads import SERIAL, Runner
from suredenoise.noise.blocks import SIDE, TINY, Blocks, averaging, grid_of, mean_of, numbers, weighted_mean

KNOTS = 33
RADII = {1: (5, 32), 2: (1, 3)}
"""By dimension, how many blocks to each side the narrow and the wide local level take in."""
FLOOR = 0.005
"""The least variance, over the mean."""
MOST_OVER = 3.5
"""A block counts for no more than this many times the level around it, so that edges cannot move a fit."""

_NEARLY_STRAIGHT = 0.04
_EDGE_POWER = 1e5
"""No noise has this many times the power of its own typical jump, but the edge of a fill has."""
_FAR = 1e12
_SHORT_LINE = 64
_TILE_SAMPLES = 2**18
_PILOT_ERROR = 0.2
_MOST_RADIUS = {1: 48, 2: 6}


@dataclass(frozen=True, eq=False)
class Level:
    """The variance of each sample over the row's mean. Arrays start with an axis of rows.

    It is a sum of three parts. A parabola and a table follow u = (intensity − `origin`) / `extent`. The third
    follows the fine detail around the sample, so it needs no coordinates and serves tiles and other data.
    """

    origin: Array
    extent: Array
    bounds: Array
    """The least and greatest u that were seen. The variance is level beyond them."""
    parabola: Array
    """The coefficients of 1, u and u²."""
    table: Array
    """Values at `KNOTS` even steps of u from 0 to 1."""
    local: Array
    """The weights of the narrow and the wide `local_power`."""
    unit: Array
    """Of the power that `local` weighs."""
    local_share: Array
    """The mean of that part."""
    floor: Array
    radius: Array
    """Dim data is first averaged over this many samples to each side, to give its intensity."""

    @staticmethod
    def flat(rows: int) -> "Level":
        zeros, ones = np.zeros(rows), np.ones(rows)
        pairs, parabola = np.zeros((rows, 2)), np.tile([1.0, 0, 0], (rows, 1))
        return Level(zeros, ones, pairs, parabola, np.zeros((rows, KNOTS)), pairs, ones, zeros, zeros, zeros)

    @staticmethod
    def line(gain: float, offset: float, span: tuple[float, float]) -> "Level":
        """One row of ``gain · intensity + offset``, without bounds."""
        low, high = span
        parabola = np.array([[gain * low + offset, gain * (high - low), 0]])
        parts = {"origin": [low], "extent": [high - low], "bounds": [[-_FAR, _FAR]], "floor": [FLOOR]}
        return replace(Level.flat(1), parabola=parabola, **{k: np.array(v, float) for k, v in parts.items()})

    @staticmethod
    def concatenate(levels: Sequence["Level"]) -> "Level":
        return Level(*(np.concatenate([getattr(each, f.name) for each in levels]) for f in fields(Level)))

    def map(self, function: Callable[[Array], Array]) -> "Level":
        return Level(*(function(getattr(self, field.name)) for field in fields(Level)))

    def times(self, factor: Array) -> "Level":
        scaled: Any = {
            name: getattr(self, name) for name in ("parabola", "table", "local", "local_share", "floor")
        }
        return replace(self, **{name: part * spread(factor, part) for name, part in scaled.items()})

    def for_other_data(self, scale: Array, seen: Array) -> "Level":
        """A line is a detector's law, so it goes on past what was seen. Dim light needs a `radius`."""
        level = replace(self, bounds=np.where(self.is_line[:, None], [-_FAR, _FAR], self.bounds))
        mean = level.at(seen).reshape(len(seen), -1).mean(axis=1).clip(1e-6)
        swing = scale * self.parabola[:, 1] / self.extent / np.sqrt(mean)
        return replace(
            level, radius=np.where(self.radius > 0, self.radius, pilot_radius(swing, seen.ndim - 2))
        )

    @property
    def is_used(self) -> Array:
        """False for the rows that are `flat`."""
        return self.floor > 0

    @property
    def follows_intensity(self) -> Array:
        return np.asarray(self.parabola[:, 1:].any(axis=1) | self.table.any(axis=1))

    @property
    def follows_position(self) -> Array:
        return np.asarray(self.local.any(axis=1))

    @property
    def is_line(self) -> Array:
        is_line: Array = (self.parabola[:, 2] == 0) & ~self.table.any(axis=1) & ~self.follows_position
        return is_line

    @property
    def nearest_line(self) -> tuple[Array, Array]:
        """The slope in u and the constant of the line that the variance follows, or else NaN."""
        u = np.linspace(np.zeros(len(self.origin)), 1, KNOTS, axis=1)
        variance = np.maximum(self._of_u(u), FLOOR)
        weights = 1 / np.square(variance + 0.2)
        middle = weighted_mean(u, weights)[:, None]
        slope = weighted_mean((u - middle) * variance, weights) / weighted_mean(
            np.square(u - middle), weights
        )
        constant = weighted_mean(variance, weights) - slope * middle[:, 0]
        miss = mean_of(np.square(constant[:, None] + slope[:, None] * u - variance) * weights)
        absent = np.where((miss > _NEARLY_STRAIGHT**2) | self.follows_position, np.nan, 0)
        exact = self.is_line
        return np.where(exact, self.parabola[:, 1], slope + absent), np.where(
            exact, self.parabola[:, 0], constant + absent
        )

    def at(self, intensities: Array) -> Array:
        """The mean relative variance at these intensities, for an array with the rows first."""
        return self._of_u(self._u(intensities, np.dtype(np.float64))) + spread(self.local_share, intensities)

    def over(self, x: Array, dtype: np.dtype[Any], runner: Runner = SERIAL) -> Array:
        """The relative variance of each sample of ``(rows, pieces, *plane)``."""
        varies = self.follows_intensity | self.follows_position
        if varies.any() and 2 * np.count_nonzero(varies) < len(x):
            whole = np.full(x.shape, spread(np.maximum(self.parabola[:, 0], self.floor), x), dtype)
            whole[varies] = self.map(lambda part: part[varies]).over(x[varies], dtype, runner)
            return whole
        ndim, budget = x.ndim - 2, _TILE_SAMPLES // len(x)
        rows, floor = np.flatnonzero(self.follows_position), spread(self.floor, x).astype(dtype)
        local = self._local(x, rows, runner).astype(dtype) if len(rows) else None
        of_intensity = self._by_intensity(x, dtype)

        def part(region: Region) -> Array:
            variance = of_intensity(cut(x, region))
            if local is not None:
                near = local[:, region[0]]
                for axis, span in enumerate(region[1:], 2):
                    near = near.take(np.arange(span.start, span.stop) // SIDE, axis, mode="clip")
                variance[rows if len(rows) < len(x) else slice(None)] += near
            return variance.clip(floor, np.inf, out=variance)

        reach = Reach((0, *[math.ceil(self.radius.max())] * ndim), (1,) * (ndim + 1))
        grid = tiles(x.shape[1:], reach, budget)
        return part(grid[0].outer) if len(grid) == 1 else join(part, grid, np.empty(x.shape, dtype), runner)

    def _by_intensity(self, x: Array, dtype: np.dtype[Any]) -> Callable[[Array], Array]:
        """What gives the parts that follow the intensity, for any region of `x`."""
        if not self.follows_intensity.any():
            return lambda part: np.full(part.shape, spread(self.parabola[:, 0], part), dtype)
        if x.dtype != np.uint8 or self.radius.any():
            return lambda part: self._of_u(averaged(self._u(part, dtype), self.radius))
        tables = self._of_u(self._u(np.tile(np.arange(256, dtype=x.dtype), (len(x), 1)), dtype))
        return lambda part: np.stack([table.take(row) for table, row in zip(tables, part, strict=True)])

    def _local(self, x: Array, rows: Array, runner: Runner) -> Array:
        """The part that follows the position, for each block of these rows."""
        grid = (x.shape[1], *grid_of(x))
        halves = np.empty((2, len(rows), *grid))

        def measure(tile: Tile) -> None:
            pieces, *spans = tile.core
            part = cut(x, (pieces, *(slice(SIDE * span.start, SIDE * span.stop) for span in spans)))[rows]
            into = cut(halves, tile.core)
            into[...] = detail(Blocks.of(part, self.unit[rows]), into.shape[1:])

        budget = _TILE_SAMPLES // len(rows) // SIDE ** (x.ndim - 2)
        runner.map(measure, tiles(grid, Reach((0,) * len(grid), (1,) * len(grid)), budget))
        local: Array = np.einsum("rk,kr...->r...", self.local[rows], local_power(*halves))
        return local

    def _u(self, x: Array, dtype: np.dtype[Any]) -> Array:
        wide, u = np.result_type(x.dtype, dtype), np.empty(x.shape, dtype)
        with np.errstate(over="ignore"):
            np.subtract(x, spread(self.origin, x).astype(wide), dtype=wide, out=u)
            u *= spread(1 / self.extent, x).astype(dtype)
        low, high = (spread(end, x).astype(dtype) for end in self.bounds.T)
        bounded: Array = u.clip(low, high, out=u)
        return bounded

    def _of_u(self, u: Array) -> Array:
        constant, slope, bend = (spread(part, u).astype(u.dtype) for part in self.parabola.T)
        variance: Array = u * (slope + bend * u if bend.any() else slope)
        variance += constant
        if self.table.any():
            variance += looked_up(self.table.astype(u.dtype), u)
        return variance


def pilot_radius(swing: Array, ndim: int) -> Array:
    """How far to average dim data, given the share by which a sample's own noise moves its variance."""
    side = (np.abs(swing) / _PILOT_ERROR) ** (2 / ndim)
    radius: Array = ((side - 1.5) / 2).clip(0, _MOST_RADIUS[ndim])
    return radius


def looked_up(table: Array, u: Array) -> Array:
    """Each row's table, interpolated at u from 0 to 1."""
    knots = table.shape[1]
    place: Array = u.clip(0, 1) * (knots - 1)
    below = np.floor(place)
    place -= below
    index = below.astype(np.intp)
    index += spread(np.arange(len(table)) * knots, u)
    place *= np.diff(table, append=table[:, -1:]).take(index)
    place += table.take(index)
    return place


@lru_cache(maxsize=128)
def _windows(length: int, radius: int) -> Array:
    """The matrix that sums over `radius` places to each side."""
    return (np.abs(np.subtract.outer(*[np.arange(length)] * 2)) <= radius).astype(np.float32)


def _window_sums(x: Array, radius: int, axis: int) -> Array:
    """Sums over `radius` places to each side, as far as the array goes, along one of the last two axes."""
    if x.shape[axis] <= _SHORT_LINE:
        matrix = _windows(x.shape[axis], radius)
        sums: Array = x @ matrix if axis == x.ndim - 1 else matrix @ x
        return sums
    x = x.swapaxes(axis, -1)
    if radius <= 3:
        sums = x.copy(order="K")
        for shift in range(1, radius + 1):
            sums[..., shift:] += x[..., :-shift]
            sums[..., :-shift] += x[..., shift:]
        return sums.swapaxes(axis, -1)
    running, places = np.zeros((*x.shape[:-1], x.shape[-1] + 1)), np.arange(x.shape[-1])
    x.cumsum(axis=-1, dtype=np.float64, out=running[..., 1:])
    sums = running.take(places + radius + 1, -1, mode="clip") - running.take(places - radius, -1, mode="clip")
    return sums.astype(x.dtype, copy=False).swapaxes(axis, -1)


def _blended_sums(x: Array, radius: int, further: Array, axis: int) -> Array:
    """`_window_sums`, with a share of the next place to each side."""
    sums, shares = _window_sums(x, radius, axis), (x * further).swapaxes(axis, -1)
    lines = sums.swapaxes(axis, -1)
    lines[..., radius + 1 :] += shares[..., : -radius - 1]
    lines[..., : -radius - 1] += shares[..., radius + 1 :]
    return sums


def averaged(u: Array, radius: Array) -> Array:
    """Each row's means over windows of its own radius, which need not be whole."""
    for whole in set(radius[radius > 0].astype(int).tolist()):
        rows = np.flatnonzero((radius > 0) & (radius.astype(int) == whole))
        part, further = u[rows], spread(radius[rows] - whole, u).astype(u.dtype)
        for axis in range(2, u.ndim):
            ones = np.ones([n if at in (0, axis) else 1 for at, n in enumerate(part.shape)], u.dtype)
            part, count = (_blended_sums(each, whole, further, axis) for each in (part, ones))
            part /= count
        u[rows] = part
    return u


@lru_cache
def _low_and_high(ndim: int) -> Array:
    order, edge = numbers(ndim).sum(axis=0), 2 * ndim + 2
    return averaging(np.stack([(order >= 2) & (order < edge), order >= edge]))


def purity(low: Array, high: Array) -> Array:
    """A weight for blocks that look like noise: signal shows first at low frequencies, at any level."""
    weights: Array = np.square(high / (low + high + TINY)) + 1e-9
    return weights


def detail(blocks: Blocks, shape: tuple[int, ...]) -> Array:
    """The power of the low and of the high detail, each for a grid of blocks of this shape."""
    bands: Array = (_low_and_high(blocks.ndim) @ blocks.power).astype(np.float64)
    return bands.swapaxes(0, 1).reshape(2, *shape)


def local_power(low: Array, high: Array) -> Array:
    """The fine detail's robust mean power around each block of a grid, for each of `RADII`."""
    weights, logs = purity(low, high), np.log(high + TINY)
    weights /= 1 + np.square(high / _EDGE_POWER)

    def around(x: Array, radius: int) -> Array:
        for axis in range(2, x.ndim):
            x = _window_sums(x, radius, axis)
        return x

    powers = []
    for radius in RADII[low.ndim - 2]:
        total = np.maximum(around(weights, radius), 1e-9)
        typical = np.exp((around(weights * logs, radius) / total).clip(-30, 30))
        powers.append(np.maximum(around(weights * np.minimum(high, MOST_OVER * typical), radius) / total, 0))
    return np.stack(powers)
