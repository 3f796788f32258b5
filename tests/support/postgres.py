"""A real PostgreSQL server of the test's own, on loopback."""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from tests.support.services import free_port, require

PASSWORD = "plum-7-secret"
# PostgreSQL will not run as root.
_OWNER = {"user": "nobody"} if os.geteuid() == 0 else {}


def _programs():
    candidates = [
        shutil.which("initdb"),
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True),
    ]
    return Path(require(next(filter(None, candidates), None), "PostgreSQL")).resolve().parent


class Postgres:
    def __init__(self, folder, durable):
        self.programs = _programs()
        self.port = free_port()
        self._folder = folder
        self._options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync={'on' if durable else 'off'}"
        self._numbers = itertools.count()
        (folder / "password").write_text(PASSWORD)
        if _OWNER:
            for path in (folder, folder / "password"):
                shutil.chown(path, **_OWNER)
        login = ["--username=ana", "--pwfile=password", "--auth=scram-sha-256"]
        self._run("initdb", "-D", "data", "--encoding=UTF8", "--locale=C", "--no-sync", *login)

    def uri(self, database, user="ana", password=PASSWORD):
        return f"postgresql://{user}:{password}@127.0.0.1:{self.port}/{database}"

    def new_name(self):
        return f"test_{next(self._numbers)}"

    def new_database(self, options=""):
        """The address of an empty database."""
        name = self.new_name()
        run_sql(self.uri("postgres"), f"CREATE DATABASE {name} {options}")
        return self.uri(name)

    def start(self):
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", self._options, "-t", "120", "start")

    def stop(self, mode="fast"):
        """`immediate` is as good as a crash."""
        self._run("pg_ctl", "-D", "data", "-m", mode, "-t", "120", "stop")

    def _run(self, program, *arguments):
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=self._folder, check=True, stdout=subprocess.DEVNULL, **_OWNER)


def run_sql(uri, statement, values=None):
    with psycopg.connect(uri, autocommit=True) as connection:
        cursor = connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else None


@contextlib.contextmanager
def running_postgres(durable=False):
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Postgres(Path(folder), durable)
        server.start()
        try:
            yield server
        finally:
            server.stop("immediate")


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres_uri(postgres):
    uri = postgres.new_database()
    yield uri
    run_sql(postgres.uri("postgres"), f"DROP DATABASE {uri.rpartition('/')[2]} WITH (FORCE)")
