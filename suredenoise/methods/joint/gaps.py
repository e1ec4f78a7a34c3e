"""Samples that say nothing of what the items share: gaps, and spikes that one item alone has."""

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.core.gaps import fill_gaps
from suredenoise.methods.frame import as_rows
from suredenoise.methods.joint.decomposition import flat, shared_directions, unit_columns

_SPIKE = 7.5
"""A spike's bend, over the typical one of its row and of its place. For noise that is 6 deviations."""
_ROUNDS, _STEPS, _MOST_RANK = 6, 40, 24
_CLEAR = 1.5
"""Times the noise's edge: weaker components would mostly fill gaps with noise."""
_SETTLED = 0.05
"""A change in the fills, over the rows' typical step."""
_SEARCHED_PLACES = 2**12


def spikes(rows: Array) -> Array | None:
    """Where ``(rows, pieces, *space)`` bends far more sharply than the rest of the row and the other rows do.

    Each would become a component of its own, and cosmic rays can outnumber the items.
    """
    if rows.shape[-1] < 8 or len(rows) < 5:
        return None
    signed: Array = np.zeros(rows.shape, rows.dtype)
    inner = np.add(rows[..., 2:], rows[..., :-2], out=signed[..., 1:-1])
    inner -= rows[..., 1:-1]
    inner -= rows[..., 1:-1]
    bends = np.abs(signed := flat(signed))
    typical = _typical(bends[:, 1 :: bends.shape[1] // 128 | 1])
    found = bends > _SPIKE * typical
    if not len(places := np.flatnonzero(found.any(axis=0))):
        return None
    relative = bends[:, places] / np.where(typical > 0, typical, np.inf)
    found[:, places] = relative > _SPIKE * np.median(relative, axis=0).clip(1)
    # A strong smooth peak bends too, but not back and forth.
    around = (signed[:, places - 1] + signed[:, places + 1]) / 2
    found[:, places] &= np.abs(signed[:, places] - around) > 0.7 * bends[:, places]
    return found.reshape(rows.shape) if found.any() else None


def _typical(sizes: Array) -> Array:
    """Each row's mean, if it is of Gaussian magnitudes. A high quantile finds it among sparse counts too."""
    rank = sizes.shape[1] * 85 // 100
    typical: Array = np.partition(sizes, rank)[:, rank, None] / 1.8
    return typical


def bridged(rows: Array, gaps: Array | None) -> Array:
    """Rows with these samples filled from their own neighbours."""
    return rows if gaps is None else fill_gaps(rows[:, None], gaps[:, None])[:, 0]


def filled_together(stack: Array, missing: Array) -> Array:
    """A filled stack with better fills, which follow the other rows and join on to their own row's data."""
    rows, gaps = as_rows(stack), flat(as_rows(missing))
    out = flat(rows).astype(np.result_type(stack.dtype, np.float32))
    units = np.abs(np.diff(out)).mean(axis=1, dtype=np.float64)
    if len(live := np.flatnonzero(units > 0)) < 3 or not gaps[live].any():
        return stack
    gaps, units, means = (
        gaps[live],
        units[live, None],
        out[live].mean(axis=1, keepdims=True, dtype=np.float64),
    )
    values = ((out[live] - means) / units).astype(np.float32)
    loadings, shared = np.zeros((len(live), 0), np.float32), np.zeros_like(values)
    places = np.nonzero(gaps)
    # The strongest components come first, or a poor first fill would become one and stay.
    for _ in range(_ROUNDS):
        step = values.shape[1] // _SEARCHED_PLACES + 1
        residual = np.where(gaps[:, ::step], 0, values[:, ::step] - shared[:, ::step]).astype(np.float64)
        levels = np.sqrt(np.vecdot(residual, residual))[:, None].clip(1e-30)
        further = levels * shared_directions(residual / levels, _CLEAR)
        further = unit_columns(further)
        energies = np.square(further.T @ residual).sum(axis=1)
        room = min(_MOST_RANK, len(live) // 2) - loadings.shape[1]
        if not (further := further[:, energies >= energies.max(initial=0) / 8][:, :room]).size:
            break
        loadings = np.column_stack([loadings, further.astype(np.float32)])
        for _ in range(_STEPS):
            centred = values - (offsets := values.mean(axis=1, keepdims=True))
            loadings = np.linalg.qr(centred @ (loadings.T @ centred).T)[0]
            shared = loadings @ (loadings.T @ centred) + offsets
            change = shared[places] - values[places]
            values[places] = shared[places]
            if np.mean(change**2) < _SETTLED**2:
                break
    shape = (len(live), *rows.shape[1:])
    own = flat(bridged((values - shared).reshape(shape), gaps.reshape(shape)))
    out[live] = np.where(gaps, (shared + own) * units + means, out[live])
    return out.reshape(stack.shape)
