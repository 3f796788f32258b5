import pytest

from swarms_room import open_store
from tests.support.postgres import postgres as postgres
from tests.support.postgres import postgres_uri as postgres_uri


@pytest.fixture
def store(postgres_uri):
    with open_store(postgres_uri) as opened:
        yield opened
