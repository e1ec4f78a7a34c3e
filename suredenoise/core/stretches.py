"""Finding stretches of one exact value that noise could not have made: masks, fill and saturation."""

import math

import numpy as np

from suredenoise.core.arrays import Array, along

_LEAST_SAMPLES = 6
"""For each axis."""
_OVER_USUAL = 25
"""A stretch holds this many times the ties of a run that is long for its row, as sparse counts have."""
_RUNS_SEEN = 2**14
_MOST_IN_STRETCHES = 0.7
_GROWTH = 24


def find_stretches(x: Array) -> Array | None:
    """Where ``(rows, pieces, *plane)`` is constant over too many neighbours for chance, or `None`."""
    axes = range(2, x.ndim)
    ties = [_ties(x, axis) for axis in axes]
    if not any(tie.any() and _eroded(tie.ravel(), tie.strides[a], 3).any() for a, tie in enumerate(ties, 2)):
        return None
    least = _LEAST_SAMPLES * len(axes)
    runs = [_long_run(along(tie, axis - x.ndim, None, -1), axis) for axis, tie in enumerate(ties, 2)]
    samples = least + _OVER_USUAL * np.min(runs, 0)
    found = np.zeros(x.shape, bool)
    for count in set(samples.tolist()):
        rows = np.flatnonzero(samples == count) if (samples != count).any() else slice(None)
        own = [tie[rows] for tie in ties]
        # A line must be longer than a patch, since enlarging and compressing make short ones.
        boxes = (
            [(count,)] if x.ndim == 3 else [(math.isqrt(count - 1) + 1,) * 2, (1, 4 * count), (4 * count, 1)]
        )
        for sides in boxes:
            fits = all(side <= length for side, length in zip(sides, x.shape[2:], strict=True))
            if fits and (covered := _boxes(own, sides)) is not None:
                found[rows] |= covered
    stretched = found.any(axis=tuple(range(1, x.ndim)))
    # The ragged rim of a stretch holds no whole box, and shorter runs of its value have the same cause. That
    # does not hold where the noise makes many ties, or makes that value too, as clipping does.
    for row in np.flatnonzero(stretched & (samples == least)):
        flat, same = found[row].ravel(), (x[row] == x[row].flat[found[row].argmax()]).ravel()
        if np.count_nonzero(same & flat) > _MOST_IN_STRETCHES * np.count_nonzero(same):
            for tie, step in zip(ties, found.strides[2:], strict=True):
                pairs = tie[row].ravel()[:-step] & same[step:]
                flat[step:] |= pairs
                flat[:-step] |= pairs
            if x.ndim > 3:
                _grow(found[row], [tie[row] for tie in ties])
    return found if stretched.any() else None


def _ties(x: Array, axis: int) -> Array:
    """Whether each sample equals the next along an axis.

    The last is never tied, so no run goes on into another line. That lets the flags be shifted as one flat
    array, which is several times faster.
    """
    ties, axis = np.zeros(x.shape, bool), axis - x.ndim
    np.equal(along(x, axis, 1, None), along(x, axis, None, -1), out=along(ties, axis, None, -1))
    return ties


def _doublings(length: int) -> list[int]:
    """Shifts whose sums make every number below `length`."""
    return [min(1 << power, length - (1 << power)) for power in range((length - 1).bit_length())]


def _eroded(flags: Array, stride: int, length: int) -> Array:
    """Whether all of `length` flat flags are set, from each place on. The last places are left out."""
    for step in _doublings(length):
        flags = flags[step * stride :] & flags[: -step * stride]
    return flags


def _grow(found: Array, ties: list[Array]) -> None:
    """Extend the stretches of ``(pieces, *plane)`` to tied neighbours, up to `_GROWTH` samples away."""
    width, lines = found.shape[-1], np.flatnonzero(found.any(axis=-1))
    near = slice(max(lines[0] - _GROWTH, 0) * width, (lines[-1] + 1 + _GROWTH) * width)
    flat, count = found.ravel()[near], 0
    links = [
        (flat[:-step], flat[step:], tie.ravel()[near][:-step])
        for tie, step in zip(ties, (width, 1), strict=True)
    ]
    for _ in range(_GROWTH):
        for earlier, later, tie in links:
            later |= earlier & tie
            earlier |= later & tie
        if count == (count := int(np.count_nonzero(flat))):
            break


def _long_run(ties: Array, axis: int) -> Array:
    """For each row, the number of ties in a run of equal values that four in five runs do not exceed."""
    lines = ties.swapaxes(axis, -1)
    every = max(lines[0].size // _RUNS_SEEN, 1) | 1
    pieces = min(every, lines.shape[1] // 8 | 1)
    lines = lines[:, ::pieces, :: every // pieces | 1] if lines.ndim > 3 else lines[:, ::pieces]
    lines = lines.reshape(len(ties), -1)[:, : 4 * _RUNS_SEEN]
    ends = np.flatnonzero(np.concatenate([~lines, np.ones((len(lines), 1), bool)], axis=1))
    rows, runs = ends // (lines.shape[1] + 1), np.diff(ends, prepend=-1) - 1
    counts = np.bincount(rows)
    ordered = np.sort(rows * (lines.shape[1] + 1) + runs) % (lines.shape[1] + 1)
    long_run: Array = ordered[counts.cumsum() - counts + (0.8 * (counts - 1)).astype(int)]
    return long_run


def _boxes(ties: list[Array], sides: tuple[int, ...]) -> Array | None:
    """The samples that lie in a constant box with these sides, if any do."""
    strides, parts = ties[0].strides[2:], []
    for axis in (axis for axis, side in enumerate(sides) if side > 1):
        part = ties[axis].ravel()
        for other, side in enumerate(sides):
            part = _eroded(part, strides[other], side - (other == axis))
        if not part.any():
            return None
        parts.append(part)
    covered, size = np.zeros(ties[0].size, bool), min(map(len, parts))
    np.logical_and(parts[0][:size], parts[-1][:size], out=covered[:size])
    for stride, side in zip(strides, sides, strict=True):
        for step in _doublings(side):
            covered[step * stride :] |= covered[: -step * stride].copy()
    return covered.reshape(ties[0].shape)
