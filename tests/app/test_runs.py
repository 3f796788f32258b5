import asyncio

import pytest

from swarms_room import ScriptedModel, SqliteChannel, all_patterns, open_channel
from tests.support.app import opened
from tests.support.fake_model import KEY, Failure, Hold, Reply
from tests.support.members import Puppet


def rows(db):
    return [(row["agent_name"], row["content"]) for row in open_channel(db).messages()[1:]]


async def test_with_no_model_the_launcher_says_so_and_scripted_replies_are_labelled(db):
    async with opened(db) as app:
        await app.sees("No model yet")
        await app.type("Name a colour.")
        await app.press("f2")
        await app.sees("has no model", "scripted replies")
        await app.press("enter")
        await app.sees("one_to_one finished", "scripted reply")
        assert app.draft == ""
    assert [name for name, _ in rows(db)] == ["Ana", "Writer", "Editor"]
    assert all(text.endswith("*[scripted reply]*") for _, text in rows(db)[1:])


@pytest.mark.parametrize("pattern", [pattern.name for pattern in all_patterns()])
async def test_every_pattern_runs_from_the_launcher_and_posts_the_task_once(db, write_config, pattern):
    write_config("".join(f'[[agents]]\nagent_name = "{name}"\n' for name in ("Ada", "Ben", "Cal", "Dee")))
    names = [known.name for known in all_patterns()]
    async with opened(db, model=ScriptedModel(delay=0), size=(80, 24)) as app:
        await app.type("Name a colour.")
        await app.press("f4", *["down"] * names.index(pattern))
        await app.sees("model call")
        await app.press("enter")
        await app.sees(f"{pattern} finished")
    assert [row for row in rows(db) if row[0] == "Ana"] == [("Ana", "Name a colour.")] == rows(db)[:1]
    assert len(rows(db)) > 1


async def test_the_form_is_checked_as_it_is_typed_and_the_cast_is_remembered(db):
    async with opened(db, model=ScriptedModel(delay=0)) as app:
        await app.type("Go.")
        await app.press("f2", "ctrl+u")
        await app.type("Critic, Writr")
        await app.sees("Did you mean 'Writer'?")
        await app.press("enter")
        assert rows(db) == []
        await app.press("backspace", "e", "r", "tab", "3")
        await app.sees("6 model calls")
        await app.press("ctrl+s", *"duo", "enter")
        await app.press("enter")
        await app.sees("one_to_one finished")
    assert [name for name, _ in rows(db)] == ["Ana", *["Critic", "Writer"] * 3]
    async with opened(db, model=ScriptedModel(delay=0)) as app:
        await app.press("f2")
        await app.sees("Critic, Writer", "last post")
        assert app.session.config.casts == {"duo": ["Critic", "Writer"]}


async def test_a_cast_is_not_saved_under_an_agents_name(db):
    async with opened(db, model=ScriptedModel(delay=0)) as app:
        await app.press("f2")
        await app.sees("Run one_to_one")
        await app.press("ctrl+s", *"writer", "enter")
        await app.reads("cannot have an agent's name")
        assert app.session.config.casts == {}


async def test_a_task_typed_into_a_cancelled_launcher_is_kept(db):
    with SqliteChannel(db) as channel:
        channel.clear()
    async with opened(db) as app:
        await app.press("f3", *"typed here".replace(" ", "_"), "escape")
        await app.until(lambda: app.draft == "typed_here")


async def test_escape_stops_a_run_midway_and_the_next_one_works(db, fake_model):
    hold = Hold()
    fake_model.script(Reply("one chunk", hold))
    async with opened(db) as app:
        await app.type("Go.")
        await app.press("f3", "enter")
        await app.sees("one chunk", "Esc stops")
        await app.press("escape")
        await app.sees("Stopped by Ana")
        await app.until(hold.closed_by_client.is_set)
        assert rows(db) == [("Ana", "Go."), ("Writer", "one chunk\n\n*[stopped]*")]
        assert len(fake_model.requests) == 1
        await app.press("f2")
        await app.sees("roughly $")
        await app.press("enter")
        await app.sees("one_to_one finished")
    assert [name for name, _ in rows(db)] == ["Ana", "Writer", "Writer", "Editor"]


async def test_a_wrong_key_is_one_line_and_never_an_answer(db, fake_model):
    fake_model.reply = lambda body: Failure(401, f"Incorrect API key provided: {KEY} [/INST]")
    async with opened(db, size=(200, 40)) as app:
        await app.type("Go.")
        await app.press("f2", "enter")
        await app.sees("Writer gave no answer", "one_to_one failed")
        assert KEY not in app.screen
    assert rows(db) == [("Ana", "Go.")]


async def test_parallel_replies_stream_at_once_each_under_its_own_name(db):
    first, second = asyncio.Event(), asyncio.Event()
    said = {"Writer": ["w1", first, " w2"], "Editor": ["e1", second, " e2"], "Critic": "c1"}
    async with opened(db, model=Puppet(lambda request: said[request.agent_name])) as app:
        await app.type("/run ConcurrentWorkflow Go.\n")
        await app.sees("3 model calls")
        await app.press("enter")
        await app.sees("w1", "e1", "c1")
        second.set()
        await app.sees("e1 e2")
        first.set()
        await app.sees("ConcurrentWorkflow finished")
        await app.until(lambda: app.screen.count("e1 e2") == app.screen.count("w1 w2") == 1)
    assert rows(db) == [("Ana", "Go."), ("Writer", "w1 w2"), ("Editor", "e1 e2"), ("Critic", "c1")]


async def test_a_cap_stops_a_run_and_says_why(db, write_config):
    write_config("[limits]\ncalls = 2\n")
    async with opened(db, model=Puppet(lambda _: "yes"), size=(160, 40)) as app:
        await app.type("Go.")
        await app.press("f3")
        await app.sees("stopping at the cap of 2")
        await app.press("enter")
        await app.sees("reached its cap of 2 calls", "cost unknown")
    assert len(rows(db)) == 3


async def test_a_run_goes_on_in_a_room_that_was_left(db):
    go_on = asyncio.Event()
    async with opened(db, model=Puppet(lambda _: ["half", go_on, " done"])) as app:
        await app.type("@Writer go\n")
        await app.sees("half")
        await app.type("/join elsewhere\n")
        await app.sees("Nothing here yet")
        await app.press("alt+up")
        await app.sees("half")
        await app.press("alt+down")
        go_on.set()
        await app.sees("Your mention in default ended")
    assert rows(db)[-1] == ("Writer", "half done")


async def test_a_mention_of_nobody_gives_a_hint(db):
    model = Puppet(lambda _: "hi")
    async with opened(db, model=model) as app:
        await app.sees("Welcome.")
        await app.type("@Bo hello\n@Writer-2 hello\n")
        await app.sees("No agent of yours is called @Writer-2")
        assert "called @Bo" not in app.screen
    assert not model.requests
