"""One database: its transactions and its watchers, shared by all in this process who opened its path."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...errors import InputError, StoreNotFound
from ..paths import file_error, full_path
from . import pool, schema
from .changes import Changes
from .commits import CommitQueue, Write
from .faults import database_error
from .journal import choose_journal
from .pool import Connection, MemoryPool, Pool, Role
from .schema import Layout

MEMORY = ":memory:"

# Flushing a log that has grown costs about twice as much as one that is reused, so it is kept short.
_LOG_PAGES = 250


_open_lock = threading.Lock()
_by_path: weakref.WeakValueDictionary[Path, Database] = weakref.WeakValueDictionary()
_all: weakref.WeakSet[Database] = weakref.WeakSet()
_paused: list[Database] = []


def open_database(path: str | os.PathLike[str]) -> Database:
    """No I/O happens until the first read or write."""
    with _open_lock:
        if path == MEMORY:
            return Database(None)
        file = full_path(path)
        return _by_path.get(file) or _by_path.setdefault(file, Database(file))


class Database:
    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.label = str(path or MEMORY)
        self.pool = Pool(path) if path else MemoryPool()
        self.disposable = False
        """It holds only live state, so any write may make it anew."""
        self.changes = Changes(self)
        self._commits = CommitQueue()
        weakref.finalize(self, self.pool.close)
        _all.add(self)

    def read[T](self, work: Callable[[Connection], T], otherwise: T, needs: Layout = Layout.BARE) -> T:
        """`work` on one snapshot, or `otherwise` if the tables that it needs are not there."""

        def transaction(connection: Connection) -> T:
            connection.execute("BEGIN")
            connection.refresh_layout(self.label)
            result = work(connection) if connection.layout >= needs else otherwise
            connection.commit()
            return result

        return self.use("read", transaction)

    def peek[T](self, work: Callable[[Connection], T], otherwise: T, needs: Layout = Layout.BARE) -> T:
        """`read`, taking a missing database for an empty one."""
        try:
            return self.read(work, otherwise, needs)
        except StoreNotFound:
            return otherwise

    def select_ours(self, query: str, *values: object) -> list[Any]:
        """Rows from our own tables, or none if those have not been made."""
        return self.peek(lambda connection: connection.execute(query, values).fetchall(), [], Layout.FULL)

    def is_set_up(self) -> bool:
        return self.peek(lambda _: True, False, Layout.FULL)

    def write[T](self, work: Callable[[Connection], T], *, durable: bool = True, alone: bool = False) -> T:
        """`work` in a transaction, which other threads' writes may share.

        It makes the file and the tables. But only a `durable` write brings back a file that was deleted.
        """
        result: T = self._commits.run(Write(work, durable, alone), self._commit)
        return result

    def use[T](self, role: Role, work: Callable[..., T], *arguments: object, may_revive: bool = False) -> T:
        """`work(connection, *arguments)`, with every failure as an error of ours."""
        try:
            connection = self.pool.borrow(role, may_revive)
            try:
                return work(connection, *arguments)
            except BaseException:
                connection.abandon()
                raise
            finally:
                self.pool.give_back(connection)
        except sqlite3.Error as error:
            raise database_error(self.label, error) from error
        except OSError as error:
            raise file_error(Path(self.label), error) from error
        except UnicodeEncodeError:
            raise InputError("The text is not valid Unicode.") from None

    def _commit(self, batch: list[Write]) -> None:
        may_revive = self.disposable or any(write.durable for write in batch)
        self.use("write", self._transact, batch, may_revive=may_revive)

    def _transact(self, connection: Connection, batch: list[Write]) -> None:
        if connection.journal is None and self.path:
            connection.refresh_layout(self.label)  # Another program's database is refused unaltered.
            connection.journal = choose_journal(connection, self.path.resolve(), pool.BUSY_SECONDS)
            connection.execute("PRAGMA synchronous=FULL")
            connection.execute(f"PRAGMA wal_autocheckpoint={_LOG_PAGES}")
        # With a log, NORMAL skips the flush but cannot damage the file. With a rollback journal it could.
        durable = connection.journal != "wal" or any(write.durable for write in batch)
        if durable != connection.durable:
            connection.execute("PRAGMA synchronous=FULL" if durable else "PRAGMA synchronous=NORMAL")
            connection.durable = durable
        connection.execute("BEGIN IMMEDIATE")
        connection.refresh_layout(self.label)
        if connection.layout < Layout.FULL:
            schema.set_up(connection)
            connection.refresh_layout(self.label)
        for write in batch:
            write.result = write.work(connection)
        connection.execute("COMMIT")

    def _start_afresh(self) -> None:
        """In a forked child, the threads that were writing and watching are gone."""
        self._commits = CommitQueue()
        self.changes = Changes(self)


def _before_fork() -> None:
    _open_lock.acquire()
    for database in list(_all):
        database.pool.pause()
        _paused.append(database)


def _after_fork(forked: bool) -> None:
    while _paused:
        database = _paused.pop()
        database.pool.resume(forked)
        if forked:
            database._start_afresh()
    _open_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(forked=False),
        after_in_child=lambda: _after_fork(forked=True),
    )
