"""The state's SQLite file: opening, migrating and transactions."""

import asyncio
import os
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, Self

import aiosqlite

from swarms_room import SwarmsRoomError

# Append only: a file's version is the number of these that it has had.
MIGRATIONS = (
    (
        "CREATE TABLE stores (position INTEGER PRIMARY KEY, uri TEXT NOT NULL UNIQUE)",
        "CREATE TABLE keyed (kind TEXT, key TEXT, json TEXT NOT NULL, PRIMARY KEY (kind, key))",
        "CREATE TABLE inputs (position INTEGER PRIMARY KEY, json TEXT NOT NULL)",
        "CREATE TABLE runs (position INTEGER PRIMARY KEY, room_uri TEXT NOT NULL, json TEXT NOT NULL)",
        "CREATE TABLE outbox (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,"
        " owner TEXT NOT NULL, room_uri TEXT NOT NULL, json TEXT NOT NULL)",
    ),
)
_BUSY_SECONDS = 10


class StateError(SwarmsRoomError):
    """The app's own database cannot be read or written. Rooms are not affected."""


class Database:
    """It keeps SQLite's rollback journal: writes are few, and WAL is unsafe in a home folder on NFS."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._connection = aiosqlite.connect(path or ":memory:", timeout=_BUSY_SECONDS, isolation_level=None)
        self._turn = asyncio.Lock()
        self._closed = False

    @classmethod
    async def open(cls, path: Path | None) -> Self:
        database = cls(path)
        try:
            with database._explaining_errors():
                if path:
                    _prepare_file(path)
                await database._connection
            await database._migrate()
        except BaseException:
            await database.close()
            raise
        return database

    async def execute(self, sql: str, *values: object) -> list[Any]:
        """Run one statement, durably, and return its rows."""
        async with self._using() as connection:
            return list(await connection.execute_fetchall(sql, values))

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[aiosqlite.Connection]:
        """Holds the write lock, against other apps too."""
        async with self._using() as connection:
            try:
                await connection.execute("BEGIN IMMEDIATE")
                yield connection
                await connection.commit()
            except BaseException:
                await connection.rollback()
                raise

    async def close(self) -> None:
        async with self._turn:
            self._closed = True
            await self._connection.close()

    @asynccontextmanager
    async def _using(self) -> AsyncIterator[aiosqlite.Connection]:
        async with self._turn:
            if self._closed:
                raise StateError("The app's state is closed.")
            with self._explaining_errors():
                yield self._connection

    async def _migrate(self) -> None:
        async with self.transaction() as connection:
            [(version,)] = await connection.execute_fetchall("PRAGMA user_version")
            if version > len(MIGRATIONS):
                raise StateError(f"{self.path} is from a newer swarms-tui. Upgrade to use it.")
            for number, statements in enumerate(MIGRATIONS[version:], version + 1):
                for statement in statements:
                    await connection.execute(statement)
                await connection.execute(f"PRAGMA user_version = {number}")

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, UnicodeError) as error:
            raise StateError(f"Cannot use {self.path}: {error}.") from None
        except sqlite3.DatabaseError as error:
            raise StateError(f"{self.path} is damaged ({error}). Move it away to start afresh.") from None
        except OSError as error:
            raise StateError(f"Cannot use {self.path}: {error.strerror}.") from None


def _prepare_file(path: Path) -> None:
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    if not (path.is_file() and os.access(path, os.R_OK | os.W_OK)):
        raise StateError(f"Cannot use {path}: it is not a file that you can write to.")
