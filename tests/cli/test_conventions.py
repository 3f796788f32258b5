import json
import os
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest

from swarms_room import Message, open_store
from swarms_room.channels import registry
from swarms_tui.cli.commands import COMMANDS
from swarms_tui.cli.exits import Failure, reporting_errors
from tests.support.commands import COMMAND, cli, refusal, started

WATCHED_RUN = """
import json, sys
connections = []
sys.addaudithook(lambda event, _: event.startswith("socket.") and connections.append(event))
from swarms_tui.cli import main
main(sys.argv[1:], standalone_mode=False)
print(json.dumps([connections, list(sys.modules)]))
"""


@pytest.mark.parametrize("command", ["--help", "post chat.db hello", "tail chat.db", "rooms chat.db"])
def test_quick_commands_load_nothing_heavy_and_connect_to_nothing(command, home):
    home.mkdir()
    (home / "config.toml").write_text('name = "Ana"')
    cli("post", "chat.db", "first")
    output = subprocess.check_output([sys.executable, "-c", WATCHED_RUN, *command.split()], text=True)
    connections, modules = json.loads(output.splitlines()[-1])
    assert connections == []
    assert not {"textual", "litellm", "pydantic", "rich", "httpx", "aiohttp", "asyncio"} & set(modules)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_is_listed_and_its_help_has_an_example(name):
    assert f"  {name}  " in cli("--help").stdout
    assert f"swarms-tui {name}" in cli(name, "-h").stdout.partition("Example")[2]


def test_the_version_is_printed():
    assert cli("--version").stdout == f"swarms-tui {version('swarms-tui')}\n"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("psot chat.db hi", "Did you mean 'post'?"),
        ("tial chat.db -f", "Did you mean 'tail'?"),
        ("serv --port 1", "Did you mean 'serve'?"),
        ("--as Ana post chat.db hi", "Put the command first"),
        ("notes", "write notes.db for a new database"),
        ("chat.db", "The app needs a terminal."),
        ("demo", "The app needs a terminal."),
        ("--them dark", "--theme"),
        ("post chat.db", "Missing argument 'TEXT'. See `swarms-tui post --help`."),
        ("tail chat.db -n -1", "-1 is not in the range"),
        ("rooms sqllite:///chat.db", "Did you mean 'sqlite'?"),
        ("rooms http://host:port", "bad host or port"),
        ("wait chat.db --timeout nan", "not a number"),
    ],
)
def test_a_slip_gets_one_line_and_makes_nothing(command, expected, folder, home):
    assert expected in refusal(*command.split(), code=2)
    assert list(folder.iterdir()) == []
    assert not home.exists()


def test_an_error_cannot_steer_the_terminal():
    assert refusal("rooms", "a\x1b[2J\nb.db", code=3).isprintable()


def test_a_missing_extra_names_the_command_that_installs_it(monkeypatch):
    for module in [name for name in sys.modules if name.startswith("swarms_room.channels.postgres")]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.setattr(registry, "_registered", {})
    assert 'pip install ".[postgres]"' in refusal("rooms", "postgresql:///rooms", code=1)
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(Failure, match=r"pip install .*\[mcp\]"), reporting_errors():
        import mcp  # noqa: F401


def test_a_closed_pipe_ends_a_command_quietly():
    with open_store("chat.db") as store:
        store.channel("default").append_many([Message("Ana", "word " * 200)] * 1000)
    with started("export", "chat.db") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, "")


def test_a_full_disk_is_one_line():
    cli("post", "chat.db", "hello")
    with open("/dev/full", "w") as full, started("tail", "chat.db", stdout=full) as process:  # noqa: PTH123
        assert (process.wait(), process.stderr.read()) == (1, "swarms-tui: No space left on device.\n")


def test_ctrl_c_ends_a_command_quietly():
    cli("post", "chat.db", "hello")
    with started("tail", "chat.db", "-f") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, "")


def test_a_pipe_gets_utf_8_in_any_locale():
    cli("post", "chat.db", "héllo 世界")
    output = subprocess.check_output(
        [*COMMAND, "export", "chat.db"], env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert "héllo 世界" in output.decode()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ta", "plain,tail"), ("tail x --fo", "plain,--follow"), ("x.db --th", "plain,--theme")],
)
def test_a_shell_can_complete_commands_and_options(typed, offered, monkeypatch):
    monkeypatch.setenv("_SWARMS_TUI_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"swarms-tui {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert cli().stdout.split() == [offered]
