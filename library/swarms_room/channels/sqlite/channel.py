"""`SqliteChannel`: one room of a database."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from ...live.base import Live
from ...live.sqlite import SqliteLive
from ...messages import Message, Row, check_message, check_name
from ...waking import Unwatch, Wake
from ..base import StoredChannel
from ..paging import START, Page
from ..store import DEFAULT_ROOM
from . import once
from .handle import Handle
from .pool import Connection
from .rows import CONTENT, NAME, NewRow, RoomView, Stored, select
lazy from .search import search

ROOM_NAMES = """WITH RECURSIVE rooms (name) AS (
    SELECT min(channel) FROM messages
    UNION ALL
    SELECT (SELECT min(channel) FROM messages WHERE channel > name) FROM rooms WHERE name IS NOT NULL
)"""
"""Hops along the index from each room to the next, so the number of messages does not matter."""


class SqliteChannel(StoredChannel):
    """A conversation in a SQLite database, shared by threads and processes on one machine.

    The file and its folder are made by the first post. `":memory:"` keeps it in this object alone.
    """

    def __init__(
        self, path: str | os.PathLike[str], name: str = DEFAULT_ROOM, *, _handle: Handle | None = None
    ) -> None:
        self.path = os.fspath(path)
        self.name = name
        self._in_store = _handle is not None
        self._handle = _handle or Handle(self.path)
        self._database = self._handle.database

    def __repr__(self) -> str:
        return f"SqliteChannel({self.path!r}, name={self.name!r})"

    def post(self, agent_name: str, content: str) -> None:
        message = check_message(Message(agent_name, str(content)))
        values = self._writable_name, agent_name, message.content
        insert = "INSERT INTO messages (channel, agent_name, content) VALUES (?, ?, ?)"
        self._write(lambda connection: connection.execute(insert, values).lastrowid)

    def append(self, message: Message) -> Message:
        row = NewRow(self._writable_name, message)

        def insert(connection: Connection) -> Message:
            row_id = row.insert(connection)
            return RoomView(connection, self.name).get(row_id)

        return self._write(insert)

    def append_many(self, messages: Sequence[Message]) -> None:
        if rows := [NewRow(self._writable_name, message) for message in messages]:
            self._write(lambda connection: [row.insert(connection) for row in rows])

    def append_once(self, message: Message) -> bool:
        if posted := once.append_once(self._database, self._writable_name, message):
            self._database.changes.announce(self.name, None)
        return posted

    def messages(self) -> list[Row]:
        def read(connection: Connection) -> list[Row]:
            query = f"SELECT {NAME}, {CONTENT} FROM messages m WHERE channel = ? ORDER BY id"
            return [
                {"agent_name": name, "content": text}
                for name, text in connection.execute(query, (self.name,))
            ]

        return self._database.peek(read, [])

    def page(self, *, before: str | None = None, after: str | None = None, limit: int = 100) -> Page:
        nothing = Page([], START, reset=(after or before or START) != START)
        return self._database.peek(
            lambda connection: RoomView(connection, self.name).page(before, after, limit), nothing
        )

    def fetch_messages(self, agent_name: str | None = None, limit: int | None = None) -> list[dict[str, Any]]:
        """Rows with their `id` and `created_at`, oldest first: one speaker's, or the latest `limit`."""
        clauses = "WHERE channel = ?1 AND (?2 IS NULL OR agent_name = ?2) ORDER BY id DESC LIMIT ?3"
        rows: list[Stored] = self._database.peek(
            lambda connection: select(connection, clauses, self.name, agent_name, int(limit or -1)), []
        )
        keys = ("id", "agent_name", "content", "created_at")
        return [dict(zip(keys, row, strict=False)) for row in reversed(rows)]

    @classmethod
    def list_conversations(cls, path: str | os.PathLike[str]) -> list[str]:
        """The names of a database's rooms, in the order of their first messages."""
        query = f"""{ROOM_NAMES} SELECT name FROM rooms WHERE name IS NOT NULL
            ORDER BY (SELECT min(id) FROM messages WHERE channel = name)"""
        with cls(path) as channel:
            return channel._database.peek(
                lambda connection: [name for (name,) in connection.execute(query)], []
            )

    def clear(self) -> None:
        def delete(connection: Connection) -> None:
            connection.execute("DELETE FROM messages WHERE channel = ?", (self.name,))
            once.forget_digests(connection, self.name)

        if self.page(limit=1).messages:
            self._write(delete)

    def watch(self, wake: Wake) -> Unwatch:
        return self._handle.watch(self.name, wake)

    def search(self, words: str, *, speaker: str | None = None, limit: int = 50) -> list[Message]:
        hits: list[tuple[str, Message]] = self._database.peek(
            lambda connection: search(connection, self.name, words, speaker, limit), []
        )
        return [message for _, message in hits]

    @cached_property
    def live(self) -> Live:
        return SqliteLive(self._database, self.name)

    def close(self) -> None:
        """Let go of the file. A store's channels share its connections, which closing the store ends."""
        if not self._in_store:
            self._handle.close()

    @cached_property
    def _writable_name(self) -> str:
        """Checked only for writing, so that a room which another program named oddly can still be read."""
        return check_name(self.name, "room's name")

    def _write[T](self, work: Callable[[Connection], T]) -> T:
        result = self._database.write(work)
        self._database.changes.announce(self.name, None)
        return result
