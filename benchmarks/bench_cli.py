"""The commands, each as a whole process: start-up, big rooms, and how soon `wait` wakes."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from swarms_room import Message, SqliteChannel, new_id

from .harness import Result, p95, peer_python
from .rooms import sqlite_room

COMMAND = [sys.executable, "-m", "swarms_tui"]

# The process reports its own peak: the figure that its parent can ask for includes the parent's.
WITH_PEAK_MEMORY = """
import sys
from swarms_tui.cli import main
main(sys.argv[1:], standalone_mode=False)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0], file=sys.stderr)
"""


class Shell:
    """Runs commands in a scratch folder, with bytecode cached as it is after an install."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.env = os.environ | {
            "SWARMS_TUI_HOME": str(folder / "home"),
            "PYTHONDONTWRITEBYTECODE": "",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }

    def run(self, command: Sequence[str]) -> tuple[float, bytes]:
        """Seconds taken, and stderr."""
        start = time.perf_counter()
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=True,
        )
        return time.perf_counter() - start, done.stderr

    def medians_ms(self, commands: Sequence[Sequence[str]], repeats: int) -> list[float]:
        """The commands take turns, so that a change in the machine's load falls on all alike."""
        rounds = [[self.run(command)[0] * 1000 for command in commands] for _ in range(repeats + 1)]
        return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]

    def seconds_and_megabytes(self, arguments: str) -> tuple[float, float]:
        seconds, errors = self.run([sys.executable, "-c", WITH_PEAK_MEMORY, *arguments.split()])
        return seconds, int(errors.split()[-1]) / 1024


def measure(quick: bool) -> Iterator[Result]:
    large = 20_000 if quick else 1_000_000
    repeats = 3 if quick else 7
    with tempfile.TemporaryDirectory() as scratch:
        shell = Shell(Path(scratch))
        for name, count in (("small", 1000), ("tenth", large // 10), ("large", large)):
            sqlite_room(shell.folder / f"{name}.db", count)
        yield from _start_up(shell, repeats)
        tails = [[*COMMAND, "tail", f"{name}.db", "-n", "20"] for name in ("large", "small")]
        on_large, on_small = shell.medians_ms(tails, repeats)
        yield Result(f"`tail -n 20` of {large:,}", on_large, "ms", on_small, "of 1,000", "within times", 1.2)
        yield _waking(shell, 5 if quick else 20)
        for work, arguments in (("export", "export {0}.db"), ("copy", "copy {0}.db {0}-copy.db")):
            tenth, _ = shell.seconds_and_megabytes(arguments.format("tenth"))
            whole, megabytes = shell.seconds_and_megabytes(arguments.format("large"))
            yield Result(f"`{work}` of {large:,}, peak memory", megabytes, "MB", goal="at most", target=100)
            yield Result(
                f"`{work}` of {large:,}", whole, "s", tenth * 10, "10 x a tenth", "within times", 1.25
            )


def _start_up(shell: Shell, repeats: int) -> Iterator[Result]:
    works = ["post small.db hello", "tail small.db", "rooms small.db", "--help"]
    commands = [[str(peer_python("swarms")), "-c", "import swarms"], *([*COMMAND, *w.split()] for w in works)]
    theirs, *ours = shell.medians_ms(commands, repeats)
    for work, milliseconds in zip(works, ours, strict=True):
        yield Result(f"`{work.split()[0]}`", milliseconds, "ms", theirs, "`import swarms`", "times faster", 2)


def _waking(shell: Shell, repeats: int) -> Result:
    """From the start of a post in this process to the line that `wait` prints in another."""
    delays = []
    for number in range(repeats):
        command = [*COMMAND, "wait", f"small.db#empty{number}", "--json", "--timeout", "60"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with (
            subprocess.Popen(command, cwd=shell.folder, env=shell.env, **pipes) as waiting,
            SqliteChannel(shell.folder / "small.db", f"empty{number}") as room,
        ):
            waiting.stderr.readline()  # It notes that the room is empty just before it blocks.
            time.sleep(0.3 + number * 0.007)
            start = time.perf_counter()
            room.append(Message("Ana", "wake up", new_id()))
            if b"wake up" not in waiting.stdout.readline():
                raise SystemExit("`wait` missed its message.")
            delays.append((time.perf_counter() - start) * 1000)
    return Result("`wait` wakes, p95", p95(delays), "ms", goal="at most", target=100)
