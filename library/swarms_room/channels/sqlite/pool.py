"""The connections to one database file, kept right when it is replaced or the process forks."""

import contextlib
import functools
import os
import sqlite3
import stat
import threading
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from ...errors import ChannelError, ChannelRefused, StoreNotFound
from . import schema
from .schema import Layout

BUSY_SECONDS = 10.0
_IDLE_READERS = 4

Role = Literal["read", "write", "watch"]
Identity = tuple[int, int]


class Connection(sqlite3.Connection):
    role: Role
    era: int | None = None
    """The pool takes it back only while this matches its own."""
    layout = Layout.EMPTY
    journal: str | None = None
    durable = True
    _schema_version: int | None = None

    def refresh_layout(self, label: str) -> None:
        (version,) = self.execute("PRAGMA schema_version").fetchone()
        if version != self._schema_version:
            self.layout = schema.inspect(self, label)
            self._schema_version = version

    def abandon(self) -> None:
        """Undo an unfinished transaction, and forget tables that it may have made."""
        self._schema_version = None
        self.rollback()


def connect(target: str) -> Connection:
    connection = sqlite3.connect(
        target,
        timeout=BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        factory=Connection,
        uri=True,
    )
    # One row of bad bytes from another program must not make a room unreadable.
    connection.text_factory = functools.partial(str, encoding="utf-8", errors="replace")
    return connection


class Pool:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._name = str(path)
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._idle: dict[Role, list[Connection]] = {"read": [], "write": [], "watch": []}
        self._lent = 0
        self._era = 0
        self._paused = False
        self._file: Identity | None = None
        self._has_existed = False
        self._companions: dict[Path, Identity | None] = {}

    def borrow(self, role: Role, may_revive: bool) -> Connection:
        """A connection to the file that is at the path now.

        Only a writer makes a missing one, and only with `may_revive` one that was deleted.
        """
        with self._lock:
            while self._paused:
                self._changed.wait()
            if (found := _identity(self._name)) != self._file:
                self._leave_old_file()
                self._file = found
            if found is None and (role != "write" or (self._has_existed and not may_revive)):
                raise StoreNotFound(f"There is no database at {self.path}.")
            idle = self._idle[role]
            connection = idle.pop() if idle else self._open(role)
            self._lent += 1
            return connection

    def give_back(self, connection: Connection) -> None:
        with self._lock:
            idle = self._idle[connection.role]
            if connection.era != self._era or len(idle) >= _IDLE_READERS:
                connection.close()
            else:
                idle.append(connection)
                if connection.layout and not all(self._companions.values()):
                    self._companions = {path: _identity(path) for path in self._companions}
            self._lent -= 1
            if self._paused:
                self._changed.notify_all()

    def close(self) -> None:
        """Close each connection, now or when it comes back. The next `borrow` opens a new one."""
        with self._lock:
            self._era += 1
            for idle in self._idle.values():
                while idle:
                    idle.pop().close()
            self._companions = {}

    def pause(self) -> None:
        """Hold no connection until `resume`: one carried over a fork would leave the child without locks."""
        self._lock.acquire()
        self._paused = True
        self._changed.wait_for(lambda: not self._lent)
        self.close()

    def resume(self, forked: bool) -> None:
        self._paused = False
        if forked:
            self._lock = threading.RLock()
            self._changed = threading.Condition(self._lock)
        else:
            self._changed.notify_all()
            self._lock.release()

    def _open(self, role: Role) -> Connection:
        if self._file is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        real = self.path.resolve()
        log, shared_memory = Path(f"{real}-wal"), Path(f"{real}-shm")
        writable = os.access(real.parent, os.W_OK) and (self._file is None or os.access(real, os.W_OK))
        if role == "write" and not writable:
            raise ChannelRefused(f"{self.path} is read-only, or its folder is.")
        # With no log to read, SQLite would make one, and a reader who cannot write cannot remove it again.
        frozen = not writable and not log.exists()
        options = "immutable=1" if frozen else "mode=rwc" if role == "write" else "mode=rw"
        # Not `as_uri`, which imports an HTTP client.
        connection = connect(f"file:{quote(os.fsencode(real.as_posix()))}?{options}")
        connection.role = role
        connection.era = None if frozen else self._era
        self._file = self._file or _identity(self._name)
        self._has_existed = True
        self._companions = self._companions or dict.fromkeys((log, shared_memory))
        return connection

    def _leave_old_file(self) -> None:
        """The file was deleted or replaced. SQLite would replay its leftover log into the newcomer."""
        leftovers = [path for path, known in self._companions.items() if known and known == _identity(path)]
        connection = next((idle[0] for idle in self._idle.values() if idle), None)
        if leftovers and connection:
            with contextlib.suppress(sqlite3.Error):
                connection.execute("PRAGMA wal_checkpoint(FULL)")  # A file that was moved keeps its posts.
        for path in leftovers:
            path.unlink(missing_ok=True)
        self.close()


class MemoryPool:
    """`:memory:` has one connection, which readers and writers take in turn."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._connection = connect(":memory:")
        self._connection.journal = "memory"

    def borrow(self, role: Role, may_revive: bool) -> Connection:
        self._lock.acquire()
        return self._connection

    def give_back(self, connection: Connection) -> None:
        self._lock.release()

    def close(self) -> None:
        """The messages last as long as the object does."""

    def pause(self) -> None:
        self._lock.acquire()

    def resume(self, forked: bool) -> None:
        self._lock.release()

    def __del__(self) -> None:
        self._connection.close()


def _identity(path: str | Path) -> Identity | None:
    try:
        status = os.stat(path)  # noqa: PTH116 - on the path of every read and write
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise ChannelError(f"{path} is not a file, so it cannot be a database.")
    return status.st_dev, status.st_ino
