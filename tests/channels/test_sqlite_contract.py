import pytest

from swarms_room import SqliteChannel, open_store
from swarms_room.testing import ChannelContract


class TestSqliteFile(ChannelContract):
    holds_ids = shares_live = True

    @pytest.fixture
    def open_room(self, tmp_path):
        """Each channel has a link of its own to the file, so it learns of the others as a process would."""
        links = (tmp_path / f"link-{number}" for number in range(100))

        def open_room(name):
            link = next(links)
            link.symlink_to(tmp_path)
            return SqliteChannel(link / "chat.db", name)

        return open_room


class TestSqliteInMemory(ChannelContract):
    holds_ids = shares_live = True

    @pytest.fixture
    def open_room(self):
        with open_store("sqlite:///:memory:") as store:
            yield store.channel
