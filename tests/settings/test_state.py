import asyncio
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from swarms_room import Message, Spend
from swarms_tui.state import PastRun, State, StateError, Waiting, tables
from tests.support.services import eventually

SAMPLE = Path(__file__).parents[1] / "formats" / "state-1.sql"
RUN = PastRun("broadcast", ["A", "B"], {"max_loops": 2}, "task", "a.db#x", "done", Spend(2, 40, 0.5), 1.5)


def texts(waiting):
    return [item.message.content for item in waiting]


async def test_everything_survives_a_restart_in_a_private_file(home):
    async with await State.open() as state:
        for uri in ("b.db", "a.db", "b.db", "gone.db"):
            await state.stores.remember(uri)
        await state.stores.forget("gone.db")
        await state.values.set("cast", {"broadcast": ["A"]})
        await state.read_marks.set("a.db#x", "7")
        await state.drafts.set("a.db#x", "half \0 a \ud83d thought")
        await state.drafts.set("a.db#y", "sent")
        await state.drafts.set("a.db#y", "")
        await state.runs.add(RUN)
    async with await State.open() as state:
        assert await state.stores.all() == ["b.db", "a.db"]
        assert await state.values.get("cast") == {"broadcast": ["A"]}
        assert await state.values.get("a.db#x") is None
        assert await state.read_marks.all() == {"a.db#x": "7"}
        assert await state.drafts.all() == {"a.db#x": "half \0 a \ud83d thought"}
        assert (await state.runs.all(), await state.runs.all("a.db#y")) == ([RUN], [])
    assert {path.stat().st_mode & 0o077 for path in [home, *home.iterdir()]} == {0}


async def test_the_sample_of_version_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.db")) as database:
        database.executescript(SAMPLE.read_text())
    async with await State.open(tmp_path / "state.db") as state:
        assert await state.stores.all() == ["a.db"]
        assert await state.values.all() == {"last_room": "a.db#x"}
        assert (await state.read_marks.get("a.db#x"), await state.drafts.get("a.db#x")) == ("7", "draft")
        assert (await state.inputs.all(), await state.runs.all()) == (["typed"], [RUN])
        assert await state.outbox.adopt() == [
            Waiting("a.db#x", Message("Ana", "unsent", "m1", kind="person"))
        ]


async def test_histories_keep_the_newest(monkeypatch):
    monkeypatch.setattr(tables, "MAX_INPUTS", 3)
    monkeypatch.setattr(tables, "MAX_RUNS", 2)
    async with await State.open(":memory:") as state:
        for text in "abcdb":
            await state.inputs.add(text)
            await state.runs.add(replace(RUN, task=text))
        assert await state.inputs.all() == ["c", "d", "b"]
        assert [run.task for run in await state.runs.all()] == ["b", "d"]


async def test_apps_that_start_together_share_one_new_file():
    states = await asyncio.gather(*(State.open() for _ in range(6)))
    try:
        await asyncio.gather(*(state.inputs.add(f"{n}.{k}") for n, state in enumerate(states) for k in "ab"))
        assert len(await states[0].inputs.all()) == 12
    finally:
        await asyncio.gather(*(state.close() for state in states))


async def test_a_post_has_one_owner_at_a_time():
    async with await State.open() as second, await State.open() as third:
        async with await State.open() as first:
            kept = [await first.outbox.add("a.db#x", Message("Ana", text)) for text in "abc"]
            await first.outbox.remove(kept[1].id)
            assert await second.outbox.adopt() == await first.outbox.adopt() == []
        taken = await asyncio.gather(second.outbox.adopt(), third.outbox.adopt())
        assert sorted(map(texts, taken)) == [[], ["a", "c"]]
        assert await second.outbox.adopt() == await third.outbox.adopt() == []


async def test_the_posts_of_a_killed_app_are_adopted(home):
    program = """
import asyncio, sys
from swarms_room import Message
from swarms_tui.state import State
async def main():
    state = await State.open()
    await state.outbox.add("a.db#x", Message("Ana", "typed"))
    print("kept", flush=True)
    sys.stdin.read()
    await state.close()
asyncio.run(main())
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as app:
        assert app.stdout.readline() == b"kept\n"
        async with await State.open() as state:
            assert await state.outbox.adopt() == []
            app.kill()
            app.wait()
            assert texts(await state.outbox.adopt()) == ["typed"]
    assert list((home / "state.owners").iterdir()) == []


async def test_a_cancelled_write_leaves_the_state_usable():
    async with await State.open() as state:
        writing = asyncio.create_task(state.inputs.add("cancelled"))
        await asyncio.sleep(0)
        writing.cancel()
        await state.inputs.add("next")
        assert await state.inputs.all() == ["next"]
    with pytest.raises(StateError, match="closed"):
        await state.inputs.all()


def damaged(path):
    path.write_bytes(b"not a database, but long enough to be looked at" * 9)


def newer(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize("spoil", [damaged, newer])
async def test_a_file_that_cannot_be_used_is_left_alone_and_no_thread_stays(tmp_path, spoil):
    path = tmp_path / "state.db"
    spoil(path)
    before, threads = path.read_bytes(), set(threading.enumerate())
    with pytest.raises(StateError, match=f"state.db is (from a )?{spoil.__name__}"):
        await State.open(path)
    assert path.read_bytes() == before
    eventually(lambda: set(threading.enumerate()) <= threads)


@pytest.mark.parametrize("name", ["file/state.db", "folder"])
async def test_a_place_that_cannot_be_written_is_named(tmp_path, name):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    with pytest.raises(StateError, match=f"Cannot use .*{name}"):
        await State.open(tmp_path / name)
