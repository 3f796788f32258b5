import pytest

from swarms_room import AgentMailChannel
from swarms_room.testing import ChannelContract


class TestSmtp(ChannelContract):
    holds_ids = True
    examples = 25

    @pytest.fixture
    def open_room(self, smtp):
        return lambda name: smtp(thread_id=f"<{name}@example.test>")


class TestAgentMail(ChannelContract):
    holds_ids = True

    @pytest.fixture
    def open_room(self, agentmail, monkeypatch):
        monkeypatch.setattr(AgentMailChannel, "poll_interval", 0.1)
        return lambda name: agentmail(thread_id=f"room-{name}")
