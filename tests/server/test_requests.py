"""Bad requests, limits and the log."""

import json
import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarms_room import ChannelUnavailable, LimitError, Message, Signal
from tests.server.following import request
from tests.support.server import Server
from tests.support.services import eventually

ROW = {"agent_name": "Bot", "content": "text"}


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\xff\xfe",
        b"[]",
        b'{"agent_name": "Bot"}',
        b'{"agent_name": "Bot", "content": 5}',
        b'{"agent_name": "Bot", "content": "\\ud800"}',
        b'{"agent_name": "Bot", "content": "\xff"}',
        b'{"agent_name": "Bot", "content": "x", "more": ' + b"[" * 100_000,
        *(
            json.dumps(ROW | fields).encode()
            for fields in [
                {"agent_name": "a\nb"},
                {"id": "\0"},
                {"kind": "admin"},
                {"hops": -1},
                {"time": 1e300},
            ]
        ),
    ],
    ids=lambda body: ascii(body[-30:]),
)
def test_a_bad_post_gets_a_400_with_its_cause(shared, room, body):
    answer = request("POST", shared.room_url(room), shared.admin_token, content=body)
    assert (answer.status_code, list(answer.json())) == (400, ["error"])
    assert shared.open().channel(room).messages() == []


VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
FIELDS = st.sampled_from(["id", "time", "kind", "run_by", "run_id", "reply_to", "hops", "quiet", "cursor"])
USAGES = st.dictionaries(st.sampled_from(["model", "input_tokens", "cost", "seconds"]), VALUES, max_size=2)


def test_whatever_is_accepted_can_be_read_back(shared, room):
    channel = shared.open().channel(room)

    @settings(max_examples=150)
    @given(st.dictionaries(FIELDS, VALUES, max_size=2), USAGES)
    def accepted_or_refused(fields, usage):
        answer = channel.client.post(channel.url, content=json.dumps(ROW | fields | {"usage": usage}))
        assert answer.status_code in (200, 400)

    accepted_or_refused()
    assert len(list(channel.scan())) == len(channel.messages()) > 0


@pytest.mark.parametrize("name", ["a/b", "..", ".", "50% {off}?#", "%2F", "研究 🚀", "a/events"])
def test_any_room_name_survives_the_url(shared, name):
    store = shared.open()
    store.channel(name).post("Ana", name)
    assert name in [room.name for room in store.rooms()]
    by_address = shared.open(url=store.room_uri(name))
    assert by_address.channel(by_address.room).messages() == [{"agent_name": "Ana", "content": name}]


def test_a_page_of_huge_messages_is_cut_and_says_there_is_more(shared, room):
    channel = shared.open().channel(room)
    channel.append_many([Message("Ana", letter * 1_500_000) for letter in "abc"])
    newest = channel.page()
    assert ([message.content[0] for message in newest.messages], newest.more) == (["b", "c"], True)
    assert [message.content[0] for message in channel.scan()] == list("abc")
    assert [row["content"][0] for row in channel.messages()] == list("abc")


def test_limits_are_answered_with_413_and_429_for_that_token_alone(tmp_path):
    with Server(tmp_path, None, "--max-rate", 1, "--max-body", 1000) as server:
        ana, flooder = server.join("Ana"), server.token("Bo")
        with pytest.raises(LimitError, match="1,000 bytes") as too_large:
            ana.post("Ana", "x" * 1000)
        assert too_large.value.response.status_code == 413
        assert request("POST", server.room_url(), flooder, content=iter([b" " * 2000])).status_code == 413

        bo = server.open(flooder).channel("default")
        with pytest.raises(ChannelUnavailable) as too_many:
            for _ in range(1000):
                bo.page()
        assert (too_many.value.response.status_code, too_many.value.retry_after) == (429, 1)
        ana.post("Ana", "unaffected")
        bo.post("Bo", "after the wait that it was told")
        assert len(ana.messages()) == 2


def test_one_person_cannot_fill_a_room_with_signals(shared, room):
    ana = shared.join("Ana", room)
    for number in range(4):
        ana.live.put(Signal(str(number), "reply", "Ana", text="x" * 2_000_000), 60)
    with pytest.raises(LimitError):
        ana.live.put(Signal("here", "here", "Ana", text="x" * 1001), 60)
    with pytest.raises(ChannelUnavailable, match="500 signals"):
        ana.live.put(Signal("more", "reply", "Ana", text="x"), 60)


def test_the_log_names_each_request_and_holds_no_secret(server):
    token = server.token("Ana")
    ana = server.open(token).channel("default")
    ana.post("Ana", "confidential")
    ana.search("confidential")
    request("GET", f"{server.url}/{token}?token={token}", token + "x")
    with socket.create_connection(("127.0.0.1", server.port)) as raw:
        raw.sendall(f"GET / HTTP/1.1\r\nAuthorization : Bearer {token}\0\r\n\r\n".encode())
        assert b" 400 " in raw.recv(100)
    eventually(lambda: "(unknown path) 404" in server.log)
    server.stop()
    assert "'Ana' POST /channels/default 200" in server.log
    stored = b"".join(path.read_bytes() for path in server.folder.glob("served.db*"))
    for secret in (token[4:], server.admin_token):
        assert secret not in server.log
        assert secret.encode() not in stored
    assert "confidential" not in server.log
