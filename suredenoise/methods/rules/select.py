"""One threshold for a vector of coefficients, by SURE or by MATLAB's rules."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from suredenoise.core.arrays import Array
from suredenoise.methods.rules.minimax import minimax_threshold
from suredenoise.methods.rules.sure_search import sure_curve, sure_thresholds
from suredenoise.methods.rules.sureshrink import looks_like_noise
from suredenoise.methods.rules.thresholds import universal_threshold
from suredenoise.stein.checks import real_array


def _rigorous(z: Array) -> float:
    magnitudes = np.sort(np.abs(z))
    return float(magnitudes[sure_curve(magnitudes, len(z)).argmin()])


def _heuristic(z: Array) -> float:
    cap = universal_threshold(len(z))
    return cap if looks_like_noise(z[None], len(z))[0] else min(_rigorous(z), cap)


_RULES: dict[str, Callable[[Array], float]] = {
    "sure": lambda z: float(sure_thresholds(z[None], universal_threshold(len(z)))[0]),
    "rigrsure": _rigorous,
    "heursure": _heuristic,
    "sqtwolog": lambda z: universal_threshold(len(z)),
    "minimaxi": lambda z: minimax_threshold(len(z)),
}


def select_threshold(z: ArrayLike, rule: str = "sure") -> float:
    """The soft threshold for coefficients whose noise has unit variance.

    Parameters
    ----------
    z
        Real coefficients. All n of them count as one band, whatever their shape.
    rule
        ``"sure"`` minimises SURE over [0, √(2 ln n)], as SureShrink does. The others are those of MATLAB's
        ``thselect``: ``"rigrsure"`` minimises it with no cap; ``"sqtwolog"`` is √(2 ln n);
        ``"heursure"`` is that for a sparse band, and otherwise the lesser of the two; and ``"minimaxi"``.

    Examples
    --------
    >>> import suredenoise as sd
    >>> sd.select_threshold([0.1, -0.4, 0.7, -0.2, 6.0, -9.0])
    0.7
    """
    if not isinstance(rule, str) or rule not in _RULES:
        error = ValueError if isinstance(rule, str) else TypeError
        raise error(f"unknown rule {rule!r}: use one of {', '.join(_RULES)}")
    return _RULES[rule](real_array(z, "z").ravel())
