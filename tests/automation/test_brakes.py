"""What keeps a host from spending without end, and from using tools that nobody allowed."""

import asyncio
import sys
import time

import pytest

from swarms_room import DEFAULT_CAPS, Caps, Crew, Host, open_store
from swarms_tui.agents import caps
from swarms_tui.config import load_config
from tests.automation.coder import joined
from tests.automation.hosts import AGENTS, soon
from tests.automation.media import on
from tests.support.commands import cli
from tests.support.fake_model import Reply, speaker, text_of
from tests.support.members import Puppet, crew, until
from tests.support.services import ROOT


def thanks(body):
    return "@B thanks" if speaker(body) == "A" else "@A thanks"


def replies(place):
    return len(place.texts_of("A") + place.texts_of("B"))


@on("sqlite", "file", "http", "postgres")
def test_agents_in_separate_processes_stop_at_the_hop_limit(place, host, fake_model):
    fake_model.reply = thanks
    # A transcript allows one host, but its hop counts still have to go through this machine's notes.
    hosts = [host("A"), host("B")] if place.channel.live.shared else [host("A,B")]
    for round_number in (1, 2):
        place.say("@A begin")
        soon(lambda: all(each.log.count("Paused") == round_number for each in hosts))  # noqa: B023
        assert replies(place) == 5 * round_number
    for each in hosts:
        each.stop()
    assert replies(place) == len(fake_model.requests) == 10


@on("sqlite", "file")
async def test_a_coding_agent_and_a_hosted_one_share_the_hop_limit(place, host, fake_model):
    fake_model.reply = lambda body: "@Coder thanks"
    running = host()
    async with joined(place.uri) as coder:
        place.say("@Coder begin")
        for _ in range(3):
            assert await coder.mention(timeout=120)
            await coder("post", text="@A thanks")
        await until(lambda: "Paused" in running.log)
    running.stop()
    assert len(fake_model.requests) == 2


def test_hourly_caps_are_on_by_default_and_outlast_a_restart(place, host, fake_model):
    fake_model.reply = lambda body: Reply("Long.", usage=(1_600_000, 1))
    first = host()
    assert "Hourly caps: 300 calls, 3,000,000 tokens, $10." in first.log
    for number in (1, 2):
        place.say("@A question")
        soon(lambda: replies(place) == number)  # noqa: B023
    first.stop()
    second = host()
    place.say("@A question")
    assert "hourly cap of 3,000,000 tokens" in soon(lambda: place.texts_of("swarms-tui"))[0]
    second.stop()
    assert len(fake_model.requests) == 2


def test_a_burst_of_mentions_cannot_pass_the_cap_on_calls(place, host, fake_model):
    running = host("A,B", "--hourly-calls", 3)
    for _ in range(6):
        place.say("@all question")
    soon(lambda: place.texts_of("swarms-tui") and replies(place) == 3)
    running.stop()
    assert (len(fake_model.requests), len(place.texts_of("swarms-tui"))) == (3, 1)


def test_the_cap_on_cost_holds(place, host, fake_model):
    fake_model.script(Reply("Dear.", usage=(100_000, 1000)))
    host("A", "--hourly-cost", 0.01)
    place.say("@A one")
    soon(lambda: replies(place))
    place.say("@A two")
    assert "hourly cap of $0.01" in soon(lambda: place.texts_of("swarms-tui"))[0]


async def test_a_mention_that_met_the_cap_is_answered_in_the_next_hour(place, monkeypatch):
    async def host_until(check):
        with open_store(place.store_uri) as store:
            agents = crew(Puppet(lambda request: "Done."), "A")
            async with Host(store, "team", "Olga", lambda news: None, agents, hourly=Caps(calls=1)) as host:
                serving = asyncio.create_task(host.serve())
                await until(check)
                host.stop()
                await serving

    await host_until(lambda: [place.say("@A one"), place.say("@A two")])
    await host_until(lambda: place.texts_of("swarms-tui") and replies(place) == 1)
    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 3700)
    await host_until(lambda: replies(place) == 2)


def test_the_library_and_the_config_have_the_same_caps():
    assert caps(load_config()) == Crew().caps == DEFAULT_CAPS
    assert f"stops at {DEFAULT_CAPS.calls} model calls" in (ROOT / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["host", "run"])
def test_only_allowed_tools_run(command, place, host, fake_model, write_config):
    server = ROOT / "tests/library/adding_server.py"
    write_config(
        AGENTS + 'mcp_servers = ["adding"]\nallowed_tools = ["add"]\n'
        f"[mcp_servers.adding]\ncommand = '{sys.executable}'\nargs = ['{server}']\n"
    )
    fake_model.script(Reply(tool_calls=[("fail", {}), ("add", {"a": 2, "b": 3})]), "It is 5.")
    if command == "run":
        log = cli("run", "SequentialWorkflow", place.uri, "--agents", "B", "--task", "Add").stderr
    else:
        running = host("B")
        place.say("@B add")
        soon(lambda: replies(place))
        log = running.log
    refused, added = [text_of(turn) for turn in fake_model.requests[1]["messages"] if turn["role"] == "tool"]
    assert added == "5"
    assert "out of paper" not in refused
    assert "Refused: fail is not in B's allowed_tools." in log
    assert [row["content"] for row in place.channel.messages()[1:]] == ["It is 5."]
