"""What the values of many series look like, worked out for all of them at once."""

from functools import cached_property

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.series.timeline import SAMPLED, spread_out


def _share(part: Array, whole: Array) -> Array:
    share: Array = np.count_nonzero(part, axis=1) / np.maximum(np.count_nonzero(whole, axis=1), 1)
    return share


def _ratio(above: Array, below: Array, otherwise: float) -> Array:
    ratio: Array = np.divide(above, below, out=np.full(above.shape, otherwise, float), where=below > 0)
    return ratio


def _mean(values: Array) -> Array:
    return _ratio(np.nansum(values, axis=1), np.count_nonzero(~np.isnan(values), axis=1), np.nan)


def _quantile(ordered: Array, share: float) -> Array:
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 0)
    quantiles: Array = ordered[np.arange(len(ordered)), np.rint(share * last).astype(np.intp)]
    return quantiles


def medians(values: Array) -> Array:
    """The middle value of each row, leaving out NaN."""
    return _quantile(np.sort(values, axis=1), 0.5)


class Traits:
    """One number or truth value for each row of `series`. Gaps are closed up, and long rows sampled."""

    def __init__(self, series: Array) -> None:
        missing = np.isnan(series)
        length = series.shape[1]
        self.count: Array = length - np.count_nonzero(missing, axis=1)
        self.low: Array = np.fmin.reduce(series, axis=1, initial=np.nan)
        self.high: Array = np.fmax.reduce(series, axis=1, initial=np.nan)
        if np.any(missing[self.count > 0]):
            series = np.take_along_axis(series, np.argsort(missing, axis=1, kind="stable"), axis=1)
        places = np.arange(length)[None]
        if length > SAMPLED:
            places = np.where(
                self.count[:, None] > SAMPLED, spread_out(self.count[:, None]), places[:, :SAMPLED]
            )
        self.values, following, third = (
            np.where(
                places + lag < length, np.take_along_axis(series, (places + lag) % length, axis=1), np.nan
            )
            for lag in range(3)
        )
        # In units of the largest value, so that no square overflows or vanishes.
        self._size = np.fmax(np.fmax(self.high, -self.low), np.finfo(float).tiny)[:, None]
        self._steps = following / self._size - self.values / self._size
        self._next_steps = third / self._size - following / self._size
        self._moved = np.abs(self._steps) > 0
        self._moved_twice = self._moved & (np.abs(self._next_steps) > 0)
        self._ordered = np.sort(self.values, axis=1)

    def quantile(self, share: float) -> Array:
        return _quantile(self._ordered, share)

    @cached_property
    def middle(self) -> Array:
        return self.quantile(0.5)

    @cached_property
    def whole(self) -> Array:
        return np.asarray(~np.any(self.values % 1 > 0, axis=1))

    @cached_property
    def typed(self) -> Array:
        """Whole, or of three digits at most, as the values that people set are."""
        sizes = np.where(np.abs(self.values) > 1e-300, np.abs(self.values), 1)
        digits = sizes / 10.0 ** (np.floor(np.log10(sizes)) - 2)
        return np.asarray(self.whole | np.all(np.abs(digits - np.rint(digits)) < 1e-4, axis=1))

    @cached_property
    def levels(self) -> Array:
        """How many distinct values there are."""
        return np.asarray(1 + np.count_nonzero(self._ordered[:, 1:] > self._ordered[:, :-1], axis=1))

    @cached_property
    def moves(self) -> Array:
        """The share of steps that change the value."""
        return _share(self._moved, ~np.isnan(self._steps))

    @cached_property
    def settles(self) -> Array:
        """The share of changes after which the value stays."""
        return 1 - _share(self._moved_twice, self._moved)

    @cached_property
    def flickers(self) -> Array:
        """The share of changes that the next step goes back on. Noise does so a third of the time or more."""
        return _share(self._steps * self._next_steps < 0, self._moved)

    @cached_property
    def one_way(self) -> Array:
        """The share of changes that go the commoner way."""
        return np.asarray(
            np.maximum(_share(self._steps > 0, self._moved), _share(self._steps < 0, self._moved))
        )

    @cached_property
    def step(self) -> Array:
        """The size of the usual change."""
        return np.asarray(medians(np.where(self._moved, np.abs(self._steps), np.nan)) * self._size[:, 0])

    @cached_property
    def noise(self) -> Array:
        """The level of white noise that would bend the series as much."""
        return np.asarray(medians(np.abs(self._next_steps - self._steps)) * self._size[:, 0] / 1.65)

    def even(self, *, either_way: bool) -> Array:
        """The share of steps within a tenth of the usual one."""
        steps = np.abs(self._steps) if either_way else self._steps
        usual = medians(steps)[:, None]
        return _share(np.abs(steps - usual) < 0.1 * np.abs(usual), ~np.isnan(steps))

    def steady(self, factor: float) -> Array:
        """The share of steps within `factor` of the next, as on any axis, even or not."""
        ratios = _ratio(np.abs(self._next_steps), np.abs(self._steps), np.nan)
        return _share((ratios <= factor) & (ratios >= 1 / factor), self._moved_twice)

    def jumps(self, least: float, most: float) -> Array:
        """How many steps have a size between these two."""
        sizes = np.abs(self._steps) / 2 * self._size
        return np.asarray(np.count_nonzero((sizes > least / 2) & (sizes <= most / 2), axis=1))

    @cached_property
    def _ratios(self) -> list[Array]:
        """The roughness as it is, which sees narrow peaks, and with clipped tails, which sees past spikes."""
        values, ratios = self.values / self._size, []
        for share in (0, 0.05):
            low, high = (self.quantile(q)[:, None] / self._size for q in (share, 1 - share))
            here, following = np.clip(values, low, high), np.clip(values + self._steps, low, high)
            variance = _mean(np.square(here - _mean(here)[:, None])) * (high > low)[:, 0]
            ratios.append(_ratio(_mean(np.square(following - here)), 2 * variance, 1))
        return ratios

    @cached_property
    def roughness(self) -> Array:
        """Half von Neumann's ratio: 1 for values in no order, and near 0 where neighbours are alike."""
        return np.asarray(np.fmin(*self._ratios))

    @cached_property
    def resembles(self) -> Array:
        """Whether neighbours are more alike than chance makes them.

        With light tails the roughness deviates from 1 by about 1/√n. Two outliers side by side can halve it.
        """
        clipped = self._ratios[1] < 1 - 3.3 / np.sqrt(np.maximum(self.count, 1))
        return np.asarray(clipped | (self.roughness < 0.3))

    def skew(self, tail: float) -> Array:
        """From -1 to 1: how much further the upper tail reaches than the lower."""
        low, middle, high = (self.quantile(q) / self._size[:, 0] for q in (tail, 0.5, 1 - tail))
        return _ratio(high + low - 2 * middle, high - low, 0)

    @cached_property
    def level(self) -> Array:
        """Whether the values are scattered as noise about one level is, or as counts of one rate."""
        far, near = (self.quantile(1 - q) - self.quantile(q) for q in (0.12, 0.3))
        bell = (np.abs(self.skew(0.12)) < 0.15 + 1.5 / np.sqrt(np.maximum(self.count, 1))) & (far / 4 <= near)
        counts = self.whole & (self.low >= 0) & (self.quantile(0.98) <= 8)
        return np.asarray(bell | counts)
