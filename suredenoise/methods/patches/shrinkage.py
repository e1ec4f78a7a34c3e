"""Shrinking groups of patches toward their means, and adding the results back into the image."""

from suredenoise.core.arrays import Array
from suredenoise.methods.patches.compiler import inlined, kernel
from suredenoise.methods.patches.matrices import PITCH, add_gram, invert, new_matrix, product
from suredenoise.methods.patches.vectors import (
    LANES,
    add,
    add_product,
    load,
    multiply,
    repeat,
    store,
    subtract,
)

LEAST_MEMBERS = 8
"""The mean of fewer patches is noisier than the pilot."""
ROUNDING = 3e-7
"""What float32 can do to an eigenvalue, as a share of the trace. Adding it keeps a covariance positive."""
LEAST_KEPT = 0.05
"""Stands for the error of a group's mean, when the share of noise that it keeps sets its weight."""


@inlined
def _gather(out: Array, plane: Array, group: Array, count: int, side: int) -> None:
    """One patch in each row, followed by zeros."""
    pitch = plane.shape[1]
    for member in range(count):
        for row in range(side):
            store(out, member * PITCH + row * side, load(plane, group[member] + row * pitch))
        store(out, member * PITCH + side * side, repeat(0))


@inlined
def _centre(patches: Array, guides: Array, count: int, size: int, trust: float) -> None:
    """Take the guides' mean from them, and from the patches their own, moved toward that by `trust`."""
    for column in range(0, size, LANES):
        own = guided = repeat(0)
        for at in range(column, count * PITCH, PITCH):
            own, guided = add(own, load(patches, at)), add(guided, load(guides, at))
        own, guided = multiply(own, repeat(1 / count)), multiply(guided, repeat(1 / count))
        own = add_product(own, repeat(trust), subtract(guided, own))
        for at in range(column, count * PITCH, PITCH):
            store(patches, at, subtract(load(patches, at), own))
            store(guides, at, subtract(load(guides, at), guided))


@inlined
def _scatter(
    total: Array, weight: Array, patches: Array, weights: Array, group: Array, count: int, side: int
) -> None:
    pitch = total.shape[1]
    for row in range(side):
        some = load(weights, row * LANES)
        for member in range(count):
            at = group[member] + row * pitch
            store(total, at, add_product(load(total, at), some, load(patches, member * PITCH + row * side)))
            store(weight, at, add(load(weight, at), some))


@inlined
def _copy(out: Array, matrix: Array, size: int) -> None:
    for at in range(0, size * PITCH, LANES):
        store(out, at, load(matrix, at))


@kernel
def shrink(
    total: Array,
    weight: Array,
    values: Array,
    pilot: Array,
    groups: Array,
    side: int,
    variance: Array,
    noise: Array,
    is_white: bool,
    trust: float,
) -> None:
    """Add the weighted noise of each group's patches to `total`, and their weights to `weight`.

    The noise in a patch z is Σ(C + Σ)⁻¹(z − z̄), where C is the group's covariance in the `pilot`, and Σ is
    the matrix `noise` times the mean of `variance` at the patches' corners. The mean z̄ is the group's own,
    moved toward the pilot's by the share `trust`. All planes have the same shape.

    A group is left out if it is too small, or if float32 cannot resolve the noise beside its signal.
    """
    pixels, most = side * side, groups.shape[1]
    size = (pixels + LANES - 1) // LANES * LANES
    patches, guides = new_matrix(most + LANES), new_matrix(most + LANES)
    covariance, inverse, weights = new_matrix(size), new_matrix(size), new_matrix(1)
    for index in range(len(groups)):
        group, count, level = groups[index], 0, 0.0
        while count < most and group[count] >= 0:
            level += variance[group[count]]
            count += 1
        if count < LEAST_MEMBERS:
            continue
        _gather(patches, values, group, count, side)
        _gather(guides, pilot, group, count, side)
        _centre(patches, guides, count, size, trust)
        _copy(covariance, noise, size)
        add_gram(covariance, guides, count, size, 1 / level)
        ridge = 0.0
        for i in range(size):
            ridge += ROUNDING * covariance[i * PITCH + i]
        if not ridge < 1:
            continue
        for i in range(size):
            covariance[i * PITCH + i] += ridge
        invert(inverse, covariance, size)
        if not inverse[0] > 0:
            continue
        if not is_white:
            product(covariance, inverse, noise, size, size)
        share = inverse if is_white else covariance
        for row in range(side):
            for column in range(side):
                kept = 1 - share[(row * side + column) * (PITCH + 1)]
                weights[row * LANES + column] = 1 / (LEAST_KEPT + max(kept, 0.0))
        removed = guides
        product(removed, patches, share, count, size)
        _scatter(total, weight, removed, weights, group, count, side)
