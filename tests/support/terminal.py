"""The installed command in a real terminal, by way of tmux."""

import os
import shlex
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from tests.support.services import require


class Terminal:
    """`screen` is what shows; `keys` takes tmux's key names, and `type` plain text."""

    def __init__(self, *arguments, size=(120, 40), cwd=None, env=None, program=None):
        self.socket = f"swarms-tui-test-{os.urandom(6).hex()}"
        command = shlex.join([*(program or [sys.executable, "-m", "swarms_tui"]), *map(str, arguments)])
        start = ["new-session", "-d", "-x", str(size[0]), "-y", str(size[1])]
        script = f'{command}; echo "[exit $?]"; exec sleep 600'
        subprocess.run(
            ["tmux", "-u", "-f", os.devnull, "-L", self.socket, *start, "sh", "-c", script],
            check=True,
            cwd=cwd,
            env={**os.environ, "COLORTERM": "truecolor", **(env or {})},
        )

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-L", self.socket, *arguments]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout

    @property
    def screen(self):
        return self.tmux("capture-pane", "-p", "-J")

    @property
    def process(self):
        return psutil.Process(int(self.tmux("display-message", "-p", "#{pane_pid}"))).children()[0]

    def keys(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def sees(self, *texts, seconds=90):
        """The deadline is no measure of speed."""
        deadline = time.monotonic() + seconds
        while True:
            screen = self.screen
            if all(text in screen for text in texts):
                return screen
            assert time.monotonic() < deadline, f"{texts} did not show:\n{screen}"
            time.sleep(0.05)

    def close(self):
        subprocess.run(["tmux", "-L", self.socket, "kill-server"], capture_output=True, check=False)


@pytest.fixture
def terminal(tmp_path):
    """Opens the app in a terminal. Each `person` has a home of their own, with `config` in it."""
    require(shutil.which("tmux"), "tmux")
    opened = []

    def open_terminal(*arguments, person="Ana", config=None, env=None, **settings):
        home = tmp_path / person
        home.mkdir(exist_ok=True)
        if config is not None:
            (home / "config.toml").write_text(config, encoding="utf-8")
        env = {"SWARMS_TUI_HOME": str(home), **(env or {})}
        opened.append(Terminal(*arguments, "--as", person, cwd=tmp_path, env=env, **settings))
        return opened[-1]

    yield open_terminal
    for each in opened:
        each.close()
