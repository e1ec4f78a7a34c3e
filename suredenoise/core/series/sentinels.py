"""Numbers such as -7999 that stand for missing data."""

import re

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.series.timeline import SAMPLED, sample

# 9.9e37 and 9.91e37 are SCPI's overload and not-a-number; -999.25 is the null of well logs.
_CUSTOMARY = re.compile(r"-[09]9*\.?9*|99+\.9+|-?\d?999+|-999\.25|-3276[78]|-?9\.91?e\+37|-?1e\+(20|3\d)")
_REPEATED = 3
_MOST_CODES = 3


def mask_sentinels(series: Array) -> Array:
    """Each row with NaN for infinities and codes.

    A code stands clear of the measurements, and either recurs exactly, as no noisy reading would, or is
    one of the customary ones.
    """
    series = np.where(np.isfinite(series), series, np.nan)
    suspect = np.zeros(len(series), bool)
    for extreme in (np.fmin, np.fmax):
        ends = extreme.reduce(series, axis=1, initial=np.nan)
        suspect |= np.count_nonzero(series == ends[:, None], axis=1) >= _REPEATED
        suspect |= np.array([_is_customary(end) for end in ends.tolist()], bool)
    for row in np.flatnonzero(suspect):
        values = series[row]
        if len(values) > SAMPLED:  # Sorting a long series is spared where a sample has nothing apart.
            levels = np.unique([*sample(values), np.nanmin(values), np.nanmax(values)])
            if not _codes(levels[~np.isnan(levels)], np.full(len(levels), _REPEATED)):
                continue
        if codes := _codes(*np.unique(values[~np.isnan(values)], return_counts=True)):
            values[np.isin(values, codes)] = np.nan
    return series


def _is_customary(value: float) -> bool:
    return bool(value and _CUSTOMARY.fullmatch(f"{value:.7g}"))


def _codes(levels: Array, counts: Array) -> list[float]:
    """The codes among a series' distinct values, which are in rising order."""
    if len(levels) < 3:
        return []
    middle, quarter = len(levels) // 2, len(levels) // 4
    gaps = np.diff(levels)
    spread = levels[-1 - quarter] - levels[quarter] if len(levels) > 4 else 2 * gaps.min()
    cuts = np.flatnonzero(gaps > 3 * spread) + 1
    below, above = (
        range(max(cuts[cuts <= middle], default=0)),
        range(min(cuts[cuts > middle], default=len(levels)), len(levels)),
    )
    apart = [i for side in (below, above) if len(side) <= _MOST_CODES for i in side]
    codes = [levels[i] for i in apart if counts[i] >= _REPEATED or _is_customary(levels[i])]
    lowest, repeated = levels[0], counts[0] >= _REPEATED
    if lowest == -1:  # Noisy whole numbers reach -1 by way of 0.
        return [*codes, lowest] if repeated and levels[1] > 0 else codes
    alone_negative = lowest < 0 <= levels[1] and _is_customary(lowest) and (repeated or lowest <= -99)
    return [*codes, lowest] if alone_negative else codes
