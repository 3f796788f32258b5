"""`PostgresChannel`: one room of a database."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ...errors import ChannelUnavailable
from ...live.base import Live
from ...live.postgres import PostgresLive
from ...messages import Message, Row, check_name
from ...waking import Unwatch, Wake
from ..base import StoredChannel
from ..paging import START, Page
from ..store import DEFAULT_ROOM
from .rows import COLUMNS, NewRow, to_message
lazy from .address import Address
lazy from .appending import append_rows
lazy from .changes import STORED, Changes
lazy from .database import Database
lazy from .search import search

_CURSOR = re.compile("([0-9]{1,18})-([0-9a-f]{8})")
_LAST_PLACE = 2**62


class PostgresChannel(StoredChannel):
    """A conversation in PostgreSQL. `name` does what a `#fragment` in `uri` does.

    The tables are made by the first post, and the database too if it is missing and the role may.
    """

    def __init__(self, uri: str, name: str | None = None, *, _shared: Changes | None = None) -> None:
        self._in_store = _shared is not None
        if _shared is None:
            address = Address(uri)  # First, as it reports a missing driver.
            _shared = Changes(Database(address))
        self._changes = _shared
        self._database = self._changes.database
        self.uri = self._database.address.uri
        self.name = (self._database.address.room or DEFAULT_ROOM) if name is None else name
        check_name(self.name, "room's name")

    def __repr__(self) -> str:
        return f"PostgresChannel({self.uri!r}, name={self.name!r})"

    def append(self, message: Message) -> Message:
        row = NewRow(self.name, message)
        [place] = append_rows(self._database, self.name, [row])
        if place is not None:
            return row.stored_at(place)
        query = f"SELECT {COLUMNS} FROM swarms_room.messages WHERE id_digest = %s"
        if not (first := self._database.existing(query, (row.id_digest,))):
            raise ChannelUnavailable("The room was cleared while the message was being posted.")
        return to_message(first[0])

    def append_many(self, messages: Sequence[Message]) -> None:
        if messages:
            append_rows(self._database, self.name, [NewRow(self.name, message) for message in messages])

    def append_once(self, message: Message) -> bool:
        return append_rows(self._database, self.name, [NewRow(self.name, message)], once=True) != [None]

    def messages(self) -> list[Row]:
        query = "SELECT agent_name, content FROM swarms_room.messages WHERE room = %s ORDER BY place"
        rows = self._database.existing(query, (self.name,))
        return [{"agent_name": name, "content": content.decode()} for name, content in rows]

    def page(self, *, before: str | None = None, after: str | None = None, limit: int = 100) -> Page:
        limit = max(0, min(limit, _LAST_PLACE))
        found = self._beyond(after or before, forward=bool(after), count=limit + 1)
        if found is None:
            return replace(self.page(limit=limit), reset=True)
        messages = found[:limit] if after else found[:limit][::-1]
        return Page(messages, (messages[-1].cursor if messages else after) or START, more=len(found) > limit)

    def search(self, words: str, *, speaker: str | None = None, limit: int = 50) -> list[Message]:
        return [message for _, message in search(self._database, self.name, words, speaker, limit)]

    def clear(self) -> None:
        if not self.page(limit=0).more:
            return
        with self._database.writing() as connection, connection.transaction():
            connection.execute("SELECT FROM swarms_room.rooms WHERE name = %s FOR UPDATE", (self.name,))
            connection.execute("DELETE FROM swarms_room.messages WHERE room = %s", (self.name,))
            connection.execute("SELECT pg_notify(%s, %s)", (STORED, self.name))

    def watch(self, wake: Wake) -> Unwatch:
        return self._changes.watch(self.name, wake)

    @cached_property
    def live(self) -> Live:
        return PostgresLive(self._database, self.name)

    def close(self) -> None:
        """Let go of connections. A store's channels share the store's, which closing the store ends."""
        if not self._in_store:
            self._changes.close()
            self._database.close()

    def _beyond(self, cursor: str | None, forward: bool, count: int) -> list[Message] | None:
        """The messages past `cursor`, nearest first, or `None` if the room does not know that cursor."""
        match = _CURSOR.fullmatch(cursor or "")
        if not match and cursor not in (None, START):
            return None
        place = int(match[1]) if match else 0 if cursor == START else _LAST_PLACE
        # The cursor's own row is read too, less its text, so that one snapshot checks it and gives the page.
        rows = self._database.existing(
            f"""SELECT place, tag, time, agent_name, CASE WHEN place <> %(place)s THEN content END, fields
            FROM swarms_room.messages WHERE room = %(room)s AND place {">=" if forward else "<="} %(place)s
            ORDER BY place {"ASC" if forward else "DESC"} LIMIT %(count)s""",
            {"room": self.name, "place": place, "count": count + bool(match)},
        )
        if match and (not rows or rows.pop(0)[:2] != (place, match[2])):
            return None
        return [to_message(row) for row in rows]
