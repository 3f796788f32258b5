"""`SqliteStore`: the rooms of one database."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, unquote

from ...errors import InputError
from ...messages import Message
from ...waking import Unwatch, Wake
from ..paths import split_room
from ..registry import split_fragment
from ..store import Records, RoomInfo, Store
from .channel import ROOM_NAMES, SqliteChannel
from .database import MEMORY, Database
from .handle import Handle
from .pool import Connection
from .rows import CONTENT, NAME, checksum, timestamp
from .schema import Layout
lazy from .search import search
lazy from .search_index import Upkeep

_URI = re.compile("sqlite://([^/]*)/?(.*)", re.IGNORECASE | re.DOTALL)


class SqliteStore(Store):
    def __init__(self, path: str | os.PathLike[str], room: str | None = None) -> None:
        self._handle = Handle(path)
        self._database = self._handle.database
        file = self._database.path
        self.uri = _address(file) if file else f"sqlite:///{MEMORY}"
        self.label = file.name if file else MEMORY
        self.room = room
        self.records = SqliteRecords(self._database)
        self._upkeep: Upkeep | None = None

    @classmethod
    def from_uri(cls, uri: str, settings: Mapping[str, Any]) -> Self:
        address, room = split_fragment(uri)
        if match := _URI.fullmatch(address):
            if match[1] or not match[2]:
                raise InputError(f"{uri} names no file. Use sqlite:///relative.db or sqlite:////absolute.db.")
            store = cls(unquote(match[2]), room)
        else:
            store = cls(*split_room(uri))
        store._database.disposable |= bool(settings.get("disposable"))
        return store

    def rooms(self) -> list[RoomInfo]:
        return self._database.read(_list_rooms, [])

    def channel(self, name: str) -> SqliteChannel:
        return SqliteChannel(self._database.label, name, _handle=self._handle)

    def create(self) -> None:
        if not self._database.peek(lambda _: True, False):
            self._database.write(lambda _: None)

    def watch(self, wake: Wake) -> Unwatch:
        return self._handle.watch(None, wake)

    def search(self, words: str, *, speaker: str | None = None, limit: int = 50) -> list[tuple[str, Message]]:
        return self._database.read(lambda connection: search(connection, None, words, speaker, limit), [])

    def keep_indexed(self) -> None:
        if not (self._upkeep and self._upkeep.is_alive()):
            self._upkeep = Upkeep(self._database)
            self._upkeep.start()

    def close(self) -> None:
        if self._upkeep:
            self._upkeep.stop()
        self._handle.close()


class SqliteRecords(Records):
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[str, str]:
        query = "SELECT key, value FROM swarms_room_records ORDER BY serial"
        return dict(self._database.select_ours(query))

    def add(self, key: str, value: str) -> bool:
        return self._change(
            "INSERT OR IGNORE INTO swarms_room_records (key, value) VALUES (?, ?)", key, value
        )

    def remove(self, key: str) -> bool:
        return key in self.all() and self._change("DELETE FROM swarms_room_records WHERE key = ?", key)

    def _change(self, statement: str, *values: str) -> bool:
        changed = self._database.write(lambda connection: connection.execute(statement, values).rowcount)
        self._database.changes.announce(None)
        return changed > 0


def _list_rooms(connection: Connection) -> list[RoomInfo]:
    generation = "(SELECT generation FROM swarms_room_rooms WHERE channel = name)"
    exact_time = "(SELECT json_extract(fields, '$.time') FROM swarms_room_extras WHERE row = m.id)"
    ours = f"{generation}, {exact_time}" if connection.layout is Layout.FULL else "NULL, NULL"
    rows = connection.execute(
        f"""{ROOM_NAMES} SELECT name, {ours}, m.id, {NAME}, substr({CONTENT}, 1, 1000), m.created_at, NULL
        FROM rooms CROSS JOIN messages m ON m.id = (SELECT max(id) FROM messages WHERE channel = name)"""
    )
    return [
        RoomInfo(row[0], row[2] or timestamp(row[6]), f"{row[3]}-{checksum(row[3:], row[1] or 0):08x}")
        for row in rows
    ]


def _address(file: Path) -> str:
    """The plain path, unless that would be read as something else."""
    text = str(file)
    ambiguous = "#" in text or file.suffix.lower() in (".md", ".txt")
    return f"sqlite:///{quote(text)}" if ambiguous else text
