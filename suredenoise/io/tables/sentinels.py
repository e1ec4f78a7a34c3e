"""Numbers such as -99.99 that stand for missing data."""

import re

import numpy as np

from suredenoise.core.arrays import Array

# 9.9e37 and 9.91e37 are SCPI's overload and not-a-number; -999.25 is the null of well logs.
_CODE = re.compile(r"-[09]9*\.?9*|99+\.9+|999+|-1|-999\.25|-3276[78]|-?9\.91?e\+37|-?1e\+(20|3\d)")


def mask_sentinels(values: Array) -> Array:
    """The values with NaN for infinities, and for a customary code that stands clear of the measurements."""
    values = np.where(np.isfinite(values), values, np.nan)
    for extreme in (np.fmin, np.fmax):
        code = float(extreme.reduce(values, initial=np.nan))
        if code and _CODE.fullmatch(f"{code:.7g}") and _stands_clear(code, values):
            values[values == code] = np.nan
    return values


def _stands_clear(code: float, values: Array) -> bool:
    rest = values[(values != code) & ~np.isnan(values)]
    if not len(rest) or (low := rest.min()) == (high := rest.max()):
        return False
    repeated = np.count_nonzero(values == code) >= 3
    distance = max(low - code, code - high)
    if code == -1:  # Noisy whole numbers reach -1 by way of 0.
        return bool(repeated and low > 0)
    return bool(distance > high - low or (code < 0 <= low and (repeated or code <= -99)))
