"""The processes that share the rooms."""

import contextlib
import json
import os
import subprocess
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.harness import peer_python
from tests.support.commands import COMMAND
from tests.support.services import eventually
from tests.support.terminal import Terminal

_UNAVAILABLE, _TIMED_OUT = 5, 124

_SWARMS_POSTER = """
import json, sys
from swarms import HttpChannel, SqliteChannel
database, url, token = sys.argv[1:]
channels = {
    "sqlite": SqliteChannel(database, name="soak"),
    "http": HttpChannel(url, headers={"Authorization": f"Bearer {token}"}),
}
print("answer", "ready", flush=True)
for line in sys.stdin:
    room, text = json.loads(line)
    try:
        channels[room].post("Analyst", text)
        print("answer", "stored", flush=True)
    except Exception:
        print("answer", "failed", flush=True)
"""


@dataclass
class Seat:
    """How one member reaches one room, and the folder that is its home."""

    room: str
    uri: str
    name: str
    home: Path
    token: str = ""
    agents: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.home.mkdir(parents=True)
        agents = "".join(f'[[agents]]\nagent_name = "{name}"\n' for name in self.agents)
        limits = "[limits]\nhourly_calls = false\nhourly_tokens = false\nhourly_cost = false\n"
        (self.home / "config.toml").write_text(f'name = "{self.name}"\n{limits}{agents}')

    @property
    def env(self) -> dict[str, str]:
        return {"SWARMS_TUI_HOME": str(self.home), "SWARMS_TUI_TOKEN": self.token}

    def run(self, command: str, *options: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [*COMMAND, command, self.uri, *options], env=os.environ | self.env, capture_output=True, text=True
        )
        with (self.home / "errors.log").open("a") as log:
            log.write(done.stderr)
        return done


@dataclass
class App:
    seat: Seat
    terminal: Terminal = field(init=False)
    process: psutil.Process = field(init=False)
    quit_cleanly: bool = False

    def start(self) -> None:
        self.terminal = Terminal(self.seat.uri, env=self.seat.env)
        self.terminal.sees("you are")
        self.process = self.terminal.process
        time.sleep(1)
        self.terminal.keys("C-u")  # A kill may have left a draft of a text that was posted after all.

    def post(self, text: str) -> None:
        self.terminal.keys(text, "Enter")

    def run_pattern(self, task: str) -> None:
        self.terminal.keys(task, "F2")
        self.terminal.sees("model calls")
        self.terminal.keys("Enter")
        eventually(lambda: "model calls" not in self.terminal.screen)

    def kill(self) -> None:
        self.process.kill()
        self.terminal.close()

    def stop(self) -> None:
        self.terminal.keys("C-q")
        with contextlib.suppress(AssertionError):
            self.terminal.sees("[exit", seconds=30)
        screen = self.terminal.screen
        self.quit_cleanly = "[exit 0]" in screen
        (self.seat.home / "screen.log").write_text(screen)
        self.terminal.close()


class Command:
    """One that runs until it is ended: `host` or `tail -f`."""

    def __init__(self, seat: Seat, command: str, *options: str) -> None:
        self.seat = seat
        self.output = seat.home / f"{command}.out"
        self._command = [*COMMAND, command, seat.uri, *options]

    def start(self) -> None:
        with self.output.open("a") as out, (self.seat.home / "errors.log").open("a") as log:
            self.process = psutil.Popen(self._command, stdout=out, stderr=log, env=os.environ | self.seat.env)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        with contextlib.suppress(psutil.Error):
            self.process.terminate()
            self.process.wait(30)


class WaitLoop(threading.Thread):
    """The manual's loop over `wait --mention Bot`."""

    def __init__(self, seat: Seat) -> None:
        super().__init__(daemon=True)
        self.seat = seat
        self.heard: list[str] = []
        self.ending = threading.Event()

    def run(self) -> None:
        cursor = "0"
        while not self.ending.is_set():
            done = self.seat.run("wait", "--after", cursor, "--mention", "Bot", "--timeout", "10", "--json")
            if done.returncode == 0:
                message = json.loads(done.stdout)
                cursor = message["cursor"]
                self.heard.append(message["content"])
            elif done.returncode == _UNAVAILABLE:
                self.ending.wait(1)
            elif done.returncode != _TIMED_OUT:
                return


class Swarms:
    """A program on the real `swarms`."""

    def __init__(self, folder: Path, database: Path, url: str, admin_token: str) -> None:
        self.process = psutil.Popen(
            [peer_python("swarms"), "-c", _SWARMS_POSTER, database, url, admin_token],
            cwd=folder,
            env=os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self._answer()

    def post(self, room: str, text: str) -> bool:
        print(json.dumps([room, text]), file=self.process.stdin, flush=True)
        return self._answer() == "stored"

    def stop(self) -> None:
        self.process.communicate()

    def _answer(self) -> str:
        return next(line.split()[1] for line in self.process.stdout if line.startswith("answer "))
