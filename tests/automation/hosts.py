"""`swarms-tui host` in a process of its own."""

import os
import signal
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.commands import started
from tests.support.services import eventually

AGENTS = "".join(f'[[agents]]\nagent_name = "{name}"\nsystem_prompt = "You are {name}."\n' for name in "AB")


class HostProcess:
    def __init__(self, process, folder):
        self.process = process
        self._folder = folder

    @property
    def log(self):
        return (self._folder / "log").read_text()

    @property
    def output(self):
        return (self._folder / "output").read_text()

    def stop(self):
        """End it as a service manager would. It first finishes the answers under way."""
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(60) == 0, self.log
        assert "Traceback" not in self.log

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def hosting(uri, agents, *options, env=None):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "log").open("w") as log, (folder / "output").open("w") as output:
            settings = {"stdout": output, "stderr": log, "env": os.environ | (env or {})}
            with started("host", uri, "--agents", agents, *options, **settings) as process:
                host = HostProcess(process, folder)
                eventually(lambda: "Hosting" in host.log or process.poll() is not None, 90)
                assert process.poll() is None, host.log
                yield host


def soon(check):
    """Time enough for a host to load litellm, or to outwait a dead one's lease, on a busy machine."""
    return eventually(check, 120)
