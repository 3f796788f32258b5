"""Posting a message unless its room has it, without reading the room.

Digests of a room's rows are written a batch at a time by the calls that need them, so no other post
pays for them and a large room is never held up for them. Rows not yet digested are compared by SQLite.
"""

import json
import zlib

from ...messages import Message
from .database import Database
from .pool import Connection
from .rows import CONTENT, NAME, NewRow, generation
from .schema import Layout

_WORTH_DIGESTING = 250
_BATCH = 10_000


def append_once(database: Database, room: str, message: Message) -> bool:
    row = NewRow(room, message)
    _digest_more(database, room)

    # The long look holds no write lock. The transaction then checks only what has come since.
    def look(connection: Connection) -> tuple[bool, int, int]:
        query = "SELECT coalesce(max(id), 0) FROM messages WHERE channel = ?"
        (last,) = connection.execute(query, (room,)).fetchone()
        return _holds(connection, room, message), generation(connection, room), last

    found, generation_seen, last_seen = database.peek(look, (False, 0, 0), Layout.FULL)

    def post(connection: Connection) -> bool:
        unchanged = generation(connection, room) == generation_seen
        if _holds_after(connection, room, message, last_seen if unchanged else 0):
            return False
        row.insert(connection)
        return True

    return not found and database.write(post)


def _holds(connection: Connection, room: str, message: Message) -> bool:
    digested = connection.execute(
        """SELECT 1 FROM swarms_room_digests d CROSS JOIN messages m ON m.id = d.row
        WHERE d.channel = ?1 AND digest = ?2 AND m.channel = ?1 AND agent_name = ?3 AND content = ?4""",
        (room, _digest(message.agent_name, message.content), message.agent_name, message.content),
    ).fetchone()
    return bool(digested) or _holds_after(connection, room, message, _digested(connection, room))


def _holds_after(connection: Connection, room: str, message: Message, row_id: int) -> bool:
    query = "SELECT 1 FROM messages WHERE channel = ? AND id > ? AND agent_name = ? AND content = ? LIMIT 1"
    return bool(connection.execute(query, (room, row_id, message.agent_name, message.content)).fetchone())


def _digested(connection: Connection, room: str) -> int:
    query = "SELECT digested FROM swarms_room_rooms WHERE channel = ?"
    return int((connection.execute(query, (room,)).fetchone() or [0])[0])


def _digest_more(database: Database, room: str) -> None:
    def state(connection: Connection) -> tuple[int, int]:
        return _digested(connection, room), generation(connection, room)

    def read(connection: Connection) -> tuple[tuple[int, int], dict[int, int]] | None:
        rest = "FROM messages m WHERE channel = ? AND id > ? ORDER BY id LIMIT ?"
        values = room, _digested(connection, room)
        if not connection.execute(f"SELECT 1 {rest} OFFSET ?", (*values, 1, _WORTH_DIGESTING)).fetchone():
            return None
        rows = connection.execute(f"SELECT id, {NAME}, {CONTENT} {rest}", (*values, _BATCH))
        return state(connection), {row_id: _digest(name, content) for row_id, name, content in rows}

    if not (batch := database.peek(read, None, Layout.FULL)):
        return
    seen, digests = batch

    def store(connection: Connection) -> None:
        if state(connection) != seen:
            return
        if not _digested(connection, room):
            forget_digests(connection, room)
        connection.execute(
            "INSERT INTO swarms_room_digests SELECT ?, value, key FROM json_each(?) ORDER BY value",
            (room, json.dumps(digests)),
        )
        connection.execute(
            """INSERT INTO swarms_room_rooms (channel, digested) VALUES (?, ?)
            ON CONFLICT (channel) DO UPDATE SET digested = excluded.digested""",
            (room, max(digests)),
        )

    database.write(store, durable=False, alone=True)


def forget_digests(connection: Connection, room: str) -> None:
    connection.execute("DELETE FROM swarms_room_digests WHERE channel = ?", (room,))


def _digest(name: str, content: str) -> int:
    return zlib.crc32(f"{name}\0{content}".encode())
