import compileall
from functools import partial

import pytest
from hypothesis import settings

from tests.support import ROOT, run_dse, write_toy_kernel

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_sessionstart():
    """Under PYTHONDONTWRITEBYTECODE, each command that a test runs would compile the package again."""
    compileall.compile_dir(ROOT / "dse", quiet=1)


@pytest.fixture
def dse(tmp_path):
    """Runs the command line in the test's own folder, so `results` is the test's own too."""
    return partial(run_dse, tmp_path)


@pytest.fixture
def toy(tmp_path):
    return write_toy_kernel(tmp_path / "toy")
