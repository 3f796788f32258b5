"""Real services that some tests need. `.ci/run` installs them; without one, its tests skip."""

import os
import socket
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SERVICES = Path(os.environ.get("SWARMS_TUI_SERVICES", ROOT / ".services"))


def require(found, what):
    """Return `found`; if it is missing, skip the test, or fail it in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}; `make services` installs it")
    return found


def swarms_python():
    """The Python of the environment that holds the real `swarms` package."""
    python = SERVICES / "swarms" / "bin" / "python"
    return require(python.exists() and python, "swarms 19.0.0 in an environment of its own")


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def eventually(check, seconds=20):
    """Return the first true value of `check()`. The deadline is generous: it is no measure of speed."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {check}"
        time.sleep(0.02)
    return value
