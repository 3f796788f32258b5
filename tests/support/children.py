"""Running part of a test in a forked child, under limits that the test process could not lift again."""

import multiprocessing
import os
import tempfile
from pathlib import Path

import pytest

NOBODY = 65534

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def in_child(*steps):
    child = multiprocessing.get_context("fork").Process(target=lambda: [step() for step in steps])
    child.start()
    child.join()
    assert child.exitcode == 0


def unprivileged():
    """Permissions do not bind root."""
    if os.geteuid() == 0:
        os.setuid(NOBODY)


def stop_files_growing(size):
    """Writes past `size` fail, as on a full disk."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.fixture
def open_folder():
    """A folder that an unprivileged child can reach, as it cannot `tmp_path`."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        yield Path(name)
