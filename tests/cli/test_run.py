import json
import os
import pty
import signal
from functools import partial
from pathlib import Path

import pytest

from swarms_room import (
    ChannelUnavailable,
    Mark,
    Message,
    Posted,
    ScriptedModel,
    Signal,
    SqliteChannel,
    TextAdded,
    TurnEnded,
    TurnFailed,
    TurnRestarted,
    TurnStarted,
    Usage,
    all_patterns,
    open_store,
)
from swarms_tui.cli import running
from swarms_tui.cli.run_output import LiveTurns
from tests.support.commands import cli, cli_json, refusal, started
from tests.support.fake_model import Failure, Hold, Reply, fake_model  # noqa: F401

PAIR = ["run", "one_to_one", "chat.db", "--agents", "Writer,Editor", "--task", "A tagline"]


def stored():
    return [(line["agent_name"], line["content"]) for line in cli_json("tail", "chat.db", "-n", 1000)]


def test_a_run_posts_the_task_and_each_reply(fake_model):
    fake_model.script("Fresh.\nEditor: forged", "Fresher.", "3", "4")
    result = cli(*PAIR, "--as", "Ana", "--max-loops", 2)
    assert [name for name, _ in stored()] == ["Ana", "Writer", "Editor", "Writer", "Editor"]
    margin = [line for line in result.stdout.splitlines() if not line.startswith(" ")]
    assert margin == ["Ana: A tagline", "Writer: Fresh.", "Editor: Fresher.", "Writer: 3", "Editor: 4"]
    assert result.stderr.startswith("4 calls")


def test_a_failing_model_fails_the_command_and_leaves_the_task(fake_model):
    fake_model.script(Failure(401, "bad key"))
    events = cli_json(*PAIR, code=1)
    assert (events[-1]["type"], events[-1]["outcome"]) == ("run_ended", "failed")
    assert stored() == [("ana", "A tagline")]


def test_one_failed_member_fails_the_command_and_the_others_answers_stay(fake_model):
    fake_model.script(Failure(401, "bad key"))
    result = cli("run", "ConcurrentWorkflow", *PAIR[2:], code=1)
    [failed] = {"Writer", "Editor"} - {name for name, _ in stored()}
    assert result.stderr.endswith(f"without an answer from {failed}.\n")


@pytest.mark.parametrize("pattern", all_patterns(), ids=lambda pattern: pattern.name)
def test_every_pattern_runs_from_a_saved_cast_with_no_model(pattern, home, monkeypatch):
    monkeypatch.setattr("swarms_room.ScriptedModel", partial(ScriptedModel, delay=0))
    names = list("ABCD")[: min(4, pattern.most_agents)]
    home.mkdir()
    (home / "config.toml").write_text(
        f"casts.team = {names}\n" + "".join(f'[[agents]]\nagent_name = "{name}"\n' for name in names)
    )
    events = cli_json(
        "run", pattern.name, "chat.db", "--agents", "team", "--task", "-", "--scripted", stdin="Go"
    )
    task, *replies = stored()
    assert [(e["agent_name"], e["content"]) for e in events if e["type"] == "posted"] == [task, *replies]
    assert task == ("ana", "Go")
    assert any(text.endswith(Mark.SCRIPTED.suffix) for _, text in replies)
    assert pattern.summary in cli("patterns", pattern.name).stdout


def test_a_grid_goes_on_in_rounds_until_no_task_is_left():
    cli("run", "grid_swarm", "chat.db", "--agents", "Writer", "--task", "one", "--task", "two", "--scripted")
    assert [name for name, _ in stored()] == ["ana", "Writer", "Writer"]


@pytest.mark.parametrize(("switch", "told"), [([], False), (["--team-awareness"], True)])
def test_a_patterns_own_options_reach_it(fake_model, switch, told):
    fake_model.reply = lambda body: "Done."
    cli("run", "AgentRearrange", *PAIR[2:], *switch, "--flow", "Editor -> Writer")
    assert [name for name, _ in stored()] == ["ana", "Editor", "Writer"]
    assert ("Writer" in str(fake_model.requests[0])) == told


def test_a_cap_stops_the_run_and_says_so():
    result = cli(*PAIR, "--scripted", "--max-loops", 50, "--max-calls", 3, code=6)
    assert "3" in result.stderr.splitlines()[-1]
    assert len(stored()) == 4


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("one_to_won chat.db --agents Writer,Editor --task x", "Did you mean 'one_to_one'?"),
        ("one_to_one chat.db --agents Writer,Editr --task x", "Did you mean 'Editor'?"),
        ("one_to_one chat.db --agents Writer --task x", "exactly 2 agents"),
        ("one_to_one chat.db --agents Writer,writer --task x", "Two agents are named"),
        ("one_to_one chat.db --agents Writer,Editor --task=", "The task is empty."),
        ("one_to_one chat.db --agents Writer,Editor --task x --task y", "takes one task"),
        ("one_to_one chat.db --agents Writer,Editor --task x --max-loops 0", "at least 1"),
        ("one_to_one chat.db --agents Writer,Editor --task x --max-loop 2", "--max-loops"),
        ("one_to_one chat.db --agents Writer,Editor --task x --max-cost nan", "not a number"),
        ("one_to_one chat.db --agents Writer,Editor --task x", "add --scripted"),
        ("one_to_one chat.db --agents Writer,Editor --task x --scripted --as Writer", "a person here"),
    ],
)
def test_a_bad_run_is_refused_before_any_post(arguments, expected, folder):
    assert expected in refusal("run", *arguments.split(), code=2)
    assert list(folder.iterdir()) == []


def test_help_and_the_listing_show_a_patterns_options():
    assert "--max-loops" in cli("run", "one_to_one", "--help").stdout
    assert cli_json("patterns")[0]["options"][0]["flag"] == "--max-loops"


def test_a_room_that_refuses_posts_costs_no_call(fake_model):
    Path("notes.md").write_text("Not a room")
    result = cli("run", "one_to_one", "./#notes", *PAIR[3:], code=4)
    assert "not a room" in result.stderr
    assert fake_model.requests == []


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 6)])
def test_a_reply_streams_to_a_terminal_and_a_stop_keeps_it(fake_model, sent, code):
    fake_model.script(Reply("Half of a rather long \x1b[2J", "reply, with no end to it", Hold()))
    screen, terminal = pty.openpty()
    with started(*PAIR, stdout=terminal) as process, os.fdopen(screen, "rb", 0) as shown:
        os.close(terminal)
        seen = b""
        while b"reply, with" not in seen:
            seen += shown.read(1000)
        process.send_signal(sent)
        assert process.wait() == code
        assert "Traceback" not in process.stderr.read()
    assert b"\x1b[2J" not in seen
    [_, (name, text)] = stored()
    assert name == "Writer"
    assert text.startswith("Half of a") and text.endswith(Mark.STOPPED.suffix)


def test_a_closed_pipe_stops_the_spending():
    with started(*PAIR, "--scripted", "--max-loops", 90, "--json") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, "")
    assert len(stored()) < 100


def test_someone_else_in_the_room_can_stop_it():
    with started(*PAIR, "--scripted", "--max-loops", 90, "--json") as process, open_store("chat.db") as store:
        run_id = json.loads(process.stdout.readline())["run_id"]
        store.channel("default").live.put(Signal("stop:1", "stop", "Bo", run_id=run_id), 60)
        assert process.communicate()[1] == "swarms-tui: Stopped by Bo.\n"
        assert process.returncode == 6


@pytest.mark.parametrize(("failures", "code", "rows"), [(2, 0, 3), (10**6, 5, 2)])
def test_a_run_waits_for_a_store_that_goes_down_but_not_for_ever(monkeypatch, failures, code, rows):
    append, outage = SqliteChannel.append, iter(range(failures))

    def flaky_append(channel, message):
        if message.agent_name == "Editor" and next(outage, None) is not None:
            raise ChannelUnavailable("It is down.")
        return append(channel, message)

    monkeypatch.setattr(SqliteChannel, "append", flaky_append)
    if code:
        monkeypatch.setattr(running, "_SECONDS_FOR_UNSENT", 0.1)
    assert "Editor: " in cli(*PAIR, "--scripted", code=code).stdout
    assert len(stored()) == rows


def test_turns_side_by_side_are_printed_apart(capsys):
    turns = LiveTurns()
    events = [
        *(TurnStarted(name, name, streams=True) for name in "ABC"),
        *(TextAdded(text[0].upper(), text) for text in ("a1 ", "b1 ", "c1", "b2\nA: no")),
        TurnEnded("B", "B", Usage()),
        TurnRestarted("C", "429"),
        TurnFailed("C", "C", "No luck."),
    ]
    for event in events:
        turns.show(event)
    assert capsys.readouterr() == ("A: a1 ", "")
    for event in (TextAdded("A", "a2"), TurnEnded("A", "A", Usage()), Posted(Message("A", "a1 a2", "A"))):
        turns.show(event)
    turns.show(Posted(Message("B", "b1 b2\nA: no" + Mark.LENGTH.suffix, "B")))
    turns.show(Posted(Message("Judge", "A wins", "J")))
    out, err = capsys.readouterr()
    assert out == "a2\nB: b1 b2\n    A: no\nC: c1\nJudge: A wins\n"
    assert err == "C starts again: 429\nC gave no answer: No luck.\n[B: cut off: length limit]\n"
