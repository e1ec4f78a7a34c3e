"""The leading singular vectors of a matrix with an item in each row, and what noise alone would give."""

import math

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.stein.probe import probe_stream, signs

_LEAST_WIDTH = 40
_POWER_STEPS = 3
_SINGLE_RANGE = 1e3
"""The mean square, in noise variances, up to which single precision tells weak components from rounding."""


def noise_edge(rows: int, columns: int) -> float:
    """The squared singular value that unit white noise passes about one time in fifty.

    It is Marchenko and Pastur's edge, plus 1.6 times the scale of Tracy and Widom's law.
    """
    root = math.sqrt(rows) + math.sqrt(columns)
    return float(root**2 + 1.6 * root * (rows**-0.5 + columns**-0.5) ** (1 / 3))


def flat(stack: Array) -> Array:
    return stack.reshape(len(stack), -1)


def wide_enough(matrix: Array) -> Array:
    """Values in noise units, in a precision that can hold both their squares and the noise's."""
    if matrix.dtype == np.float64:
        return matrix
    rows = flat(matrix)
    return (
        matrix if np.vecdot(rows, rows).max() < _SINGLE_RANGE * rows.shape[1] else matrix.astype(np.float64)
    )


class Decomposition:
    """The squared singular values of a matrix, largest first, from the Gram matrix of its shorter side.

    Only the leading `width` are worked out. By default that is enough to reach below `edge`.
    """

    def __init__(self, matrix: Array, edge: float = 0.0, width: int | None = None) -> None:
        self._matrix = matrix
        short = matrix if len(matrix) <= matrix.shape[1] else matrix.T
        gram = (short @ short.T).astype(np.float64)
        self.width = width or _LEAST_WIDTH
        self.energies, self._vectors = _eigenpairs(gram, self.width)
        while not width and len(self.energies) < len(gram) and self.energies[self.width * 3 // 4] > edge:
            self.width *= 3
            self.energies, self._vectors = _eigenpairs(gram, self.width)

    def count(self, edge: float) -> int:
        return int(np.count_nonzero(self.energies > edge))

    def loadings(self, count: int) -> Array:
        """The first left singular vectors, as columns."""
        vectors: Array = self._vectors[:, :count].astype(self._matrix.dtype)
        if len(vectors) == len(self._matrix):
            return vectors
        return unit_columns(self._matrix @ vectors)


def unit_columns(matrix: Array) -> Array:
    scaled: Array = matrix / np.maximum(np.linalg.norm(matrix, axis=0), 1e-30)
    return scaled


def _eigenpairs(gram: Array, width: int) -> tuple[Array, Array]:
    """All of a small matrix's, and a large one's leading `width` by subspace iteration."""
    if len(gram) <= 2.5 * width:
        energies, vectors = np.linalg.eigh(gram)
    else:
        basis = gram @ signs(probe_stream(), (len(gram), width))
        for _ in range(_POWER_STEPS):
            basis = gram @ np.linalg.qr(basis)[0]
        basis = np.linalg.qr(basis)[0]
        energies, vectors = np.linalg.eigh(basis.T @ gram @ basis)
        vectors = basis @ vectors
    return energies[::-1].clip(0), vectors[:, ::-1]


def bulk_rank(energies: Array, columns: int) -> int:
    """How many of all a matrix's squared singular values stand out, when the noise's level is unknown.

    It is the least count for which the next value is within the edge of noise with the mean of the rest.
    `columns` is the matrix's longer side.
    """
    rows = len(energies)
    tails = np.cumsum(energies[::-1])[::-1]
    for rank in range(rows - 1):
        level = tails[rank] / ((rows - rank) * (columns - rank))
        if energies[rank] <= level * noise_edge(rows - rank, columns - rank):
            return rank
    return rows - 1


def halved(stack: Array) -> Array:
    """The sums over cells of two samples along each axis of ``(rows, pieces, *space)``."""
    for axis in range(2, stack.ndim):
        even, odd = (stack[(slice(None),) * axis + (slice(start, None, 2),)] for start in (0, 1))
        if odd.shape == even.shape:
            stack = even + odd
        else:
            stack = even.copy()
            stack[tuple(map(slice, odd.shape))] += odd
    return stack
