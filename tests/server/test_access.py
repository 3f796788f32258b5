"""Every route, with every kind of token that must not pass."""

import time

import pytest

from swarms_room import ChannelRefused, Message, Signal
from swarms_room.server.routes import Routes
from tests.server.following import events, request
from tests.support.services import eventually

ROW = {"agent_name": "Bot", "content": "intruder"}
LEASE = {"key": "lease", "holder": "h", "ttl": 60}
BODIES = {
    "": ROW,
    "/messages": [ROW],
    "/once": ROW,
    "/live/put": {"signal": {"key": "k", "kind": "stop", "person": "x"}, "ttl": 60},
    "/live/extend": {"key": "reply", "offset": 0, "text": "intruder", "ttl": 60},
    "/live/drop": {"key": "reply"},
    "/live/claim": LEASE,
    "/live/release": LEASE,
}
ROOM = "/channels/{room:[^/]+}"
ROUTES = [(method, path) for method, path, _ in Routes(None, None, None).table()]
REPLY = Signal("reply", "reply", "Ana", "Bot")


@pytest.fixture(scope="module")
def tokens(shared):
    tokens = {
        "none": None,
        "wrong": "swt_" + "0" * 48,
        "revoked": shared.token("Rex"),
        "expired": shared.token("Eve", expires=time.time() - 1),
        "read-only": shared.token("Ana", read_only=True),
        "elsewhere": shared.token("Ana", rooms=["elsewhere"]),
    }
    assert shared.open(tokens["revoked"]).whoami() == "Rex"
    shared.revoke("Rex")
    eventually(lambda: request("GET", shared.url, tokens["revoked"]).status_code == 401)
    return tokens


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_a_route_refuses_each_token_that_lacks_the_right(shared, tokens, room, method, path):
    channel = shared.open().channel(room)
    channel.post("Ana", "kept")
    channel.live.put(REPLY, 600)
    expected = dict.fromkeys(["none", "wrong", "revoked", "expired"], 401)
    if path.startswith(ROOM):
        expected["elsewhere"] = 403
    if method != "GET":
        expected["read-only"] = 403
    url = shared.url + path.replace(ROOM, f"/channels/{room}")
    body = BODIES[path.removeprefix(ROOM)] if method == "POST" else None

    answers = {kind: request(method, url, tokens[kind], json=body) for kind in expected}

    assert {kind: answer.status_code for kind, answer in answers.items()} == expected
    assert all(list(answer.json()) == ["error"] for answer in answers.values())
    assert channel.messages() == [{"agent_name": "Ana", "content": "kept"}]
    assert channel.live.read() == [REPLY]


def test_a_token_for_named_rooms_learns_nothing_of_others(shared, room):
    admin, token = shared.open(), shared.token("Guest", rooms=[room])
    admin.channel(f"{room}-secret").post("Ana", f"{room} plans")
    admin.channel(room).post("Ana", f"{room} welcome")
    guest = shared.open(token)
    assert [info.name for info in guest.rooms()] == [room]
    assert [(name, hit.content) for name, hit in guest.search(room)] == [(room, f"{room} welcome")]
    assert len(admin.search(room)) == 2
    with events(f"{shared.url}/events", token) as stream:
        assert [info["name"] for info in next(stream)[1]] == [room]
        admin.channel(f"{room}-secret").post("Ana", "more")
        admin.channel(room).post("Ana", "more")
        assert next(stream)[1]["name"] == room


def test_a_read_only_token_reads_and_shows_as_here(shared, room):
    shared.open().channel(room).post("Ana", "hello")
    guest = shared.join("Guest", room, read_only=True)
    guest.live.put(Signal("presence", "here", "Guest", text="app"), 60)
    assert [message.content for message in guest.page().messages] == ["hello"]
    assert [signal.person for signal in guest.live.read()] == ["Guest"]
    guest.live.drop("presence")
    assert guest.live.read() == []


def test_only_the_admin_clears(shared, room):
    ana = shared.join("Ana", room)
    ana.append(Message("Ana", "kept"))
    with pytest.raises(ChannelRefused, match="admin token"):
        ana.clear()
    assert len(ana.messages()) == 1


@pytest.mark.parametrize("path", ["/events", "/channels/default/events"])
def test_revoking_from_another_process_ends_open_streams(shared, path):
    with events(shared.url + path, shared.token("Leaver")) as stream:
        next(stream)
        shared.revoke("Leaver")
        assert {name for name, _ in stream} <= {"live", "room"}


def test_expiry_ends_an_open_stream(shared, room):
    token = shared.token("Visitor", expires=time.time() + 4)
    with events(f"{shared.room_url(room)}/events", token) as stream:
        assert [name for name, _ in stream] == ["page", "live"]
    with pytest.raises(ChannelRefused, match="expired"):
        shared.open(token).whoami()


def test_health_needs_no_token(shared):
    assert request("GET", f"{shared.url}/healthz").json() == {"status": "ok"}
