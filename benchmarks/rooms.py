"""Rooms of realistic Markdown messages, about 400 characters each, built quickly for any benchmark.

They are written as `swarms` would write them. Message n ends with `marker(n)`, which is unique.
"""

import functools
import os
import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate
from pathlib import Path

SPEAKERS = ("Ana", "Researcher", "Writer", "Bo", "Editor", "Critic")

_COMMON = """the of and to a in is that for it with as on we this are be not by from market battery cost
    report draft customer price supply growth risk quarter launch model test data plan because however
    forecast capacity margin demand competitor regulation summary recommend estimate increase review"""
_SYLLABLES = (
    "an be con de er for ge hu in jo ka li men no or pre qui re sto tion un ver wa ex ly ing al ter ri"
)
_BODIES = 4001


def marker(number: int) -> str:
    return f"ref{number:07d}"


def sample_messages(count: int) -> Iterator[tuple[str, str]]:
    """(speaker, text) for messages 1 to `count`, the same on every run."""
    bodies = _bodies()
    for number in range(1, count + 1):
        yield SPEAKERS[number % len(SPEAKERS)], f"{bodies[number % _BODIES]}\n\nSee {marker(number)}"


def sqlite_room(path: Path, count: int, room: str = "default", rooms: int = 1) -> Path:
    """Add `count` messages to a database. With several `rooms` they take turns: `room`, `room-1`, ..."""
    names = [room, *(f"{room}-{number}" for number in range(1, rooms))]
    rows = ((names[index % rooms], *message) for index, message in enumerate(sample_messages(count)))
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            """PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF;
            CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, channel TEXT NOT NULL,
                agent_name TEXT NOT NULL, content TEXT NOT NULL,
                created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP);
            CREATE INDEX IF NOT EXISTS messages_channel ON messages (channel, id);"""
        )
        with database:
            database.executemany("INSERT INTO messages (channel, agent_name, content) VALUES (?, ?, ?)", rows)
        database.executescript("PRAGMA synchronous=FULL; PRAGMA journal_mode=WAL;")
    return path


def file_room(path: Path, count: int) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"\n## @{speaker}\n\n{text}\n" for speaker, text in sample_messages(count))
        file.flush()
        os.fsync(file.fileno())
    return path


@functools.cache
def _bodies() -> list[str]:
    chance = random.Random(1)
    rare = ("".join(chance.choices(_SYLLABLES.split(), k=chance.randint(2, 4))) for _ in range(5000))
    vocabulary = [*_COMMON.split(), *rare]
    zipf = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))

    def words(count: int) -> str:
        return " ".join(chance.choices(vocabulary, cum_weights=zipf, k=count))

    def sentence(count: int) -> str:
        return words(count).capitalize() + "."

    def prose() -> str:
        return f"{sentence(20)} **{words(3)}** {words(14)}.\n\n{sentence(16)} `{words(1)}` {words(10)}."

    def bullets() -> str:
        return f"### {sentence(4)}\n\n" + "\n".join(f"- *{words(1)}*: {sentence(13)}" for _ in range(4))

    def code() -> str:
        body = f"def total(rows):\n    # {words(6)}\n    return sum(row.cost for row in rows)"
        return f"{sentence(24)}\n\n```python\n{body}\n```\n\n{sentence(18)}"

    def table() -> str:
        rows = (f"| {words(2)} | {chance.randint(1, 99)}% | {words(5)} |" for _ in range(3))
        return f"{sentence(28)}\n\n| Item | Share | Note |\n|---|---|---|\n" + "\n".join(rows)

    return [shape() for shape in chance.choices([prose, bullets, code, table], [6, 2, 1, 1], k=_BODIES)]
