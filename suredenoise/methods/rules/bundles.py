"""Bands as a rule sees them: complex where the data is, and the small ones of a level as rows of one array.

A rule treats rows apart, so bundling changes no result. It saves calls, which cost more than the work itself.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np

from suredenoise.core.arrays import Array, Shape, cut
from suredenoise.core.threads import Runner
from suredenoise.transform import Transform

Answer = TypeVar("Answer")

_MOST_BUNDLED = 2**13
_THREADED_COEFFICIENTS = 2**18


@dataclass(frozen=True)
class Bundle:
    places: range
    """Among the transform's bands."""
    size: int
    """The coefficients in each band, for one shift of one whole item."""
    is_complex: bool

    def take(self, bands: list[Array]) -> Array:
        return self._joined([bands[place] for place in self.places])

    def interior(self, bands: list[Array], transform: Transform, space: Shape) -> Array:
        """The same without the coefficients that lie past the ends of the data."""
        regions = (transform.interior(transform.bands[place], space) for place in self.places)
        return self._joined([cut(bands[p], region) for p, region in zip(self.places, regions, strict=True)])

    def put(self, bands: list[Array], z: Array) -> None:
        if self.is_complex:
            z = np.concatenate([z.real, z.imag], axis=1)
        bands[self.places.start : self.places.stop] = z.reshape(len(self.places), -1, *z.shape[1:])

    def _joined(self, bands: list[Array]) -> Array:
        z = np.concatenate(bands) if len(bands) > 1 else bands[0]
        if self.is_complex:
            real, imaginary = np.split(z, 2, axis=1)
            z = real + 1j * imaginary
        return z


@lru_cache(maxsize=256)
def bundles_of(transform: Transform, shape: Shape, is_complex: bool) -> tuple[Bundle, ...]:
    """The bundles for items of `shape`, finest first."""
    sizes, bundles = transform.band_sizes(shape), []
    for _, level in itertools.groupby(range(len(sizes)), lambda place: transform.bands[place].level):
        first, *others = level
        step = 1 if sizes[first] > _MOST_BUNDLED else 1 + len(others)
        starts = range(first, first + 1 + len(others), step)
        bundles += [Bundle(range(start, start + step), sizes[first], is_complex) for start in starts]
    return tuple(bundles)


def each_bundle(
    function: Callable[[int], Answer], bundles: tuple[Bundle, ...], bands: list[Array], runner: Runner
) -> list[Answer]:
    """Map over the bundles' indices. The first are the largest, and only those are worth threads."""
    large = sum(bands[bundle.places.start].size >= _THREADED_COEFFICIENTS for bundle in bundles)
    first = runner.quiet.map(function, range(large)) if large else []
    return [*first, *map(function, range(large, len(bundles)))]
