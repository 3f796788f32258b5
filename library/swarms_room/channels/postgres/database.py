"""Connections to one database.

They are opened by the thread that needs one, not by psycopg_pool, which reports a wrong password or a
server that is down only as a timeout.
"""

import contextlib
import os
import threading
import weakref
from collections.abc import Iterator
from typing import Any

import psycopg
from psycopg import sql
from psycopg.abc import Params

from ...errors import StoreNotFound
from . import schema
from .address import Address
from .faults import explain

MAX_CONNECTIONS = 8

_DEFAULT_OPTIONS = {
    "fallback_application_name": "swarms-tui",
    "connect_timeout": "5",
    # A server that vanishes without a word is given up after about 20 seconds.
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "2",
    "tcp_user_timeout": "20000",
}
_SESSION = """
SET default_transaction_isolation = 'read committed';
SET lock_timeout = '30s';
SET idle_in_transaction_session_timeout = '20s';
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""


class Connection(psycopg.Connection[Any]):
    has_schema = False

    def is_alive(self) -> bool:
        """Without a round trip: a server that stopped has left its farewell, and then the end of the link."""
        try:
            self.pgconn.consume_input()
            self.pgconn.consume_input()
        except psycopg.OperationalError:
            return False
        return True


class Database:
    def __init__(self, address: Address) -> None:
        self.address = address
        self._slots = threading.Semaphore(MAX_CONNECTIONS)
        self._idle: list[Connection] = []
        self._pid = os.getpid()
        weakref.finalize(self, _close_all, self._idle, self._pid)

    def existing(self, query: str, values: Params = (), *, prepare: bool | None = None) -> list[Any]:
        """Run `query` on what exists, creating nothing. No rows if the tables or the database are missing."""
        try:
            with self.connection() as connection:
                if not self.has_schema(connection):
                    return []
                return connection.execute(query, values, prepare=prepare, binary=True).fetchall()
        except StoreNotFound:
            return []

    def write(self, statement: str, values: Params = ()) -> list[Any]:
        with self.writing() as connection:
            return connection.execute(statement, values).fetchall()

    @contextlib.contextmanager
    def writing(self) -> Iterator[Connection]:
        """A connection to a database that has our tables, made now if need be."""
        with contextlib.ExitStack() as stack:
            try:
                connection = stack.enter_context(self.connection())
            except StoreNotFound:
                self._create_database()
                connection = stack.enter_context(self.connection())
            if not self.has_schema(connection):
                schema.migrate(connection, self.address.uri)
            yield connection

    @contextlib.contextmanager
    def connection(self) -> Iterator[Connection]:
        with self._slots, self._our_errors():
            connection = self._take_idle() or self.connect()
            try:
                yield connection
            except BaseException:
                connection.close()
                raise
            self._idle.append(connection)

    def connect(self, **overrides: str) -> Connection:
        """A connection outside the pool, which the caller closes."""
        options: dict[str, Any] = {**_DEFAULT_OPTIONS, **self.address.options, **overrides}
        options["client_encoding"] = "UTF8"
        with self._our_errors():
            connection = Connection.connect(**options, autocommit=True)
            connection.execute(_SESSION)
        return connection

    def has_schema(self, connection: Connection) -> bool:
        if not connection.has_schema:
            connection.has_schema = schema.version_of(connection, self.address.uri) == schema.VERSION
        return connection.has_schema

    def close(self) -> None:
        _close_all(self._idle, self._pid)

    def _take_idle(self) -> Connection | None:
        if self._pid != os.getpid():  # after a fork, they are the parent's
            self._pid = os.getpid()
            self._idle.clear()
        with contextlib.suppress(IndexError):
            while not (connection := self._idle.pop()).is_alive():
                connection.close()
            return connection
        return None

    def _create_database(self) -> None:
        name = self.address.options.get("dbname")
        if name is None:
            raise StoreNotFound(f"{self.address.uri} names no database. Add its name after the last slash.")
        create = sql.SQL("CREATE DATABASE {} ENCODING 'UTF8' TEMPLATE template0").format(sql.Identifier(name))
        made_by_another = contextlib.suppress(
            psycopg.errors.DuplicateDatabase, psycopg.errors.UniqueViolation
        )
        with self._our_errors(), self.connect(dbname="postgres") as connection, made_by_another:
            connection.execute(create)

    @contextlib.contextmanager
    def _our_errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            raise explain(error, self.address.uri) from None


def _close_all(idle: list[Connection], owner_pid: int) -> None:
    with contextlib.suppress(IndexError):
        while owner_pid == os.getpid():
            idle.pop().close()
