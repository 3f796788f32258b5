import shutil
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from swarms_room import (
    InputError,
    Message,
    Signal,
    SqliteChannel,
    StoreNotFound,
    Usage,
    open_channel,
    open_store,
)
from tests.support.bare_sqlite import bare_post, sql, texts


@pytest.fixture
def path(tmp_path):
    return tmp_path / "chat.db"


def test_reading_a_missing_database_creates_nothing(tmp_path):
    path = tmp_path / "typo" / "chat.db"
    with open_store(path) as store:
        channel = store.channel("default")
        for read in (store.rooms, lambda: store.search("word")):
            with pytest.raises(StoreNotFound, match="no database at"):
                read()
        store.keep_indexed()
        channel.watch(lambda: None)
        channel.clear()
        channel.live.drop("key")
        channel.live.release("key", "holder")
        assert channel.messages() == channel.fetch_messages() == SqliteChannel.list_conversations(path) == []
        assert not store.records.remove("key")
    assert not path.parent.exists()
    with open_store(path) as store:
        store.create()
        assert store.rooms() == []


def test_reading_another_programs_rooms_alters_nothing(path):
    bare_post(path, *map(str, range(500)))
    before = path.read_bytes()
    with open_store(path) as store:
        store.create()
        assert [room.name for room in store.rooms()] == ["default"]
        assert store.search("499")[0][1].content == "499"
        assert (store.channel("default").live.read(), store.records.all()) == ([], {})
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_fetch_messages_and_list_conversations(path):
    for room, speaker, text in [
        ("zoo", "Ana", "1"),
        ("art", "Ana", "2"),
        ("zoo", "Bo", "3"),
        ("zoo", "Ana", "4"),
    ]:
        SqliteChannel(path, room).post(speaker, text)
    zoo = SqliteChannel(path, name="zoo")
    assert [row["id"] for row in zoo.fetch_messages(limit=2)] == [3, 4]
    assert [row["content"] for row in zoo.fetch_messages(agent_name="Ana")] == ["1", "4"]
    assert list(zoo.fetch_messages()[0]) == ["id", "agent_name", "content", "created_at"]
    assert SqliteChannel.list_conversations(path) == ["zoo", "art"]


def test_each_memory_channel_is_a_database_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = SqliteChannel(":memory:"), SqliteChannel(":memory:")
    first.post("Ana", "hello")
    assert (texts(first), texts(second), list(tmp_path.iterdir())) == (["hello"], [], [])


@pytest.mark.parametrize(
    "name", ["a b.db", "a?mode=ro.db", "50%41.db", "a#b.db", "c#/a.db", "~a.db", "聊天.md.db"]
)
def test_any_path_can_be_opened_again_by_its_address(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with SqliteChannel(name, "a #1/%") as channel:
        channel.post("Ana", "hello")
    assert (tmp_path / name).is_file()
    store = open_store(tmp_path / name)
    assert texts(open_channel(f"{tmp_path}/{name}#a %231/%25")) == ["hello"]
    monkeypatch.chdir("/")
    assert texts(open_channel(store.room_uri("a #1/%"))) == ["hello"]


def test_addresses_are_relative_absolute_or_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    addresses = ["a.db#x", "sqlite:///a.db#x", f"sqlite:///{tmp_path}/a.db#x", "~/a.db#x"]
    for address in addresses:
        open_channel(address).post("Ana", address)
    assert texts(SqliteChannel(tmp_path / "a.db", "x")) == addresses
    with pytest.raises(InputError, match="names no file"):
        open_store("sqlite://a.db")


@pytest.mark.parametrize("removal", ["DELETE FROM messages", "DROP TABLE messages"])
def test_a_reused_id_does_not_inherit_the_old_rows_fields(path, removal):
    channel = SqliteChannel(path)
    old = channel.append(Message("Ana", "same", id="old", kind="agent", time=1000.5))
    sql(path, removal)
    bare_post(path, "same")
    page = channel.page(after=old.cursor)
    assert page.reset
    assert [(message.id, message.kind) for message in page.messages] == [(None, None)]
    channel.append(old)
    assert [message.id for message in channel.page().messages] == [None, "old"]


def test_a_refilled_room_is_a_reset_even_where_we_never_wrote(path):
    bare_post(path, "task", "done")
    channel = SqliteChannel(path)
    cursor = channel.page().cursor
    sql(path, "DELETE FROM messages")
    bare_post(path, "another task", "done", "more")
    assert channel.page(after=cursor).reset


@pytest.mark.parametrize(
    "change", ["DELETE FROM messages WHERE id = 2", "UPDATE messages SET content = id WHERE id = 2"]
)
def test_cursors_outlast_our_first_write_but_not_a_change_before_them(path, change):
    bare_post(path, "a", "b", "c")
    channel = SqliteChannel(path)
    cursor = channel.page().cursor
    channel.post("Ana", "d")
    assert [message.content for message in channel.page(after=cursor).messages] == ["d"]
    sql(path, change)
    assert channel.page(after=cursor).reset


def test_odd_rows_from_other_programs_are_still_read(path):
    bare_post(path, b"caf\xe9", room=" odd\n")
    sql(path, "UPDATE messages SET created_at = 'yesterday'")
    store = open_store(path)
    (room,) = store.rooms()
    (message,) = store.channel(room.name).page().messages
    assert (message.content, message.time, room.last_activity) == ("caf\ufffd", None, None)


def test_a_batch_with_a_bad_message_posts_none(path):
    channel = SqliteChannel(path)
    for bad in (Message("", "b"), Message("Ana", "b", time=float("nan")), Message("Ana", "b", id="\ud800")):
        with pytest.raises(InputError):
            channel.append_many([Message("Ana", "a"), bad])
    assert channel.messages() == []


def test_a_rooms_version_changes_with_its_own_messages_alone(path):
    store = open_store(path)
    store.channel("quiet").append(Message("Ana", "a", time=1000.5))
    quiet, versions = store.rooms()[0], []
    for change in (lambda: bare_post(path, "a", "b"), lambda: sql(path, "DELETE FROM messages WHERE id = 2")):
        change()
        versions.append(store.rooms()[0].version)
        assert store.rooms()[1] == quiet
    assert (len(set(versions)), quiet.last_activity) == (2, 1000.5)


def test_a_store_is_woken_by_other_programs_posts_and_records_until_closed(path):
    threads = set(threading.enumerate())
    with open_store(path) as store:
        assert [store.records.add("key", "a"), store.records.add("key", "b")] == [True, False]
        woken = threading.Event()
        store.watch(woken.set)
        store.channel("default").watch(lambda: None)
        for change in (lambda: bare_post(path, "a"), lambda: sql(path, "DELETE FROM swarms_room_records")):
            woken.wait(0.3)  # A wake on starting up proves nothing.
            woken.clear()
            change()
            assert woken.wait(30)
        assert store.records.all() == {}
        (poller,) = set(threading.enumerate()) - threads
    poller.join(30)
    assert list(path.parent.iterdir()) == [path]


def test_append_once_stays_right_as_a_large_room_is_digested_and_changed(path):
    bare_post(path, *map(str, range(12_000)))
    channel = SqliteChannel(path)
    assert not any(
        channel.append_once(Message("Ana", text)) for text in ["11999", "0", "10500", "7", "11998"]
    )
    assert sql(path, "SELECT count(*) FROM swarms_room_digests") == [(12_000,)]
    sql(path, "DELETE FROM messages WHERE id > 5")
    bare_post(path, "reused id")
    assert not channel.append_once(Message("Ana", "reused id"))
    assert channel.append_once(Message("Ana", "7"))


def test_a_database_of_format_1_opens_whole(path):
    shutil.copy(Path(__file__).parents[1] / "formats" / "rooms-1.db", path)
    with open_store(path) as store:
        first, second = store.channel("launch").page().messages
        assert (first.row(), first.id) == ({"agent_name": "Ana", "content": "标语, please"}, None)
        usage = Usage("gpt-5.4", 12, 3, 0.001, 0.5)
        expected = Message("Writer", "Go far.", "m1", 1e9, "agent", "Ana", "r1", "m0", 1, True, usage)
        assert replace(second, cursor=None) == expected
        assert [room.name for room in store.rooms()] == ["bulk", "launch"]
        assert store.records.all() == {"key": "value"}
        assert store.channel("launch").live.read() == [Signal("k", "here", "Ana")]
        assert [message.cursor for _, message in store.search("语")] == [first.cursor]
        assert not store.channel("bulk").append_once(Message("Bo", "7"))
        assert store.channel("launch").append(replace(expected, content="a retry")) == second
