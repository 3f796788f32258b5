"""A real Redis server of the test's own, on loopback."""

import contextlib
import shutil
import subprocess

import pytest
import redis

from tests.support.services import eventually, free_port, require

PASSWORD = "plum-7-secret"


@pytest.fixture
def redis_uri(tmp_path):
    program, port = require(shutil.which("redis-server"), "redis-server"), free_port()
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--requirepass", PASSWORD]
    uri = f"redis://:{PASSWORD}@127.0.0.1:{port}/0"

    def is_ready():
        with contextlib.suppress(redis.ConnectionError), redis.from_url(uri) as client:
            return client.ping()

    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(is_ready)
            yield uri
        finally:
            server.kill()
