"""PostgreSQL rooms, on a real server on loopback that flushes each commit to disk."""

import asyncio
import itertools
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import aiohttp

from swarms_room import CommsChannel, Message, new_id, open_store
from tests.support.postgres import Postgres, run_sql, running_postgres
from tests.support.server import Server

from .harness import Result, median_ms, p95
from .rooms import marker, sample_messages

SMALL = 1000
WRITERS = 20

# Posting a million messages would take most of a run, so the server multiplies the first thousand.
MULTIPLY = """
INSERT INTO swarms_room.messages
SELECT room, place + copy * {small}, tag, time + copy, agent_name, content, fields, NULL,
    int8send(copy * {small} + place), folded_name, folded_content
FROM generate_series(1, {copies}) copy, swarms_room.messages ORDER BY copy;
UPDATE swarms_room.rooms SET last_place = (SELECT max(place) FROM swarms_room.messages);
ANALYZE;
"""


def measure(quick: bool) -> Iterator[Result]:
    with running_postgres(durable=True) as postgres, tempfile.TemporaryDirectory() as folder:
        yield from serving(postgres.new_database(), Path(folder), quick)
        yield from searching(postgres, 2000 if quick else 50_000)
        yield from growing(postgres, 10_000 if quick else 1_000_000)


def filled(postgres: Postgres, count: int) -> str:
    uri = postgres.new_database()
    with open_store(uri) as store:
        store.channel("default").append_many([Message(*sample) for sample in sample_messages(count)])
    return uri


def growing(postgres: Postgres, count: int) -> Iterator[Result]:
    small, large = filled(postgres, SMALL), filled(postgres, SMALL)
    run_sql(large, MULTIPLY.format(small=SMALL, copies=count // SMALL - 1))
    run_sql(large, "CHECKPOINT")

    def join(uri: str) -> None:
        with open_store(uri) as store:
            store.rooms()
            store.channel("default").page()

    def post_once(room: CommsChannel) -> float:
        return median_ms(lambda: room.append_once(Message("Ana", new_id())), 101)

    times = [median_ms(lambda uri=uri: join(uri), 21) for uri in (large, small)]
    work = f"Postgres: connect, list rooms and read the newest of {count:,} messages"
    yield Result(work, times[0], "ms", times[1], f"{SMALL:,} messages", "within times", 1.2)
    with open_store(large) as big, open_store(small) as little:
        times = [post_once(store.channel("default")) for store in (big, little)]
    work = f"Postgres: post a task unless {count:,} messages hold it"
    yield Result(work, times[0], "ms", times[1], f"{SMALL:,} messages")


def searching(postgres: Postgres, count: int) -> Iterator[Result]:
    uri = filled(postgres, count)
    with open_store(uri) as store:
        unindexed = median_ms(lambda: store.search(marker(7)))
        store.keep_indexed()
        is_built = "SELECT 1 FROM pg_index WHERE indexrelid::regclass::text LIKE '%by_trigram' AND indisvalid"
        while not run_sql(uri, is_built):
            time.sleep(0.2)
        run_sql(uri, "ANALYZE")
        indexed = median_ms(lambda: store.search(marker(7)))
    yield Result(f"Postgres: find a rare word in {count:,} messages", indexed, "ms", unindexed, "no index")


def serving(uri: str, folder: Path, quick: bool) -> Iterator[Result]:
    options = "--quiet", "--max-rate", 1e6
    with Server(folder / "one", uri, *options) as one, Server(folder / "two", uri, *options) as two:
        delays = delivery_ms(one.join("Ana"), two.join("Bo"), 10 if quick else 100)
        work = "Postgres: a post to one replica reaches a follower on another, p95"
        yield Result(work, p95(delays), "ms", goal="at most", target=100)
        rate = asyncio.run(post_rate(one, 0.5 if quick else 4))
        work = f"Postgres: durable posts through `serve` from {WRITERS} writers"
        yield Result(work, rate, "posts/s", goal="at least", target=2000)


def delivery_ms(writer: CommsChannel, reader: CommsChannel, count: int) -> list[float]:
    def delays(pages: Iterator) -> list[float]:
        messages = (message for page in pages for message in page.messages)
        return [
            (time.time() - float(message.content)) * 1000 for message in itertools.islice(messages, count)
        ]

    writer.post("Ana", "The room is open.")
    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(delays, reader.follow(timeout=60))
        for _ in range(count):
            time.sleep(0.05)
            writer.post("Ana", str(time.time()))
        return following.result()


async def post_rate(server: Server, seconds: float) -> float:
    [(_, text)] = sample_messages(1)
    tokens = [server.token(f"Writer {number}") for number in range(WRITERS)]
    await asyncio.sleep(0.2)

    async def write(token: str) -> int:
        posts = 0
        headers = {"Authorization": f"Bearer {token}"}
        async with aiohttp.ClientSession(headers=headers, raise_for_status=True) as session:
            while time.perf_counter() < start + seconds:
                row = {"agent_name": "Writer", "content": text, "id": new_id(), "kind": "person"}
                async with session.post(server.room_url("busy"), json=row) as response:
                    await response.read()
                posts += 1
        return posts

    start = time.perf_counter()
    return sum(await asyncio.gather(*map(write, tokens))) / (time.perf_counter() - start)
