"""Products and inverses of small matrices, in blocks of 8×8 that stay in registers.

Matrices come from `new_matrix`. Only their first rows and columns are used, in multiples of `LANES`.
"""

import math

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.methods.patches.compiler import inlined
from suredenoise.methods.patches.vectors import LANES, add_product, load, load_one, multiply, repeat, store


@inlined
def whole_vectors(length: int) -> int:
    return (length + LANES - 1) // LANES * LANES


@inlined
def new_matrix(rows: int, columns: int) -> Array:
    """Zeros, with room for a vector that spills over the end of a row. No vector straddles a cache line."""
    rows, pitch = whole_vectors(rows), whole_vectors(columns) + LANES
    room = np.zeros(rows * pitch + LANES, np.float32)
    first = -(np.intp(room.ctypes.data) // 4) % LANES
    return room[first : first + rows * pitch].reshape(rows, pitch)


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
    """out[to] = keep·out[to] + sign·a[i]·b[j], for blocks that start at those flat positions.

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
        j += b.shape[1]
    for total in (s0, s1, s2, s3, s4, s5, s6, s7):
        store(
            out,
            to,
            add_product(load(out, to), total, repeat(sign)) if keep else multiply(total, repeat(sign)),
        )
        to += out.shape[1]


@inlined
def product(out: Array, a: Array, b: Array, rows: int, depth: int, columns: int) -> None:
    """out = ab, where `a` has `depth` columns."""
    for i in range(0, rows, LANES):
        for j in range(0, columns, LANES):
            _block(out, i * out.shape[1] + j, 0.0, 1.0, a, i * a.shape[1], a.shape[1], 1, b, j, depth)


@inlined
def add_gram(out: Array, a: Array, rows: int, size: int, factor: float) -> None:
    """out += factor·aᵀa, in the blocks on and above the diagonal."""
    for i in range(0, size, LANES):
        for j in range(i, size, LANES):
            _block(out, i * out.shape[1] + j, 1.0, factor, a, i, 1, a.shape[1], a, j, rows)


@inlined
def _invert_factor(a: Array, corner: int, spare: Array) -> None:
    """For the diagonal block UᵀU at row and column `corner`, put U⁻ᵀ in the first block of `spare`."""
    pitch = a.shape[1]
    for i in range(LANES):
        store(spare, i * pitch, repeat(0))
        spare[i, i] = 1
    for i in range(LANES):
        pivot = np.float32(1) / a[corner + i, corner + i]
        left, right = load(a, (corner + i) * pitch + corner), load(spare, i * pitch)
        for j in range(i + 1, LANES):
            factor, at = repeat(-pivot * a[corner + i, corner + j]), (corner + j) * pitch + corner
            store(a, at, add_product(load(a, at), factor, left))
            store(spare, j * pitch, add_product(load(spare, j * pitch), factor, right))
        store(spare, i * pitch, multiply(right, repeat(math.sqrt(pivot))))


@inlined
def invert(out: Array, a: Array, size: int) -> None:
    """out = a⁻¹, from the upper blocks of a positive definite `a` of the same shape, which is overwritten.

    Cholesky's elimination turns [a | I] into [U | U⁻ᵀ]. The two triangles share the memory of `a`.
    """
    pitch = a.shape[1]
    for i in range(0, size, LANES):
        row = i * pitch
        for j in range(0, size, LANES):
            first = j if j < i else 0
            top = first * pitch
            _block(a, row + j, 1.0 if j >= i else 0.0, -1.0, a, top + i, 1, pitch, a, top + j, i - first)
        _invert_factor(a, i, out)
        for j in range(0, size, LANES):
            if j != i:
                _block(a, row + j, 0.0, 1.0, out, 0, pitch, 1, a, row + j, LANES)
        for k in range(LANES):
            store(a, row + k * pitch + i, load(out, k * pitch))
    for i in range(0, size, LANES):
        for j in range(0, size, LANES):
            first = max(i, j)
            top = first * pitch
            _block(out, i * pitch + j, 0.0, 1.0, a, top + i, 1, pitch, a, top + j, size - first)
