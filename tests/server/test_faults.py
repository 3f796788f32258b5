"""Every acknowledged post is stored once, and all followers see one order, whatever breaks."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from swarms_room import ChannelUnavailable, HttpChannel, Message, Signal, new_id
from tests.server.following import Follower, bearer, events
from tests.server.proxy import Proxy
from tests.support.server import Server
from tests.support.services import eventually

POSTING_FOR_EVER = """
import itertools, sys
from swarms_room import Message, Signal, open_channel
room = open_channel(sys.argv[1], token=sys.argv[2])
for number in itertools.count():
    room.live.put(Signal("reply", "reply", "Ana", "Writer"), 1)
    room.append(Message("Ana", str(number), str(number)))
    print(number, flush=True)
"""


def post_until(stop, channel, name, acknowledged):
    while not stop.is_set():
        message = Message(name, f"{name} {len(acknowledged)}", new_id())
        while True:
            try:
                acknowledged.append(channel.append(message).content)
                break
            except ChannelUnavailable:
                continue


def test_the_server_is_killed_and_restarted_under_posting(server):
    acknowledged = {name: [] for name in ("Ana", "Bo", "Cy")}
    stop = threading.Event()

    def each_posts_some_more():
        counts = {name: len(posts) for name, posts in acknowledged.items()}
        eventually(lambda: all(len(acknowledged[name]) > count + 20 for name, count in counts.items()), 60)

    with ExitStack() as stack:
        followers = [stack.enter_context(Follower(server.join(name))) for name in acknowledged]
        with ThreadPoolExecutor() as pool:
            writers = [
                pool.submit(post_until, stop, server.join(name), name, posts)
                for name, posts in acknowledged.items()
            ]
            try:
                for _ in range(2):
                    each_posts_some_more()
                    server.kill()
                    server.start()
                each_posts_some_more()
            finally:
                stop.set()
        assert [writer.result() for writer in writers] == [None] * 3
        stored = [row["content"] for row in server.open().channel("default").messages()]
        for name, posts in acknowledged.items():
            assert [text for text in stored if text.startswith(name)] == posts
        eventually(lambda: all(follower.texts == stored for follower in followers))
        assert [follower.resets for follower in followers] == [0, 0, 0]


def test_a_client_is_killed_under_posting(shared, room):
    command = [sys.executable, "-c", POSTING_FOR_EVER, shared.room_url(room), shared.token("Ana")]
    with Follower(shared.join("Bo", room)) as follower:
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as client:
            first = [client.stdout.readline() for _ in range(20)]
            client.kill()
            acknowledged = len(first) + len(client.stdout.readlines())
        # Its outbox would now send again the post that was never acknowledged.
        shared.join("Ana", room).append(Message("Ana", str(acknowledged), str(acknowledged)))
        eventually(lambda: follower.texts == [str(number) for number in range(acknowledged + 1)])
        eventually(lambda: follower.signals == [])


def test_a_post_whose_answer_is_lost_is_retried_and_stored_once(shared, room):
    with Proxy(shared.port) as proxy:
        ana = shared.open(shared.token("Ana"), proxy.url).channel(room)
        proxy.lose_answers = 2
        ana.post("Ana", "one")
        proxy.lose_answers = 1
        ana.append_many([Message("Ana", "two"), Message("Ana", "three")])
        assert sum(line.startswith("POST") for line in proxy.requests) == 5
        assert [row["content"] for row in ana.messages()] == ["one", "two", "three"]


def test_behind_a_proxy_that_buffers_and_then_cuts_each_post_arrives_once(shared, room):
    ana = shared.join("Ana", room)
    with Proxy(shared.port) as proxy:
        proxy.hold_streams = True
        with Follower(shared.open(url=proxy.url).channel(room)) as follower:
            ana.post("Ana", "buffered")
            eventually(lambda: follower.texts == ["buffered"])
            proxy.refuse = True
            proxy.cut()
            eventually(lambda: follower.error)
            for text in "abc":
                ana.post("Ana", text)
            proxy.refuse = proxy.hold_streams = False
            eventually(lambda: follower.channel._mirror.up)
            ana.post("Ana", "streamed")
            eventually(lambda: follower.texts == ["buffered", "a", "b", "c", "streamed"])


def test_a_stream_that_goes_silent_is_noticed_and_polling_takes_over(shared, room):
    ana = shared.join("Ana", room)
    with Proxy(shared.port) as proxy, Follower(shared.open(url=proxy.url).channel(room)) as follower:
        eventually(lambda: follower.channel._mirror.up)
        proxy.hold_streams = True
        ana.post("Ana", "held back")
        ana.live.put(Signal("key", "typing", "Ana"), 60)
        eventually(lambda: follower.texts == ["held back"] and follower.signals)


def test_a_stalled_request_times_out_as_unavailable(shared, room):
    with Proxy(shared.port) as proxy:
        proxy.stall = True
        channel = HttpChannel(f"{proxy.url}/channels/{room}", bearer(shared.admin_token), timeout=0.2)
        with channel, pytest.raises(ChannelUnavailable, match="did not answer in time"):
            channel.page()


def test_a_client_moves_between_two_servers_on_one_store(server, tmp_path):
    with Server(tmp_path / "second", server.store_uri) as second, Proxy(server.port) as balancer:
        ana = server.open(server.token("Ana"), balancer.url).channel("default")
        with Follower(ana) as follower:
            first = ana.append(Message("Ana", "on the first", new_id()))
            ana.live.put(Signal("reply", "reply", "Ana", "Writer", text="a"), 60)
            balancer.target = second.port
            server.kill()
            assert ana.append(first) == first
            assert ana.live.extend("reply", 1, "b", 60)
            ana.post("Ana", "on the second")
            eventually(lambda: follower.texts == ["on the first", "on the second"])
            eventually(lambda: [signal.text for signal in follower.signals] == ["ab"])


def test_sigterm_ends_the_streams_and_exits_cleanly(server):
    with events(f"{server.room_url()}/events", server.admin_token) as stream:
        assert [next(stream)[0], next(stream)[0]] == ["page", "live"]
        assert server.stop() == 0
        assert list(stream) == []
    assert "Traceback" not in server.log
