"""The leading singular vectors of a matrix with an item in each row, and what noise alone would give."""

import math

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.stein.probe import probe_stream, signs

_LEAST_WIDTH = 40
_MOST_WIDTH = 120
"""Items with more components than this are left to windows, or are denoised apart."""
_POWER_STEPS = 3
SHORT = 64
"""Items of so few samples cannot show their own levels, and take the one that the bulk shows."""
_BULK_SIDE = 64
_MOST_RAISED = 1.2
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


def gram_of(matrix: Array) -> Array:
    """The inner products along the longer side."""
    short = matrix if len(matrix) <= matrix.shape[1] else matrix.T
    gram: Array = (short @ short.T).astype(np.float64)
    return gram


def fitted_noise(energies: Array, rows: float, columns: float) -> Array:
    """How much more of the noise each component holds than the `rows` + `columns` of a strong one.

    A component of energy x has the squared singular value (x + rows)(x + columns)/x, if that passes the edge.
    """
    above = energies - rows - columns
    excess: Array = (above - np.sqrt((above**2 - 4 * rows * columns).clip(0))) / 2
    return excess.clip(0)


class Decomposition:
    """The squared singular values of a matrix, largest first, from the Gram matrix of its shorter side.

    Only the leading `width` are worked out. By default that is widened if few are below `edge`.
    """

    def __init__(self, matrix: Array, edge: float = 0.0, width: int | None = None) -> None:
        self._matrix = matrix
        gram = gram_of(matrix)
        self._total = float(gram.trace())
        is_cheap = len(gram) ** 2 <= 10 * max(matrix.shape)  # beside the Gram matrix itself
        self.width = width or (len(gram) if is_cheap else _LEAST_WIDTH)
        self.energies, self._vectors = _eigenpairs(gram, self.width)
        if not width and len(self.energies) < len(gram) and self.energies[self.width * 3 // 4] > edge:
            self.width = _MOST_WIDTH
            self.energies, self._vectors = _eigenpairs(gram, self.width)

    def count(self, edge: float) -> int:
        return int(np.count_nonzero(self.energies > edge))

    def raised(self, edge: float, level: float) -> float:
        """The edge of noise with the mean square `level`, raised if the bulk shows a little more than that.

        Among many samples the bulk is narrow, and a level that is 2% low would make components of it.
        """
        count, (rows, columns) = self.count(edge * _MOST_RAISED), self._matrix.shape
        if 2 * count > min(rows, columns) - 2:
            return edge
        rest = (self._total - self.energies[:count].sum()) / ((rows - 1 - count) * (columns - count))
        return edge * float(np.clip(rest / level, 1, _MOST_RAISED))

    def loadings(self, count: int) -> Array:
        """The first left singular vectors, as columns."""
        vectors: Array = self._vectors[:, :count].astype(self._matrix.dtype)
        if len(vectors) == len(self._matrix):
            return vectors
        return unit_columns(self._matrix @ vectors)


def with_mean(loadings: Array) -> Array:
    """The loadings after a first column that takes the rows' mean."""
    return np.column_stack([np.full(len(loadings), len(loadings) ** -0.5, loadings.dtype), loadings])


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


def bulk_of(energies: Array, rows: int, columns: int) -> tuple[int, float]:
    """From all the squared singular values of rows without their means: the rank, and the noise's variance.

    The rank is the least for which the next value is within the edge of noise with the mean of the rest.
    """
    short, long = sorted((rows, columns - 1))
    tails = np.cumsum(energies[:short][::-1])[::-1]
    for rank in range(short):
        level = float(tails[rank]) / ((short - rank) * (long - rank))
        if energies[rank] <= level * noise_edge(short - rank, long - rank):
            break
    return rank, level


def shared_directions(matrix: Array, margin: float = 1.0) -> Array:
    """The left singular vectors that stand above the bulk by this factor, for noise of any one level."""
    rows, columns = matrix.shape
    step = math.ceil(min(rows, columns) / _BULK_SIDE)
    few = matrix[::step] if rows <= columns else matrix[:, ::step]
    parts = Decomposition(few, width=_BULK_SIDE)
    edge = margin * bulk_of(parts.energies, *few.shape)[1] * noise_edge(rows, columns)
    parts = parts if step == 1 else Decomposition(matrix, edge)
    return parts.loadings(parts.count(edge))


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
