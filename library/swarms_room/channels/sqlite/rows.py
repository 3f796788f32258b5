"""Messages as rows: reading pages, and adding to a room.

A cursor is a row's id and a checksum of that row, the room's first row and the room's generation.
So it needs no table of ours, yet a reused id, a cleared room or a replaced file does not pass for it.
"""

import json
import re
import time
import zlib
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from ...errors import InputError
from ...messages import Message, check_message
from ..paging import START, Page
from .pool import Connection
from .schema import Layout

LAST_ID = 2**63 - 1

# The casts are for rows in which another program stored a blob or nothing.
NAME = "coalesce(CAST(m.agent_name AS TEXT), '')"
CONTENT = "coalesce(CAST(m.content AS TEXT), '')"

_CURSOR = re.compile(r"([0-9]{1,18})-[0-9a-f]{8}")
_OWN_COLUMNS = ("agent_name", "content", "cursor")

Stored = tuple[int, str, str, Any, str | None]
"""A row's id, speaker, text, `created_at` and extra fields."""


def select(connection: Connection, clauses: str, *values: object) -> list[Stored]:
    """Rows of `messages`, known as `m` in `clauses`."""
    has_extras = connection.layout is Layout.FULL
    extras = "(SELECT fields FROM swarms_room_extras WHERE row = m.id)" if has_extras else "NULL"
    query = f"SELECT m.id, {NAME}, {CONTENT}, m.created_at, {extras} FROM messages m {clauses}"
    return connection.execute(query, values).fetchall()


def generation(connection: Connection, room: str) -> int:
    if connection.layout < Layout.FULL:
        return 0
    query = "SELECT generation FROM swarms_room_rooms WHERE channel = ?"
    return int((connection.execute(query, (room,)).fetchone() or [0])[0])


def checksum(row: Stored, seed: int = 0) -> int:
    return zlib.crc32(f"{row[0]}\0{row[1]}\0{row[2]}\0{row[3]}".encode(), seed)


def timestamp(created_at: object) -> float | None:
    try:
        moment = datetime.fromisoformat(str(created_at))
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


class RoomView:
    """One room, within one transaction."""

    def __init__(self, connection: Connection, room: str) -> None:
        self._connection = connection
        self._room = room
        first = self._select("ORDER BY id LIMIT 1")
        self._seed = checksum(first[0], generation(connection, room)) if first else 0

    def page(self, before: str | None, after: str | None, limit: int) -> Page:
        given = after or before
        place = LAST_ID if given is None else self._row_id(given)
        if place is None:
            return replace(self.page(None, None, limit), reset=True)
        limit = max(0, min(limit, LAST_ID - 1))
        direction = "id > ? ORDER BY id" if after else "id < ? ORDER BY id DESC"
        rows = self._select(f"AND {direction} LIMIT ?", place, limit + 1)
        found = [self.message(row) for row in rows[:limit]]
        if not after:
            found.reverse()
        return Page(found, (found[-1].cursor if found else after) or START, more=len(rows) > limit)

    def get(self, row_id: int) -> Message:
        return self.message(self._select("AND id = ?", row_id)[0])

    def message(self, row: Stored) -> Message:
        _, name, content, created_at, extras = row
        cursor = self._cursor(row)
        if extras is None:
            return Message(name, content, time=timestamp(created_at), cursor=cursor)
        return Message.from_dict(
            json.loads(extras) | {"agent_name": name, "content": content, "cursor": cursor}
        )

    def _cursor(self, row: Stored) -> str:
        return f"{row[0]}-{checksum(row, self._seed):08x}"

    def _row_id(self, cursor: str) -> int | None:
        if cursor == START:
            return 0
        match = _CURSOR.fullmatch(cursor)
        rows = self._select("AND id = ?", int(match[1])) if match else []
        return rows[0][0] if rows and self._cursor(rows[0]) == cursor else None

    def _select(self, clauses: str, *values: object) -> list[Stored]:
        return select(self._connection, f"WHERE channel = ? {clauses}", self._room, *values)


class NewRow:
    """A message checked and encoded ahead of its transaction, which a fault in it would fail for others."""

    def __init__(self, room: str, message: Message) -> None:
        check_message(message)
        self._room = room
        self._message = message
        moment = time.time() if message.time is None else message.time
        fields = {name: value for name, value in message.to_dict().items() if name not in _OWN_COLUMNS}
        try:
            self._created_at = datetime.fromtimestamp(moment, UTC).isoformat(" ")[:19]
            self._extras = fields and json.dumps(fields | {"time": moment}, separators=(",", ":"))
            self._id = None if message.id is None else str.encode(message.id).decode()
        except (ValueError, TypeError, OverflowError, OSError) as error:
            raise InputError(f"A field of the message cannot be stored: {error}.") from None

    def insert(self, connection: Connection) -> int:
        """Its row's id, or that of the row which already holds its message id."""
        if self._id is not None:
            query = "SELECT row FROM swarms_room_extras WHERE channel = ? AND message_id = ?"
            if known := connection.execute(query, (self._room, self._id)).fetchone():
                return int(known[0])
        row_id = connection.execute(
            "INSERT INTO messages (channel, agent_name, content, created_at) VALUES (?, ?, ?, ?)",
            (self._room, self._message.agent_name, self._message.content, self._created_at),
        ).lastrowid
        assert row_id is not None
        if self._extras:
            connection.execute(
                "INSERT INTO swarms_room_extras VALUES (?, ?, ?, ?)",
                (row_id, self._room, self._id, self._extras),
            )
        return row_id
