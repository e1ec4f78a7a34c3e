import math
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from samples import noisy

from suredenoise.methods.patches.matching import match
from suredenoise.methods.patches.noise import PatchNoise
from suredenoise.methods.patches.shrinkage import shrink
from suredenoise.methods.patches.sweep import offsets, padded, route, runs
from suredenoise.noise import Spectrum


def group_of(image, patch, corner, size, stops):
    """The corners of a patch's group. `stops` makes the route from the planes' positions."""
    guide, groups = padded(image), np.empty((1, size), np.int64)
    planes, height, width = np.subtract(image.shape[1:], patch) + 1
    samples, positions = offsets(guide, (len(image), *patch)).ravel(), offsets(guide, (planes, 1, 1)).ravel()
    grid, limits = np.array(corner[1:])[:, None], np.array([height, width, 24])
    match(guide.reshape(-1, guide.shape[-1]), samples, stops(positions), *grid, limits, groups)
    return np.unravel_index(groups[groups >= 0], guide.shape[1:])


@settings(max_examples=40)
@given(
    shape=st.tuples(st.integers(1, 3), st.integers(3, 5), st.integers(10, 45), st.integers(10, 45)),
    patch=st.tuples(st.integers(1, 3), st.integers(2, 10), st.integers(2, 10)),
    size=st.integers(8, 60),
    place=st.tuples(*[st.floats(0, 1)] * 3),
)
def test_a_group_holds_the_nearest_patches_of_its_window(shape, patch, size, place):
    image, reach = noisy(np.zeros(shape), 1).astype(np.float32), 11
    plane, row, column = corner = tuple(np.round(place * np.subtract(shape[1:], patch)).astype(int))

    def every_plane(positions):
        return np.array([(position, reach, 0) for position in np.roll(positions, -plane)])

    found = group_of(image, patch, corner, size, every_plane)
    patches = sliding_window_view(image, patch, axis=(1, 2, 3))
    distances = np.square(patches - patches[:, plane, None, row, None, column, None]).sum(axis=(0, 4, 5, 6))
    window = distances[:, max(row - reach, 0) : row + reach, max(column - reach, 0) : column + reach]
    members = list(zip(*found, strict=True))
    assert members[0] == corner
    assert len(set(members)) == len(members)
    np.testing.assert_allclose(np.sort(distances[found]), np.sort(window, axis=None)[:size], rtol=3e-3)


def test_the_search_follows_motion_beyond_its_window():
    scene = noisy(np.zeros((64, 64)), 1)
    movie = np.array([np.roll(scene, (3 * frame, -2 * frame), (0, 1)) for frame in range(-6, 7)])
    found = group_of(movie[None], (1, 6, 6), (6, 30, 30), 13, lambda positions: route((6,), positions, 8, 6))
    assert sorted(zip(*found, strict=True)) == [(6 + t, 30 + 3 * t, 30 - 2 * t) for t in range(-6, 7)]


@pytest.mark.parametrize("patch", [(3, 3), (7, 7), (8, 8), (11, 11), (4, 5, 5), (2, 2, 3, 3)])
@pytest.mark.parametrize("is_white", [True, False])
def test_a_group_is_shrunk_by_the_matrix_formula(patch, is_white):
    count, size = 13, math.prod(patch)
    values, pilot, log_variance = noisy(np.zeros((3, count, size)), 2)
    variance, lags = np.exp(log_variance / 4), np.abs(np.subtract.outer(*[np.arange(size)] * 2))
    noise, trust = (np.eye(size) if is_white else 0.5**lags).astype(np.float32), 0.3
    images = [padded(rows.reshape(count, *patch)) for rows in (values, pilot, variance, 5 * variance)]
    sums, group = np.zeros((2, *images[0].shape), np.float32), images[0][0].size * np.arange(count)[None]
    table = runs(images[0], patch)
    shrink(sums.ravel(), tuple(map(np.ravel, images)), group, table, noise, is_white, False, trust)

    levels = np.sqrt(variance.mean(axis=0))
    covariance = noise * np.outer(levels, levels)
    centred = values - (1 - trust) * values.mean(axis=0) - trust * pilot.mean(axis=0)
    expected = centred @ np.linalg.solve(np.cov(pilot.T, bias=True) + covariance, covariance)
    expected *= np.minimum(2 * variance / levels**2, 1)
    total, weight = sums[..., :-8, :-8].reshape(2, count, size)
    np.testing.assert_allclose(total / weight, expected, atol=2e-3)
    assert np.count_nonzero(sums[1]) == count * size


def test_a_patch_has_the_covariance_of_its_noise_when_the_axes_are_turned():
    power = Spectrum.white((1, 1), 3).power
    spectrum = Spectrum(3 * power * np.linspace(2, 0.1, power.shape[2])[:, None, None] ** 2)
    drawn = spectrum.colour(noisy(np.zeros((1, 1, 1, 64, 48, 48)), 1))[0, 0, 0].transpose(1, 2, 0)
    level, noise = PatchNoise.of_item(spectrum, 0, 1, (1, 2, 0))
    seen = np.cov(sliding_window_view(drawn / level.item(), (2, 2, 3)).reshape(-1, 12).T)
    assert seen[0, 1] > 0.3
    np.testing.assert_allclose(noise.covariance((2, 2, 3))[0], seen + 0.1 * np.eye(12), atol=0.03)


KERNEL = """
from suredenoise.methods.patches.compiler import kernel
from .inner import number

@kernel
def answer():
    return number()
"""
INNER = """
from suredenoise.methods.patches.compiler import inlined

@inlined
def number():
    return {}
"""


def test_the_cache_is_used_only_while_it_is_sound(tmp_path):
    package, cache = tmp_path / "small", tmp_path / "cache"
    package.mkdir()
    (package / "__init__.py").write_text("")
    (package / "outer.py").write_text(KERNEL)
    (package / "inner.py").write_text(INNER.format(1))

    def answer_and_hits():
        program = "from small.outer import answer; print(answer(), len(answer.stats.cache_hits))"
        variables = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        command = [sys.executable, "-B", "-c", program]
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True).split()

    assert answer_and_hits() == ["1", "0"]
    (package / "inner.py").write_text(INNER.format(2))
    assert answer_and_hits() == ["2", "0"]
    for kind in ("*.nbc", "*.nbi"):
        for path in cache.rglob(kind):
            path.write_bytes(b"")
        assert answer_and_hits() == ["2", "0"]
    assert answer_and_hits() == ["2", "1"]
    # A folder in the index's place can be neither read nor replaced, even by root.
    (index,) = cache.rglob("*.nbi")
    index.unlink()
    index.mkdir()
    assert answer_and_hits() == ["2", "0"]
