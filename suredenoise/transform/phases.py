"""Cycle spinning, one level and one axis at a time.

Shifts that agree modulo 2^level share their coefficients down to that level. So an array holds one *phase*
for each residue, along one extra axis per axis of space, and each level at most doubles the phases.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from suredenoise.core.arrays import Array, along


def count(shifts: int, level: int) -> int:
    """How many different phases the shifts 0, 1, ..., shifts - 1 have at a level."""
    return min(shifts, 1 << level)


@dataclass(frozen=True)
class Spin:
    """The phases that one level adds. The shifts run along the last axis."""

    shifts: int
    level: int
    periodic: bool

    @cached_property
    def added(self) -> int:
        return count(self.shifts, self.level) - count(self.shifts, self.level - 1)

    @property
    def growth(self) -> int:
        """Unless the data is periodic, every phase gains one repeated sample, so that nothing wraps round."""
        return int(bool(self.added) and not self.periodic)

    def spread(self, x: Array, phase_axis: int) -> Array:
        """The phases, followed by copies of the first phases that are one sample later."""
        if not self.added:
            return x
        shape = list(x.shape)
        shape[phase_axis] += self.added
        shape[-1] += self.growth
        out = np.empty(shape, x.dtype)
        prompt, late = along(out, phase_axis, None, -self.added), along(out, phase_axis, -self.added, None)
        prompt[..., : x.shape[-1]] = x
        prompt[..., -1] = x[..., -1]
        source = along(prompt, phase_axis, None, self.added)
        late[..., 1:] = source[..., :-1]
        late[..., 0] = source[..., -1 if self.periodic else 0]
        return out

    def gather(self, x: Array, phase_axis: int, length: int) -> Array:
        """Undo `spread` for `length` samples, weighting each phase by the shifts that it stands for."""
        if not self.added:
            return x[..., :length]
        prompt, late = along(x, phase_axis, None, -self.added), along(x, phase_axis, -self.added, None)
        late = np.roll(late[..., :length], -1, -1) if self.periodic else late[..., 1 : length + 1]
        members = np.bincount(np.arange(self.shifts) % 2**self.level)
        share = members[-self.added :] / (members[: self.added] + members[-self.added :])
        paired = along(prompt[..., :length], phase_axis, None, self.added)
        change = late - paired
        change *= share.astype(x.dtype).reshape(-1, *[1] * (-phase_axis - 1))
        paired += change
        return prompt[..., :length]
