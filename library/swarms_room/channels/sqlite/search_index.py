"""The search index: for each run of three characters, the rows that hold it.

It only ever narrows down the rows to look at, and each of those is then checked. So words left over from
deleted rows do no harm, and no trigger makes another program's insert depend on it.
"""

import re
import threading
import time
import zlib
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

from ...errors import ChannelError
from .database import Database
from .pool import Connection
from .rows import CONTENT, NAME
from .schema import Layout

_WORTH_INDEXING = 200
_BATCH_ROWS = 400
_BATCH_CHARS = 200_000
_IDLE_SECONDS = 2.0
_QUERY_TERMS = 24
_RARE = 10_000

_UNINDEXABLE = re.compile("[\0\ud800-\udfff\ufffe\uffff]")
_PRIVATE_USE = 0xE000

_SET_UP = [
    """CREATE VIRTUAL TABLE IF NOT EXISTS swarms_room_search
        USING fts5(text, content='', columnsize=0, detail=none, tokenize='trigram case_sensitive 1')""",
    """CREATE VIRTUAL TABLE IF NOT EXISTS swarms_room_search_terms
        USING fts5vocab(swarms_room_search, instance)""",
]


def indexed_up_to(connection: Connection) -> int:
    if connection.layout < Layout.FULL:
        return 0
    return int(connection.execute("SELECT indexed FROM swarms_room_state").fetchone()[0])


def candidates(
    connection: Connection, last: int, room: str | None, words: list[str], speaker: str | None
) -> Iterable[int] | None:
    """Ids up to `last`, newest first, among which all hits lie. `None` if the index rules nothing out."""
    pieces = dict.fromkeys(piece for word in words for piece in _UNINDEXABLE.split(word) if piece)
    for short in [piece for piece in pieces if len(piece) < 3][:_QUERY_TERMS]:
        ids = connection.execute(
            "SELECT doc FROM swarms_room_search_terms WHERE term >= ? AND term <= ? LIMIT ?",
            (short, short + "\U0010ffff" * 2, _RARE),
        ).fetchall()
        if len(ids) < _RARE:
            return sorted({row_id for (row_id,) in ids if row_id <= last}, reverse=True)
    runs = list(dict.fromkeys(piece[at : at + 3] for piece in pieces for at in range(len(piece) - 2)))
    terms = runs[:: len(runs) // _QUERY_TERMS + 1] + _tags(room, speaker)
    if not terms:
        return None
    quoted = " AND ".join('"' + term.replace('"', '""') + '"' for term in terms)
    query = "SELECT rowid FROM swarms_room_search(?) WHERE rowid <= ? ORDER BY rowid DESC"
    return (row_id for (row_id,) in connection.execute(query, (quoted, last)))


def _tags(room: str | None, speaker: str | None) -> list[str]:
    """Three private-use characters each, so that a room or a speaker is looked up like any other run."""
    names = [room and f"#{room}", speaker and f"@{speaker.casefold()}"]
    sums = [zlib.crc32(name.encode(errors="replace")) for name in names if name]
    return ["".join(chr(_PRIVATE_USE + (total >> shift & 0x7FF)) for shift in (0, 11, 22)) for total in sums]


@dataclass(frozen=True)
class _Batch:
    state: tuple[int, int, float]
    after: int
    rows: list[tuple[int, str]]


def index_more(database: Database) -> bool:
    """Index one batch, in one short transaction. False if too little is left to be worth it."""
    if batch := database.peek(_next_batch, None):
        database.write(lambda connection: _store(connection, batch), durable=False, alone=True)
    return batch is not None


def _state(connection: Connection) -> tuple[int, int, float]:
    query = (
        "SELECT indexed, removed, (SELECT total(generation) FROM swarms_room_rooms) FROM swarms_room_state"
    )
    return connection.execute(query).fetchone() if connection.layout is Layout.FULL else (0, 0, 0.0)


def _next_batch(connection: Connection) -> _Batch | None:
    indexed, removed, _ = state = _state(connection)
    start_over = removed * 2 > indexed
    after = 0 if start_over else indexed
    backlog = "SELECT 1 FROM messages WHERE id > ? LIMIT 1 OFFSET ?"
    if not start_over and not connection.execute(backlog, (after, _WORTH_INDEXING)).fetchone():
        return None
    if connection.layout < Layout.FULL:  # The triggers come first, or rows could change unnoticed.
        return _Batch(state, 0, [])
    query = f"SELECT id, channel, {NAME}, {CONTENT} FROM messages m WHERE id > ? ORDER BY id LIMIT ?"
    rows, chars = [], 0
    with closing(connection.execute(query, (after, _BATCH_ROWS))) as found:
        for row_id, room, name, content in found:
            # Something always follows the text, so its last one or two characters start a run too.
            rows.append(
                (row_id, " ".join([_UNINDEXABLE.sub(" ", content.casefold()), "", *_tags(room, name)]))
            )
            if (chars := chars + len(content)) > _BATCH_CHARS:
                break
    return _Batch(state, after, rows)


def _store(connection: Connection, batch: _Batch) -> None:
    if _state(connection) != batch.state:  # Another process indexed these rows, or changed some.
        return
    if not batch.after:
        for statement in _SET_UP:
            connection.execute(statement)
        connection.execute("INSERT INTO swarms_room_search (swarms_room_search) VALUES ('delete-all')")
        connection.execute("UPDATE swarms_room_state SET indexed = 0, removed = 0")
    if batch.rows:
        # One statement, since each one costs a wait for the interpreter while the database is locked.
        slots = ", ".join(["(?, ?)"] * len(batch.rows))
        connection.execute(
            f"INSERT INTO swarms_room_search (rowid, text) VALUES {slots}", [*chain(*batch.rows)]
        )
        connection.execute("UPDATE swarms_room_state SET indexed = ?", (batch.rows[-1][0],))


class Upkeep(threading.Thread):
    """Keeps the index up to date in the background until `stop`."""

    def __init__(self, database: Database) -> None:
        super().__init__(name="search index", daemon=True)
        self._database = database
        self._stopping = threading.Event()

    def run(self) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            started = time.monotonic()
            try:
                busy = index_more(self._database)
            except ChannelError:  # Read-only, full or locked: searches scan the rest meanwhile.
                busy = False
            # Resting as long as we worked leaves the lock free for writers in other processes.
            pause = min(time.monotonic() - started, _IDLE_SECONDS) if busy else _IDLE_SECONDS

    def stop(self) -> None:
        self._stopping.set()
        self.join(_IDLE_SECONDS)
