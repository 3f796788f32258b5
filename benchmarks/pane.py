"""A program in tmux at 120x40. Control mode reports what it draws as it comes, so nothing is polled."""

import itertools
import os
import queue
import shlex
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

_LONGEST_TEXT = 200


class Pane:
    """Times are from `time.perf_counter`. The program gets `home` and `env`, and none of our own settings."""

    def __init__(self, command: Sequence[object], home: Path, env: Mapping[str, str] | None = None) -> None:
        home.mkdir(exist_ok=True)
        self._drawn: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        self._unused_letters = map(chr, itertools.count(0x100))
        self._tmux = ["tmux", "-u", "-f", os.devnull, "-L", f"swarms-tui-bench-{os.urandom(6).hex()}"]
        self._plain = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "COLORTERM": "truecolor",
        }
        script = f"echo waiting; read line; exec {shlex.join(map(str, command))}"
        self._client = subprocess.Popen(
            [*self._tmux, "-C", "new-session", "-x", "120", "-y", "40", "sh", "-c", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=home,
            env={**self._plain, **(env or {})},
        )
        threading.Thread(target=self._read, daemon=True).start()
        self.shows("waiting")
        self.process = psutil.Process(int(self._ask("display-message", "-p", "#{pane_pid}")))
        self._ask("set-option", "remain-on-exit", "on")
        self.started = self.keys("Enter")

    def keys(self, *keys: str) -> float:
        """Forget what has been drawn, send keys by tmux's names, and return the time."""
        assert self._client.stdin
        self.forget()
        sent = time.perf_counter()
        self._client.stdin.write(f"send-keys {shlex.join(keys)}\n".encode())
        self._client.stdin.flush()
        return sent

    def type(self, text: str) -> float:
        return self.keys("-l", text)

    def forget(self) -> None:
        while not self._drawn.empty():
            self._drawn.get()

    def shows(self, word: str, seconds: float = 60) -> float:
        """When `word` was next drawn. It has to be in one style and on one line."""
        if when := self._drawn_within(word, seconds):
            return when
        raise TimeoutError(f"{word!r} did not show in {seconds} s:\n{self.screen}")

    def ms_until(self, word: str, *keys: str, seconds: float = 60) -> float:
        sent = self.keys(*keys)
        return (self.shows(word, seconds) - sent) * 1000

    def echo_ms(self) -> float:
        """Type a letter that is nowhere on the screen, and wait for it."""
        letter = next(self._unused_letters)
        return self.ms_until(letter, "-l", letter)

    def ms_to_ready(self, word: str, seconds: float = 60) -> float:
        """From launch until `word` has shown and a key typed after that has too."""
        self.shows(word, seconds)
        letter, pause = next(self._unused_letters), 0.03
        while pause < seconds:  # An app may drop the keys that come before it has a focus.
            self.type(letter)
            if when := self._drawn_within(letter, pause):
                return (when - self.started) * 1000
            pause *= 1.2
        raise TimeoutError(f"No key was echoed:\n{self.screen}")

    @property
    def screen(self) -> str:
        return self._ask("capture-pane", "-p")

    @property
    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6

    def cpu_seconds(self) -> tuple[float, float]:
        """The program's own, and its living children's."""
        own, *children = (sum(each.cpu_times()[:2]) for each in (self.process, *self.process.children(True)))
        return own, sum(children)

    def settle(self, seconds: float = 30) -> None:
        """Wait until the program is nearly idle, or the time is up."""
        for _ in range(int(seconds * 2)):
            before = sum(self.cpu_seconds())
            time.sleep(0.5)
            if sum(self.cpu_seconds()) - before < 0.08:
                return

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(psutil.NoSuchProcess):
            for process in (*self.process.children(True), self.process):
                process.kill()
        self._ask("kill-server")
        self._client.wait()

    def _drawn_within(self, word: str, seconds: float) -> float | None:
        deadline, recent = time.perf_counter() + seconds, b""
        with suppress(queue.Empty):
            while (left := deadline - time.perf_counter()) > 0:
                when, output = self._drawn.get(timeout=left)
                recent = recent[-_LONGEST_TEXT:] + output
                if word.encode() in recent:
                    return when
        return None

    def _ask(self, *arguments: str) -> str:
        return subprocess.check_output([*self._tmux, *arguments], encoding="utf-8", env=self._plain)

    def _read(self) -> None:
        assert self._client.stdout
        for line in self._client.stdout:
            if line.startswith(b"%output "):
                self._drawn.put((time.perf_counter(), line.split(b" ", 2)[2].removesuffix(b"\n")))
