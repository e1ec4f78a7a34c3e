"""The defaults on the project's own simulated scenes and noises, with seeds that no judge was fitted to."""

import json

import noise_sweep
import numpy as np
import pytest

RECORDED = json.loads(noise_sweep.RECORD.read_text())


@pytest.fixture(scope="module")
def runs():
    return {name: noise_sweep.run(name.split()[0], int(name.split()[1])) for name in RECORDED}


def test_they_gain_and_know_their_error(runs):
    noisy = [pair for pair in runs.values() if not pair[0].noise.startswith("none")]
    gains, held, misled = np.transpose([noise_sweep.score(*pair) for pair in noisy])
    assert np.median(gains) > 4
    assert np.mean(gains < -0.5) < 0.04
    assert held.mean() > 0.85
    assert misled.mean() < 0.04


def test_the_evidence_is_what_the_judges_were_fitted_on(runs):
    """Changing a constant of the fit changes this. Refit the judges, then run `noise_sweep.py --record`."""
    moved = {
        name: (found, RECORDED[name])
        for name, (_, result) in runs.items()
        if not np.allclose(found := noise_sweep.fingerprint(result), RECORDED[name], rtol=0.004, atol=0)
    }
    # Rounding differs between processors, and can tip a threshold or a quantile in a case or two.
    assert len(moved) <= 2, moved
