import pytest

from swarms_room import HttpChannel
from swarms_room.testing import ChannelContract
from tests.server.plain import PlainServer


class TestOnARoomServer(ChannelContract):
    holds_ids = shares_live = True
    examples = 20

    @pytest.fixture
    def open_room(self, shared, room):
        headers = {"Authorization": f"Bearer {shared.admin_token}"}
        return lambda name: HttpChannel(shared.room_url(f"{room}-{name}"), headers)


class TestWhileItsStreamIsUp(TestOnARoomServer):
    """Reads are then answered from what the stream delivered."""

    @pytest.fixture
    def open_room(self, shared, room):
        def open_watched(name):
            channel = shared.open().channel(f"{room}-{name}")
            channel.watch(lambda: None)
            self.until(lambda: channel._mirror.up)
            return channel

        return open_watched


class TestOnAPlainServer(ChannelContract):
    examples = 10

    @pytest.fixture
    def open_room(self):
        with PlainServer() as plain:
            yield lambda name: HttpChannel(f"{plain.url}/any/path/{name}")
