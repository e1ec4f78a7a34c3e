import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from suredenoise.methods.rules.james_stein import best_penalty
from suredenoise.methods.rules.sure_search import sure_thresholds


def sure(z, t):
    return len(z) - 2 * np.sum(np.abs(z) <= t) + np.minimum(z.astype(float) ** 2, t**2).sum()


def sparse(count, share, size, seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=count) + size * rng.laplace(size=count) * (rng.random(count) < share)


@given(st.lists(st.floats(-6, 6) | st.sampled_from([0.0, 1.0, -1.0]), min_size=1, max_size=40))
def test_threshold_equals_a_brute_force_search(values):
    z = np.array(values)
    cap = np.sqrt(2 * np.log(len(z)))
    found = sure_thresholds(z[None], cap)[0]
    tried = [t for t in [*np.linspace(0, cap, 200), *np.abs(z)] if t <= cap]
    assert 0 <= found <= cap
    assert sure(z, found) == pytest.approx(min(sure(z, t) for t in tried))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rounding", [None, 1])
@pytest.mark.parametrize(("share", "size"), [(0, 0), (0.02, 5), (0.3, 2), (1, 3), (1, 300), (1, 1e7)])
def test_a_long_band_has_the_brute_force_threshold_too(share, size, rounding, dtype):
    z = sparse(10_000, share, size, 1)
    z = (z.round(rounding) if rounding else z).astype(dtype)
    cap = np.sqrt(2 * np.log(len(z)))
    least = min(sure(z, float(t)) for t in np.unique([0, *np.abs(z)]) if t <= cap)
    assert sure(z, sure_thresholds(z[None], cap)[0]) == pytest.approx(least, rel=1e-12)


@pytest.mark.parametrize("size", [0, 2, 50])
def test_complex_threshold_beats_a_fine_grid(size):
    z = sparse(200, 0.3, size, 0) + 1j * sparse(200, 0.3, size, 1)
    r = np.abs(z)

    def risk(t):
        return np.minimum(r, t) @ np.minimum(r, t) + 2 * np.sum(2 - t / r[r > t])

    assert risk(sure_thresholds(z[None], 3.2)[0]) <= min(map(risk, np.linspace(0, 3.2, 3000))) + 1e-9


@pytest.mark.parametrize("length", [2, 3, 9])
@pytest.mark.parametrize("size", [0, 2, 30])
def test_block_penalty_beats_a_fine_grid(length, size):
    energies = np.square(sparse(60 * length, 0.3, size, 0)).reshape(60, length).sum(axis=1)

    def risk(penalty):
        kept = length + (penalty**2 - 2 * penalty * (length - 2)) / energies
        return np.where(energies > penalty, kept, energies - length).sum() / (60 * length)

    (penalty,), (least,) = best_penalty(energies[None], length, 8 * length)
    assert least == pytest.approx(risk(penalty))
    assert least <= min(map(risk, np.linspace(length - 2, 8 * length, 3000))) + 1e-12
