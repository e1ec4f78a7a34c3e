"""What is left of related items beyond their shared components, when the noise is not yet known."""

import math
from dataclasses import dataclass

import numpy as np

from suredenoise.core.arrays import Array
from suredenoise.methods.joint.decomposition import fitted_noise, shared_directions
from suredenoise.methods.windows import blurred

_MOST_SHARED = 0.5
_MOST_RANK = 100
_CAP, _CAPPED_STEP = 2.5, 1.1042
"""A cap on steps, over their mean; and the mean of the capped steps of unit white noise."""
_PREDICTORS = 24
_LEAST_LEVEL = 1e-7
"""Of a row's range. Below it the row is a copy of others, noise and all, or has no noise."""
_ALIKE = 0.15
_INDEPENDENT = 0.04
"""The most correlation between neighbours of noise that counts as independent."""
_MISFIT = 0.2
"""How far the log of a variance may stray from a line that counts as fitting."""
_GROUPS = 8
_PLACE_VALUES = 100
"""Those that the level of a place is measured on."""
_MOST_SKEW = 0.3


@dataclass(frozen=True)
class Remainder:
    """What is left of the rows beyond their shared directions."""

    loadings: Array
    """Those directions, for rows divided by their `units`."""
    units: Array
    values: Array
    """In the data's units."""
    left: Array
    """The share of each row's noise variance that is in those."""
    levels: Array
    """Each row's level if the rest is white noise."""
    spreads: Array
    """Each row's root mean square."""
    excess: float
    """The `spreads` over the levels that the steps show. Colour, unevenness and detail all raise it."""

    def residual_weights(self, rows: Array) -> Array:
        """The mixes of all rows that leave the noise of each of these, at its full strength."""
        weights: Array = -self.loadings[rows] @ self.loadings.T
        weights[np.arange(len(rows)), rows] += 1
        weights *= (
            self.units[rows, None] / np.linalg.norm(weights, axis=1, keepdims=True).clip(0.1) / self.units
        )
        return weights

    def line(self, matrix: Array, gaps: Array | None) -> tuple[float, float] | None:
        """The gain and offset of a variance that is even or rises with the light, if that is all there is.

        The other rows give each sample's intensity, so narrow peaks count as fully as flat regions do.
        """
        unit, known = self.spreads.mean(), np.ones(matrix.shape) if gaps is None else 1.0 * ~gaps
        noise, light = self.values / unit / np.sqrt(self.left)[:, None], (matrix - self.values) / unit
        light -= (middle := light.mean())
        squares, variance = noise * noise, np.ones(matrix.shape)
        # Regressing on the light itself would flatten the line, since that is noisy too.
        steady = blurred(light[:, None], 5)[:, 0]
        for _ in range(3):
            weights = known / (variance * variance)
            x, y, z = (np.vdot(weights, each) / weights.sum() for each in (light, squares, steady))
            weights *= steady - z
            gain = np.vdot(weights, squares) / max(np.vdot(weights, light), 1e-30)
            variance = (y + gain * (light - x)).clip(0.05)
        noise /= np.sqrt(variance)
        squares = noise * noise
        if np.vdot(noise[:, 1:], noise[:, :-1]) > _INDEPENDENT * squares.sum():
            return None
        # Even noise with heavy tails is symmetric, where items' own pulses are not.
        if (is_even := gain * light.std() < _MISFIT) and abs(np.mean(noise * squares)) > _MOST_SKEW:
            return None
        rows, places = np.indices(matrix.shape) * _GROUPS // np.reshape(matrix.shape, (2, 1, 1))
        brightness = np.digitize(light, np.quantile(light.ravel()[::7], (0.3, 0.6, 0.85, 0.97)))
        for groups in (rows.ravel(), places.ravel(), brightness.ravel()):
            counts = np.bincount(groups, known.ravel())
            ratios = (np.bincount(groups, squares.ravel()) + 50) / (counts + 50)
            if np.abs(np.log(ratios)).max() > _MISFIT:
                return None
        if is_even:
            return 0.0, float(np.mean(self.spreads**2))
        return gain * unit, (y - gain * (x + middle)) * unit**2


def remainder(matrix: Array, gaps: Array | None) -> Remainder | None:
    """`None` if the shared directions take up much of the rows."""
    matrix = matrix - matrix.mean(axis=1, keepdims=True)
    size = float(np.abs(matrix).max())
    units, places = _first_levels(matrix / size)
    if not (units * size > _LEAST_LEVEL * np.abs(matrix).max(axis=1)).all():
        return None
    # Errors in the rows' units widen the bulk, so they are taken as equal, or else are measured twice.
    if np.std(np.log(units)) < math.hypot(_ALIKE, matrix.shape[1] ** -0.5):
        return _beyond(matrix, np.full_like(units, np.median(units) * size), places, gaps)
    first = _beyond(matrix, units * size, places, gaps)
    return first and _beyond(matrix, first.levels, places, gaps)


def _beyond(matrix: Array, units: Array, places: Array, gaps: Array | None) -> Remainder | None:
    matrix = matrix / units[:, None]
    loadings = shared_directions(matrix / places)
    if loadings.shape[1] > min(_MOST_SHARED * min(matrix.shape), _MOST_RANK):
        return None
    matrix -= loadings @ (components := loadings.T @ matrix)
    energies = np.vecdot(components, components) / np.mean(np.vecdot(matrix, matrix) / matrix.shape[1])
    lost = (
        loadings.shape[1]
        + 1
        + fitted_noise(energies * (1 - loadings.shape[1] / len(matrix)), *matrix.shape).sum() / len(matrix)
    )
    left = ((1 - np.vecdot(loadings, loadings)) * (1 - lost / matrix.shape[1])).clip(1e-6)

    # Steps leave out a row's smooth features, and a cap its sharp ones.
    steps, pairs, present = np.abs(np.diff(matrix)), matrix.shape[1] - 1, matrix.shape[1]
    if gaps is not None:
        steps *= (known := ~(gaps[:, 1:] | gaps[:, :-1]))
        matrix *= ~gaps
        pairs, present = known.sum(axis=1).clip(1), present - gaps.sum(axis=1)
    np.minimum(steps, (_CAP * steps.sum(axis=1) / pairs)[:, None], out=steps)
    rough = steps.sum(axis=1) / pairs / _CAPPED_STEP / np.sqrt(left)
    spreads = np.sqrt(np.vecdot(matrix, matrix) / present / left)
    # A row that is a component by itself has no residual to show its noise.
    shows = (left > 0.3 * left.max()) & (rough > 0)
    levels, spreads = (
        np.where(shows, x * units, np.minimum(np.median(x * units), units)) for x in (rough, spreads)
    )
    # The root mean square is the more exact, as long as it shows nothing that the steps do not.
    excess = float(np.linalg.norm(spreads / units) / np.linalg.norm(levels / units))
    levels *= np.interp(excess, (0.9, 1.01, 1.02), (0.9, 1.01, 1))
    matrix *= units[:, None]
    return Remainder(loadings, units, matrix, left, levels, spreads, excess)


def _first_levels(matrix: Array) -> tuple[Array, Array]:
    """Rough levels of the rows and the columns, from what other rows cannot predict of each row's steps."""
    rows, columns = matrix.shape
    steps = np.diff(matrix, append=matrix[:, -2:-1])
    steps /= (sizes := np.sqrt(np.vecdot(steps, steps)).clip(1e-300))[:, None]
    width = min(_PREDICTORS, rows, max(columns // 4, 2))
    # Sets of rows from all over the matrix. The last few rows may be in a second set.
    sets = np.arange(math.ceil(rows / width))[:, None] + np.arange(width) * (rows // width)
    sets[-1] = np.arange(rows - width, rows) if rows % width else sets[-1]
    inverse = np.linalg.inv((part := steps[sets]) @ part.swapaxes(1, 2) + 1e-14 * np.eye(width))
    steps[sets] = (inverse / inverse.diagonal(axis1=1, axis2=2)[..., None]) @ part
    steps = np.abs(steps, out=steps)
    levels = steps.mean(axis=1)
    places = (1 / levels.clip(1e-300)) @ steps / rows
    places = blurred(places[None, None], _PLACE_VALUES // rows | 1)[0, 0].clip(0.3)
    return levels * sizes * math.sqrt(math.pi * columns / (columns - width + 1)) / 2, places
