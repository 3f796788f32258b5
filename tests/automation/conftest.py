from contextlib import ExitStack
from dataclasses import dataclass, field

import pytest

from swarms_room import CommsChannel, Message, new_id, open_store
from tests.automation.hosts import AGENTS, hosting
from tests.support.fake_model import fake_model  # noqa: F401
from tests.support.postgres import postgres, postgres_uri  # noqa: F401
from tests.support.server import ADMIN_TOKEN, server  # noqa: F401


@dataclass
class Place:
    """A room named `team`. Commands reach it as Olga with `env`; the test itself can post as anyone."""

    store_uri: str
    uri: str
    channel: CommsChannel
    env: dict = field(default_factory=dict)

    def say(self, text, name="Ana"):
        return self.channel.append(Message(name, text, new_id(), kind="person"))

    def texts_of(self, name):
        return [row["content"] for row in self.channel.messages() if row["agent_name"] == name]


@pytest.fixture
def closing():
    """Leaves what it is given when the test ends."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def place(request, tmp_path, monkeypatch):
    monkeypatch.setenv("LOGNAME", "Olga")
    medium, env = getattr(request, "param", "sqlite"), {}
    if medium == "http":
        served = request.getfixturevalue("server")
        store_uri, env = served.url, {"SWARMS_TUI_TOKEN": served.token("Olga")}
    elif medium == "postgres":
        store_uri = request.getfixturevalue("postgres_uri")
    else:
        store_uri = f"{tmp_path}/{'rooms/' if medium == 'file' else 'chat.db'}"
    with open_store(store_uri, token=ADMIN_TOKEN) as store:
        store.create()
        uri = f"{store_uri}#team" if medium == "postgres" else store.room_uri("team")
        yield Place(store_uri, uri, store.channel("team"), env)


@pytest.fixture
def write_config(home):
    def write(text):
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text(text, encoding="utf-8")

    return write


@pytest.fixture
def host(place, fake_model, write_config, closing):
    """Starts a host in the place. The config has the agents A and B."""
    write_config(AGENTS)
    return lambda agents="A", *options, env=None: closing(
        hosting(place.uri, agents, *options, env=env or place.env)
    )
