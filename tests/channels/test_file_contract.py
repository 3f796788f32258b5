import pytest

from swarms_room import FileChannel, open_store
from swarms_room.testing import ChannelContract


class TestFile(ChannelContract):
    strips_whitespace = True
    examples = 150

    @pytest.fixture
    def open_room(self, tmp_path):
        return lambda name: FileChannel(tmp_path / "runs" / f"{name}.md")


class TestFolder(ChannelContract):
    strips_whitespace = shares_live = True

    @pytest.fixture
    def open_room(self, tmp_path):
        with open_store(f"{tmp_path}/runs/") as store:
            yield store.channel
