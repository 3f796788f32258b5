"""`HttpChannel` against servers that are not ours, and `swarms` on either side."""

import json
import subprocess

import httpx
import pytest

from swarms_room import (
    ChannelError,
    ChannelRefused,
    ChannelUnavailable,
    FormatError,
    HttpChannel,
    InputError,
    LimitError,
    Message,
    Signal,
    StoreNotFound,
    open_channel,
    open_store,
)
from tests.server.following import Follower, bearer
from tests.server.plain import PlainServer
from tests.support.services import eventually, free_port, swarms_python

SWARMS_CLIENT = """
import json, sys
from swarms.structs.http_channel import HttpChannel
room = HttpChannel(sys.argv[1], headers={"Authorization": "Bearer " + sys.argv[2]})
room.post("Researcher", "from swarms: 世界\\n")
print("ROWS", json.dumps(room.messages()), flush=True)
input()
room.clear()
"""


@pytest.fixture
def plain():
    with PlainServer() as running:
        yield running


def test_swarms_reads_writes_and_clears_a_served_room(shared, room):
    ana = shared.join("Ana", room)
    ana.post("Ana", "from us")
    command = [swarms_python(), "-c", SWARMS_CLIENT, shared.room_url(room), shared.admin_token]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with Follower(ana) as follower, subprocess.Popen(command, cwd=shared.folder, **pipes) as swarms:
        theirs = json.loads(next(line for line in swarms.stdout if line.startswith("ROWS"))[4:])
        assert theirs == ana.messages()
        eventually(lambda: follower.texts == ["from us", "from swarms: 世界\n"])
        swarms.communicate("\n")
        assert swarms.returncode == 0
        eventually(lambda: follower.texts == [])


@pytest.mark.parametrize("path", ["", "/chat/", "/v1/thread?key=secret", "/channels/research"])
def test_a_plain_server_gets_only_its_three_calls_on_its_own_url(plain, path):
    with open_store(plain.url + path, token="key") as store:
        channel = store.channel(store.room or store.default_room)
        with Follower(channel) as follower:
            channel.append(Message("Ana", "hello", "id", kind="person"))
            channel.live.put(Signal("key", "typing", "Ana"), 60)
            eventually(lambda: follower.texts == ["hello"] and follower.signals)
        assert (len(store.rooms()), store.whoami(), channel.live.shared) == (1, None, False)
        assert plain.rooms == {path or "/": [{"agent_name": "Ana", "content": "hello"}]}
        assert "secret" not in store.uri + store.label + repr(channel)
    assert {headers["Authorization"] for *_, headers in plain.requests} == {"Bearer key"}


@pytest.mark.parametrize(
    ("status", "kind"),
    [
        (400, InputError),
        (401, ChannelRefused),
        (404, StoreNotFound),
        (405, ChannelError),
        (413, LimitError),
        (429, ChannelUnavailable),
        (502, ChannelUnavailable),
    ],
)
def test_an_error_status_raises_both_httpxs_error_and_ours(plain, status, kind):
    plain.answers["POST"] = status, {"Retry-After": "7"}, b"<html>\x1b[2J secret"
    with HttpChannel(f"{plain.url}/room?key=secret") as channel, pytest.raises(kind) as raised:
        channel.post("Ana", "hello")
    assert isinstance(raised.value, httpx.HTTPStatusError)
    assert (raised.value.response.status_code, raised.value.retry_after) == (status, 7)
    assert "secret" not in str(raised.value)
    assert [method for method, *_ in plain.requests].count("POST") == 1


def test_a_redirect_is_never_followed(plain):
    with PlainServer() as elsewhere, HttpChannel(plain.url, bearer("key")) as channel:
        plain.answers = dict.fromkeys(["GET", "POST"], (307, {"Location": elsewhere.url}, b""))
        for call in (channel.messages, channel.page, lambda: channel.post("Ana", "hello")):
            with pytest.raises(httpx.HTTPStatusError, match="Redirects are not followed"):
                call()
        assert elsewhere.requests == []


@pytest.mark.parametrize(
    ("headers", "body"), [({}, b"<html>"), ({}, b'[{"content": "x"}]'), ({"Swarms-Room": "2"}, b"[]")]
)
def test_an_answer_that_is_not_a_rooms_or_is_newer_is_refused(plain, headers, body):
    plain.answers["GET"] = 200, headers, body
    with HttpChannel(plain.url) as channel, pytest.raises(FormatError):
        channel.page()


def test_a_server_that_is_down_is_unavailable():
    with open_channel(f"http://ana:secret@127.0.0.1:{free_port()}") as channel:
        with pytest.raises(ChannelUnavailable, match=r"reach http://ana@127\.0\.0\.1:\d+: Conn") as raised:
            channel.post("Ana", "hello")
        assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    "url", ["http://", "http://host:port", "http://[::1", "http://host:99999", "ftp://x"]
)
def test_a_malformed_address_is_refused_at_once(url):
    with pytest.raises(InputError, match="looks like"):
        HttpChannel(url)


def test_a_token_that_could_add_a_header_is_refused_and_not_shown(plain):
    with pytest.raises(InputError) as raised:
        open_store(plain.url, token="secret\r\nX-Admin: 1")
    assert "secret" not in str(raised.value)


def test_a_servers_own_url_means_its_default_room(server):
    with HttpChannel(server.url, bearer(server.admin_token)) as channel:
        channel.post("Ana", "hello")
        assert channel.messages() == server.open().channel("default").messages() != []
