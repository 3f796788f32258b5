"""A pattern from another package, found through an entry point."""

import json
import os
import subprocess
import sys

import pytest

from swarms_room import InputError, all_patterns, register_pattern
from tests.library.cast import said
from tests.support.commands import COMMAND

MODULE = '''
from swarms_room import Option, pattern

@pattern(least_agents=2, options=(Option("laps", "Laps", 1, least=1),))
async def relay(run, agents, task, laps):
    """Last to first."""
    await run.say_task(task)
    for agent in agents[::-1] * laps:
        await run.say(await run.ask(agent))

async def bare(run, agents, task):
    await run.say(await run.ask(agents[0], task))
'''

ENTRIES = """
[swarms_room.patterns]
relay = harbour:relay
solo = harbour:bare
broken = no_such_module:pattern
module = harbour
Broadcast = harbour:bare
"""

CONFIG = """
model_name = "gpt-5.4"
agents = [{agent_name = "A", system_prompt = "You are A."}, {agent_name = "B", system_prompt = "You are B."}]
"""

PROGRAM = """
import json
from swarms_room import Agent, SwarmRouter, all_patterns
cast = [Agent(name, system_prompt=f"You are {name}.") for name in "AB"]
rows = SwarmRouter(cast, swarm_type="relay").run("Go.") + SwarmRouter(cast, swarm_type="solo").run("Go.")
print(json.dumps([[found.name for found in all_patterns()[17:]], rows]))
"""


@pytest.fixture
def with_package(tmp_path, fake_model):
    """Runs a command with the package on its path, laid out as pip installs one."""
    info = tmp_path / "site" / "harbour-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: harbour\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRIES)
    (info.parent / "harbour.py").write_text(MODULE)
    env = {**os.environ, "PYTHONPATH": str(info.parent)}

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_it_runs_from_python_and_unusable_entries_are_left_out_with_a_warning(with_package):
    done = with_package(sys.executable, "-c", PROGRAM)
    names, rows = json.loads(done.stdout)
    assert names == ["relay", "solo"]
    assert said(rows) == ["User: Go.", "B: B says 1", "A: A says 1", "A: A says 2"]
    assert [line.split()[2] for line in done.stderr.splitlines()] == ["broken", "module", "Broadcast"]


def test_it_runs_from_the_command_line_with_its_option(with_package, tmp_path):
    (tmp_path / "config.toml").write_text(CONFIG)
    arguments = "run relay chat.db --agents A,B --task Go. --laps 2 --as Ana --config config.toml --json"
    events = map(json.loads, with_package(*COMMAND, *arguments.split()).stdout.splitlines())
    assert [event["agent_name"] for event in events if event["type"] == "posted"] == ["Ana", *"BABA"]


async def group_chat(run, agents, task):
    pass


@pytest.mark.parametrize(("routine", "cause"), [(group_chat, "GroupChat"), (print, "async")])
def test_what_cannot_be_registered_is_refused(routine, cause):
    before = all_patterns()
    with pytest.raises(InputError, match=cause):
        register_pattern(routine)
    assert all_patterns() == before
