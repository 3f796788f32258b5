import socket

import httpx
from hypothesis import given
from hypothesis import strategies as st

from swarms_room import START, Message, Signal, open_channel
from swarms_room.channels.http_wire import LiveChanges
from tests.server.following import Follower, bearer, events, request
from tests.server.proxy import Proxy
from tests.support.server import Server
from tests.support.services import eventually


def texts_until(stream, last):
    texts = []
    while last not in texts:
        name, data = next(stream)
        if name == "page":
            texts += [message["content"] for message in data["messages"]]
    return texts


def test_a_stream_resumes_after_its_last_event_id(shared, room):
    channel = shared.open().channel(room)
    cursor = channel.append(Message("Ana", "seen")).cursor
    missed = [str(number) for number in range(1200)]
    channel.append_many([Message("Ana", text) for text in missed])
    url = f"{shared.room_url(room)}/events?after={START}"
    with events(url, shared.admin_token, **{"Last-Event-ID": cursor}) as stream:
        channel.post("Ana", "new")
        assert texts_until(stream, "new") == [*missed, "new"]


def test_a_stale_cursor_starts_the_stream_again(shared, room):
    channel = shared.open().channel(room)
    cursor = channel.append(Message("Ana", "old")).cursor
    channel.clear()
    channel.post("Ana", "new")
    with events(f"{shared.room_url(room)}/events?after={cursor}", shared.admin_token) as stream:
        _, page = next(stream)
    assert (page["reset"], [message["content"] for message in page["messages"]]) == (True, ["new"])


def test_a_reply_goes_out_as_deltas_and_whole_to_a_late_joiner(shared, room):
    ana, url = shared.join("Ana", room), f"{shared.room_url(room)}/events"
    ana.live.put(Signal("reply", "reply", "Ana", "Writer", text="Once"), 60)
    with events(url, shared.admin_token) as stream:
        assert next(stream)[0] == "page"
        assert next(stream)[1]["put"][0]["text"] == "Once"
        ana.live.extend("reply", 4, " upon", 60)
        assert next(stream) == ("live", {"extend": {"reply": " upon"}})
        ana.live.extend("reply", 9, "", 0.05)
        assert next(stream) == ("live", {"drop": ["reply"]})


def test_a_stream_asks_not_to_be_buffered_and_has_a_heartbeat(shared, room):
    url, headers = f"{shared.room_url(room)}/events", bearer(shared.admin_token)
    with httpx.stream("GET", url, headers=headers, trust_env=False, timeout=60) as response:
        assert response.headers["X-Accel-Buffering"] == "no"
        assert "no-cache" in response.headers["Cache-Control"]
        assert "event: ping" in response.iter_lines()


def test_a_follower_makes_no_requests_while_its_stream_is_up(server):
    ana = server.join("Ana")
    with Proxy(server.port) as proxy, Follower(server.open(url=proxy.url).channel("default")) as follower:
        ana.post("Ana", "first")
        eventually(lambda: follower.channel._mirror.up and follower.texts == ["first"])
        ana.post("Ana", "second")
        eventually(lambda: len(follower.texts) == 2)
        proxy.requests.clear()
        ana.live.put(Signal("reply", "reply", "Ana", "Writer", text="a"), 60)
        ana.live.extend("reply", 1, "\u2028b\r\n\ndata: c", 60)
        ana.post("Ana", "third")
        eventually(lambda: len(follower.texts) == 3 and follower.signals and follower.signals[0].text != "a")
        assert follower.signals[0].text == "a\u2028b\r\n\ndata: c"
        assert proxy.requests == []


def test_a_client_reads_its_own_writes_before_the_stream_tells_of_them(server):
    with Proxy(server.port) as proxy:
        channel = server.open(server.token("Ana"), proxy.url).channel("default")
        channel.watch(lambda: None)
        eventually(lambda: channel._mirror.up)
        proxy.hold_streams = True
        stored = channel.append(Message("Ana", "mine"))
        assert channel.page(after=START).messages == channel.page().messages == [stored]
        channel.live.put(Signal("reply", "reply", "Ana", "Writer", text="a"), 60)
        channel.live.extend("reply", 1, "b", 60)
        assert [signal.text for signal in channel.live.read()] == ["ab"]


def test_posts_and_clears_made_straight_in_the_store_are_followed(shared, room):
    with open_channel(shared.store_uri, room) as direct, Follower(shared.join("Ana", room)) as follower:
        direct.post("Script", "old")
        eventually(lambda: follower.texts == ["old"])
        direct.clear()
        direct.post("Script", "new")
        eventually(lambda: follower.texts == ["new"])


def test_the_list_of_rooms_is_followed(server):
    store, seen = server.open(server.token("Ana")), []
    store.watch(lambda: seen.append([room.name for room in store.rooms()]))
    elsewhere = server.open().channel("news")
    elsewhere.post("Bo", "hello")
    eventually(lambda: seen and seen[-1] == ["news"])
    elsewhere.clear()
    eventually(lambda: seen[-1] == [])


def test_a_reader_that_stops_reading_is_dropped_and_holds_nobody_up(tmp_path):
    with Server(tmp_path, None, "--max-streams", 1) as server, socket.socket() as stuck:
        token, url = server.token("Slow"), f"{server.room_url()}/events"
        stuck.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stuck.connect(("127.0.0.1", server.port))
        headers = f"Host: x\r\nAuthorization: Bearer {token}\r\n"
        stuck.sendall(f"GET /channels/default/events HTTP/1.1\r\n{headers}\r\n".encode())
        assert stuck.recv(12) == b"HTTP/1.1 200"
        assert request("GET", url, token).status_code == 429
        writer = server.open().channel("default")
        with Follower(server.join("Ana")) as follower:
            for _ in range(12):
                writer.post("Bot", "x" * 2_000_000)
            eventually(lambda: len(follower.messages) == 12, seconds=60)
        eventually(lambda: "'Slow' GET /channels/default/events 200" in server.log)


SIGNALS = st.builds(
    Signal,
    st.sampled_from("abc"),
    st.just("reply"),
    st.sampled_from(["Ana", "Bo"]),
    text=st.text("xy", max_size=3),
)


@given(st.lists(st.lists(SIGNALS, max_size=3), max_size=6))
def test_applying_each_change_gives_the_servers_signals(states):
    copy, old = {}, {}
    for state in states:
        new = {signal.key: signal for signal in state}
        LiveChanges.between(old, new).apply(copy)
        assert copy == new
        old = new
