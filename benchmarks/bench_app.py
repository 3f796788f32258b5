"""The terminal app, in tmux. The rows beside other chat apps are in bench_peers.py."""

import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path

from swarms_room import Message, open_store
from tests.support.fake_model import FakeModel
from tests.support.postgres import running_postgres
from tests.support.server import Server

from .bench_transcript import text_of
from .chatting import (
    MENTION,
    TOKENS_PER_SECOND,
    echo_ms_while_eight_stream,
    echoes_for,
    first_text,
    in_turns,
    launch_ms,
    long_reply,
    our_app,
)
from .harness import Result, p95
from .pane import Pane
from .rooms import marker, sample_messages, sqlite_room

SMALL = 1000


def measure(quick: bool) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        folder, count = Path(name), 20_000 if quick else 1_000_000
        large = sqlite_room(folder / "large.db", count)
        yield from launching(folder, large, count, 1 if quick else 7)
        yield from launching_untuned(folder, 1 if quick else 3)
        yield from jumping(folder, large, count)
        yield from switching(folder, 5 if quick else 40)
        yield from idling(folder, 2 if quick else 15)
        yield from talking(folder, 500 if quick else 4000)
        yield from posting(folder, 5 if quick else 40)


def bare_launch_ms(database: Path, word: str) -> float:
    command = [sys.executable, Path(__file__).with_name("bare_app.py"), database]
    with Pane(command, database.with_name("bare")) as pane:
        return pane.ms_to_ready(word)


def launching(folder: Path, large: Path, count: int, repeats: int) -> Iterator[Result]:
    small = sqlite_room(folder / "small.db", SMALL)
    sides = {
        "bare": partial(bare_launch_ms, small, marker(SMALL)),
        "small": partial(launch_ms, small, marker(SMALL)),
        "large": partial(launch_ms, large, marker(count)),
    }
    ms = in_turns(sides, repeats)
    work = "Launch to the newest of {:,} messages, taking keys"
    yield Result(work.format(SMALL), ms["small"], "ms", ms["bare"], "bare Textual", "within times", 1.25)
    yield Result(work.format(count), ms["large"], "ms", ms["small"], "ours at 1,000", "within times", 1.2)
    with our_app(large, folder / "Me") as pane:
        pane.ms_to_ready(marker(count))
        time.sleep(3)  # By now the search index is being built.
        yield Result(f"Memory with {count:,} messages", pane.megabytes, "MB", goal="at most", target=80)


def launching_untuned(folder: Path, repeats: int) -> Iterator[Result]:
    usual = list(sample_messages(SMALL))
    rooms = {
        "usual": usual,
        "long code": [("Ana", text_of("one code block", 8000) + "\n```")] * SMALL,
        "tables": [("Ana", text_of("one table", 2000))] * SMALL,
        "Chinese": [("Ana", text_of("Chinese", 400))] * SMALL,
        "one 300 KB message": [*usual, ("Ana", text_of("Markdown", 300_000).rpartition("##")[0])],
        "50 speakers": [(f"Speaker {n % 50}", text) for n, (_, text) in enumerate(usual)],
    }
    sides = {}
    for number, (name, (*rows, (speaker, last))) in enumerate(rooms.items()):
        path = sqlite_room(folder / f"untuned-{number}.db", 0)
        with closing(sqlite3.connect(path)) as database, database:
            insert = "INSERT INTO messages (channel, agent_name, content) VALUES ('default', ?, ?)"
            database.executemany(insert, [*rows, (speaker, f"{last}\n\n{marker(0)}")])
        sides[name] = partial(launch_ms, path, marker(0))
    ms = in_turns(sides, repeats)
    usual_ms = ms.pop("usual")
    for name, each in ms.items():
        yield Result(f"Launch on a room of {name}", each, "ms", usual_ms, "the usual room")


def jumping(folder: Path, large: Path, count: int) -> Iterator[Result]:
    with our_app(large, folder / "Me") as pane:
        pane.ms_to_ready(marker(count))
        tops = []
        for _ in range(5):
            time.sleep(0.2)
            tops.append(pane.ms_until(marker(1), "C-Home"))
            time.sleep(0.2)
            pane.ms_until(marker(count), "C-End")
    yield Result(f"Jump to the top of {count:,}", statistics.median(tops), "ms", goal="at most", target=100)


def switching(folder: Path, repeats: int) -> Iterator[Result]:
    rooms, count = 1000, 100_000
    database = sqlite_room(folder / "many.db", count, rooms=rooms)
    # The sidebar sorts `room-10` before `room-2`.
    order = sorted(range(1, rooms), key=str)[:repeats]
    with our_app(database, folder / "Me") as pane:
        pane.ms_to_ready(marker(count - rooms + 1))
        times = []
        for number in order:
            time.sleep(0.15)
            times.append(pane.ms_until(marker(count - rooms + 1 + number), "M-Down"))
    yield Result(
        "Switch to another of 1,000 rooms", statistics.median(times), "ms", goal="at most", target=50
    )


def idling(folder: Path, seconds: float) -> Iterator[Result]:
    database = sqlite_room(folder / "fifty.db", SMALL, rooms=50)
    with our_app(database, folder / "Me") as pane:
        pane.shows(marker(SMALL - 49))
        time.sleep(4)  # Past the building of the search index.
        before = sum(pane.cpu_seconds())
        time.sleep(seconds)
        percent = (sum(pane.cpu_seconds()) - before) / seconds * 100
    yield Result("Idle, with 50 rooms listed", percent, "% of a core", goal="at most", target=0.5)


def talking(folder: Path, tokens: int) -> Iterator[Result]:
    database = sqlite_room(folder / "talk.db", SMALL)
    with FakeModel() as model, our_app(database, folder / "Me", model.env) as pane:
        pane.shows(marker(SMALL))
        first_ms = first_text(pane, model, MENTION)
        pane.settle()
        streamed = long_reply(pane, model, MENTION, tokens)
        idle = statistics.median(echoes_for(pane, 2))
        pane.keys("C-u")
        busy = echo_ms_while_eight_stream(pane, model, 4)
    with (
        FakeModel() as model,
        our_app(sqlite_room(folder / "cold.db", SMALL), folder / "Me", model.env) as pane,
    ):
        pane.shows(marker(SMALL))
        pane.keys(f"{MENTION}hello", "Enter")
        first_call = statistics.median(echoes_for(pane, 2))
    yield Result("Key echo, idle", idle, "ms")
    yield Result("Key echo, during the first model call", first_call, "ms", idle, "idle")
    yield Result("Key echo, while eight agents stream", busy, "ms", idle, "idle")
    yield Result("First send to first text, after 5 s of typing", first_ms, "ms")
    work = f"A {tokens:,}-token reply sent in {tokens / TOKENS_PER_SECOND:g} s"
    yield Result(f"{work}: the last token's lag", streamed.lag_seconds, "s", goal="at most", target=0.3)
    yield Result(f"{work}: the app's CPU", streamed.app_cpu, "s")
    yield Result(f"{work}: the helper's CPU", streamed.helper_cpu, "s")


def posting(folder: Path, repeats: int) -> Iterator[Result]:
    def between(medium: str, uri: object, envs: Mapping[str, Mapping[str, str]]) -> Result:
        with (
            our_app(uri, folder / "Kim", envs.get("Kim")) as kim,
            our_app(uri, folder / "Lee", envs.get("Lee")) as lee,
        ):
            kim.shows("2 here")
            times = [post_ms(kim, lee, marker(SMALL + n)) for n in range(1, repeats + 1)]
        work = f"Post to another terminal's screen on {medium}, p95"
        return Result(work, p95(times), "ms", goal="at most", target=100)

    yield between("SQLite", sqlite_room(folder / "shared.db", SMALL), {})
    with Server(folder / "server", sqlite_room(folder / "served.db", SMALL)) as server:
        tokens = {name: {"SWARMS_TUI_TOKEN": server.token(name)} for name in ("Kim", "Lee")}
        yield between("HTTP", server.url, tokens)
    with running_postgres(durable=True) as postgres:
        uri = postgres.new_database()
        with open_store(uri) as store:
            store.channel("default").append_many([Message(*each) for each in sample_messages(SMALL)])
        yield between("Postgres", uri, {})


def post_ms(sender: Pane, reader: Pane, word: str) -> float:
    sender.ms_until(word, "-l", word)
    time.sleep(0.1)
    sent = sender.keys("Enter")
    return (reader.shows(word) - sent) * 1000
