import pytest

from swarms_room import CommsChannel
from swarms_room.testing import ChannelContract


class ListChannel(CommsChannel):
    poll_interval = 0.02

    def __init__(self, rows):
        self.rows = rows

    def post(self, agent_name, content):
        self.rows.append({"agent_name": agent_name, "content": content})

    def messages(self):
        return list(self.rows)


class TestChannelWithOnlyPostAndMessages(ChannelContract):
    checks_limits = can_clear = False

    @pytest.fixture
    def open_room(self):
        rooms = {}
        return lambda name: ListChannel(rooms.setdefault(name, []))
