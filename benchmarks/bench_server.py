"""The room server on loopback: fan-out, durable posts, joining, and the unit costs that size a deployment."""

import asyncio
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import aiohttp
import psutil

from swarms_room import Message, Signal, new_id, open_store
from tests.support.server import Server

from .harness import Result, p95
from .rooms import sqlite_room

FOLLOWERS = 500
POSTS_A_SECOND = 20
WRITERS = 20
TEXT = "A line of ordinary length, about what people write to one another in a room. " * 2


def measure(quick: bool) -> Iterator[Result]:
    seconds = 2 if quick else 8
    with tempfile.TemporaryDirectory() as folder:
        with Server(Path(folder, "busy")) as server:
            yield from asyncio.run(_fan_out(server, seconds))
            yield from _one_follower(server, seconds)
            yield from _streaming(server, seconds)
            yield from asyncio.run(_durable_posts(server, seconds))
            yield _posts_from_channels(server, seconds)
        yield _joining(Path(folder, "long"), 50_000 if quick else 1_000_000)


def _cpu_seconds(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


def _session(token: str) -> aiohttp.ClientSession:
    """A light client, so that the load is limited by the server and not by what generates it."""
    headers = {"Authorization": f"Bearer {token}"}
    return aiohttp.ClientSession(
        headers=headers, connector=aiohttp.TCPConnector(limit=0), raise_for_status=True
    )


async def _post(session: aiohttp.ClientSession, url: str, name: str, text: str) -> None:
    async with session.post(url, json={"agent_name": name, "content": text, "id": new_id()}) as answer:
        await answer.read()


async def _fan_out(server: Server, seconds: int) -> list[Result]:
    url, posts, pid = server.room_url("crowd"), seconds * POSTS_A_SECOND, server.process.pid
    delays: list[float] = []

    async def follow(stream: aiohttp.ClientResponse) -> None:
        received = 0
        while received < posts:
            for stamped in (await stream.content.readuntil(b"\n\n")).split(b"sent@")[1:]:
                delays.append(time.perf_counter() - float(stamped.partition(b" ")[0]))
                received += 1

    async with _session(server.token("Ana")) as session:
        await _post(session, url, "Ana", TEXT)
        empty = psutil.Process(pid).memory_info().rss
        streams = [await session.get(f"{url}/events") for _ in range(FOLLOWERS)]
        following = asyncio.gather(*map(follow, streams))
        cpu, start = _cpu_seconds(pid), time.perf_counter()
        for number in range(posts):
            await asyncio.sleep(start + number / POSTS_A_SECOND - time.perf_counter())
            await _post(session, url, "Ana", f"sent@{time.perf_counter()} {TEXT}")
        await asyncio.wait_for(following, 60)
        cpu, full = _cpu_seconds(pid) - cpu, psutil.Process(pid).memory_info().rss
    work = f"{FOLLOWERS} followers, {POSTS_A_SECOND} posts a second"
    return [
        Result(f"{work}: post to delivery, p95", p95(delays) * 1000, "ms", goal="at most", target=100),
        Result(f"{work}: server memory", full / 1e6, "MB", goal="at most", target=150),
        Result("Server CPU for each delivery", cpu / len(delays) * 1e6, "µs"),
        Result("Server memory for each stream", (full - empty) / FOLLOWERS / 1e3, "KB"),
    ]


def _one_follower(server: Server, seconds: int) -> Iterator[Result]:
    ana, bo = server.join("Ana", "pair"), server.join("Bo", "pair")
    delays = []
    with closing(bo.follow()) as pages:
        for _ in range(seconds * 5):
            start = time.perf_counter()
            ana.post("Ana", TEXT)
            next(pages)
            delays.append(time.perf_counter() - start)
            time.sleep(0.05)
        yield Result("HttpChannel to HttpChannel, p95", p95(delays) * 1000, "ms", goal="at most", target=100)
        before = time.process_time(), _cpu_seconds(server.process.pid)
        time.sleep(seconds)
        client, served = time.process_time() - before[0], _cpu_seconds(server.process.pid) - before[1]
    yield Result(
        "Idle CPU of a following HttpChannel", client / seconds * 100, "%", goal="at most", target=0.5
    )
    yield Result("Idle CPU of the server", served / seconds * 100, "%")


def _streaming(server: Server, seconds: int) -> Iterator[Result]:
    """Ten agents at once, each at 15 updates a second, with somebody watching."""
    live, updates, agents = server.join("Ana", "run").live, seconds * 15, 10

    def reply(agent: int) -> None:
        live.put(Signal(str(agent), "reply", "Ana", f"Agent {agent}"), 10)
        for number in range(updates):
            time.sleep(1 / 15)
            assert live.extend(str(agent), number * 20, TEXT[:20], 10)

    unwatch = server.join("Bo", "run").watch(lambda: None)
    cpu = _cpu_seconds(server.process.pid)
    with ThreadPoolExecutor(agents) as pool:
        list(pool.map(reply, range(agents)))
    cpu = _cpu_seconds(server.process.pid) - cpu
    unwatch()
    yield Result("Server CPU for each live update", cpu / (agents * updates) * 1e6, "µs")


async def _durable_posts(server: Server, seconds: int) -> list[Result]:
    url = server.room_url("flood")
    tokens = {name: server.token(name) for name in (f"Writer {number}" for number in range(WRITERS))}

    async def write(name: str) -> int:
        count = 0
        async with _session(tokens[name]) as session:
            while time.perf_counter() < start + seconds:
                await _post(session, url, name, TEXT)
                count += 1
        return count

    cpu, start = _cpu_seconds(server.process.pid), time.perf_counter()
    posts = sum(await asyncio.gather(*map(write, tokens)))
    elapsed, cpu = time.perf_counter() - start, _cpu_seconds(server.process.pid) - cpu
    assert len(server.open().channel("flood").messages()) == posts
    return [
        Result(
            f"Durable posts from {WRITERS} writers", posts / elapsed, "a second", goal="at least", target=2000
        ),
        Result("Server CPU for each post", cpu / posts * 1e6, "µs"),
    ]


def _posts_from_channels(server: Server, seconds: int) -> Result:
    channels = [server.join(f"Writer {number}", "threads") for number in range(WRITERS)]

    def write(number: int) -> int:
        count = 0
        while time.perf_counter() < start + seconds / 2:
            channels[number].append(Message(f"Writer {number}", TEXT))
            count += 1
        return count

    start = time.perf_counter()
    with ThreadPoolExecutor(WRITERS) as pool:
        posts = sum(pool.map(write, range(WRITERS)))
    rate = posts / (time.perf_counter() - start)
    return Result(f"Durable posts from {WRITERS} HttpChannel threads of one process", rate, "a second")


def _joining(folder: Path, size: int) -> Result:
    folder.mkdir()
    sqlite_room(folder / "served.db", size, "long")
    sqlite_room(folder / "served.db", 1000, "short")
    times: dict[str, list[float]] = {"long": [], "short": []}
    with Server(folder) as server:
        token = server.token("Bo")
        for _ in range(31):
            for room, taken in times.items():
                taken.append(_join_ms(server.url, token, room))
    long, short = map(statistics.median, times.values())
    return Result(
        f"Join a room of {size:,} messages", long, "ms", short, "1,000 messages", "within times", 1.2
    )


def _join_ms(url: str, token: str, room: str) -> float:
    """From nothing to the list of rooms, the newest page and a stream that has caught up."""
    start, streaming = time.perf_counter(), threading.Event()
    with open_store(url, token=token) as store:
        store.rooms()
        assert len(store.channel(room).page().messages) == 100
        store.channel(room).watch(streaming.set)
        streaming.wait()
        return (time.perf_counter() - start) * 1000
