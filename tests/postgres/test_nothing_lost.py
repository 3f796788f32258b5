"""Late commits, restarts and lost replicas: each acknowledged post is stored once, in one order for all."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from swarms_room import (
    START,
    ChannelRefused,
    ChannelUnavailable,
    Message,
    PostgresChannel,
    Signal,
    open_store,
)
from tests.support.postgres import run_sql
from tests.support.server import Server
from tests.support.services import eventually

HOLD_SLOW_POSTS = """
CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
CREATE TRIGGER hold AFTER INSERT ON swarms_room.messages FOR EACH ROW WHEN (NEW.agent_name = 'Slow')
EXECUTE FUNCTION hold()
"""
WAITING = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"


def follow_to_the_end(room):
    seen = []
    for page in room.follow(START, timeout=100):
        assert not page.reset
        seen += [message.content for message in page.messages]
        if seen[-1] == "end":
            return seen
    raise AssertionError("the last post never came")


class Writers:
    """Three threads that post until told to stop, trying each post on `rooms` in turn until one takes it."""

    def __init__(self, *rooms):
        self.acknowledged = []
        self._rooms = rooms
        self._stop = threading.Event()
        self._pool = ThreadPoolExecutor(3)

    def __enter__(self):
        self._jobs = [self._pool.submit(self._write, writer) for writer in range(3)]
        return self

    def __exit__(self, *_):
        self._stop.set()
        for job in self._jobs:
            job.result()

    def post_some_more(self):
        target = len(self.acknowledged) + 30
        eventually(lambda: len(self.acknowledged) >= target, seconds=60)

    def _write(self, writer):
        number, attempt = 0, writer
        while not self._stop.is_set():
            text, deadline = f"{writer} {number}", time.monotonic() + 60
            while True:
                with contextlib.suppress(ChannelUnavailable):
                    self._rooms[attempt % len(self._rooms)].append(
                        Message("Ana", text, id=text.replace(" ", "-"))
                    )
                    break
                assert time.monotonic() < deadline
                attempt += 1
                time.sleep(0.05)
            self.acknowledged.append(text)
            number += 1
            time.sleep(0.005)


def assert_stored_once_in_one_order(room, acknowledged, followers):
    room.post("Ana", "end")
    stored = [row["content"] for row in room.messages()]
    assert sorted(stored[:-1]) == sorted(acknowledged)
    assert [follower.result() for follower in followers] == [stored] * len(followers)


def test_a_reader_cannot_pass_a_post_that_commits_late(store, postgres_uri):
    room = store.channel("a")
    store.create()
    run_sql(postgres_uri, HOLD_SLOW_POSTS)
    with ThreadPoolExecutor(2) as pool, psycopg.connect(postgres_uri) as gate:
        gate.execute("SELECT pg_advisory_xact_lock(1)")
        pool.submit(room.post, "Slow", "first")
        eventually(lambda: run_sql(postgres_uri, WAITING))
        quick = pool.submit(room.post, "Quick", "second")
        eventually(lambda: quick.done() or len(run_sql(postgres_uri, WAITING)) == 2)
        store.channel("another").post("Ana", "is not held up")
        early = room.page(after=START)
    late = room.page(after=early.cursor)
    assert [message.content for message in [*early.messages, *late.messages]] == ["first", "second"]


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_postgres_restarts_under_posting(postgres, postgres_uri, mode):
    with (
        PostgresChannel(postgres_uri) as room,
        PostgresChannel(postgres_uri) as other,
        ThreadPoolExecutor() as pool,
    ):
        followers = [pool.submit(follow_to_the_end, reader) for reader in (room, other)]
        with Writers(room, other) as writers:
            writers.post_some_more()
            postgres.stop(mode)
            postgres.start()
            writers.post_some_more()
        assert_stored_once_in_one_order(room, writers.acknowledged, followers)


def test_a_watcher_hears_of_an_outage_and_an_idle_client_never_notices(postgres, store):
    room, woken = store.channel("a"), threading.Event()
    room.post("Ana", "before")
    room.watch(woken.set)
    assert woken.wait(30)
    woken.clear()
    postgres.stop()
    was_woken = woken.wait(30)
    postgres.start()
    assert was_woken
    room.post("Ana", "after")
    assert len(room.messages()) == 2


@pytest.fixture
def replicas(tmp_path, postgres_uri):
    with Server(tmp_path / "one", postgres_uri) as one, Server(tmp_path / "two", postgres_uri) as two:
        yield one, two


def test_one_of_two_replicas_is_killed_under_posting(replicas, postgres_uri):
    one, two = replicas
    token = one.token("Ana")
    rooms = [replica.open(token).channel("default") for replica in replicas]
    with open_store(postgres_uri) as store, ThreadPoolExecutor() as pool:
        followers = [pool.submit(follow_to_the_end, room) for room in (rooms[1], store.channel("default"))]
        with Writers(*rooms) as writers:
            writers.post_some_more()
            cursor = rooms[0].page(after=START, limit=5).cursor
            one.kill()
            writers.post_some_more()
        assert_stored_once_in_one_order(rooms[1], writers.acknowledged, followers)
    assert rooms[1].page(after=cursor, limit=1).messages[0].content == followers[0].result()[5]
    assert "plum" not in two.banner + two.log


def test_replicas_share_tokens_and_live_state(replicas):
    one, two = replicas
    ana, bo = one.join("Ana"), two.open(one.token("Bo")).channel("default")
    bo.watch(lambda: None)
    ana.live.put(Signal("reply", "reply", "Ana", "Writer", "run", "Once"), 600)
    assert ana.live.extend("reply", 4, " upon", 600)
    eventually(lambda: [(signal.person, signal.text) for signal in bo.live.read()] == [("Ana", "Once upon")])
    assert (ana.live.claim("mention", "a", 600), bo.live.claim("mention", "b", 600)) == (True, False)

    def is_refused():
        try:
            bo.post("Bo", "still here?")
        except ChannelRefused:
            return True

    one.revoke("Bo")
    eventually(is_refused)
