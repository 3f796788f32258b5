import importlib
import json
import os
import subprocess
import sys

import pytest

from swarms_room import ChannelRefused, ChannelUnavailable
from swarms_room.testing import ChannelContract
from tests.support.redis import PASSWORD
from tests.support.redis import redis_uri as redis_uri
from tests.support.services import ROOT, free_port

EXAMPLE = ROOT / "examples/redis_channel"


@pytest.fixture
def open_uri(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    return importlib.import_module("swarms_redis").RedisChannel


class TestRedis(ChannelContract):
    holds_ids = True

    @pytest.fixture
    def open_room(self, open_uri, redis_uri):
        return lambda name: open_uri(f"{redis_uri}#{name}")


def test_a_wrong_password_is_refused_and_a_dead_server_is_unavailable(open_uri, redis_uri):
    with pytest.raises(ChannelRefused):
        open_uri(redis_uri.replace(PASSWORD, "wrong")).post("Ana", "hello")
    with pytest.raises(ChannelUnavailable):
        open_uri(f"redis://127.0.0.1:{free_port()}").page()


def test_once_installed_the_commands_take_redis_addresses(redis_uri, tmp_path):
    target = tmp_path / "site"
    install = [
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--target",
        target,
    ]
    subprocess.run([sys.executable, "-m", *install, EXAMPLE], check=True)

    def run(*arguments):
        command = [sys.executable, "-m", "swarms_tui", *arguments]
        return subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(target)}, text=True)

    run("post", f"{redis_uri}#support", "héllo", "--as", "Ana")
    row = json.loads(run("tail", redis_uri, "--room", "support", "--json"))
    assert (row["agent_name"], row["content"]) == ("Ana", "héllo")
