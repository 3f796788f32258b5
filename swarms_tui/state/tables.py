"""Known stores, values by key, and the two histories."""

import json
import time
from dataclasses import asdict, dataclass, field
from typing import Any

from swarms_room import Spend

from .database import Database

MAX_INPUTS = 500
MAX_RUNS = 500


class KnownStores:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def remember(self, uri: str) -> None:
        """`uri` is a `Store.uri`, which holds no secret."""
        await self._database.execute("INSERT OR IGNORE INTO stores (uri) VALUES (?)", uri)

    async def forget(self, uri: str) -> None:
        await self._database.execute("DELETE FROM stores WHERE uri = ?", uri)

    async def all(self) -> list[str]:
        """In the order that they were first opened."""
        return [uri for (uri,) in await self._database.execute("SELECT uri FROM stores ORDER BY position")]


class Values[T]:
    def __init__(self, database: Database, kind: str) -> None:
        self._database = database
        self._kind = kind

    async def get(self, key: str) -> T | None:
        rows = await self._database.execute(
            "SELECT json FROM keyed WHERE kind = ? AND key = ?", self._kind, key
        )
        return json.loads(rows[0][0]) if rows else None

    async def all(self) -> dict[str, T]:
        rows = await self._database.execute("SELECT key, json FROM keyed WHERE kind = ?", self._kind)
        return {key: json.loads(value) for key, value in rows}

    async def set(self, key: str, value: T | None) -> None:
        """`None` or empty text removes the key."""
        if value is None or value == "":
            await self._database.execute("DELETE FROM keyed WHERE kind = ? AND key = ?", self._kind, key)
        else:
            await self._database.execute(
                "INSERT OR REPLACE INTO keyed VALUES (?, ?, ?)", self._kind, key, json.dumps(value)
            )


class InputHistory:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, text: str) -> None:
        """Text that was entered before moves to the end."""
        async with self._database.transaction() as connection:
            await connection.execute("DELETE FROM inputs WHERE json = ?", [json.dumps(text)])
            await connection.execute("INSERT INTO inputs (json) VALUES (?)", [json.dumps(text)])
            await connection.execute(_trim("inputs", MAX_INPUTS))

    async def all(self) -> list[str]:
        """Oldest first."""
        rows = await self._database.execute("SELECT json FROM inputs ORDER BY position")
        return [json.loads(text) for (text,) in rows]


@dataclass(frozen=True, slots=True)
class PastRun:
    """Enough to list a run and to start it again."""

    pattern: str
    cast: list[str]
    options: dict[str, Any]
    task: str
    room_uri: str
    outcome: str
    spend: Spend
    time: float = field(default_factory=time.time)


class RunHistory:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, run: PastRun) -> None:
        async with self._database.transaction() as connection:
            await connection.execute(
                "INSERT INTO runs (room_uri, json) VALUES (?, ?)", [run.room_uri, json.dumps(asdict(run))]
            )
            await connection.execute(_trim("runs", MAX_RUNS))

    async def all(self, room_uri: str | None = None) -> list[PastRun]:
        """Newest first, in one room or in all."""
        rows = await self._database.execute(
            "SELECT json FROM runs WHERE room_uri = coalesce(?, room_uri) ORDER BY position DESC", room_uri
        )
        runs = [json.loads(run) for (run,) in rows]
        return [PastRun(**{**run, "spend": Spend(**run["spend"])}) for run in runs]


def _trim(table: str, keep: int) -> str:
    newest = f"SELECT position FROM {table} ORDER BY position DESC LIMIT {keep}"
    return f"DELETE FROM {table} WHERE position NOT IN ({newest})"
