import numpy as np
import pytest

from suredenoise.engine import job


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def scene():
    """Makes an image of waves with a disc, from about 40 to 220."""

    def make(height=128, width=128):
        y, x = np.ogrid[:height, :width]
        return 100 + 60 * np.sin(x / 17 + y / 29) + 60 * (np.hypot(y - height / 2, x - width / 3) < 25)

    return make


@pytest.fixture
def in_tiles(monkeypatch):
    """Sets budgets under which an image of 300 by 400 is a large item."""

    def shrink():
        for name, size in {"WHOLE": 2**18, "TILE": 2**17, "SAMPLE": 2**18, "BATCH": 2**16}.items():
            monkeypatch.setattr(job, f"{name}_BYTES", size)

    return shrink
