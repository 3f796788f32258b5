"""A real `swarms-tui serve` process."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from swarms_room import open_store
from swarms_room.server import Tokens
from tests.support.services import eventually

ADMIN_TOKEN = "admin-token-of-the-tests"
COMMAND = [sys.executable, "-m", "swarms_tui"]


class Server:
    """Serves `store_uri` (by default a SQLite file in `folder`) on loopback. The first operator is Olga."""

    admin_token = ADMIN_TOKEN

    def __init__(self, folder, store_uri=None, *options):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.store_uri = str(store_uri or self.folder / "served.db")
        self.options = [str(option) for option in options]
        self.port = 0
        self.url = self.process = None
        self._opened = []

    def start(self):
        """Start, or start again on the same port."""
        banner = self.folder / "serve.out"
        command = [*COMMAND, "serve", self.store_uri, "--port", str(self.port), "--as", "Olga", *self.options]
        with banner.open("w") as out, (self.folder / "serve.log").open("a") as log:
            environment = os.environ | {"SWARMS_TUI_TOKEN": ADMIN_TOKEN}
            self.process = subprocess.Popen(command, stdout=out, stderr=log, env=environment)
        eventually(lambda: "Invite" in banner.read_text() or self.process.poll() is not None, seconds=90)
        assert self.process.poll() is None, self.log
        self.banner = banner.read_text()
        self.url, port = re.search(r" at (\S+:(\d+))", self.banner).groups()
        self.port = int(port)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Send SIGTERM, and return the exit code."""
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)

    @property
    def log(self):
        return (self.folder / "serve.log").read_text()

    def token(self, name, **limits):
        """A new personal token. `limits` are `read_only`, `rooms` and `expires`."""
        with open_store(self.store_uri) as store:
            return Tokens(store).add(name, **limits)[0]

    def revoke(self, name):
        with open_store(self.store_uri) as store:
            Tokens(store).revoke(name)

    def room_url(self, room="default"):
        return f"{self.url}/channels/{room}"

    def open(self, token=ADMIN_TOKEN, url=None):
        """A client's store, which is closed with the server."""
        self._opened.append(open_store(url or self.url, token=token))
        return self._opened[-1]

    def join(self, name, room="default", **limits):
        """A room, as a person with a new token has it."""
        return self.open(self.token(name, **limits)).channel(room)

    def close(self):
        while self._opened:
            self._opened.pop().close()
        if self.process:
            self.kill()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "server") as running:
        yield running
