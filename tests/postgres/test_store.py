import os
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_room import (
    ChannelError,
    ChannelRefused,
    ChannelUnavailable,
    FormatError,
    InputError,
    Message,
    PostgresChannel,
    Signal,
    StoreNotFound,
    Usage,
    open_channel,
    open_store,
)
from tests.support.postgres import PASSWORD, run_sql
from tests.support.services import ROOT, eventually, free_port

OUR_SCHEMA = "SELECT 1 FROM pg_namespace WHERE nspname = 'swarms_room'"


def texts(channel):
    return [row["content"] for row in channel.messages()]


def test_reading_creates_nothing(store, postgres_uri):
    room = store.channel("a")
    store.keep_indexed()
    room.clear()
    room.live.drop("key")
    room.live.release("key", "holder")
    assert not any([store.rooms(), store.search("x"), store.records.all(), store.records.remove("x")])
    assert not any(
        [room.messages(), room.page().messages, room.live.read(), room.live.extend("k", 0, "x", 1)]
    )
    assert run_sql(postgres_uri, OUR_SCHEMA) == []


def test_writers_who_start_together_make_a_missing_database_once(postgres):
    uri = postgres.uri(postgres.new_name())
    with open_store(uri) as store:
        assert store.channel("default").messages() == []
        for read in (store.rooms, lambda: store.search("x")):
            with pytest.raises(StoreNotFound):
                read()
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda n: PostgresChannel(uri).post("Ana", n), range(6)))
        assert sorted(texts(store.channel("default"))) == list("012345")


def test_rooms_are_listed_with_their_last_activity(store):
    for room, moment in [("b'; --%s", 10.0), ("研究", 20.0), ("gone", 30.0)]:
        store.channel(room).append(Message("Ana", "hello", time=moment))
    store.channel("gone").clear()
    before = store.rooms()
    assert [(room.name, room.last_activity) for room in before] == [("b'; --%s", 10), ("研究", 20)]
    store.channel("研究").append(Message("Ana", "hello", time=20.0))
    assert [old.version == new.version for old, new in zip(before, store.rooms(), strict=True)] == [
        True,
        False,
    ]


def test_a_batch_too_large_for_one_statement_is_stored_whole_or_not_at_all(store, postgres_uri):
    room = store.channel("a")
    batch = [Message(f"n{n}", "x" * 1_000_000, id=f"\0{n}" * 5000) for n in range(4)]
    store.create()
    run_sql(postgres_uri, "ALTER TABLE swarms_room.messages ADD CHECK (agent_name <> 'bad')")
    with pytest.raises(ChannelError):
        room.append_many([*batch, Message("bad", "")])
    assert room.messages() == []
    room.append_many([*batch, batch[0]])
    assert [message.id for message in room.scan()] == [message.id for message in batch]


def test_records_are_added_once_and_wake_the_stores_watchers(store, postgres_uri):
    woken = threading.Event()
    store.watch(woken.set)
    assert woken.wait(30)
    woken.clear()
    with open_store(postgres_uri) as other:
        assert [other.records.add("key", value) for value in "ab"] == [True, False]
        assert woken.wait(30)
        assert store.records.all() == {"key": "a"}
        assert [other.records.remove("key") for _ in range(2)] == [True, False]


def test_expired_live_state_is_swept_away(store, postgres_uri, monkeypatch):
    live = store.channel("a").live
    monkeypatch.setattr("random.random", lambda: 0)
    for key, ttl in [("old", -1), ("new", 600)]:
        live.put(Signal(key, "here", "Ana"), ttl)
        live.claim(key, "Ana", ttl)
    counts = "SELECT (SELECT count(*) FROM swarms_room.signals), count(*) FROM swarms_room.leases"
    assert run_sql(postgres_uri, counts) == [(1, 1)]


def test_search_gives_the_same_hits_once_it_is_indexed(store, postgres_uri):
    for moment, (room, text) in enumerate([("a", "Heron \\ one"), ("b", "no"), ("b", "two\0HERONS")]):
        store.channel(room).append(Message("Ana", text, time=moment))
    hits = store.search("heron")
    assert [(room, message.time) for room, message in hits] == [("b", 2), ("a", 0)]
    store.keep_indexed()
    built = "SELECT 1 FROM pg_index WHERE indexrelid::regclass::text LIKE '%by_trigram' AND indisvalid"
    eventually(lambda: run_sql(postgres_uri, built))
    assert store.search("heron") == hits == store.search("o\0h") + store.search("\\")


def test_a_forked_child_leaves_its_parents_connections_alone(postgres_uri):
    script = """
import os, sys
from swarms_room import open_channel
room = open_channel(sys.argv[1])
room.post("Ana", "before")
if os.fork() == 0:
    room.post("Child", "during")
    room.close()
    sys.exit()
os.wait()
room.post("Ana", "after")
"""
    subprocess.run([sys.executable, "-c", script, postgres_uri], check=True)
    assert texts(open_channel(postgres_uri)) == ["before", "during", "after"]


def test_a_database_from_the_first_release_opens_whole(store, postgres, postgres_uri):
    sample = ROOT / "tests/formats/postgres-1.sql"
    subprocess.run(
        [postgres.programs / "psql", "-q", "-v", "ON_ERROR_STOP=1", "-f", sample, postgres_uri], check=True
    )
    room = store.channel("support")
    answer = Message(
        "Bot", "世界\0", "b", 1_700_000_001.5, "agent", "Ana", "run", "a", 1, True, Usage("m", 3, 4)
    )
    assert [replace(message, cursor=None) for message in room.scan()] == [
        Message("Ana", "Hello", "a", 1_700_000_000.0, "person"),
        answer,
    ]
    assert store.records.all() == {"key": "value"}
    assert room.append(replace(answer, content="a retry")).content == answer.content
    assert [room.append_once(Message("Ana", text)) for text in ("Hello", "New")] == [False, True]


@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ("CREATE TABLE swarms_room.format AS SELECT 99 AS version", "newer"),
        ("CREATE TABLE swarms_room.rooms (beds integer)", "not ours"),
    ],
)
def test_a_newer_or_foreign_schema_is_refused_untouched(store, postgres_uri, setup, words):
    run_sql(postgres_uri, f"CREATE SCHEMA swarms_room; {setup}")
    with pytest.raises(FormatError, match=words):
        store.channel("a").post("Ana", "hello")
    assert run_sql(postgres_uri, "SELECT count(*) FROM pg_tables WHERE schemaname = 'swarms_room'") == [(1,)]


def test_a_database_that_cannot_hold_all_text_is_refused(postgres):
    with pytest.raises(ChannelError, match="LATIN1"):
        open_channel(postgres.new_database("ENCODING LATIN1 TEMPLATE template0")).post("Ana", "hello")


def test_a_role_that_may_only_read_can_read(store, postgres, postgres_uri):
    store.channel("default").post("Ana", "hello")
    role = postgres.new_name()
    run_sql(postgres_uri, f"CREATE USER {role} PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data")
    room = open_channel(postgres_uri.replace("ana:", f"{role}:"))
    assert texts(room) == ["hello"]
    with pytest.raises(ChannelRefused, match="permission denied"):
        room.post("Bo", "hi")


@pytest.mark.parametrize(
    ("address", "kind"),
    [
        ("ana:plum-wrong@127.0.0.1:{port}/postgres", ChannelRefused),
        ("ana@127.0.0.1:{port}/postgres?password=plum-wrong", ChannelRefused),
        ("ana:plum@127.0.0.1:{closed}/postgres", ChannelUnavailable),
        ("ana:plum%zz@127.0.0.1:{port}/postgres", InputError),
        ("ana:plum#x@127.0.0.1:{port}/postgres", InputError),
        ("ana:x@plum@127.0.0.1:{port}/postgres", InputError),
        ("ana:12/plum@127.0.0.1:{port}/postgres", InputError),
        ("ana:plum@127.0.0.1:{port}/postgres?nonsense=1", InputError),
        ("ana:plum@127.0.0.1:{port}/postgres?sslmode=nonsense", InputError),
    ],
)
def test_a_bad_address_gets_one_line_without_its_password(postgres, address, kind):
    uri = "postgresql://" + address.format(port=postgres.port, closed=free_port())
    with pytest.raises(kind) as caught:
        open_store(uri).rooms()
    assert str(caught.value).isprintable()
    assert "plum" not in "".join(traceback.format_exception(caught.value))


@given(st.text(st.characters(codec="utf-8", min_codepoint=1)))
def test_a_shown_address_keeps_all_but_its_secrets(password):
    secret = quote(f"plum{password}", safe="")
    store = open_store(
        f"postgres://ana:{secret}@db.invalid:5433/team?sslmode=require&sslpassword={secret}#a%20b"
    )
    assert (store.uri, store.label, store.room) == (
        "postgresql://ana@db.invalid:5433/team?sslmode=require",
        "team",
        "a b",
    )
    assert "plum" not in f"{store!r} {store.channel('a')!r}"


def test_without_psycopg_the_error_names_the_install_command(postgres_uri, tmp_path):
    (tmp_path / "psycopg.py").write_text("raise ModuleNotFoundError(name='psycopg')")
    command = [sys.executable, "-m", "swarms_tui", "rooms", postgres_uri]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True
    )
    [line] = done.stderr.splitlines()
    assert 'pip install ".[postgres]"' in line
