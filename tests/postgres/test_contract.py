import pytest

from swarms_room import PostgresChannel
from swarms_room.testing import ChannelContract


class TestPostgres(ChannelContract):
    holds_ids = shares_live = True

    @pytest.fixture
    def open_room(self, postgres_uri):
        return lambda name: PostgresChannel(postgres_uri, name)
