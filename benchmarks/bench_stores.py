"""SQLite and file rooms: posting and turns beside swarms; search, paging and watching on large stores."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from swarms_room import START, FileChannel, Message, Signal, SqliteChannel, open_store
from swarms_room.channels.sqlite.database import open_database
from swarms_room.channels.sqlite.search_index import index_more

from .harness import Result, median_ms, p95, peer_python
from .instant_model import instant_model
from .rooms import file_room, marker, sqlite_room

# Each line of input starts a round, so that the two sides take turns on the disk as it is at that time.
POSTING = """
import sys, threading, time
SqliteChannel = __import__(sys.argv[1]).SqliteChannel
channel, threads, posts = SqliteChannel(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])
def write():
    for _ in range(posts // threads):
        channel.post("Ana", "x" * 400)
for _ in sys.stdin:
    writers = [threading.Thread(target=write) for _ in range(threads)]
    start = time.perf_counter()
    [writer.start() for writer in writers], [writer.join() for writer in writers]
    print((time.perf_counter() - start) * 1e6 / posts, flush=True)
"""

TURNS = """
import logging, statistics, sys, time
logging.disable()
package = __import__(sys.argv[1])
times = []
for number in range(4):
    channel = package.FileChannel(sys.argv[2])
    agent = package.Agent(agent_name="Bot", model_name="openai/gpt-5.4", max_loops=1, channel=channel)
    start = time.perf_counter()
    agent.run(f"Sum up, take {number}.")
    times.append((time.perf_counter() - start) * 1000)
    assert channel.messages()[-1]["agent_name"] == "Bot"
print(statistics.median(times[1:]))
"""

CLOCK_POSTS = """
import random, sys, time
from swarms_room import SqliteChannel
channel = SqliteChannel(sys.argv[1])
for _ in range(int(sys.argv[2])):
    time.sleep(random.uniform(0.02, 0.08))
    channel.post("Ana", time.time())
"""


def measure(quick: bool) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from posting(folder, posts=160 if quick else 480)
        yield from watching(folder, quick)
        yield from large_file(folder, 2_000 if quick else 100_000)
        yield from large_database(folder, 10_000 if quick else 1_000_000)


def sides() -> dict[str, Path]:
    return {"swarms_room": Path(sys.executable), "swarms": peer_python("swarms")}


def posting(folder: Path, posts: int) -> Iterator[Result]:
    for threads, writers, target in ((1, "one writer", 1), (8, "eight threads", 2)):
        processes = [
            subprocess.Popen(
                [python, "-c", POSTING, package, f"{package}-{threads}.db", str(threads), str(posts)],
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
            )
            for package, python in sides().items()
        ]
        rounds = [[one_round(process) for process in processes] for _ in range(11)]
        for process in processes:
            process.communicate()
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        yield Result(
            f"A durable SQLite post, {writers}", ours, "µs", theirs, "swarms", "times faster", target
        )


def one_round(process: subprocess.Popen[bytes]) -> float:
    assert process.stdin and process.stdout
    process.stdin.write(b"\n")
    return float(process.stdout.readline())


def watching(folder: Path, quick: bool) -> Iterator[Result]:
    path, posts = sqlite_room(folder / "watched.db", 1000, rooms=50), 10 if quick else 80
    delays: list[float] = []
    with open_store(path) as store:
        pages = store.channel("default").follow(timeout=60)
        with subprocess.Popen([sys.executable, "-c", CLOCK_POSTS, path, str(posts)]):
            while len(delays) < posts:
                delays += [(time.time() - float(seen.content)) * 1000 for seen in next(pages).messages]
        yield Result("SQLite post to another process, p95", p95(delays), "ms", goal="at most", target=100)
        store.keep_indexed()
        for room in store.rooms():
            store.channel(room.name).watch(lambda: None)
        time.sleep(4)  # Until the last post is no longer recent.
        start, seconds = time.process_time(), 1 if quick else 5
        time.sleep(seconds)
        share = (time.process_time() - start) / seconds * 100
        yield Result("Watching 50 idle SQLite rooms", share, "% of a core", goal="at most", target=0.5)
        pages.close()


def large_file(folder: Path, count: int) -> Iterator[Result]:
    path = file_room(folder / "large.md", count)
    reader, writer = FileChannel(path), FileChannel(path)
    parsing = median_ms(reader.messages, 3)
    opening = median_ms(lambda: FileChannel(path).page())
    yield Result(f"Newest page of a file of {count:,}, first open", opening, "ms", parsing, "parsing it")
    times = []
    for _ in range(50):
        cursor = reader.page(limit=1).cursor
        writer.post("Ana", "One more thing.")
        times.append(median_ms(lambda cursor=cursor: reader.page(after=cursor), 1))
    following = statistics.mean(times)
    yield Result(f"Following a post in a file of {count:,}", following, "ms", parsing, "parsing it")
    with instant_model() as model_env:
        turns = []
        for package, python in sides().items():
            command = [python, "-c", TURNS, package, file_room(folder / f"{package}.md", count)]
            output = subprocess.check_output(command, cwd=folder, env=os.environ | model_env)
            turns.append(float(output.split()[-1]))
    yield Result(f"A turn on a file of {count:,}", turns[0], "ms", turns[1], "swarms", "times faster", 10)


def large_database(folder: Path, count: int) -> Iterator[Result]:
    def within(work: str, milliseconds: float, target: float = 100) -> Result:
        return Result(f"{work}, SQLite of {count:,}", milliseconds, "ms", goal="at most", target=target)

    path = sqlite_room(folder / "large.db", count - 1000)
    with open_store(sqlite_room(path, 1000, "side", rooms=1000)) as store:
        room = SqliteChannel(path)
        yield within("Listing 1,000 rooms", median_ms(store.rooms), 50)
        yield within("First signal", median_ms(lambda: room.live.put(Signal("k", "here", "Ana"), 5), 1))
        yield within("First post", median_ms(lambda: room.append(Message("Ana", "电池市场", id="first")), 1))
        start = time.perf_counter()
        while index_more(open_database(path)):
            pass
        yield Result(f"Indexing {count:,} messages, without rests", time.perf_counter() - start, "s")
        queries = {
            "common words": "market battery",
            "one old message": marker(12),
            "an absent word of common parts": "conterming",
            "one Chinese character": "池",
        }
        for what, words in queries.items():
            yield within(f"Search for {what}", median_ms(lambda words=words: store.search(words)))
        yield within("Search by speaker", median_ms(lambda: room.search("forecast", speaker="critic")))
        hit = room.search(marker(count // 2))[0].cursor
        yield within("Jump to a hit", median_ms(lambda: (room.page(before=hit), room.page(after=hit))))
        yield within("Jump to the top", median_ms(lambda: room.page(after=START)))
