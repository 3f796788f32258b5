"""Live state in PostgreSQL's unlogged tables, on the server's clock. No write here waits for the disk."""

import json
import random
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from .base import Live, Signal

if TYPE_CHECKING:
    from ..channels.postgres.database import Database

_SWEEP_CHANCE = 0.01
_EXPIRY = "now() + %(ttl)s * interval '1 second'"
_THIS_SIGNAL = "room = %(room)s AND key_digest = sha256(%(key)s)"
_LEASE_KEY = "sha256(convert_to(%(room)s || chr(10), 'UTF8') || %(key)s)"


class PostgresLive(Live):
    def __init__(self, database: Database, room: str) -> None:
        self._database = database
        self._room = room

    def put(self, signal: Signal, ttl: float) -> None:
        self._sweep("signals")
        fields = json.dumps({name: value for name, value in asdict(signal).items() if name != "text"})
        statement = f"""INSERT INTO swarms_room.signals AS old
            VALUES (%(room)s, sha256(%(key)s), now(), {_EXPIRY}, %(fields)s, %(text)s, %(chars)s)
            ON CONFLICT (room, key_digest) DO UPDATE
            SET expires = excluded.expires, fields = %(fields)s, text = %(text)s, chars = %(chars)s,
                started = CASE WHEN old.expires > now() THEN old.started ELSE now() END"""
        values = self._values(
            signal.key, ttl=ttl, fields=fields, text=_encode(signal.text), chars=len(signal.text)
        )
        self._database.write(_announced(statement), values)

    def extend(self, key: str, offset: int, text: str, ttl: float) -> bool:
        statement = f"""UPDATE swarms_room.signals
            SET text = text || %(text)s, chars = chars + %(chars)s, expires = {_EXPIRY}
            WHERE {_THIS_SIGNAL} AND chars = %(offset)s AND expires > now()"""
        values = self._values(key, ttl=ttl, offset=offset, text=_encode(text), chars=len(text))
        return bool(self._database.existing(_announced(statement), values))

    def drop(self, key: str) -> None:
        statement = f"DELETE FROM swarms_room.signals WHERE {_THIS_SIGNAL}"
        self._database.existing(_announced(statement), self._values(key))

    def read(self) -> list[Signal]:
        query = """SELECT fields, text FROM swarms_room.signals
            WHERE room = %s AND expires > now() ORDER BY started"""
        return [
            Signal(**json.loads(fields), text=text.decode(errors="surrogatepass"))
            for fields, text in self._database.existing(query, (self._room,))
        ]

    def claim(self, key: str, holder: str, ttl: float) -> bool:
        self._sweep("leases")
        statement = f"""INSERT INTO swarms_room.leases AS old
            VALUES ({_LEASE_KEY}, sha256(%(holder)s), {_EXPIRY})
            ON CONFLICT (key_digest) DO UPDATE
            SET holder_digest = excluded.holder_digest, expires = excluded.expires
            WHERE old.holder_digest = excluded.holder_digest OR old.expires <= now() RETURNING 1"""
        return bool(self._database.write(statement, self._values(key, holder=_encode(holder), ttl=ttl)))

    def release(self, key: str, holder: str) -> None:
        statement = f"""DELETE FROM swarms_room.leases
            WHERE key_digest = {_LEASE_KEY} AND holder_digest = sha256(%(holder)s) RETURNING 1"""
        self._database.existing(statement, self._values(key, holder=_encode(holder)))

    def _values(self, key: str, **others: object) -> dict[str, Any]:
        return {"room": self._room, "key": _encode(key), **others}

    def _sweep(self, table: str) -> None:
        """Expired rows count for nothing already; this only frees their space, so now and then is enough."""
        if random.random() < _SWEEP_CHANCE:
            self._database.existing(
                f"""DELETE FROM swarms_room.{table} WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM swarms_room.{table} WHERE expires <= now() FOR UPDATE SKIP LOCKED
                )) RETURNING 1"""
            )


def _announced(statement: str) -> str:
    """`statement`, waking the room's watchers and giving a row if it changed one."""
    return f"""WITH changed AS ({statement} RETURNING 1)
        SELECT pg_notify('swarms_room_live', %(room)s) FROM changed"""


def _encode(text: str) -> bytes:
    """A reply in progress may hold NUL, or end halfway through a surrogate pair."""
    return text.encode(errors="surrogatepass")
