"""SQLite's errors, as ours."""

import sqlite3

from ...errors import ChannelError, ChannelRefused, ChannelUnavailable, FormatError

_LOCKED = ChannelUnavailable, "is locked by another program"
_CAUSES: dict[int, tuple[type[ChannelError], str]] = {
    sqlite3.SQLITE_BUSY: _LOCKED,
    sqlite3.SQLITE_LOCKED: _LOCKED,
    sqlite3.SQLITE_PROTOCOL: _LOCKED,
    sqlite3.SQLITE_FULL: (ChannelUnavailable, "cannot grow: the disk is full"),
    sqlite3.SQLITE_IOERR: (ChannelUnavailable, "met a disk error; the disk may be full"),
    sqlite3.SQLITE_NOTADB: (FormatError, "is not a SQLite database"),
    sqlite3.SQLITE_CORRUPT: (FormatError, "is damaged; restore a backup, or try sqlite3's .recover"),
    sqlite3.SQLITE_READONLY: (ChannelRefused, "is read-only, or its folder is"),
    sqlite3.SQLITE_CANTOPEN: (ChannelRefused, "cannot be opened; check its permissions and its folder's"),
}


def primary_code(error: sqlite3.Error) -> int:
    code: int = getattr(error, "sqlite_errorcode", 0)
    return code & 0xFF


def database_error(label: str, error: sqlite3.Error) -> ChannelError:
    kind, cause = _CAUSES.get(primary_code(error), (ChannelError, f"failed: {error}"))
    return kind(f"{label} {cause}.")
