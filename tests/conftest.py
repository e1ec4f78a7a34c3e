import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# A run that was started in the background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of benchmark data. Tests that ask for it skip when it is not given."""
    location = os.environ.get("SUREDENOISE_DATA")
    if not location:
        pytest.skip("SUREDENOISE_DATA is not set")
    return Path(location)
