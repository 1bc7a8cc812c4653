from functools import partial

import pytest
from hypothesis import settings

from tests.support import run_dse, write_toy_kernel

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def dse(tmp_path):
    """Runs the command line in the test's own folder, so `results` is the test's own too."""
    return partial(run_dse, tmp_path)


@pytest.fixture
def toy(tmp_path):
    return write_toy_kernel(tmp_path / "toy")
