"""Products and inverses of small matrices, in blocks of 8×8 that stay in registers.

Every matrix is a flat float32 array whose rows are `PITCH` apart. Sizes are multiples of `LANES`.
"""

import math

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.methods.patches.compiler import inlined
from suredenoise.methods.patches.vectors import LANES, add_product, load, load_one, multiply, repeat, store

PITCH = LANES * LANES + LANES
"""Room for the largest patch, and for a vector that spills over its end."""


def as_matrix(square: Array) -> Array:
    """A square array in this layout, completed by the identity."""
    matrix = np.eye(LANES * LANES, PITCH, dtype=np.float32)
    matrix[: len(square), : len(square)] = square
    return matrix.ravel()


@inlined
def new_matrix(rows: int) -> Array:
    return np.zeros(rows * PITCH, np.float32)


@inlined
def _block(
    out: Array,
    to: int,
    keep: float,
    sign: float,
    a: Array,
    i: int,
    down: int,
    across: int,
    b: Array,
    j: int,
    depth: int,
) -> None:
    """out[to] = keep·out[to] + sign·a[i]·b[j], for blocks that start at those positions.

    The rows of `a` are `down` apart and its columns `across`, so it can be read transposed.
    """
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = repeat(0)
    for _ in range(depth):
        row = load(b, j)
        s0 = add_product(s0, load_one(a, i), row)
        s1 = add_product(s1, load_one(a, i + down), row)
        s2 = add_product(s2, load_one(a, i + 2 * down), row)
        s3 = add_product(s3, load_one(a, i + 3 * down), row)
        s4 = add_product(s4, load_one(a, i + 4 * down), row)
        s5 = add_product(s5, load_one(a, i + 5 * down), row)
        s6 = add_product(s6, load_one(a, i + 6 * down), row)
        s7 = add_product(s7, load_one(a, i + 7 * down), row)
        i += across
        j += PITCH
    for total in (s0, s1, s2, s3, s4, s5, s6, s7):
        store(
            out,
            to,
            add_product(load(out, to), total, repeat(sign)) if keep else multiply(total, repeat(sign)),
        )
        to += PITCH


@inlined
def product(out: Array, a: Array, b: Array, rows: int, size: int) -> None:
    """out = ab, for a square `b`."""
    for i in range(0, rows, LANES):
        for j in range(0, size, LANES):
            _block(out, i * PITCH + j, 0.0, 1.0, a, i * PITCH, PITCH, 1, b, j, size)


@inlined
def add_gram(out: Array, a: Array, rows: int, size: int, factor: float) -> None:
    """out += factor·aᵀa, in the blocks on and above the diagonal."""
    for i in range(0, size, LANES):
        for j in range(i, size, LANES):
            _block(out, i * PITCH + j, 1.0, factor, a, i, 1, PITCH, a, j, rows)


@inlined
def _invert_factor(a: Array, corner: int, spare: Array) -> None:
    """For the diagonal block UᵀU at `corner`, put U⁻ᵀ in the first block of `spare`."""
    for i in range(LANES):
        store(spare, i * PITCH, repeat(0))
        spare[i * PITCH + i] = 1
    for i in range(LANES):
        at = corner + i * PITCH
        pivot = np.float32(1) / a[at + i]
        left, right = load(a, at), load(spare, i * PITCH)
        for j in range(i + 1, LANES):
            factor = repeat(-pivot * a[at + j])
            store(a, corner + j * PITCH, add_product(load(a, corner + j * PITCH), factor, left))
            store(spare, j * PITCH, add_product(load(spare, j * PITCH), factor, right))
        store(spare, i * PITCH, multiply(right, repeat(math.sqrt(pivot))))


@inlined
def invert(out: Array, a: Array, size: int) -> None:
    """out = a⁻¹, from the upper blocks of a positive definite `a`, which is overwritten.

    Cholesky's elimination turns [a | I] into [U | U⁻ᵀ]. The two triangles share the memory of `a`.
    """
    for i in range(0, size, LANES):
        row = i * PITCH
        for j in range(0, size, LANES):
            first = j if j < i else 0
            top = first * PITCH
            _block(a, row + j, 1.0 if j >= i else 0.0, -1.0, a, top + i, 1, PITCH, a, top + j, i - first)
        _invert_factor(a, row + i, out)
        for j in range(0, size, LANES):
            if j != i:
                _block(a, row + j, 0.0, 1.0, out, 0, PITCH, 1, a, row + j, LANES)
        for k in range(LANES):
            store(a, row + k * PITCH + i, load(out, k * PITCH))
    for i in range(0, size, LANES):
        for j in range(0, size, LANES):
            first = max(i, j)
            top = first * PITCH
            _block(out, i * PITCH + j, 0.0, 1.0, a, top + i, 1, PITCH, a, top + j, size - first)
