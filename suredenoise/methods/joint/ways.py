"""Whether items do best apart, together, or together within windows. SURE decides, on a sample."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from suredenoise.core.arrays import Array, Region, Shape
from suredenoise.core.geometry import sample_regions
from suredenoise.core.threads import SERIAL
from suredenoise.methods.base import Setting
from suredenoise.methods.joint.choices import Choices
from suredenoise.methods.joint.decomposition import fitted_noise, flat, noise_edge, with_mean
from suredenoise.methods.joint.items import Items
from suredenoise.methods.joint.shared import Principal
from suredenoise.methods.rules.sureshrink import SureShrink
from suredenoise.noise import Whitened
from suredenoise.result import Way
from suredenoise.stein.probe import Probe

_WINDOW_VALUES = 2**16
_LEAST_WINDOW = 256
_JUDGED_VALUES = 2**18
_JUDGED_ROWS = 12
_WILD = 1e13
"""Times the noise's edge. Beside a component so strong, rounding hides the others."""
_STEPS, _WHITE_STEP = 256, 0.954
"""How many steps of a row are looked at, and the median step of unit white noise."""
_LOCAL_RANK = 4
"""With fewer components than this in all, windows have nothing to save."""
_WORTH = {"apart": 1.0, "whole": 1.05, "windows": 1.2}
"""How much less error each way must promise, since SURE flatters the ways that fit more."""


class _Trial(NamedTuple):
    way: Way
    part: Items
    loadings: Array
    """A column for each mix of the part's rows that this way denoises."""
    dof: Array
    """The part's share of the degrees of freedom that went into each column."""


def window_side(shape: Shape, rows: int) -> int:
    """Small windows have fewer components, and large ones cost fewer calls."""
    samples, side = max(_WINDOW_VALUES // rows, _LEAST_WINDOW), 8
    while side < max(shape) and math.prod(min(side, length) for length in shape) < samples:
        side += max(side // 4, 2)
    return side


def best_way(items: Items, principal: Principal) -> Way:
    if principal.energies[0] > _WILD * items.bulk.edge or _share_their_noise(items, principal):
        return "apart"
    count, space = len(items.values), items.values.shape[2:]
    side = window_side(space, count)
    window = math.prod(min(side, length) for length in space)
    regions: list[Region] = [tuple(slice(0, length) for length in space)]
    if has_room := math.prod(space) >= 3 * window:
        regions = sample_regions(
            space, min(max(_JUDGED_VALUES // count, 2 * window), math.prod(space) // 2), side
        )
    parts = [items[region] for region in regions] if has_room else [items]

    picked = np.zeros((count, min(count, _JUDGED_ROWS)), items.values.dtype)
    picked[np.linspace(0, count - 1, picked.shape[1]).astype(int), np.arange(picked.shape[1])] = 1
    trials = []
    for part in parts:
        trials += [
            _Trial("apart", part, picked, np.zeros(picked.shape[1])),
            _together("whole", part, principal, items),
        ]
        if has_room and principal.loadings.shape[1] >= _LOCAL_RANK:
            trials.append(_together("windows", part, Principal.of(part, Choices()), part))

    # What the mixes leave out is dropped, at a cost of its energy less the noise's.
    dropping = sum(float(np.sum(_energies(p.values) - _noise(p, p.variance))) for p in parts)
    risks: dict[Way, float] = {}
    for (way, _, _, dof), (denoised, dropped) in zip(trials, _risks(trials), strict=True):
        if way == "apart":
            risks[way] = risks.get(way, 0) + float(denoised.mean()) * count
        else:
            risks[way] = risks.get(way, dropping) + float(np.minimum(denoised + 2 * dof - dropped, 0).sum())
    # A wrong noise level shifts all alike, even below zero.
    lift = max(0.02 * sum(part.values.size for part in parts) - min(risks.values()), 0)
    return min(risks, key=lambda way: (risks[way] + lift) * _WORTH[way])


def _share_their_noise(items: Items, principal: Principal) -> bool:
    """Whether taking off the mean item takes much of the noise too. Only apart would that be removed."""

    def step(rows: Array) -> float:
        stride = items.size // _STEPS + 1
        rows = flat(rows)[:: len(rows) // _JUDGED_ROWS + 1]
        return float(np.median(np.abs(rows[:, 1::stride] - rows[:, :-1:stride])))

    noise = _WHITE_STEP if items.drawn is None else step(items.drawn)
    independent = noise * math.sqrt(1 - 1 / len(items.values))
    return step(principal.centred) < 0.7 * independent and step(items.values) > 0.85 * noise


def _together(way: Way, part: Items, principal: Principal, fitted_on: Items) -> _Trial:
    count, rank = principal.loadings.shape
    unit = fitted_on.bulk.edge / noise_edge(count, fitted_on.size)
    extra = fitted_noise(principal.energies[:rank] / unit, count, fitted_on.size)
    dof = np.append(0, count - rank + 2 * extra) * unit * part.size / fitted_on.size
    return _Trial(way, part, with_mean(principal.loadings), dof)


def _energies(rows: Array) -> Array:
    energies: Array = np.vecdot(flat(rows), flat(rows)).astype(np.float64)
    return energies


def _noise(part: Items, variance: Array | None) -> Array | int:
    return part.size if variance is None else flat(variance).sum(axis=1, dtype=np.float64)


def _risks(trials: list[_Trial]) -> Iterator[tuple[Array, Array]]:
    """For each trial, SURE for each mix if it is denoised, and if it is dropped. One call serves them all."""
    mixes = [trial.part.mixed(trial.loadings) for trial in trials]
    values = np.concatenate([each.values for each in mixes])
    variances = [each.variance for each in mixes if each.variance is not None]
    data = Whitened(values, np.concatenate(variances) if variances else None)
    setting = Setting(values.shape[3:], spectrum=trials[0].part.setting_for(len(values)).spectrum)
    fit = SureShrink().fit(data, setting, SERIAL)
    removal = fit.apply(data, SERIAL, surveyed=True)
    assert removal.covariance is not None
    if data.variance is not None:  # The closed form would count loud and quiet places alike.
        drawn = np.concatenate([t.part.mixed(t.loadings, t.part.drawn).values for t in trials])
        probe = Probe(drawn, SureShrink.probe_step)
        nudged = fit.apply(replace(data, values=probe.nudged(values)), SERIAL).values
        passed = drawn - probe.response(nudged, removal.values)
    start = 0
    for _, part, loadings, _ in trials:
        own = slice(start, start := start + loadings.shape[1])
        if data.variance is None:
            noise, covariance = _noise(part, None), part.size * removal.covariance[own, 0]
        else:
            noise = _noise(part, part.unwhitened(part.unwhitened(data.variance[own])[:, None]))
            covariance = np.vecdot(*(flat(part.unwhitened(each[own])) for each in (drawn, passed)))
        removed, whole = (_energies(part.unwhitened(each[own])) for each in (removal.values, values))
        yield removed - noise + 2 * covariance, whole - noise
