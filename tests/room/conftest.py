import asyncio

import pytest

from swarms_room import open_store
from tests.support.members import Member
from tests.support.postgres import postgres, postgres_uri  # noqa: F401
from tests.support.server import server  # noqa: F401


@pytest.fixture(params=["sqlite", "http", "postgres"])
def store_for(request, tmp_path):
    """Gives each person a connection of their own to one store."""
    if request.param == "http":
        running = request.getfixturevalue("server")
        return lambda name: running.open(running.token(name))
    uri = request.getfixturevalue("postgres_uri") if request.param == "postgres" else tmp_path / "chat.db"
    return lambda name: open_store(uri)


@pytest.fixture
async def members():
    joined = []

    def join(store, name, **settings):
        joined.append(Member(store, name, **settings))
        return joined[-1]

    yield join
    await asyncio.gather(*(member.room.close() for member in joined))
    for member in joined:
        member.room.store.close()


@pytest.fixture
def join(store_for, members):
    return lambda name, **settings: members(store_for(name), name, **settings)
