"""Disks, databases and processes that fail under the real app and the commands."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

import psutil
import pytest

from swarms_room import ChannelUnavailable, Message, Signal, SqliteChannel, StoreNotFound, open_channel
from tests.support.bare_sqlite import bare_post, sql, texts
from tests.support.commands import COMMAND, refusal, started
from tests.support.fake_model import Hold, Reply, fake_model  # noqa: F401
from tests.support.server import server  # noqa: F401
from tests.support.services import eventually
from tests.support.terminal import terminal  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sets another process's limits")

AGENT = '[[agents]]\nagent_name = "Ada"\nsystem_prompt = "You are Ada."\n'
WIDE = (300, 40)


@pytest.fixture
def db(tmp_path):
    bare_post(tmp_path / "chat.db", "Welcome.", speaker="Bo")
    return tmp_path / "chat.db"


@pytest.fixture
def ana(terminal, db):
    """Her app, once it has joined the room."""
    app = terminal(db, config=AGENT, size=WIDE)
    app.sees("Welcome.")
    with open_channel(db) as channel:
        eventually(channel.live.read)
    return app


def stored(uri):
    with open_channel(uri) as channel:
        return texts(channel)


def quits_cleanly(app):
    app.keys("C-q")
    screen = app.sees("[exit")
    assert "[exit 0]" in screen
    assert "Traceback" not in screen
    return screen


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def full_disk(process):
    """Every write of `process` to a file fails."""
    before = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (0, before[1]))
    yield
    if process.is_running():
        process.rlimit(psutil.RLIMIT_FSIZE, before)


def damage(path):
    """Overwrite all but the first page, in place."""
    sql(path, "PRAGMA wal_checkpoint(TRUNCATE)")
    with path.open("r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * (path.stat().st_size - 4096))


def test_a_post_and_a_draft_wait_out_a_full_disk(ana, terminal, db):
    with full_disk(ana.process):
        ana.keys("sent when full", "Enter", "a draft")
        ana.sees("disk may be full", "outbox", "not being saved")
    eventually(lambda: stored(db) == ["Welcome.", "sent when full"])
    quits_cleanly(ana)
    terminal(db).sees("a draft")


def test_quitting_on_a_full_disk_prints_what_could_not_be_kept(ana):
    with full_disk(ana.process):
        ana.keys("sent when full", "Enter", "a draft")
        ana.sees("outbox", "a draft")
        screen = quits_cleanly(ana)
    assert "sent when full" in screen
    assert "a draft" in screen


def test_a_post_waits_out_a_locked_database(ana, db):
    with closing(sqlite3.connect(db, timeout=30, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        ana.keys("sent when locked", "Enter")
        ana.sees("locked by another program", "sent when locked")
    eventually(lambda: stored(db) == ["Welcome.", "sent when locked"])


def test_a_post_outlasts_a_terminal_closed_while_the_database_is_locked(ana, terminal, db):
    process = ana.process
    with closing(sqlite3.connect(db, timeout=30, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        ana.keys("sent when locked", "Enter", "a draft")
        ana.sees("sent when locked", "a draft")
        ana.close()
        eventually(lambda: has_ended(process), seconds=90)
    again = terminal(db)
    again.sees("a draft")
    eventually(lambda: len(stored(db)) > 1)
    quits_cleanly(again)
    assert stored(db) == ["Welcome.", "sent when locked"]


def test_an_app_that_gets_no_signal_from_its_closed_terminal_still_saves_and_ends(terminal, db):
    detach = "import os, sys; os.setsid(); os.execv(sys.executable, sys.argv[1:])"
    app = terminal(db, program=[sys.executable, "-c", detach, *COMMAND])
    app.sees("Welcome.")
    app.keys("a draft")
    app.sees("a draft")
    process = app.process
    app.close()
    try:
        bare_post(db, "Something to draw.")
        eventually(lambda: has_ended(process), seconds=60)
    finally:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    terminal(db).sees("a draft")


def test_a_database_damaged_while_open_is_named_and_gives_the_post_back(ana, terminal, db):
    damage(db)
    ana.keys("sent when damaged", "Enter")
    ana.sees("chat.db is damaged", "Your text is in the composer")
    quits_cleanly(ana)
    for file in db.parent.glob("chat.db*"):
        file.unlink()
    bare_post(db, "Restored.")
    terminal(db).sees("Restored.", "sent when damaged")


def test_only_a_post_makes_a_deleted_database_anew(ana, db):
    db.unlink()
    ana.sees("There is no database")
    ana.keys("typing is no post")
    ana.sees("typing is no post")
    assert not db.exists()
    ana.keys("Enter")
    eventually(lambda: stored(db) == ["typing is no post"])
    quits_cleanly(ana)


def test_presence_and_upkeep_do_not_bring_a_deleted_database_back(db):
    with SqliteChannel(db) as channel:
        channel.live.put(Signal("key", "here", "Ana"), 60)
        db.unlink()
        with pytest.raises(StoreNotFound):
            channel.live.put(Signal("key", "here", "Ana"), 60)
        with pytest.raises(StoreNotFound):
            channel.live.claim("lease", "Ana", 60)
        channel.live.drop("key")
    assert list(db.parent.glob("chat.db*")) == []


def test_a_database_replaced_while_open_is_shown_and_posted_to(ana, db, tmp_path):
    bare_post(tmp_path / "backup.db", "From the backup.")
    (tmp_path / "backup.db").replace(db)
    assert "Welcome." not in ana.sees("From the backup.")
    ana.keys("after it", "Enter")
    eventually(lambda: stored(db) == ["From the backup.", "after it"])
    quits_cleanly(ana)
    assert sql(db, "PRAGMA integrity_check") == [("ok",)]


def test_a_damaged_state_file_costs_only_what_it_held(terminal, ana, db, tmp_path):
    quits_cleanly(ana)
    state = tmp_path / "Ana" / "state.db"
    damage(state)
    before = state.read_bytes()
    again = terminal(db, size=WIDE)
    again.sees("Welcome.", "state.db is damaged")
    again.keys("still posts", "Enter")
    eventually(lambda: stored(db) == ["Welcome.", "still posts"])
    quits_cleanly(again)
    assert state.read_bytes() == before


@pytest.fixture
def bound_by_permissions():
    """The command, less root's power to write anywhere."""
    if os.geteuid() != 0:
        return COMMAND
    if not shutil.which("setpriv"):
        pytest.skip("needs setpriv, or a user other than root")
    return ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override", *COMMAND]


@pytest.mark.parametrize("name", ["chat.db", "chat.md"])
def test_read_only_folders_are_read_and_give_a_post_back(name, terminal, tmp_path, bound_by_permissions):
    folder = tmp_path / "archive"
    with open_channel(folder / name) as channel:
        channel.post("Bo", "Welcome.")
    (folder / name).chmod(0o444)
    folder.chmod(0o555)
    (tmp_path / "Ana").mkdir(mode=0o555)
    app = terminal(folder / name, program=bound_by_permissions, size=WIDE)
    app.sees("Welcome.", "will not outlast this launch")
    app.keys("my words", "Enter")
    app.sees("Not posted.", "Your text is in the composer")
    assert "my words" in quits_cleanly(app)
    assert [file.name for file in folder.iterdir()] == [name]


def test_a_helper_killed_mid_reply_leaves_a_marked_reply_and_the_next_works(fake_model, ana, db):
    fake_model.script(Reply("so far", Hold()), *[Reply("whole again")] * 2)
    ana.keys("@Ada go", "Enter")
    ana.sees("so far")
    [helper] = ana.process.children()
    helper.kill()
    eventually(lambda: len(stored(db)) == 3, seconds=90)
    assert stored(db)[-1] in ("so far\n\n*[cut off: connection lost]*", "whole again")
    ana.keys("@Ada again", "Enter")
    eventually(lambda: stored(db)[-2:] == ["@Ada again", "whole again"], seconds=90)


def test_a_killed_app_leaves_no_helper_and_hangs_up_on_the_model(fake_model, ana):
    hold = Hold()
    fake_model.script(Reply("so far", hold))
    ana.keys("@Ada go", "Enter")
    ana.sees("so far")
    [helper] = ana.process.children()
    ana.process.kill()
    eventually(lambda: has_ended(helper))
    assert hold.closed_by_client.wait(20)


@pytest.mark.parametrize(
    "command",
    [
        ["rooms"],
        ["post", "hello"],
        ["tail"],
        ["wait"],
        ["search", "Welcome"],
        ["export"],
        ["copy", "memory://"],
        ["host", "--agents", "Writer"],
        ["serve", "--port", "0"],
    ],
    ids=lambda command: command[0],
)
def test_each_command_names_a_damaged_database_and_leaves_it_alone(command, db, fake_model):
    damage(db)
    before = db.read_bytes()
    assert "chat.db is damaged" in refusal(command[0], db, *command[1:], code=1)
    assert db.read_bytes() == before


@pytest.mark.parametrize("name", ["chat.db", "chat.md"])
def test_post_on_a_full_disk_is_one_line_and_worth_trying_again(name, tmp_path):
    with open_channel(tmp_path / name) as channel:
        channel.post("Bo", "Welcome.")
    with started("post", tmp_path / name, "-", stdin=subprocess.PIPE) as post:
        psutil.Process(post.pid).rlimit(psutil.RLIMIT_FSIZE, (100_000, 100_000))
        _, errors = post.communicate("x" * 200_000)
    assert (post.returncode, len(errors.splitlines())) == (5, 1)
    assert stored(tmp_path / name) == ["Welcome."]


def test_a_server_on_a_full_disk_acknowledges_nothing_and_then_carries_on(server):
    channel = server.join("Ana")
    channel.post("Ana", "before")
    message = Message("Ana", "sent when full", id="1")
    with full_disk(psutil.Process(server.process.pid)):
        with pytest.raises(ChannelUnavailable):
            channel.append(message)
        assert texts(channel) == ["before"]
    channel.append(message)
    assert texts(channel) == ["before", "sent when full"]


def test_closing_a_room_opened_by_its_address_lets_go_of_the_store(db, server):
    me = psutil.Process()
    with open_channel(db) as local, open_channel(server.room_url(), token=server.admin_token) as remote:
        local.post("Ana", "hello")
        remote.post("Ana", "hello")
    assert list(db.parent.glob("chat.db*")) == [db]
    assert [link for link in me.net_connections() if link.raddr and link.raddr.port == server.port] == []


def test_following_goes_on_when_the_database_is_deleted_and_made_anew(db):
    with started("tail", "-f", db) as tail:
        assert "Welcome." in tail.stdout.readline()
        db.unlink()
        assert "cleared or rewritten" in tail.stderr.readline()
        bare_post(db, "Anew.")
        assert "Anew." in tail.stdout.readline()
