"""Agents' turns beside swarms on the same fake model: side by side, on large rooms, and over long runs."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from swarms_room import Caps
from tests.support.fake_model import FakeModel, Reply

from .harness import Result, median_ms, peer_python
from .instant_model import instant_model
from .rooms import sqlite_room

TIMINGS = Path(__file__).with_name("turn_timings.py")
FILLS_THE_WINDOW = 8_000
"""Messages of `sqlite_room` that just fill gpt-5.4's window of about a million tokens."""
TURNS_TO_INDEX = 10
"""The first turns in a room that another program wrote each index 10,000 of its rows."""


def measure(quick: bool) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name, instant_model() as env:
        bench = Bench(Path(name), env)
        yield from importing(bench, repeats=2 if quick else 7)
        yield from side_by_side(bench)
        yield from overhead(bench, rounds=2 if quick else 21)
        yield from large_room(bench, 10_000 if quick else 100_000)
        yield from long_run(bench, 400 if quick else 2_000)


class Bench:
    """Runs each side in a process of its own, in a scratch folder, as swarms writes logs where it is."""

    def __init__(self, folder: Path, env: dict[str, str]) -> None:
        self.folder = folder
        self.env = {**os.environ, **env, "PYTHONDONTWRITEBYTECODE": ""}

    def python(self, package: str, *arguments: object) -> str:
        program = sys.executable if package == "swarms_room" else peer_python(package)
        command = list(map(str, (program, *arguments)))
        return subprocess.check_output(command, cwd=self.folder, env=self.env, text=True)

    def timed(self, package: str, *job: object) -> Any:
        self.python(package, TIMINGS, package, *job)
        return json.loads((self.folder / "figures.json").read_text())


def importing(bench: Bench, repeats: int) -> Iterator[Result]:
    def import_ms(package: str) -> float:
        code = f"from {package} import Agent, SqliteChannel"
        return median_ms(lambda: bench.python(package, "-c", code), repeats)

    ours, theirs = import_ms("swarms_room"), import_ms("swarms")
    yield Result("Import Agent and SqliteChannel", ours, "ms", theirs, "swarms", "times faster", 2)


def side_by_side(bench: Bench) -> Iterator[Result]:
    with FakeModel() as model:
        model.reply = lambda _: Reply(0.3, "Done.")
        slow = Bench(bench.folder, {**bench.env, **model.env})
        ours, theirs = slow.timed("swarms_room", "grid", 9), slow.timed("swarms", "grid", 9)
        yield Result("A 3x3 grid, 300 ms a call", ours, "ms", theirs, "swarms", "times faster", 5)
        yield Result("A 10x10 grid, 300 ms a call", slow.timed("swarms_room", "grid", 100), "ms")
        peak, limit = model.peak_concurrency, Caps().concurrency
        yield Result("Its calls under way at once", peak, "calls", goal="at most", target=limit)


def overhead(bench: Bench, rounds: int) -> Iterator[Result]:
    ours, over = bench.timed("swarms_room", "pair", rounds)
    theirs, _ = bench.timed("swarms", "pair", min(rounds, 3))
    yield Result("A turn of a 50-turn one_to_one", ours, "ms", theirs, "swarms")
    yield Result("That turn, over a bare litellm call", over, "ms", goal="at most", target=1)


def large_room(bench: Bench, count: int) -> Iterator[Result]:
    large = sqlite_room(bench.folder / "large.db", count)
    full = sqlite_room(bench.folder / "full.db", FILLS_THE_WINDOW)
    theirs = statistics.median(bench.timed("swarms", "rooms", 3, large)[0])
    on_large, on_full = bench.timed("swarms_room", "rooms", TURNS_TO_INDEX + 15, large, full)
    first = statistics.median(on_large[:TURNS_TO_INDEX])
    later, later_on_full = (statistics.median(times[TURNS_TO_INDEX:]) for times in (on_large, on_full))
    work = f"A turn on a SQLite room of {count:,} messages"
    yield Result(f"{work}, the first {TURNS_TO_INDEX}", first, "ms", theirs, "swarms", "times faster", 10)
    yield Result(f"{work}, later", later, "ms", theirs, "swarms", "times faster", 10)
    yield Result(
        f"{work}, later", later, "ms", later_on_full, "a room that fills the window", "within times", 1
    )


def long_run(bench: Bench, turns: int) -> Iterator[Result]:
    (early_ms, early_mb), (late_ms, late_mb) = bench.timed("swarms_room", "long_run", turns, "long.db")
    yield Result(
        f"Processor time of a turn at the end of {turns:,}",
        late_ms,
        "ms",
        early_ms,
        "early on",
        "within times",
        1.1,
    )
    yield Result(
        f"Memory at the end of {turns:,} turns", late_mb, "MB", early_mb, "early on", "within times", 1.1
    )
