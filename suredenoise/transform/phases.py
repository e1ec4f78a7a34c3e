"""Cycle spinning, one level at a time.

Shifts that agree modulo 2^level share their coefficients down to that level. So the array holds one *phase*
for each residue, along one extra axis per axis of space, and each level at most doubles the phases.
"""

import numpy as np

from suredenoise.arrays import Array


def _along(x: Array, axis: int, start: int | None, stop: int | None) -> Array:
    return x[..., start:stop, *[slice(None)] * (-axis - 1)]


def count(shifts: int, level: int) -> int:
    """How many different phases the shifts 0, 1, ..., shifts - 1 have at a level."""
    return min(shifts, 1 << level)


def add_delayed(x: Array, axis: int, phase_axis: int, delayed: int, periodic: bool) -> Array:
    """Append copies of the first `delayed` phases that are one sample later along `axis`.

    Unless the data is periodic, every phase grows by one repeated sample, so nothing wraps round.
    """
    shape = list(x.shape)
    shape[phase_axis] += delayed
    shape[axis] += not periodic
    out = np.empty(shape, x.dtype)
    prompt, late = _along(out, phase_axis, None, -delayed), _along(out, phase_axis, -delayed, None)
    source = _along(x, phase_axis, None, delayed)
    _along(prompt, axis, None, x.shape[axis])[...] = x
    _along(prompt, axis, -1, None)[...] = _along(x, axis, -1, None)
    _along(late, axis, 1, None)[...] = _along(source, axis, None, shape[axis] - 1)
    _along(late, axis, None, 1)[...] = _along(source, axis, *((-1, None) if periodic else (None, 1)))
    return out


def average_delayed(x: Array, axis: int, phase_axis: int, shifts: int, level: int, periodic: bool) -> Array:
    """Undo `add_delayed`, weighting each phase by the number of shifts that it stands for."""
    parents = count(shifts, level - 1)
    delayed = x.shape[phase_axis] - parents
    prompt, late = _along(x, phase_axis, None, parents), _along(x, phase_axis, parents, None)
    if periodic:
        late = np.roll(late, -1, axis)
    else:
        prompt, late = _along(prompt, axis, None, -1), _along(late, axis, 1, None)
    members = np.bincount(np.arange(shifts) % 2**level)
    share = (members[parents:] / (members[:delayed] + members[parents:])).astype(x.dtype)
    paired = _along(prompt, phase_axis, None, delayed)
    paired += (late - paired) * share.reshape(-1, *[1] * (-phase_axis - 1))
    return prompt
