"""What earlier releases stored still opens, and what a later one stores is refused and left alone.

The samples are never rewritten: a new version of a format gets a new sample. Those not read here are read
field by field beside the other tests of their medium.
"""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from swarms_room import Caps, FormatError, Message, QueueChannel, Signal, open_store
from swarms_room.room.bookmark import Bookmark
from swarms_room.room.hosting.allowance import Allowance
from swarms_room.room.notes import with_notes
from swarms_tui.cleared import copies_folder, kept_copies
from tests.server.plain import PlainServer
from tests.support.bare_sqlite import bare_post, sql, texts
from tests.support.commands import cli_json, refusal
from tests.support.services import ROOT
from tests.support.terminal import terminal  # noqa: F401

SAMPLES = ROOT / "tests" / "formats"


def sample(name, version=1):
    text, count = re.subn(r'(version"?\s?[:=] ?)1', rf"\g<1>{version}", (SAMPLES / name).read_text("utf-8"))
    assert count
    return text


def test_each_sample_is_read_by_a_test_and_listed_in_the_manual():
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    names = {path.name for path in SAMPLES.iterdir()}
    assert [name for name in names if name not in tests] == []
    assert set(re.findall(r"`([\w-]+-\d+\.\w+)`", (ROOT / "docs" / "limits.md").read_text("utf-8"))) == names


@pytest.fixture
def rooms(tmp_path):
    return shutil.copyfile(SAMPLES / "rooms-1.db", tmp_path / "rooms.db")


@pytest.fixture
def old_home(tmp_path):
    """Lays out Ana's folder as a release that wrote `version` would have left it."""

    def lay_out(version):
        home = tmp_path / "Ana"
        (home / "themes").mkdir(parents=True)
        (home / "themes" / "mine.toml").write_text(sample("theme-1.toml", version), "utf-8")
        with closing(sqlite3.connect(home / "state.db")) as state:
            state.executescript(sample("state-1.sql", version).replace("a.db", str(tmp_path / "a.db")))
        bare_post(tmp_path / "a.db", "Welcome.", room="x")
        return home

    return lay_out


def test_the_app_carries_on_from_the_first_releases_files(old_home, terminal, tmp_path):
    home = old_home(1)
    app = terminal(f"{tmp_path / 'a.db'}#x", "--theme", "mine", config=sample("config-1.toml"))
    app.sees("Welcome.", "draft", "unsent", "Writer")
    app.keys("C-q")
    app.sees("[exit 0]")
    assert sql(tmp_path / "a.db", "SELECT content FROM messages") == [("Welcome.",), ("unsent",)]
    assert sql(home / "state.db", "SELECT * FROM outbox") == []


def test_the_app_opens_without_a_newer_state_and_theme_and_leaves_them_alone(old_home, terminal, tmp_path):
    home = old_home(2)
    files = [home / "state.db", home / "themes" / "mine.toml"]
    before = [file.read_bytes() for file in files]
    app = terminal(f"{tmp_path / 'a.db'}#x", "--theme", "mine", size=(300, 40))
    app.sees("Welcome.", "state.db is from a newer", "mine.toml: version: 2 needs a newer")
    app.keys("C-q")
    app.sees("[exit 0]")
    assert [file.read_bytes() for file in files] == before


def test_reading_the_first_releases_rooms_alters_nothing(rooms):
    assert [row["content"] for row in cli_json("tail", f"{rooms}#launch")] == ["标语, please", "Go far."]
    assert [row["content"] for row in cli_json("search", rooms, "far")] == ["Go far."]
    assert rooms.read_bytes() == (SAMPLES / "rooms-1.db").read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        "rooms {}",
        "post {} hello",
        "tail {}",
        "wait {}",
        "search {} far",
        "export {}#launch",
        "copy {} memory://",
        "serve {} --port 0",
        "token add Bo --store {}",
    ],
    ids=lambda command: command.split()[0],
)
def test_each_command_refuses_a_newer_database_untouched(command, rooms):
    sql(rooms, "UPDATE swarms_room_state SET version = 2")
    before = rooms.read_bytes()
    assert "format version 2" in refusal(*(word.format(rooms) for word in command.split()), code=1)
    assert rooms.read_bytes() == before


@pytest.mark.parametrize(("name", "code"), [("config-1.toml", 2), ("tokens-1.json", 1)])
def test_a_newer_config_or_token_file_is_refused_untouched(name, code, home):
    home.mkdir()
    path = home / name.replace("-1", "")
    path.write_text(sample(name, 2), "utf-8")
    with PlainServer() as server:
        assert "newer swarms-tui" in refusal("post", server.url, "hello", code=code)
    assert server.rooms.get("/", []) == []
    assert path.read_text("utf-8") == sample(name, 2)


def keep_a_copy(version):
    path = copies_folder() / "kept.db"
    with open_store(path) as store:
        store.channel("default").post("Ana", "Cleared by mistake.")
        store.records.add("cleared", sample("cleared-1.json", version))
    return path


def test_a_cleared_rooms_copy_is_restored():
    keep_a_copy(1)
    [copy], [] = kept_copies()
    assert (copy.store_uri, copy.room, copy.time, copy.count) == ("/srv/chat.db", "launch", 1799100000.5, 1)
    copy.copy_into(room := QueueChannel())
    assert texts(room) == ["Cleared by mistake."]


def test_a_newer_copy_is_named_and_left_alone():
    path = keep_a_copy(2)
    before = path.read_bytes()
    [], [trouble] = kept_copies()
    assert "newer swarms-tui" in trouble
    assert path.read_bytes() == before


def test_a_hosts_place_is_read_whole_unless_it_is_newer():
    place = Bookmark("2-5ef37015", (2914205301, 77), 1799100002.5, 1799000000.0)
    assert Bookmark.from_json(sample("host-place-1.json")) == place
    with pytest.raises(FormatError, match="newer release"):
        Bookmark.from_json(sample("host-place-1.json", 2))


def test_a_hosts_spending_is_read_whole_unless_it_is_newer():
    allowance = Allowance(Caps(calls=10, tokens=2000, cost=1.0))
    allowance.restore(sample("host-spending-1.json"))
    assert allowance.narrowed(Caps()) == Caps(calls=7, tokens=800, cost=0.75)
    assert json.loads(allowance.to_json()) == json.loads(sample("host-spending-1.json"))
    with pytest.raises(FormatError, match="newer release"):
        allowance.restore(sample("host-spending-1.json", 2))


@pytest.mark.parametrize(
    ("note", "fields"),
    [
        (sample("note-1.json"), {"id": "m2", "kind": "agent", "run_id": "r1", "hops": 2}),
        (sample("note-1.json", 2), {"quiet": True}),
        ("[", {}),
    ],
    ids=["first", "newer", "damaged"],
)
def test_a_note_gives_a_files_post_its_fields_and_a_newer_one_silences_it(note, fields):
    signals = [Signal("note:7", "host", "Writer", text=note)]
    [message] = with_notes([Message("Writer", "@Editor", cursor="7")], signals)
    assert message == Message("Writer", "@Editor", cursor="7", **fields)
