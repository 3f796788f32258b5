import pytest

from swarms_room import SqliteChannel
from tests.support.fake_model import fake_model  # noqa: F401
from tests.support.server import server  # noqa: F401


@pytest.fixture
def db(tmp_path):
    """A store with one post in its default room."""
    with SqliteChannel(tmp_path / "chat.db") as channel:
        channel.post("Bo", "Welcome.")
    return tmp_path / "chat.db"


@pytest.fixture
def cwd(tmp_path, monkeypatch):
    """An empty folder to work in."""
    folder = tmp_path / "cwd"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def write_config(home):
    def write(text):
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text(text, encoding="utf-8")

    return write
