import pytest

from swarms_room import ScriptedModel
from tests.app.rooms import stored
from tests.support.app import opened


def scripted(db, **settings):
    return opened(db, model=ScriptedModel(delay=0), **settings)


async def run(app, pattern, *keys):
    await app.type(f"/run {pattern} Name it\n")
    await app.sees("model call")
    await app.press(*keys, "enter")
    await app.sees(f"{pattern} finished")


async def test_with_none_it_says_how_to_start_one(db):
    async with scripted(db) as app:
        await app.type("/runs\n")
        await app.reads("No runs yet. F4 starts one.")


@pytest.mark.parametrize(
    ("pattern", "keys"),
    [
        ("one_to_one", ["ctrl+u", *"Critic, Writer", "tab", "2"]),
        ("GraphWorkflow", []),
        ("MajorityVoting", []),
    ],
)
async def test_a_run_survives_a_restart_and_runs_again_in_another_room(db, pattern, keys):
    async with scripted(db) as app:
        await run(app, pattern, *keys)
    async with scripted(db, room="other") as app:
        await app.type("/runs\n")
        await app.reads(f"{pattern} Name it done", "# default")
        await app.press("enter")
        await app.sees("model call")
        await app.press("enter")
        await app.sees(f"{pattern} finished")
    assert [m.agent_name for m in stored(f"{db}#other")] == [m.agent_name for m in stored(db)[1:]]


async def test_a_draft_that_starts_like_the_task_is_left_whole(db):
    async with scripted(db) as app:
        await run(app, "broadcast")
        await app.type("Name it better")
        await app.press("ctrl+p", *"past runs", "enter")
        await app.reads("broadcast Name it")
        await app.press("enter")
        await app.sees("model call")
        await app.press("enter")
        await app.until(lambda: [m.content for m in stored(db)].count("Name it") == 2)
        assert app.draft == "Name it better"


async def test_a_cast_member_that_is_gone_is_named(db, write_config):
    async with scripted(db) as app:
        await run(app, "broadcast")
    write_config('[[agents]]\nagent_name = "Ada"\n')
    async with scripted(db) as app:
        await app.type("/runs\n")
        await app.sees("Past runs")
        await app.press("enter")
        await app.reads("Unknown agent 'Writer'")
