"""Our parsers on text that nobody would write. `FUZZ_EXAMPLES=20000` makes a long run.

Flows, Markdown and mail have their property tests beside their other tests.
"""

import json
import os
import random
import threading
from contextlib import ExitStack, suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from swarms_room import (
    FileChannel,
    FormatError,
    HttpChannel,
    InputError,
    SwarmsRoomError,
    check_name,
    mentions,
    open_store,
    unknown_mentions,
)
from swarms_tui.addresses import open_address
from tests.server.plain import PlainServer
from tests.support.services import eventually

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 200))
fuzz = settings(max_examples=EXAMPLES)

ODD = ["\0", "\n", "\r", " ", "\t", "\x85", "\u2028", "\ufeff", "é", "İ", "ß", "世", "\udc80", "\ud800"]


def made_of(*pieces):
    return st.lists(st.sampled_from([*pieces, *ODD]), max_size=12).map("".join)


def is_name(text):
    with suppress(InputError):
        return check_name(text)


TRANSCRIPTS = st.lists(
    st.sampled_from(
        [b"## @", b"\n## @A\n", b"\\", b"&#13;", b"\r", b"\n", b" ", b"\xef\xbb\xbf", b"\xc3\xa9"]
    )
    | st.binary(max_size=2)
).map(b"".join)
ADDRESS_ENDS = made_of(*"/:@#?&=%[].~\\a", "//", "%00", "%ff", "127.0.0.1", ":99999", ".md", ".db", "x" * 300)
NAMES = made_of(*"/:@#?&=%[].~\\a+-*", "%2F", ".md", ".txt", "all", "CON").filter(is_name)
SCHEMES = [
    "",
    "sqlite://",
    "file://",
    "memory://",
    "http://",
    "HTTPS://",
    "postgresql://",
    "smtp://",
    "x-y://",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def offline(monkeypatch):
    """Opening an address must reach no host."""
    for target in (
        "socket.getaddrinfo",
        "socket.socket.connect",
        "psycopg.Connection.connect",
        "psycopg.connect",
    ):
        monkeypatch.setattr(target, lambda *_, **__: pytest.fail("It went to the network."))


@fuzz
@given(TRANSCRIPTS)
def test_any_bytes_are_a_room_that_takes_a_post_or_are_refused_untouched(folder, data):
    path = folder / "room.md"
    path.write_bytes(data)
    with FileChannel(path) as channel:
        try:
            before = channel.messages()
        except FormatError:
            assert path.read_bytes() == data
            return
        assert [message.row() for message in channel.scan()] == before
        channel.post("Ana", "the newest")
        assert channel.messages() == [*before, {"agent_name": "Ana", "content": "the newest"}]
        assert channel.search("newest")[0].agent_name == "Ana"
    assert path.read_bytes().startswith(data)


@pytest.mark.parametrize("scheme", SCHEMES)
@fuzz
@given(ADDRESS_ENDS)
@example("a#\udc80")
def test_any_address_opens_or_is_refused_and_makes_nothing(folder, offline, scheme, end):
    with suppress(SwarmsRoomError), open_address(scheme + end) as store:
        assert store.uri
        store.room_uri(store.room or "default")
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(
    "uri", ["a.db", "sqlite:///a%23b.db", "rooms/", "memory://", "http://127.0.0.1:1/base"]
)
@fuzz
@given(NAMES)
def test_a_rooms_address_leads_back_to_it(offline, uri, name):
    with open_store(uri) as store:
        try:
            store.channel(name)
        except InputError:
            assert uri == "rooms/"
            return
        address = store.room_uri(name)
    with open_store(address) as again:
        assert again.room_uri(again.room) == address
        assert again.uri == store.uri


@fuzz
@given(made_of(*"@`>-./\\", "```", "~~~", "://", "@all", "@Ada", "@ada Ben"), st.lists(NAMES, max_size=3))
def test_any_text_wakes_only_agents_that_exist_and_each_once(text, others):
    names = list(dict.fromkeys(["Ada", "Ada Ben", *others]))
    woken = mentions(text, names)
    assert set(woken) <= set(names)
    assert len(woken) == len(set(woken))
    assert not set(unknown_mentions(text, names)) & set(names)
    assert mentions(f"@Ada, look\n{text}", names)[0] == "Ada"


@fuzz
@given(NAMES.filter(lambda name: "://" not in name))
def test_any_agent_can_be_mentioned(name):
    assert mentions(f"@{name} hello", [name]) == [name]


def _any_event(chance):
    def one_of(*values):
        return chance.choice(values)

    def message():
        text = one_of("", "text", "x" * 1_500_000 if chance.random() < 0.05 else "\ud800")
        return {"agent_name": "Ana", "content": text, "cursor": one_of("1", "2", "", None)}

    signal = {"key": one_of("a", "b"), "kind": one_of("here", "reply", "?"), "person": "Ana"}
    shapes = {
        "hello": {"heartbeat": one_of(3, 3, 0, 1e-9, 1e308)},
        "page": {
            "messages": [message() for _ in range(one_of(0, 1, 5))],
            "cursor": one_of("1", "2", ""),
            "reset": one_of(False, False, True),
        },
        "live": one_of({}, {"put": [signal]}, {"drop": ["a"]}, {"extend": {"a": "more"}}),
        "unknown": None,
    }
    name = one_of(*shapes)
    event = f"event: {name}\ndata: {json.dumps(shapes[name])}\n\n".encode()
    cut = chance.randrange(len(event))
    junk = one_of(b"\xff", b"\0", b"\r", b"\n\n", b"[" * 5000, b"\nretry: x\n", b"\nid: \0\n")
    return one_of(*[event] * 8, event[:cut], event[:cut] + junk + event[cut:])


def test_any_event_stream_is_survived_and_followed_by_a_new_one(monkeypatch):
    crashes = []
    monkeypatch.setattr(threading, "excepthook", lambda crash: crashes.append(repr(crash.exc_value)))
    chance = random.Random(1)
    headers = {"Swarms-Room": "1", "Content-Type": "text/event-stream"}
    # Whole events that no room server would send together.
    same_place = {"agent_name": "Ana", "content": "", "cursor": "1"}
    page = json.dumps({"messages": [same_place] * 3000, "cursor": "1"})
    streams = [f"event: page\ndata: {page}\n\n".encode() * 2]
    streams += [b"".join(_any_event(chance) for _ in range(8)) for _ in range(EXAMPLES // 5)]

    def came_back(server):
        return sum("/events" in path for _, path, _ in server.requests) > 1

    for start in range(0, len(streams), 20):
        with ExitStack() as stack:
            servers = []
            for stream in streams[start : start + 20]:
                servers.append(server := stack.enter_context(PlainServer()))
                server.answers["GET"] = 200, headers, stream
                stack.enter_context(HttpChannel(f"{server.url}/channels/room")).watch(lambda: None)
            eventually(lambda servers=servers: crashes or all(map(came_back, servers)), seconds=60)
        assert crashes == []
