"""Search, and the indexes that make it quick. It gives the same answers without them."""

import contextlib
import re
import threading

import psycopg
from psycopg import sql

from ...errors import SwarmsRoomError
from ...messages import Message
from .database import Connection, Database
from .rows import COLUMNS, fold, to_message
from .schema import INDEXING

_RETRY_SECONDS = 5.0


def search(
    database: Database, room: str | None, words: str, speaker: str | None, limit: int
) -> list[tuple[str, Message]]:
    """Hits in one room or in all, newest first, each with its room."""
    conditions = [("folded_content LIKE %s", _anywhere(word)) for word in fold(words).split()]
    if speaker is not None:
        conditions.append(("folded_name = %s", fold(speaker)))
    if room is not None:
        conditions.append(("room = %s", room))
    rows = database.existing(
        f"""SELECT room, {COLUMNS} FROM swarms_room.messages
        WHERE {" AND ".join(test for test, _ in conditions) or "true"}
        ORDER BY {"time DESC," if room is None else ""} place DESC LIMIT %s""",
        [*(value for _, value in conditions), max(0, limit)],
        prepare=False,  # a rare word and a common one want different plans
    )
    return [(row[0], to_message(row[1:])) for row in rows]


def _anywhere(word: str) -> str:
    return "%" + re.sub(r"[\\%_]", r"\\\g<0>", word) + "%"


class Indexer:
    """Builds the indexes once there is a table, without holding up writers. PostgreSQL then keeps them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._stop = threading.Event()
        self._connection: Connection | None = None
        threading.Thread(target=self._run, name="postgres-indexer", daemon=True).start()

    def close(self) -> None:
        self._stop.set()
        if connection := self._connection:
            with contextlib.suppress(psycopg.Error):
                connection.cancel_safe(timeout=2)

    def _run(self) -> None:
        while not self._stop.is_set():
            try:
                with self._database.connect() as self._connection:
                    if self._build(self._connection):
                        return
            except SwarmsRoomError, psycopg.OperationalError:
                pass
            except psycopg.Error:  # the role may not, or pg_trgm is not installed: search goes on without
                return
            self._stop.wait(_RETRY_SECONDS)

    def _build(self, connection: Connection) -> bool:
        """False if it is too early, or if another process is at it."""
        [(is_ours,)] = connection.execute("SELECT pg_try_advisory_lock(%s)", (INDEXING,))
        if not is_ours or not self._database.has_schema(connection):
            return False
        connection.execute("SET lock_timeout = 0; SET statement_timeout = 0")
        self._ensure(connection, "messages_by_time", sql.SQL("(time, place)"))
        connection.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm SCHEMA swarms_room")
        [(home,)] = connection.execute(
            """SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
            WHERE extname = 'pg_trgm'"""
        )
        trigrams = sql.SQL("USING gin (folded_content {}.gin_trgm_ops)").format(sql.Identifier(home))
        self._ensure(connection, "messages_by_trigram", trigrams)
        return True

    def _ensure(self, connection: Connection, name: str, definition: sql.Composable) -> None:
        query = "SELECT FROM pg_index WHERE indexrelid = to_regclass(%s) AND indisvalid"
        if self._stop.is_set() or connection.execute(query, (f"swarms_room.{name}",)).rowcount:
            return
        # A build that was interrupted leaves an invalid index behind.
        connection.execute(f"DROP INDEX CONCURRENTLY IF EXISTS swarms_room.{name}")
        create = sql.SQL("CREATE INDEX CONCURRENTLY {} ON swarms_room.messages {}")
        connection.execute(create.format(sql.Identifier(name), definition))
        connection.execute("ANALYZE swarms_room.messages")
