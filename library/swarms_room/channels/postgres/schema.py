"""Our tables, all in the schema `swarms_room`. Migrations are only ever added to."""

from typing import Any

import psycopg

from ...errors import ChannelError, FormatError

MIGRATING = 0x5377_6172_6D73_0001
INDEXING = MIGRATING + 1
"""Keys of advisory locks."""

_FIRST = """
CREATE TABLE swarms_room.format (version integer NOT NULL);
INSERT INTO swarms_room.format VALUES (0);

CREATE TABLE swarms_room.rooms (
    name text COLLATE "C" PRIMARY KEY,
    last_place bigint NOT NULL DEFAULT 0
);

CREATE TABLE swarms_room.messages (
    room text COLLATE "C" NOT NULL,
    place bigint NOT NULL,
    tag text NOT NULL,              -- random, so that a cursor fits no other row after a restore
    time double precision NOT NULL,
    agent_name text NOT NULL,
    content bytea NOT NULL,         -- UTF-8; a text column cannot hold NUL
    fields text NOT NULL,           -- JSON
    id_digest bytea UNIQUE,         -- of the room and the message's id
    text_digest bytea NOT NULL,     -- of the room, the speaker and the content
    folded_name text NOT NULL,      -- for search, with Unicode's case folding
    folded_content text NOT NULL,
    PRIMARY KEY (room, place)
);
CREATE INDEX ON swarms_room.messages (text_digest);

CREATE TABLE swarms_room.records (
    place bigint GENERATED ALWAYS AS IDENTITY,
    key text COLLATE "C" PRIMARY KEY,
    value text NOT NULL
);

CREATE UNLOGGED TABLE swarms_room.signals (
    room text COLLATE "C",
    key_digest bytea,
    started timestamptz NOT NULL,
    expires timestamptz NOT NULL,
    fields text NOT NULL,
    text bytea NOT NULL,
    chars integer NOT NULL,
    PRIMARY KEY (room, key_digest)
);

CREATE UNLOGGED TABLE swarms_room.leases (
    key_digest bytea PRIMARY KEY,
    holder_digest bytea NOT NULL,
    expires timestamptz NOT NULL
);

-- Places are handed out under the room's row lock, which lasts until commit. So rows become visible
-- in the order of their places, and a reader who has seen one has missed none before it.
-- Gives each message's place, or null if the room has it already.
CREATE FUNCTION swarms_room.append(room_name text, batch json, once boolean) RETURNS SETOF bigint
LANGUAGE plpgsql AS $$
DECLARE
    newest bigint;
    message swarms_room.messages;
BEGIN
    INSERT INTO swarms_room.rooms (name) VALUES (room_name) ON CONFLICT DO NOTHING;
    SELECT last_place INTO newest FROM swarms_room.rooms WHERE name = room_name FOR UPDATE;
    FOR message IN SELECT * FROM json_populate_recordset(NULL::swarms_room.messages, batch) LOOP
        IF once AND EXISTS (SELECT FROM swarms_room.messages WHERE text_digest = message.text_digest) THEN
            RETURN NEXT NULL;
            CONTINUE;
        END IF;
        message.room := room_name;
        message.place := newest + 1;
        INSERT INTO swarms_room.messages VALUES (message.*) ON CONFLICT (id_digest) DO NOTHING;
        IF FOUND THEN
            newest := message.place;
            RETURN NEXT newest;
        ELSE
            RETURN NEXT NULL;
        END IF;
    END LOOP;
    UPDATE swarms_room.rooms SET last_place = newest WHERE name = room_name;
    PERFORM pg_notify('swarms_room_stored', room_name);
END $$;
"""

_MIGRATIONS = (_FIRST,)
VERSION = len(_MIGRATIONS)


def version_of(connection: psycopg.Connection[Any], uri: str) -> int:
    """0 where nothing has been written yet."""
    query = "SELECT FROM pg_tables WHERE schemaname = 'swarms_room' AND tablename = 'format'"
    if not connection.execute(query).rowcount:
        return 0
    [(version,)] = connection.execute("SELECT coalesce(max(version), 0) FROM swarms_room.format")
    if version > VERSION:
        raise FormatError(f"{uri} has format {version}, from a newer swarms-tui. Upgrade to open it.")
    return int(version)


def migrate(connection: psycopg.Connection[Any], uri: str) -> None:
    encoding = connection.info.parameter_status("server_encoding")
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise ChannelError(
            f"{uri} is encoded as {encoding}, which cannot hold all text. Use a UTF8 database."
        )
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(%s)", (MIGRATING,))
        # IF NOT EXISTS would still ask for the right to make one, where an administrator made it for us.
        if not connection.execute("SELECT FROM pg_namespace WHERE nspname = 'swarms_room'").rowcount:
            connection.execute("CREATE SCHEMA swarms_room")
        for migration in _MIGRATIONS[version_of(connection, uri) :]:
            connection.execute(migration)
        connection.execute("UPDATE swarms_room.format SET version = %s", (VERSION,))
