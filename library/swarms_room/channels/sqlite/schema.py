"""The tables: `messages`, which is shared with `swarms`, and ours beside it.

Other programs insert and delete rows of `messages` knowing nothing of the rest, and SQLite then hands
out the same ids again. Triggers keep our tables true to that. None of them fires on an insert.
"""

import sqlite3
from enum import IntEnum

from ...errors import FormatError

VERSION = 1

_COLUMNS = {"id", "channel", "agent_name", "content", "created_at"}
_TRIGGERS = {"swarms_room_deleted", "swarms_room_updated"}

_NEXT_GENERATION = """
    INSERT INTO swarms_room_rooms (channel, generation) VALUES ({row}.channel, 1)
    ON CONFLICT (channel) DO UPDATE SET generation = generation + 1, digested = 0"""

_SET_UP = [
    """CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, channel TEXT NOT NULL,
        agent_name TEXT NOT NULL, content TEXT NOT NULL,
        created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)""",
    "CREATE INDEX IF NOT EXISTS messages_channel ON messages (channel, id)",
    # Without the triggers, whatever an earlier `messages` table left in these cannot be trusted.
    *(f"DROP TABLE IF EXISTS swarms_room_{name}" for name in ("state", "extras", "rooms", "digests")),
    *(f"DROP TRIGGER IF EXISTS {name}" for name in sorted(_TRIGGERS)),
    # The search index covers rows up to `indexed`, and still holds the words of `removed` deleted ones.
    """CREATE TABLE swarms_room_state (version INTEGER NOT NULL,
        indexed INTEGER NOT NULL DEFAULT 0, removed INTEGER NOT NULL DEFAULT 0)""",
    f"INSERT INTO swarms_room_state (version) VALUES ({VERSION})",
    """CREATE TABLE swarms_room_extras (row INTEGER PRIMARY KEY, channel TEXT NOT NULL,
        message_id TEXT, fields TEXT NOT NULL)""",
    """CREATE UNIQUE INDEX swarms_room_ids ON swarms_room_extras (channel, message_id)
        WHERE message_id IS NOT NULL""",
    # `generation` counts a room's deletes and edits. Its rows up to `digested` have digests.
    """CREATE TABLE swarms_room_rooms (channel TEXT PRIMARY KEY, generation INTEGER NOT NULL DEFAULT 0,
        digested INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID""",
    """CREATE TABLE swarms_room_digests (channel TEXT, digest INTEGER, row INTEGER,
        PRIMARY KEY (channel, digest, row)) WITHOUT ROWID""",
    """CREATE TABLE IF NOT EXISTS swarms_room_signals (place INTEGER PRIMARY KEY, channel TEXT NOT NULL,
        key TEXT NOT NULL, expires REAL NOT NULL, kind TEXT NOT NULL, person TEXT NOT NULL,
        agent_name TEXT, run_id TEXT, chars INTEGER NOT NULL, text TEXT NOT NULL, UNIQUE (channel, key))""",
    "CREATE INDEX IF NOT EXISTS swarms_room_signal_expiry ON swarms_room_signals (expires)",
    """CREATE TABLE IF NOT EXISTS swarms_room_leases (channel TEXT, key TEXT, holder TEXT NOT NULL,
        expires REAL NOT NULL, PRIMARY KEY (channel, key)) WITHOUT ROWID""",
    "CREATE INDEX IF NOT EXISTS swarms_room_lease_expiry ON swarms_room_leases (expires)",
    """CREATE TABLE IF NOT EXISTS swarms_room_records (serial INTEGER PRIMARY KEY AUTOINCREMENT,
        key TEXT NOT NULL UNIQUE, value TEXT NOT NULL)""",
    f"""CREATE TRIGGER swarms_room_deleted AFTER DELETE ON messages BEGIN
        DELETE FROM swarms_room_extras WHERE row = old.id;
        {_NEXT_GENERATION.format(row="old")};
        UPDATE swarms_room_state SET removed = removed + (old.id <= indexed),
            indexed = min(indexed, coalesce((SELECT max(id) FROM messages), 0)) WHERE indexed > 0;
    END""",
    f"""CREATE TRIGGER swarms_room_updated AFTER UPDATE ON messages BEGIN
        DELETE FROM swarms_room_extras WHERE row = old.id
        AND (new.id, new.channel, new.agent_name) != (old.id, old.channel, old.agent_name);
        {_NEXT_GENERATION.format(row="old")};
        {_NEXT_GENERATION.format(row="new")};
        UPDATE swarms_room_state SET indexed = min(indexed, old.id - 1, new.id - 1);
    END""",
]


class Layout(IntEnum):
    EMPTY = 0
    BARE = 1
    """Only `messages`, as `swarms` leaves it."""
    FULL = 2


def inspect(connection: sqlite3.Connection, label: str) -> Layout:
    """What the database holds. Raises `FormatError` if it is not for this release to use."""
    objects = connection.execute("SELECT type, name, tbl_name FROM sqlite_master").fetchall()
    tables = {name for kind, name, _ in objects if kind in ("table", "view")}
    if "swarms_room_state" in tables:
        (version,) = connection.execute("SELECT max(version) FROM swarms_room_state").fetchone()
        if version != VERSION:
            raise FormatError(
                f"{label} has format version {version}, and this release reads {VERSION}. Upgrade to open it."
            )
    if "messages" not in tables:
        if any(not name.startswith(("sqlite_", "swarms_room_")) for name in tables):
            raise FormatError(f"{label} is another program's database: it has no table of messages.")
        return Layout.EMPTY
    columns = {name for (name,) in connection.execute("SELECT name FROM pragma_table_info('messages')")}
    if missing := _COLUMNS - columns:
        lacks = ", ".join(sorted(missing))
        raise FormatError(f"{label} is another program's database: its messages table lacks {lacks}.")
    triggers = {name for kind, name, table in objects if kind == "trigger" and table == "messages"}
    return Layout.FULL if triggers >= _TRIGGERS and "swarms_room_state" in tables else Layout.BARE


def set_up(connection: sqlite3.Connection) -> None:
    """Add our tables, inside the caller's transaction. No row of `messages` is read."""
    for statement in _SET_UP:
        connection.execute(statement)
