"""Live state in a SQLite database's side tables. It expires anyway, so no write waits for the disk."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from .base import Live, Signal

if TYPE_CHECKING:
    from ..channels.sqlite.database import Database
    from ..channels.sqlite.pool import Connection


class SqliteLive(Live):
    def __init__(self, database: Database, room: str) -> None:
        self._database = database
        self._room = room
        self.shared = database.path is not None

    def put(self, signal: Signal, ttl: float) -> None:
        def put(connection: Connection) -> int:
            now = time.time()
            connection.execute("DELETE FROM swarms_room_signals WHERE expires <= ?", (now,))
            about = signal.kind, signal.person, signal.agent_name, signal.run_id
            return connection.execute(
                """INSERT OR REPLACE INTO swarms_room_signals VALUES (
                (SELECT place FROM swarms_room_signals WHERE channel = ?1 AND key = ?2),
                ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)""",
                (self._room, signal.key, now + ttl, *about, len(signal.text), signal.text),
            ).rowcount

        self._change_signals(put)

    def extend(self, key: str, offset: int, text: str, ttl: float) -> bool:
        def extend(connection: Connection) -> int:
            now = time.time()
            return connection.execute(
                """UPDATE swarms_room_signals SET text = text || ?, chars = chars + ?, expires = ?
                WHERE channel = ? AND key = ? AND chars = ? AND expires > ?""",
                (text, len(text), now + ttl, self._room, key, offset, now),
            ).rowcount

        return self._change_signals(extend)

    def drop(self, key: str) -> None:
        delete = "DELETE FROM swarms_room_signals WHERE channel = ? AND key = ?"
        if self._database.is_set_up():
            self._change_signals(lambda connection: connection.execute(delete, (self._room, key)).rowcount)

    def read(self) -> list[Signal]:
        query = """SELECT key, kind, person, agent_name, run_id, text FROM swarms_room_signals
            WHERE channel = ? AND expires > ? ORDER BY place"""
        return [Signal(*row) for row in self._database.select_ours(query, self._room, time.time())]

    def claim(self, key: str, holder: str, ttl: float) -> bool:
        def claim(connection: Connection) -> int:
            now = time.time()
            connection.execute("DELETE FROM swarms_room_leases WHERE expires <= ?", (now,))
            return connection.execute(
                """INSERT INTO swarms_room_leases VALUES (?, ?, ?, ?) ON CONFLICT (channel, key)
                DO UPDATE SET expires = excluded.expires WHERE holder = excluded.holder""",
                (self._room, key, holder, now + ttl),
            ).rowcount

        return self._database.write(claim, durable=False) > 0

    def release(self, key: str, holder: str) -> None:
        delete = "DELETE FROM swarms_room_leases WHERE channel = ? AND key = ? AND holder = ?"
        if self._database.is_set_up():
            values = self._room, key, holder
            self._database.write(
                lambda connection: connection.execute(delete, values).rowcount, durable=False
            )

    def _change_signals(self, work: Callable[[Connection], int]) -> bool:
        if changed := self._database.write(work, durable=False) > 0:
            self._database.changes.announce(self._room)
        return changed
