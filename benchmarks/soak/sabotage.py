"""Real damage of each kind that the soak looks for, to show that its checks can fail."""

import sys
from dataclasses import replace

import psutil

from swarms_room import SqliteChannel, new_id
from tests.support.bare_sqlite import sql

from .world import ROOM, World

_LEAKING = """
import os, time
kept = []
while True:
    kept.append((open(os.devnull), b"x" * 1_000_000))
    time.sleep(1)
"""


def start_a_leak(world: World) -> None:
    """A process that grows, and that nobody stops."""
    world.steady["A leak"] = psutil.Popen([sys.executable, "-c", _LEAKING])


def damage_the_rooms(world: World) -> None:
    for room, database in world.databases.items():
        messages = world.messages(room)
        sql(database, "DELETE FROM messages WHERE content = ?", min(world.acknowledged[room]))
        answer = next(message for message in messages if message.hops is not None)
        with SqliteChannel(database, ROOM) as channel:
            channel.append(replace(answer, id=new_id()))
            channel.post("Olga", "@Bot after the readers have left")
    (world.folder / "server" / "crash.log").write_text("Traceback")
