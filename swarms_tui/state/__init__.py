"""What the app remembers between launches. Several apps can have it open at once."""

from pathlib import Path
from typing import Any, Self

from ..paths import data_dir
from .database import Database, StateError
from .outbox import Outbox, Waiting
from .tables import InputHistory, KnownStores, PastRun, RunHistory, Values

__all__ = ["PastRun", "State", "StateError", "Waiting", "state_path"]


def state_path() -> Path:
    return data_dir() / "state.db"


class State:
    """Every method of its parts is a coroutine, and raises `StateError` if the database fails."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.lasts = database.path is not None
        """False if it is held in memory alone."""
        self.stores = KnownStores(database)
        self.values: Values[Any] = Values(database, "value")
        """Small JSON values, such as the last room or a pattern's last cast."""
        self.read_marks: Values[str] = Values(database, "read_mark")
        """By room URI."""
        self.drafts: Values[str] = Values(database, "draft")
        """By room URI."""
        self.inputs = InputHistory(database)
        self.runs = RunHistory(database)
        self.outbox = Outbox(database)

    @classmethod
    async def open(cls, path: Path | str | None = None) -> Self:
        """Open the user's own state, another file, or `":memory:"`. Close it, or the process cannot end."""
        file = None if path == ":memory:" else Path(path or state_path())
        return cls(await Database.open(file))

    async def close(self) -> None:
        try:
            await self._database.close()
        finally:
            self.outbox.release()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
