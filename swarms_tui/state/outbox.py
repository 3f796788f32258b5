"""Posts that their rooms have not yet acknowledged.

Each row belongs to one app. An app shows that it lives by holding the lock on a file named for it,
which the system lets go however the process ends. Those files are only made and tested inside a
transaction, so none is seen between being made and being locked.
"""

import json
import sqlite3
from dataclasses import dataclass, replace
from pathlib import Path

from swarms_room import Message, new_id

from .database import Database


@dataclass(frozen=True, slots=True)
class Waiting:
    room_uri: str
    message: Message


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._owner = new_id()
        self._folder = database.path.with_suffix(".owners") if database.path else None
        self._lock: sqlite3.Connection | None = None

    async def add(self, room_uri: str, message: Message) -> Message:
        """Keep a post until `remove`. Returns it with an id, so that sending it again never doubles it."""
        message = replace(message, id=message.id or new_id())
        async with self._database.transaction() as connection:
            self._show_life()
            await connection.execute(
                "INSERT OR IGNORE INTO outbox (id, owner, room_uri, json) VALUES (?, ?, ?, ?)",
                [message.id, self._owner, room_uri, json.dumps(message.to_dict())],
            )
        return message

    async def remove(self, message_id: str) -> None:
        await self._database.execute("DELETE FROM outbox WHERE id = ?", message_id)

    async def adopt(self) -> list[Waiting]:
        """Take over the posts of apps that have ended, oldest first."""
        async with self._database.transaction() as connection:
            rows = await connection.execute_fetchall(
                "SELECT id, owner, room_uri, json FROM outbox WHERE owner != ? ORDER BY position",
                [self._owner],
            )
            living = self._living_owners()
            orphans = [row for row in rows if row[1] not in living]
            if orphans:
                self._show_life()
                await connection.executemany(
                    "UPDATE outbox SET owner = ? WHERE id = ?", [(self._owner, row[0]) for row in orphans]
                )
        return [Waiting(room_uri, Message.from_dict(json.loads(data))) for _, _, room_uri, data in orphans]

    def release(self) -> None:
        """Leave this app's posts for another to adopt."""
        if self._lock and self._folder:
            self._lock.close()
            (self._folder / self._owner).unlink(missing_ok=True)

    def _show_life(self) -> None:
        if self._folder and not self._lock:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            self._lock = _try_lock(self._folder / self._owner)

    def _living_owners(self) -> set[str]:
        living = set()
        for path in self._folder.glob("*") if self._folder else ():
            if path.name != self._owner and (lock := _try_lock(path)):
                lock.close()
                path.unlink(missing_ok=True)
            else:
                living.add(path.name)
        return living


def _try_lock(path: Path) -> sqlite3.Connection | None:
    """By way of SQLite, which is loaded already and locks alike on every system."""
    lock = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
    try:
        lock.execute("PRAGMA journal_mode=OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        lock.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return None
    return lock
