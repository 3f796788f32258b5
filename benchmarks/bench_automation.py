"""`host` and `mcp`, each a whole process, on a small room and a large one."""

import asyncio
import json
import os
import queue
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

from swarms_room import Message, new_id, open_channel
from swarms_room.channels.sqlite.database import open_database
from swarms_room.channels.sqlite.search_index import index_more
from tests.support.fake_model import FakeModel

from .harness import Result
from .rooms import file_room, marker, sqlite_room

COMMAND = [sys.executable, "-m", "swarms_tui"]
SMALL = 1000
# The small room fills this window too, so both send the model as much.
CONFIG = 'name = "Olga"\n[[agents]]\nagent_name = "Helper"\ncontext_length = 32000\n'


def measure(quick: bool) -> Iterator[Result]:
    large, repeats = (20_000, 5) if quick else (1_000_000, 15)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "config.toml").write_text(CONFIG)
        env = os.environ | {"SWARMS_TUI_HOME": scratch, "PYTHONDONTWRITEBYTECODE": ""}
        for medium, ending, make in (("SQLite", "db", _indexed_room), ("a transcript", "md", file_room)):
            small, big = (
                _timings(make(folder / f"{count}.{ending}", count), env, repeats) for count in (SMALL, large)
            )
            for work, milliseconds in big.items():
                row = Result(f"{work}, {large:,} in {medium}", milliseconds, "ms", small[work], "of 1,000")
                # A transcript has no index, so a search reads back as far as its last hit.
                scans = ending == "md" and "old message" in work
                yield row if scans else replace(row, goal="within times", target=2)


def _indexed_room(path: Path, count: int) -> Path:
    """As it is once `mcp` or the app has had it open for a while."""
    with open_channel(sqlite_room(path, count)) as channel:
        channel.post("Ana", "Hello")
        while index_more(open_database(path)):
            pass
    return path


def _timings(room: Path, env: dict[str, str], repeats: int) -> dict[str, float]:
    hosted = _mention_to_call(room, env, repeats)
    tools = asyncio.run(_tools(room, env, repeats))
    return {"`host`: mention to model call": hosted, **{f"MCP `{name}`": ms for name, ms in tools.items()}}


def _mention_to_call(room: Path, env: dict[str, str], repeats: int) -> float:
    called: queue.Queue[float] = queue.Queue()
    command = [*COMMAND, "host", str(room), "--agents", "Helper"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    delays = []
    with (
        FakeModel() as model,
        subprocess.Popen(command, env=env | model.env, **pipes) as host,
        open_channel(room) as channel,
    ):
        model.reply = lambda _: called.put(time.perf_counter())
        try:
            host.stderr.readline()
            for number in range(repeats + 1):  # The first waits for litellm to load.
                time.sleep(0.2 + number * 0.007)
                start = time.perf_counter()
                channel.append(Message("Ana", f"@Helper question {number}", new_id(), kind="person"))
                delays.append(called.get(timeout=120) - start)
                host.stdout.readline()
        finally:
            host.terminate()
    return statistics.median(delays[1:]) * 1000


async def _tools(room: Path, env: dict[str, str], repeats: int) -> dict[str, float]:
    command, *arguments = [*COMMAND, "mcp", str(room), "--as", "Coder"]
    server = StdioServerParameters(command=command, args=arguments, env=env)
    times: dict[str, list[float]] = {}
    start = time.perf_counter()
    async with Client(stdio_client(server, errlog=subprocess.DEVNULL)) as client:
        times["start"] = [time.perf_counter() - start]

        async def timed(label: str, **arguments: object) -> dict:
            start = time.perf_counter()
            result = await client.call_tool(label.split()[0], arguments)
            times.setdefault(label, []).append(time.perf_counter() - start)
            if result.is_error:
                raise SystemExit(result.content[0].text)
            return json.loads(result.content[0].text)

        for number in range(1, 4):
            if not (await timed("search (an old message)", words=marker(number)))["hits"]:
                raise SystemExit("`search` missed its message.")
        with open_channel(room) as channel:
            for _ in range(repeats):
                await timed("list_rooms")
                await timed("read")
                cursor = (await timed("read (from the start)", after="0"))["cursor"]
                await timed("read_message", cursor=cursor)
                await timed("post", text="Done.")
                channel.post("Ana", "@Coder next")
                if not (await timed("wait_for_mention"))["message"]:
                    raise SystemExit("`wait_for_mention` missed its message.")
                await timed("search (a common word)", words="market")
                await timed("who_is_here")
    return {label: statistics.median(seconds) * 1000 for label, seconds in times.items()}
