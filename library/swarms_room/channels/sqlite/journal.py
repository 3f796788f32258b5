"""Choosing the journal: a write-ahead log, but for network drives, where its shared memory is not shared."""

import functools
import os
import sqlite3
import time
from pathlib import Path
lazy import logging

from ...backoff import Backoff
from ...errors import unknown_name
from .faults import primary_code

OVERRIDE = "SWARMS_ROOM_SQLITE_JOURNAL"
MOUNTS = Path("/proc/self/mounts")

_MODES = ("wal", "delete")
_NETWORK_TYPES = {"nfs", "nfs4", "cifs", "smb3", "smbfs", "9p", "afs", "ceph", "lustre", "fuse.sshfs"}


def choose_journal(connection: sqlite3.Connection, path: Path, patience: float) -> str:
    """Set the database's journal mode, and return it."""
    if wanted := os.environ.get(OVERRIDE, "").lower():
        if wanted not in _MODES:
            raise unknown_name(f"value of {OVERRIDE}", wanted, _MODES)
        return _switch(connection, wanted, patience)
    if _file_system(path) not in _NETWORK_TYPES:
        try:
            return _switch(connection, "wal", patience)
        except sqlite3.OperationalError as error:
            if primary_code(error) != sqlite3.SQLITE_PROTOCOL:
                raise
    _warn_once(path)
    return _switch(connection, "delete", patience)


def _switch(connection: sqlite3.Connection, mode: str, patience: float) -> str:
    # SQLite's own busy timeout does not cover this statement.
    deadline = time.monotonic() + patience
    backoff = Backoff(first=0.002, longest=0.1)
    while True:
        try:
            return str(connection.execute(f"PRAGMA journal_mode={mode}").fetchone()[0])
        except sqlite3.OperationalError as error:
            if primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(backoff.next())


def _file_system(path: Path) -> str | None:
    if not MOUNTS.exists():
        return None
    mounts = (os.fsdecode(line).split(" ") for line in MOUNTS.read_bytes().splitlines())
    types = {point.replace("\\040", " "): kind for _, point, kind, *_ in mounts}
    return next((types[folder] for folder in map(str, path.parents) if folder in types), None)


@functools.cache
def _warn_once(path: Path) -> None:
    logging.getLogger("swarms_room").warning(
        "%s seems to be on a network drive, so it uses a slower rollback journal (%s=wal overrides this). "
        "To share rooms between machines, serve them over HTTP with `swarms-tui serve`.",
        path,
        OVERRIDE,
    )
