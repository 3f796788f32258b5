"""Adding rows to a room, through the function that `schema` defines."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext

from .database import Database
from .rows import NewRow

_STATEMENT_CHARS = 4_000_000


def append_rows(
    database: Database, room: str, rows: Sequence[NewRow], once: bool = False
) -> list[int | None]:
    """Store `rows` in one transaction. Gives each one's place, or `None` where the room has its id or,
    with `once`, its speaker and text.
    """
    batches = [f"[{','.join(batch)}]" for batch in _batches(rows)]
    call = "SELECT swarms_room.append(%s, %s, %s)"
    # A lone statement commits by itself, so a client that stalls cannot be holding the room's lock.
    with database.writing() as connection, connection.transaction() if len(batches) > 1 else nullcontext():
        return [place for batch in batches for (place,) in connection.execute(call, (room, batch, once))]


def _batches(rows: Sequence[NewRow]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for row in rows:
        if size > _STATEMENT_CHARS:
            yield batch
            batch, size = [], 0
        batch.append(row.json)
        size += len(row.json)
    yield batch
