"""Searching a database: through the index as far as that reaches, and row by row beyond it."""

import functools
from collections.abc import Generator
from contextlib import closing
from itertools import islice

from ...messages import Message
from .pool import Connection
from .rows import CONTENT, LAST_ID, NAME, RoomView
from .search_index import candidates, indexed_up_to

_SELECT = f"SELECT id, channel, {NAME}, {CONTENT} FROM messages m"


def search(
    connection: Connection, room: str | None, words: str, speaker: str | None, limit: int
) -> list[tuple[str, Message]]:
    """(room, message) for the newest hits in one room, or with `None` in all."""
    wanted = words.casefold().split()
    name_wanted = None if speaker is None else speaker.casefold()

    def holds(name: str, content: str) -> bool:
        return name_wanted in (None, name.casefold()) and all(map(content.casefold().__contains__, wanted))

    with closing(_rows_to_check(connection, room, wanted, speaker)) as rows:
        hits = ((row_id, found_in) for row_id, found_in, name, content in rows if holds(name, content))
        newest = list(islice(hits, max(0, limit)))
    view = functools.cache(lambda name: RoomView(connection, name))
    return [(found_in, view(found_in).get(row_id)) for row_id, found_in in newest]


def _rows_to_check(
    connection: Connection, room: str | None, words: list[str], speaker: str | None
) -> Generator[tuple[int, str, str, str]]:
    in_room, rooms = ("", ()) if room is None else ("AND channel = ?", (room,))
    between = f"{_SELECT} WHERE id > ? AND id <= ? {in_room} ORDER BY id DESC"
    indexed = indexed_up_to(connection)
    yield from connection.execute(between, (indexed, LAST_ID, *rooms))
    ids = candidates(connection, indexed, room, words, speaker) if indexed else None
    if ids is None:
        yield from connection.execute(between, (0, indexed, *rooms))
        return
    for row_id in ids:
        yield from connection.execute(f"{_SELECT} WHERE id = ? {in_room}", (row_id, *rooms))
