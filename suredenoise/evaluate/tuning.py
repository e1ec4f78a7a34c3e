"""Picking the parameters of anyone's denoiser by SURE."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from suredenoise.api import estimate_noise
from suredenoise.core.arrays import Array
from suredenoise.core.containers import Contents, unwrap
from suredenoise.core.layout import SHORTEST_AXIS, choose_layout
from suredenoise.stein.checks import finite_array, non_negative
from suredenoise.stein.unbiased import Seed, evaluate, probe_key, probed_risk


@dataclass(frozen=True, eq=False)
class Trial:
    """One set of keyword arguments, with the fields of its `stein.RiskEstimate`."""

    params: dict[str, Any]
    risk: float
    dof: float
    standard_error: float


@dataclass(frozen=True, eq=False)
class Tuning:
    """What `tune` found.

    Attributes
    ----------
    params
        The keyword arguments of least estimated risk.
    data
        The denoiser's output with them, in the input's container.
    risk
        Their estimated mean squared error per sample.
    sigma
        The noise level, as given or estimated.
    candidates
        Every set of arguments, in the grid's order.
    """

    params: dict[str, Any]
    data: Any = field(repr=False)
    risk: float
    sigma: Any
    candidates: tuple[Trial, ...] = field(repr=False)

    @property
    def risks(self) -> Array:
        """The risk of each candidate."""
        return np.array([candidate.risk for candidate in self.candidates])


def tune(
    denoiser: Callable[..., Any],
    x: Any,
    grid: Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]],
    *,
    sigma: Any = None,
    rng: Seed = None,
    probes: int | None = None,
    step: float = 0.1,
) -> Tuning:
    """Pick a denoiser's keyword arguments without clean data, by Monte Carlo SURE under white noise.

    Parameters
    ----------
    denoiser
        Called as ``denoiser(array, **params)``. It must return the array's shape and units. Integers reach it
        as floats, unscaled, so the grid is in the data's own units.
    x
        The noisy data, with no gaps.
    grid
        The values to try for each keyword, in every combination; or a list of keyword dictionaries.
    sigma
        The noise's standard deviation: a number, or an array that broadcasts to `x`. By default it is
        estimated, for each item and channel that `denoise` would see.
    rng, probes, step
        As in `stein.sure`. All candidates meet the same probes. The step is larger here, to stride over the
        small jumps that stopping rules and cut-offs put in real denoisers.

    Examples
    --------
    >>> import numpy as np, suredenoise as sd
    >>> from scipy.ndimage import gaussian_filter
    >>> noisy = np.sin(np.arange(4000) / 30) + np.random.default_rng(0).normal(0, 0.3, 4000)
    >>> sd.tune(gaussian_filter, noisy, {"sigma": [1, 6, 36]}).params
    {'sigma': 6}
    """
    if not callable(denoiser):
        raise TypeError(f"denoiser must be a function, not {type(denoiser).__name__}")
    choices, key = _expand(grid), probe_key(rng)
    contents = unwrap(x, "x")
    values = finite_array(contents.values, "x")
    sigma, levels = _estimate_sigma(values, contents) if sigma is None else (sigma, sigma)
    levels = non_negative(levels, "sigma", values.shape)

    candidates: list[Trial] = []
    best: tuple[Trial, Array] | None = None
    for params in choices:
        respond = partial(evaluate, partial(denoiser, **params), argument=f"denoiser with {params}")
        output = respond(values)
        estimate = probed_risk(respond, values, output, levels, key, probes, step)
        candidates.append(Trial(params, estimate.risk, estimate.dof, estimate.standard_error))
        if best is None or estimate.risk < best[0].risk:
            best = candidates[-1], output
    if best is None:
        raise ValueError("grid is empty: give at least one value for each keyword")
    return Tuning(best[0].params, contents.wrap(best[1]), best[0].risk, sigma, tuple(candidates))


def _expand(grid: Any) -> list[dict[str, Any]]:
    if isinstance(grid, Mapping):
        for name, values in grid.items():
            if isinstance(values, str | bytes) or not np.iterable(values):
                raise TypeError(f"grid[{name!r}] must list the values to try, such as [{values!r}]")
        choices = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    else:
        choices = list(grid) if np.iterable(grid) else [grid]
    if not all(isinstance(each, Mapping) and all(isinstance(name, str) for name in each) for each in choices):
        raise TypeError("grid must map keywords to the values to try, or be a list of keyword dictionaries")
    return [dict(each) for each in choices]


def _estimate_sigma(values: Array, contents: Contents) -> tuple[Any, Array]:
    """The noise level as `estimate_noise` shows it, and shaped to broadcast over the data."""
    layout = choose_layout(values.shape, contents.default_axes, None)
    if not layout.space:
        raise ValueError(f"give sigma: x has no axis of {SHORTEST_AXIS} samples from which to estimate it")
    sigma = estimate_noise(values, "white", axes=contents.default_axes).sigma
    return sigma, np.expand_dims(sigma, layout.space_axes)
