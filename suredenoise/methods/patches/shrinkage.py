"""Shrinking groups of patches toward their means, and adding the results back into the image.

A patch is read in `runs` of at most one vector. Each row of that table holds a run's distance from the
patch's position in the image, and its place among the patch's samples. A last row holds their number.
"""

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.methods.patches.compiler import inlined, kernel
from suredenoise.methods.patches.matrices import add_gram, invert, new_matrix, product, whole_vectors
from suredenoise.methods.patches.vectors import (
    LANES,
    add,
    add_product,
    divide,
    load,
    multiply,
    repeat,
    smaller,
    square_root,
    store,
    subtract,
)

LEAST_MEMBERS = 8
"""The mean of fewer patches is noisier than the pilot."""
ROUNDING = 3e-7
"""What float32 can do to an eigenvalue, as a share of the trace. Adding it keeps a covariance positive."""
QUIET = 2
"""A sample whose variance is over this many times below its group's gives up less, in proportion."""
LEAST_KEPT = 0.05
"""Stands for the error of a group's mean, when the share of noise that it keeps sets its weight."""


@inlined
def _gather(out: Array, image: Array, group: Array, count: int, runs: Array) -> None:
    """One patch in each row, followed by zeros."""
    for run in range(len(runs) - 1):
        source, place = runs[run, 0], runs[run, 1]
        for member in range(count):
            store(out, member * out.shape[1] + place, load(image, group[member] + source))
    for member in range(count):
        store(out, member * out.shape[1] + runs[-1, 1], repeat(0))


@inlined
def _gather_levels(out: Array, variance: Array, group: Array, count: int, runs: Array) -> None:
    """The noise's standard deviation at each sample of a patch, over the group, followed by ones."""
    for run in range(len(runs) - 1):
        total = repeat(0)
        for member in range(count):
            total = add(total, load(variance, group[member] + runs[run, 0]))
        store(out, runs[run, 1], square_root(multiply(total, repeat(1 / count))))
    store(out, runs[-1, 1], repeat(1))


@inlined
def _standardise(patches: Array, guides: Array, levels: Array, count: int, size: int, trust: float) -> None:
    """Centre both, and divide by the levels. The patches' mean is moved toward the guides' by `trust`."""
    pitch = patches.shape[1]
    for column in range(0, size, LANES):
        own = guided = repeat(0)
        for at in range(column, count * pitch, pitch):
            own, guided = add(own, load(patches, at)), add(guided, load(guides, at))
        own, guided = multiply(own, repeat(1 / count)), multiply(guided, repeat(1 / count))
        own = add_product(own, repeat(trust), subtract(guided, own))
        scale = divide(repeat(1), load(levels, column))
        for at in range(column, count * pitch, pitch):
            store(patches, at, multiply(scale, subtract(load(patches, at), own)))
            store(guides, at, multiply(scale, subtract(load(guides, at), guided)))


@inlined
def _spare_the_quiet(removed: Array, variances: Array, levels: Array, count: int, size: int) -> None:
    pitch = removed.shape[1]
    for column in range(0, size, LANES):
        slope = divide(repeat(QUIET), multiply(load(levels, column), load(levels, column)))
        for at in range(column, count * pitch, pitch):
            factor = smaller(multiply(load(variances, at), slope), repeat(1))
            store(removed, at, multiply(load(removed, at), factor))


@inlined
def _scatter(
    sums: Array,
    patches: Array,
    levels: Array,
    share: Array,
    group: Array,
    count: int,
    runs: Array,
    spare: Array,
) -> None:
    """Add patches to the first half of `sums`, and weights to the second. Noise that stays costs weight."""
    second = sums.size // 2
    for run in range(len(runs) - 1):
        target, place = runs[run, 0], runs[run, 1]
        store(spare, 0, repeat(0))
        for at in range(place, runs[run + 1, 1]):
            spare[at - place] = np.float32(1) / (
                np.float32(1 + LEAST_KEPT) - min(share[at, at], np.float32(1))
            )
        weights = load(spare, 0)
        factors = multiply(weights, load(levels, place))
        for member in range(count):
            at, noise = group[member] + target, load(patches, member * patches.shape[1] + place)
            store(sums, at, add_product(load(sums, at), factors, noise))
            store(sums, second + at, add(load(sums, second + at), weights))


@kernel
def shrink(
    sums: Array,
    images: tuple[Array, ...],
    groups: Array,
    runs: Array,
    noise: Array,
    is_white: bool,
    is_even: bool,
    trust: float,
) -> None:
    """Add the weighted noise of each group's patches to ``sums[0]``, and their weights to ``sums[1]``.

    The noise in a patch z is Σ(C + Σ)⁻¹(z − z̄), where C is the group's covariance in the pilot. Σ is the
    matrix `noise`, scaled at each sample to the group's mean remaining variance there. The mean z̄ is the
    group's own, moved toward the pilot's by the share `trust`.

    The `images` have one shape. They are the values, the pilot, the variance of the noise that remains in the
    values, and the variance that it had at first, which `is_even` if it is the same everywhere.

    A group is left out if it is too small, or if float32 cannot resolve the noise beside its signal.
    """
    values, pilot, remaining, variance = images
    samples, most = runs[-1, 1], groups.shape[1]
    size = whole_vectors(samples)
    patches, guides, levels = new_matrix(most, size), new_matrix(most, size), new_matrix(1, size)
    covariance, inverse, unit = new_matrix(size, size), new_matrix(size, size), new_matrix(size, size)
    usual, spare = new_matrix(1, size), np.empty(LANES, np.float32)
    for i in range(size):
        unit[i, i] = 1
    for i in range(samples):
        for j in range(samples):
            unit[i, j] = noise[i, j]
    for index in range(len(groups)):
        group, count = groups[index], 0
        while count < most and group[count] >= 0:
            count += 1
        if count < LEAST_MEMBERS:
            continue
        _gather(patches, values, group, count, runs)
        _gather(guides, pilot, group, count, runs)
        _gather_levels(levels, remaining, group, count, runs)
        _standardise(patches, guides, levels, count, size, trust)
        for at in range(0, covariance.size, LANES):
            store(covariance, at, load(unit, at))
        add_gram(covariance, guides, count, size, 1 / count)
        ridge = 0.0
        for i in range(size):
            ridge += ROUNDING * covariance[i, i]
        if not ridge < 1:
            continue
        for i in range(size):
            covariance[i, i] += ridge
        invert(inverse, covariance, size)
        if not inverse[0, 0] > 0:
            continue
        if not is_white:
            product(covariance, inverse, unit, size, samples, size)
        share, removed = inverse if is_white else covariance, guides
        product(removed, patches, share, count, samples, size)
        if not is_even:
            _gather_levels(usual, variance, group, count, runs)
            _gather(patches, variance, group, count, runs)
            _spare_the_quiet(removed, patches, usual, count, size)
        _scatter(sums, removed, levels, share, group, count, runs, spare)
