"""Using a database as other programs do: plain SQL on the table of messages, and nothing else."""

import sqlite3
from contextlib import closing

TABLE = """CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, channel TEXT NOT NULL,
    agent_name TEXT NOT NULL, content TEXT NOT NULL, created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)"""


def sql(path, statement, *values):
    with closing(sqlite3.connect(path, timeout=30)) as database, database:
        return database.execute(statement, values).fetchall()


def bare_post(path, *texts, room="default", speaker="Ana"):
    with closing(sqlite3.connect(path, timeout=30)) as database, database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute(TABLE)
        database.execute("CREATE INDEX IF NOT EXISTS messages_channel ON messages (channel, id)")
        rows = [(room, speaker, text) for text in texts]
        database.executemany("INSERT INTO messages (channel, agent_name, content) VALUES (?, ?, ?)", rows)


def texts(channel):
    return [row["content"] for row in channel.messages()]
