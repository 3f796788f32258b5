"""The server in this process, in front of stores that are not databases."""

import asyncio
import threading
from contextlib import asynccontextmanager

import pytest

from swarms_room import (
    ChannelRefused,
    ChannelUnavailable,
    CommsChannel,
    Message,
    Signal,
    SwarmsRoomError,
    open_store,
    register_scheme,
)
from swarms_room.server import RoomServer, Tokens
from tests.server.following import Follower, request
from tests.support.services import eventually


class ListChannel(CommsChannel):
    """Has the two required methods, and notes the threads that it is used on."""

    def __init__(self):
        self.rows, self.threads, self.failure = [], set(), None

    def post(self, agent_name, content):
        self.threads.add(threading.get_ident())
        self.rows.append({"agent_name": agent_name, "content": content})

    def messages(self):
        self.threads.add(threading.get_ident())
        if self.failure:
            raise self.failure
        return list(self.rows)


@asynccontextmanager
async def serving(uri, folder):
    with open_store(uri) as store, open_store(folder / "tokens.db") as holder:
        tokens = Tokens(holder)
        secret, _ = tokens.add("Ana")
        server = RoomServer(store, tokens, admin_token="admin")
        url = f"http://127.0.0.1:{await server.start(port=0)}"
        try:
            with open_store(url, token=secret) as client:
                yield client
        finally:
            await server.stop()


@pytest.fixture
def medium():
    channel = ListChannel()
    register_scheme("served-list", lambda _: channel)
    return channel


async def test_a_minimal_channel_is_served_live_and_stays_on_one_thread(medium, tmp_path):
    def use(client):
        room, retried = client.channel("default"), Message("Ana", "one", "its-id")
        with Follower(room) as follower:
            room.append(retried)
            room.append(retried)
            room.append_many([Message("Writer", "two"), Message("Ana", "three")])
            room.live.put(Signal("key", "typing", "Ana"), 60)
            eventually(lambda: follower.texts == ["one", "two", "three"] and follower.signals)
        assert [hit.content for _, hit in client.search("TWO")] == ["two"]
        assert request("DELETE", client.room_uri("default"), "admin").status_code == 403

    async with serving("served-list://x", tmp_path) as client:
        await asyncio.to_thread(use, client)
    assert len(medium.threads) == 1
    assert threading.get_ident() not in medium.threads


@pytest.mark.parametrize("failure", [ChannelUnavailable("The disk is full."), RuntimeError("secret")])
async def test_followers_learn_that_the_store_fails_and_go_on_after_it(medium, tmp_path, failure):
    def use(client):
        with Follower(client.channel("default")) as follower:
            eventually(lambda: follower.channel._mirror.up)
            medium.failure = failure
            assert "secret" not in str(eventually(lambda: follower.error))
            medium.failure = None
            follower.channel.post("Ana", "back")
            eventually(lambda: follower.texts == ["back"])

    async with serving("served-list://x", tmp_path) as client:
        await asyncio.to_thread(use, client)


async def test_a_served_folder_gives_nothing_outside_it(tmp_path):
    (tmp_path / "rooms").mkdir()
    outside = tmp_path / "private.md"
    outside.write_text("## @Ana\n\nprivate\n")

    def use(client):
        client.channel("brief").post("Ana", "inside")
        assert [room.name for room in client.rooms()] == ["brief"]
        with pytest.raises(ChannelRefused, match="looks like the person"):
            client.channel("brief").append(Message("ANA", "forged", kind="agent"))
        for name in ("../private.md", str(outside)):
            with pytest.raises(SwarmsRoomError):
                client.channel(name).messages()

    async with serving(f"{tmp_path}/rooms/", tmp_path) as client:
        await asyncio.to_thread(use, client)
