import asyncio
import sys
import threading
from datetime import date
from pathlib import Path
from typing import Annotated

import psutil
import pytest
from pydantic import BaseModel, Field

from swarms_room import (
    BadReply,
    CapReached,
    Caps,
    InputError,
    McpServer,
    QueueChannel,
    ToolsUnavailable,
    ToolUsed,
    circular_swarm,
    get_pattern,
)
from tests.library.cast import Recorder, agent, agents, of_type, said, start, unlisted_model, until
from tests.support.fake_model import Reply

SERVER = str(Path(__file__).with_name("adding_server.py"))


class Trip(BaseModel):
    day: date


def add(a: int, b: Annotated[int, Field(description="The other one.")] = 1) -> int:
    """Add two numbers."""
    return a + b


async def weekday(trip: Trip) -> dict:
    return {"weekday": trip.day.strftime("%A")}


def divide(a: int) -> float:
    return a / 0


def leave() -> None:
    sys.exit(3)


def calling(*calls):
    return Reply(tool_calls=calls)


def results(body):
    return [turn["content"] for turn in body["messages"] if turn["role"] == "tool"]


async def test_functions_are_described_and_called_and_only_the_answer_is_posted(fake_model):
    calls = [("add", {"a": 2, "b": "3"}), ("weekday", {"trip": {"day": "2027-01-04"}})]
    fake_model.script(Reply("Let me see.", tool_calls=calls), "Five, on Monday.")
    channel = QueueChannel()
    running, events = start("circular_swarm", agents("A", tools=[add, weekday]), "Task.", channel)
    await running
    described = fake_model.requests[0]["tools"][0]["function"]
    assert (described["description"], described["parameters"]["required"]) == ("Add two numbers.", ["a"])
    assert described["parameters"]["properties"]["b"]["description"] == "The other one."
    assert results(fake_model.requests[1]) == ["5", '{"weekday":"Monday"}']
    assert said(channel.messages()) == ["User: Task.", "A: Five, on Monday."]
    assert [(used.tool, used.result) for used in of_type(events, ToolUsed)[:2]] == [
        ("add", None),
        ("add", "5"),
    ]
    assert events[-1].total.calls == 2


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (("ad", {}), "Did you mean 'add'?"),
        (("add", {"a": "many"}), "a: Input should be a valid integer"),
        (("add", {"a": 1, "c": 1}), "c: Unexpected keyword argument"),
        (("add", '{"a": '), "one JSON object"),
        (("add", "[1]"), "one JSON object"),
        (("divide", {"a": 1}), "ZeroDivisionError: division by zero"),
        (("leave", ""), "exited with status 3"),
    ],
)
def test_what_goes_wrong_in_a_call_is_reported_to_the_model(fake_model, call, told):
    fake_model.script(calling(call))
    assert agent(tools=[add, divide, leave]).run("Task.") == "A says 1"
    assert told in results(fake_model.requests[1])[0]


def test_a_tool_that_hangs_is_given_up(fake_model):
    released = threading.Event()

    def wait() -> bool:
        return released.wait(60)

    fake_model.script(calling(("wait", {})))
    agent(tools=[wait], tool_timeout=0.05).run("Task.")
    released.set()
    assert results(fake_model.requests[1]) == ["Error: The tool gave no result in 0.05 s."]


def test_a_tool_can_run_another_agent(fake_model):
    def consult(question: str) -> str:
        return agent("B", llm=Recorder("Ask later.")).run(question)

    fake_model.script(calling(("consult", {"question": "Well?"})))
    agent(tools=[consult]).run("Task.")
    assert results(fake_model.requests[1]) == ["Ask later."]


def test_results_are_cut_to_the_window_and_short_ones_stay_whole(fake_model):
    def dump() -> str:
        return "z" * 1_000_000

    fake_model.window = 3000
    fake_model.script(calling(("dump", {}), ("add", {"a": 1})), calling(("dump", {})))
    agent(tools=[dump, add], context_length=4000, model_name=unlisted_model()).run("Task.")
    first, short, second = results(fake_model.requests[2])
    assert "characters left out" in first and "characters left out" in second
    assert (short, len(fake_model.requests)) == ("2", 3)


def test_the_loop_is_bounded(fake_model):
    fake_model.reply = lambda _: calling(("add", {"a": 1}))
    member = agent(tools=[add], max_tool_rounds=2)
    with pytest.raises(BadReply, match="max_tool_rounds"):
        member.run("Task.")
    assert len(fake_model.requests) == 3
    assert "No more tool calls" in results(fake_model.requests[2])[-1]
    assert get_pattern("circular_swarm").plan([member], "Task.").calls() == (1, 3)


def test_rounds_count_against_the_caps_and_no_tool_acts_past_them(fake_model):
    acts = []

    def act() -> None:
        acts.append(1)

    fake_model.reply = lambda _: calling(("act", {}))
    with pytest.raises(CapReached):
        circular_swarm(agents("A", tools=[act]), ["Task."], caps=Caps(calls=2))
    assert (len(fake_model.requests), len(acts)) == (2, 1)


async def test_a_call_that_is_not_approved_is_not_made(fake_model):
    asked = []

    async def approve(member, tool, arguments):
        asked.append((member.agent_name, tool, arguments))
        return tool == "add"

    fake_model.script(calling(("divide", {"a": 1}), ("add", '{"a": 1, "a": 5}')))
    running, events = start("circular_swarm", agents("A", tools=[add, divide]), "Task.", approve=approve)
    await running
    assert asked == [("A", "divide", '{"a": 1}'), ("A", "add", '{"a": 5}')]
    assert results(fake_model.requests[1]) == ["Error: This call was not allowed. Go on without it.", "6"]
    assert [used.failed for used in of_type(events, ToolUsed)[1::2]] == [True, False]


def by_position(a: int, /) -> int:
    return a


def takes_a_lock(lock: threading.Thread) -> None:
    lock.join()


@pytest.mark.parametrize("tools", [add, ["add"], [add, add], [lambda: 1], [by_position], [takes_a_lock]])
def test_what_cannot_be_a_tool_is_refused_at_once(tools):
    with pytest.raises(InputError, match="tool"):
        agent(tools=tools)


def test_agents_share_one_mcp_server_for_the_length_of_a_run(fake_model, capfd):
    server = McpServer("maths", sys.executable, [SERVER], {"COLOUR": "red"})
    first = calling(("about", {}), ("maths_add", {"a": 2, "b": 40}), ("fail", {}))
    fake_model.script(first, None, calling(("about", {})))
    history = circular_swarm(agents("AB", tools=[server, add]), ["Task."])
    assert said(history)[1:] == ["A: A says 1", "B: B says 1"]
    about, total, failure = results(fake_model.requests[1])
    pid, colour, key = about.split()
    assert (colour, key, total) == ("red", "None", "42")
    assert failure.startswith("Error:") and "out of paper" in failure
    assert results(fake_model.requests[3]) == [about]
    assert not psutil.pid_exists(int(pid))
    assert capfd.readouterr() == ("", "")


def test_an_mcp_server_that_dies_is_reported_to_the_model(fake_model):
    fake_model.script(calling(("crash", {}), ("add", {"a": 1, "b": 1})))
    assert agent(tools=[McpServer("maths", sys.executable, [SERVER])]).run("Task.") == "A says 1"
    assert [result[:6] for result in results(fake_model.requests[1])] == ["Error:", "Error:"]


@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        ("no-such-program", "", "'no-such-program' cannot be run"),
        (sys.executable, "import os; exit('bad token ' + os.environ['TOKEN'])", r"bad token \[hidden\]$"),
        (sys.executable, "print('not JSON')", "closed the connection"),
    ],
)
def test_an_mcp_server_that_cannot_start_says_why(command, code, cause):
    server = McpServer("maths", command, ["-c", code], {"TOKEN": "0123456789"})
    with pytest.raises(ToolsUnavailable, match=cause):
        agent(tools=[server], llm=Recorder()).run("Task.")


async def test_a_stop_ends_an_mcp_server_that_is_still_starting(tmp_path):
    path = tmp_path / "pid"
    code = f"import os, sys; print(os.getpid(), file=open({str(path)!r}, 'w'), flush=True); sys.stdin.read()"
    cast = agents("A", llm=Recorder(), tools=[McpServer("mute", sys.executable, ["-c", code])])
    running, events = start("circular_swarm", cast, "Task.")
    await until(lambda: path.exists() and path.read_text())
    running.cancel()
    await asyncio.wait([running])
    assert events[-1].outcome == "stopped"
    assert not psutil.pid_exists(int(path.read_text()))


def test_the_missing_mcp_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(ToolsUnavailable, match=r'pip install "\.\[mcp\]"'):
        agent(tools=[McpServer("maths", "maths")], llm=Recorder()).run("Task.")
