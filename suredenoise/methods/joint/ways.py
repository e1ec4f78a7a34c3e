"""Whether items do best apart, together, or together within windows. SURE decides, on a sample."""

import math

import numpy as np

from suredenoise.core.arrays import Array, Region, Shape
from suredenoise.core.geometry import sample_regions
from suredenoise.core.threads import SERIAL
from suredenoise.methods.base import Setting
from suredenoise.methods.joint.choices import Choices
from suredenoise.methods.joint.decomposition import fitted_noise, flat, noise_edge
from suredenoise.methods.joint.items import Items
from suredenoise.methods.joint.shared import Principal
from suredenoise.methods.rules.sureshrink import SureShrink
from suredenoise.noise import Whitened
from suredenoise.result import Way

_WINDOW_VALUES = 2**16
_LEAST_WINDOW = 256
_JUDGED_VALUES = 2**18
_JUDGED_ROWS = 12
_LOCAL_RANK = 4
"""With fewer components than this in all, windows have nothing to save."""
_WORTH = {"apart": 1.0, "whole": 1.05, "windows": 1.2}
"""How much less error each way must promise, since SURE flatters the ways that fit more."""


def window_side(shape: Shape, rows: int) -> int:
    """Small windows have fewer components, and large ones cost fewer calls."""
    samples, side = max(_WINDOW_VALUES // rows, _LEAST_WINDOW), 8
    while side < max(shape) and math.prod(min(side, length) for length in shape) < samples:
        side += max(side // 4, 2)
    return side


def best_way(items: Items, principal: Principal) -> Way:
    count, space = len(items.values), items.values.shape[2:]
    side = window_side(space, count)
    window = math.prod(min(side, length) for length in space)
    regions: list[Region] = [tuple(slice(0, length) for length in space)]
    if has_room := math.prod(space) >= 3 * window:
        regions = sample_regions(
            space, min(max(_JUDGED_VALUES // count, 2 * window), math.prod(space) // 2), side
        )
    parts = [items[region] for region in regions] if has_room else [items]

    # Each entry is a way, its mixes of the rows of one part, and what fitting each mix costs in error.
    picked = np.linspace(0, count - 1, min(count, _JUDGED_ROWS)).astype(int)
    trials: list[tuple[Way, Whitened, Array]] = []
    for part in parts:
        trials.append(("apart", part.rows(picked), np.zeros(len(picked))))
        trials.append(("whole", *_mixes(part, principal, items)))
        if has_room and principal.loadings.shape[1] >= _LOCAL_RANK:
            trials.append(("windows", *_mixes(part, Principal.of(part, Choices()), part)))
    return _least(trials, parts, picked)


def _mixes(part: Items, principal: Principal, fitted_on: Items) -> tuple[Whitened, Array]:
    """The mean and the components in a part, and its share of their loadings' degrees of freedom."""
    count, rank = principal.loadings.shape
    unit = fitted_on.bulk.edge / noise_edge(count, fitted_on.size)
    extra = fitted_noise(principal.energies[:rank] / unit, count, fitted_on.size)
    dof = np.append(0, count - rank + 2 * extra) * unit * part.size / fitted_on.size
    return part.mixed(
        np.column_stack([np.full(count, count**-0.5, part.values.dtype), principal.loadings])
    ), dof


def _least(trials: list[tuple[Way, Whitened, Array]], parts: list[Items], picked: Array) -> Way:
    first = trials[0][1]
    values = np.concatenate([mixes.values for _, mixes, _ in trials])
    variance = None if first.variance is None else np.concatenate([m.variance for _, m, _ in trials])
    spectrum = parts[0].setting_for(len(values)).spectrum
    data, setting = Whitened(values, variance), Setting(values.shape[3:], spectrum=spectrum)
    removal = SureShrink().fit(data, setting, SERIAL).apply(data, SERIAL, surveyed=True)
    assert removal.covariance is not None
    weights = 1 if variance is None else 1 / flat(variance)
    removed, size, count = flat(removal.values), parts[0].size, len(parts[0].values)
    sures = np.vecdot(removed, removed * weights) + size * (2 * removal.covariance[:, 0] - 1)
    dropped = np.vecdot(flat(values), flat(values) * weights) - size

    # What the mixes leave out is dropped, at a cost of its energy less the noise's.
    whole = sum(float(np.vecdot(flat(p.values), flat(p.values)).sum()) - count * size for p in parts)
    risks: dict[Way, float] = {}
    start = 0
    for way, _, dof in trials:
        own = slice(start, start := start + len(dof))
        if way == "apart":
            risks[way] = risks.get(way, 0) + float(sures[own].sum()) * count / len(picked)
        else:
            risks[way] = risks.get(way, whole) + float(
                np.minimum(sures[own] + 2 * dof - dropped[own], 0).sum()
            )
    # A wrong noise level shifts all alike, even below zero.
    lift = max(0.02 * count * size * len(parts) - min(risks.values()), 0)

    return min(risks, key=lambda way: (risks[way] + lift) * _WORTH[way])
