import multiprocessing
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from swarms_room import (
    ChannelError,
    ChannelRefused,
    ChannelUnavailable,
    FormatError,
    InputError,
    Message,
    SqliteChannel,
    StoreNotFound,
    open_store,
)
from swarms_room.channels.sqlite import journal, pool
from tests.support.bare_sqlite import bare_post, sql, texts
from tests.support.children import in_child, needs_fork, open_folder, stop_files_growing, unprivileged

pytestmark = needs_fork

__all__ = ["open_folder"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "chat.db"


def race(count, work):
    """`work(number)` in `count` processes, released together."""
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(count)
    processes = [context.Process(target=lambda n=n: (barrier.wait(), work(n))) for n in range(count)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * count


@pytest.mark.parametrize("attempt", range(20))
def test_eight_processes_can_create_a_database_together(path, attempt):
    def write(writer):
        with SqliteChannel(path) as channel:
            for number in range(50):
                channel.post(f"writer {writer}", number)

    race(8, write)
    channel = SqliteChannel(path)
    for writer in range(8):
        assert [int(row["content"]) for row in channel.fetch_messages(f"writer {writer}")] == list(range(50))


def test_processes_that_race_to_post_a_task_post_it_once(path):
    channel, tasks = SqliteChannel(path), [f"task {number}" for number in range(30)]
    race(4, lambda _: [channel.append_once(Message("Ana", task)) for task in tasks])
    assert texts(channel) == tasks


def test_a_forked_child_keeps_posting_after_its_parent_lets_go(path):
    context = multiprocessing.get_context("fork")
    channel, turn = SqliteChannel(path), context.Barrier(2)
    channel.post("Parent", "before")
    channel.watch(lambda: None)

    def child():
        pages = channel.follow(timeout=30)
        channel.post("Child", "first")
        next(pages)
        turn.wait()
        assert next(pages).messages[0].content == "from the parent"
        turn.wait()
        channel.post("Child", "second")

    process = context.Process(target=child)
    process.start()
    turn.wait(60)
    channel.post("Parent", "from the parent")
    channel.close()
    turn.wait(60)
    process.join()
    assert texts(channel) == ["before", "first", "from the parent", "second"]


def test_forking_while_threads_post_loses_nothing(path):
    channel = SqliteChannel(path)
    with ThreadPoolExecutor(4) as threads:
        posts = [threads.submit(channel.post, "Thread", number) for number in range(400)]
        race(4, lambda number: channel.post("Child", number))
    assert [post.exception() for post in posts] == [None] * 400
    assert len(channel.messages()) == 404


def test_every_acknowledged_post_outlives_a_kill(path):
    script = """
import itertools, sys, swarms_room
channel = swarms_room.SqliteChannel(sys.argv[1])
for number in itertools.count():
    print(channel.append(swarms_room.Message("Ana", str(number), id=str(number))).id, flush=True)"""
    with subprocess.Popen([sys.executable, "-c", script, path], stdout=subprocess.PIPE, text=True) as writer:
        acknowledged = [writer.stdout.readline().strip() for _ in range(100)]
        writer.send_signal(signal.SIGKILL)
        acknowledged += writer.stdout.read().split()
    assert [message.id for message in SqliteChannel(path).scan()][: len(acknowledged)] == acknowledged


def newer(path):
    with SqliteChannel(path) as channel:
        channel.post("Ana", "hello")
    sql(path, "UPDATE swarms_room_state SET version = 2")


def damaged(path):
    bare_post(path, *["x" * 500] * 100)
    path.write_bytes(path.read_bytes()[:100] + b"\xff" * 20_000)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: sql(path, "CREATE TABLE invoices (total)"), "another program's database"),
        (lambda path: sql(path, "CREATE TABLE messages (id, content)"), "lacks agent_name, channel"),
        (lambda path: path.write_text("Dear diary, " * 100), "not a SQLite database"),
        (newer, "format version 2"),
        (damaged, "is damaged"),
    ],
)
def test_a_file_that_is_not_ours_to_use_is_refused_untouched(path, make, cause):
    make(path)
    before = path.read_bytes()
    with open_store(path) as store:
        channel = store.channel("default")
        for use in (
            store.rooms,
            store.create,
            channel.messages,
            channel.clear,
            lambda: channel.post("Ana", "a"),
        ):
            with pytest.raises(FormatError, match=cause):
                use()
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_path_that_cannot_be_a_database_says_why(path):
    path.touch()
    for bad, cause in [(path.parent, "is not a file"), (path / "a.db", "Not a directory")]:
        with pytest.raises(ChannelError, match=cause):
            SqliteChannel(bad).post("Ana", "hello")


@pytest.mark.parametrize(("file_mode", "folder_mode"), [(0o444, 0o777), (0o666, 0o555), (0o444, 0o555)])
def test_a_read_only_database_is_read_and_left_alone(open_folder, file_mode, folder_mode):
    path = open_folder / "chat.db"
    bare_post(path, "hello")
    path.chmod(file_mode)
    open_folder.chmod(folder_mode)

    def use():
        with open_store(path) as store:
            store.keep_indexed()
            assert [(room, message.content) for room, message in store.search("hell")] == [
                ("default", "hello")
            ]
            with pytest.raises(ChannelRefused, match="read-only"):
                store.channel("default").post("Ana", "no")

    in_child(unprivileged, use)
    assert list(open_folder.iterdir()) == [path]


def test_a_locked_database_is_read_and_takes_the_post_later(path, monkeypatch):
    monkeypatch.setattr(pool, "BUSY_SECONDS", 0.05)
    channel = SqliteChannel(path)
    channel.post("Ana", "first")
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with ThreadPoolExecutor(4) as threads:
            errors = [
                post.exception() for post in [threads.submit(channel.post, "Ana", "no") for _ in range(4)]
            ]
        assert all(isinstance(error, ChannelUnavailable) and "locked" in str(error) for error in errors)
        assert texts(channel) == ["first"]
    channel.post("Ana", "second")
    assert texts(channel) == ["first", "second"]


def test_a_full_disk_fails_the_post_alone(path):
    channel = SqliteChannel(path)
    channel.post("Ana", "first")

    def post_too_much():
        with pytest.raises(ChannelUnavailable, match="full"):
            channel.post("Ana", "x" * 1_000_000)
        channel.post("Ana", "small")

    in_child(lambda: stop_files_growing(200_000), post_too_much)
    assert texts(channel) == ["first", "small"]


def test_a_database_deleted_while_open_is_missed_and_made_anew(path):
    store = open_store(path)
    channel = store.channel("default")
    channel.post("Ana", "old")
    pages = channel.follow(timeout=30)
    path.unlink()
    assert next(pages).reset
    with pytest.raises(StoreNotFound):
        store.rooms()
    channel.post("Ana", "new")
    assert next(pages).messages[0].content == "new"
    assert sql(path, "SELECT content FROM messages") == [("new",)]
    store.close()


def test_a_database_replaced_while_open_harms_neither_file(path):
    backup, moved = path.with_name("backup.db"), path.with_name("moved.db")
    bare_post(backup, "restored")
    channel = SqliteChannel(path)
    cursor = channel.append(Message("Ana", "old")).cursor
    path.rename(moved)
    backup.rename(path)
    assert channel.page(after=cursor).reset
    channel.post("Ana", "new")
    assert sql(path, "SELECT content FROM messages") == [("restored",), ("new",)]
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]
    assert texts(SqliteChannel(moved)) == ["old"]


@pytest.fixture
def on_nfs(tmp_path, monkeypatch):
    mounts = tmp_path / "mounts"
    mounts.write_text(f"/dev/sda / ext4 rw 0 0\nfiler:/team {tmp_path.resolve()} nfs4 rw 0 0\n")
    monkeypatch.setattr(journal, "MOUNTS", mounts)


@pytest.fixture
def without_shared_memory(monkeypatch):
    def execute(connection, statement, *values):
        if statement == "PRAGMA journal_mode=wal":
            error = sqlite3.OperationalError("locking protocol")
            error.sqlite_errorcode = sqlite3.SQLITE_PROTOCOL
            raise error
        return sqlite3.Connection.execute(connection, statement, *values)

    monkeypatch.setattr(pool.Connection, "execute", execute, raising=False)


@pytest.mark.parametrize("drive", ["on_nfs", "without_shared_memory"])
def test_a_network_drive_gets_a_rollback_journal_and_one_warning(path, drive, request, caplog):
    request.getfixturevalue(drive)
    for text in "ab":
        with SqliteChannel(path) as channel:
            channel.post("Ana", text)
    assert (texts(channel), sql(path, "PRAGMA journal_mode")) == (["a", "b"], [("delete",)])
    (warning,) = caplog.messages
    assert "HTTP" in warning


def test_the_journal_can_be_chosen_by_hand(path, on_nfs, monkeypatch, caplog):
    monkeypatch.setenv("SWARMS_ROOM_SQLITE_JOURNAL", "wall")
    with pytest.raises(InputError, match="Did you mean 'wal'"):
        SqliteChannel(path).post("Ana", "a")
    monkeypatch.setenv("SWARMS_ROOM_SQLITE_JOURNAL", "wal")
    SqliteChannel(path).post("Ana", "a")
    assert (sql(path, "PRAGMA journal_mode"), caplog.messages) == ([("wal",)], [])
