import sys

import numpy as np
import pytest
from click.testing import CliRunner

from suredenoise import io
from suredenoise.cli.commands import commands
from suredenoise.engine import job


@pytest.fixture
def small_budgets(monkeypatch):
    """Budgets under which an image of 300 by 400 is a large item."""
    for name, size in {"WHOLE": 2**18, "TILE": 2**17, "SAMPLE": 2**17, "BATCH": 2**16}.items():
        monkeypatch.setattr(job, f"{name}_BYTES", size)


@pytest.fixture
def noisy():
    """Makes waves with a step, plus noise of level 1."""

    def make(*shape, dtype="float32", seed=0, sigma=1):
        grid = np.meshgrid(*map(np.arange, shape), indexing="ij", sparse=True)
        phase = sum(axis / (9 + 4 * number) for number, axis in enumerate(grid))
        clean = 40 + 6 * np.sin(phase) + 5 * (np.sin(phase / 3) > 0)
        return (clean + sigma * np.random.default_rng(seed).normal(size=shape)).astype(dtype)

    return make


@pytest.fixture
def small_blocks(monkeypatch):
    """Every reader and writer takes a test's array in many blocks."""
    for format in io.FORMATS:
        if format.streams:
            format.load()
    for name, module in list(sys.modules.items()):
        if name.startswith("suredenoise.") and "BLOCK_SAMPLES" in vars(module):
            monkeypatch.setattr(module, "BLOCK_SAMPLES", 20_000)


@pytest.fixture
def command():
    """Runs ``suredenoise denoise`` in this process, checks its status, and returns what it printed."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(commands, ["denoise", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run
