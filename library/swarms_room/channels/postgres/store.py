"""`PostgresStore`: the rooms of one database."""

from collections.abc import Mapping
from typing import Any, Self

from ...messages import Message
from ...waking import Unwatch, Wake
from ..store import Records, RoomInfo, Store
from .address import Address
from .changes import STORED, Changes
from .channel import PostgresChannel
from .database import Database
from .search import Indexer, search


class PostgresStore(Store):
    def __init__(self, uri: str) -> None:
        address = Address(uri)
        self.uri, self.label, self.room = address.uri, address.label, address.room
        self._database = Database(address)
        self._changes = Changes(self._database)
        self._indexer: Indexer | None = None
        self.records = PostgresRecords(self._database)

    def __repr__(self) -> str:
        return f"PostgresStore({self.uri!r})"

    @classmethod
    def from_uri(cls, uri: str, settings: Mapping[str, Any]) -> Self:
        return cls(uri)

    def rooms(self) -> list[RoomInfo]:
        # LIMIT keeps the planner to one index probe a room, whatever it believes of the tables' sizes.
        query = """SELECT name, time, place || '-' || tag FROM swarms_room.rooms, LATERAL (
            SELECT * FROM swarms_room.messages WHERE room = name AND place = last_place LIMIT 1
        ) newest ORDER BY name"""
        with self._database.connection() as connection:
            rows = connection.execute(query) if self._database.has_schema(connection) else ()
            return [RoomInfo(*row) for row in rows]

    def channel(self, name: str) -> PostgresChannel:
        return PostgresChannel(self.uri, name, _shared=self._changes)

    def create(self) -> None:
        self._database.write("SELECT 1")

    def watch(self, wake: Wake) -> Unwatch:
        return self._changes.watch(None, wake)

    def search(self, words: str, *, speaker: str | None = None, limit: int = 50) -> list[tuple[str, Message]]:
        hits = search(self._database, None, words, speaker, limit)
        if not hits:
            with self._database.connection():  # raises if that is because the database is missing
                pass
        return hits

    def keep_indexed(self) -> None:
        self._indexer = self._indexer or Indexer(self._database)

    def close(self) -> None:
        if self._indexer:
            self._indexer.close()
            self._indexer = None
        self._changes.close()
        self._database.close()


class PostgresRecords(Records):
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[str, str]:
        return dict(self._database.existing("SELECT key, value FROM swarms_room.records ORDER BY place"))

    def add(self, key: str, value: str) -> bool:
        insert = "INSERT INTO swarms_room.records (key, value) VALUES (%s, %s) ON CONFLICT DO NOTHING"
        return self._change(insert, key, value)

    def remove(self, key: str) -> bool:
        return key in self.all() and self._change("DELETE FROM swarms_room.records WHERE key = %s", key)

    def _change(self, statement: str, *values: str) -> bool:
        announced = f"WITH changed AS ({statement} RETURNING 1) SELECT pg_notify(%s, '') FROM changed"
        return bool(self._database.write(announced, (*values, STORED)))
