"""Running `swarms-tui` commands, in this process or in one of their own."""

import json
import subprocess
import sys
from contextlib import contextmanager

from click.testing import CliRunner

from swarms_tui.cli import main

COMMAND = [sys.executable, "-m", "swarms_tui"]


def cli(*arguments, stdin=None, code=0):
    """Run a command here, and check its exit code."""
    result = CliRunner().invoke(main, list(map(str, arguments)), stdin, None, False, prog_name="swarms-tui")
    assert result.exit_code == code, result.output
    return result


def cli_json(*arguments, **settings):
    return [json.loads(line) for line in cli(*arguments, "--json", **settings).stdout.splitlines()]


def refusal(*arguments, code, stdin=None):
    """The one line that a failing command prints."""
    result = cli(*arguments, stdin=stdin, code=code)
    assert result.stdout == ""
    [line] = result.stderr.splitlines()
    return line


@contextmanager
def started(*arguments, **settings):
    """A command in a process of its own, which is gone afterwards."""
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **settings}
    with subprocess.Popen([*COMMAND, *map(str, arguments)], **settings) as process:
        try:
            yield process
        finally:
            process.kill()
