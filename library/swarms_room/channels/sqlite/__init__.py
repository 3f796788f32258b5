"""Rooms in a SQLite database, in the table that `swarms` reads and writes."""

from .channel import SqliteChannel
from .store import SqliteStore

__all__ = ["SqliteChannel", "SqliteStore"]
