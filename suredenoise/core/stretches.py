"""Finding stretches of one exact value that noise could not have made: masks, fill and saturation."""

import math

import numpy as np

from suredenoise.core.arrays import Array, spread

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
    ties = [_later(x, axis, 1) == _earlier(x, axis, 1) for axis in axes]
    if not any(tie.any() and _eroded(tie, axis, 3).any() for axis, tie in zip(axes, ties, strict=True)):
        return None
    least = _LEAST_SAMPLES * len(axes)
    samples = least + _OVER_USUAL * np.min([_long_run(t, a) for a, t in zip(axes, ties, strict=True)], 0)
    found = np.zeros(x.shape, bool)
    for count in np.unique(samples):
        rows = np.flatnonzero(samples == count) if (samples != count).any() else slice(None)
        own = [tie[rows] for tie in ties]
        # A line must be longer than a patch, since enlarging and compressing make short ones.
        boxes = (
            [(count,)] if x.ndim == 3 else [(math.isqrt(count - 1) + 1,) * 2, (1, 4 * count), (4 * count, 1)]
        )
        for sides in boxes:
            if all(side <= length for side, length in zip(sides, x.shape[2:], strict=True)):
                found[rows] |= _boxes(own, sides, found[rows].shape)
    if not found.any():
        return None
    # The ragged rim of a stretch holds no whole box, and shorter runs of its value have the same cause. That
    # does not hold where the noise makes many ties, or makes that value too, as clipping does.
    first = (np.arange(len(x)), *np.unravel_index(found.reshape(len(x), -1).argmax(axis=1), x.shape[1:]))
    same, others = (x == spread(x[first], x)) & spread(found[first], x), tuple(range(1, x.ndim))
    is_apart = (samples == least) & (
        (same & found).sum(axis=others) > _MOST_IN_STRETCHES * same.sum(axis=others)
    )
    ties = [tie & spread(is_apart, tie) for tie in ties]
    for axis, tie in zip(axes, ties, strict=True):
        pairs = tie & _later(same, axis, 1)
        _later(found, axis, 1)[pairs] = _earlier(found, axis, 1)[pairs] = True
    for _ in range(_GROWTH * (x.ndim > 3)):
        before = np.count_nonzero(found)
        for axis, tie in zip(axes, ties, strict=True):
            later, earlier = _later(found, axis, 1), _earlier(found, axis, 1)
            later |= earlier & tie
            earlier |= later & tie
        if np.count_nonzero(found) == before:
            break
    return found


def _later(x: Array, axis: int, by: int) -> Array:
    return x[(slice(None),) * axis + (slice(by, None),)]


def _earlier(x: Array, axis: int, by: int) -> Array:
    return x[(slice(None),) * axis + (slice(max(x.shape[axis] - by, 0)),)]


def _eroded(flags: Array, axis: int, length: int) -> Array:
    """Whether all of `length` flags are set, from each place on."""
    done = 1
    while done < length:
        step = min(done, length - done)
        flags, done = _later(flags, axis, step) & _earlier(flags, axis, step), done + step
    return flags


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


def _boxes(ties: list[Array], sides: tuple[int, ...], shape: tuple[int, ...]) -> Array:
    """The samples that lie in a constant box with these sides."""
    corners = None
    for axis, tie in enumerate(ties):
        if sides[axis] > 1:
            for other, side in enumerate(sides):
                tie = _eroded(tie, 2 + other, side - (other == axis))
            corners = tie if corners is None else corners & tie
    covered = np.zeros(shape, bool)
    if corners is not None and corners.any():
        covered[tuple(map(slice, corners.shape))] = corners
        for axis, side in enumerate(sides, 2):
            done = 1
            while done < side:
                step = min(done, side - done)
                later = _later(covered, axis, step)
                later |= _earlier(covered, axis, step).copy()
                done += step
    return covered
