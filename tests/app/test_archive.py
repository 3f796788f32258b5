import json

import pytest

from swarms_room import ScriptedModel, open_channel
from tests.app.rooms import fill, stored, texts
from tests.support.app import opened

POSTS = [("Cy", "## @Bo\nnot Bo's\n\n<script>x</script> 世界"), ("Di", "last")]


def said(uri):
    return [(message.agent_name, message.content) for message in stored(uri)]


async def clear(app):
    await app.type("/clear\n")
    await app.reads("for everyone?")
    await app.press("y")


async def restore(app):
    await app.type("/restore\n")
    await app.sees("Restore a cleared room")
    await app.press("enter")


async def test_each_format_is_written_and_markdown_opens_as_the_same_room(db, cwd):
    fill(db, *POSTS)
    async with opened(db) as app:
        await app.type("/export out.md\n/export out.json\n")
        await app.type("/export\n")
        await app.reads("one page")
        await app.press("h")
        await app.sees("Export as HTML")
        await app.press("enter")
        await app.until(lambda: app.words.count("Exported") == 3)
    assert said(cwd / "out.md") == said(db)
    assert len(json.loads((cwd / "out.json").read_text())["messages"]) == 3
    page = next(cwd.glob("default-*.html")).read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page and "<script" not in page


async def test_a_file_is_replaced_only_on_a_yes(db, cwd):
    (cwd / "out.md").write_text("mine")
    async with opened(db) as app:
        for key, kept in (("enter", True), ("y", False)):
            await app.type("/export out.md\n")
            await app.sees("This file exists")
            await app.press(key)
            await app.until(lambda kept=kept: kept or "Exported" in app.words)
            assert ((cwd / "out.md").read_text() == "mine") is kept


async def test_an_open_room_is_never_overwritten(cwd):
    fill(cwd / "my notes.md", *POSTS)
    before = (cwd / "my notes.md").read_bytes()
    async with opened(cwd / "my notes.md") as app:
        await app.type("/export my notes.md\n")
        await app.reads("holds an open room")
    assert (cwd / "my notes.md").read_bytes() == before


@pytest.mark.parametrize("address", ["chat.db#talk", "talk.md"])
async def test_clearing_asks_and_is_undone_after_a_restart(cwd, address):
    fill(address, *POSTS)
    before = stored(address)
    async with opened(address) as app:
        await app.type("/clear\n")
        await app.reads("for everyone?")
        await app.press("enter")
        assert stored(address) == before
        await clear(app)
        await app.until(lambda: not app.session.current.recent and "last" not in app.words)
        await app.reads("/restore brings back its 2 messages")
        assert stored(address) == []
    async with opened(address) as app:
        await restore(app)
        await app.sees("last", "Restored 2 messages")
    assert said(address) == POSTS
    assert [message.time for message in stored(address)] == [message.time for message in before]


@pytest.mark.parametrize(
    ("keys", "room", "expected"),
    [(["a"], "default", ["since", "Welcome."]), (["n", "enter"], "default-restored", ["Welcome."])],
)
async def test_restoring_never_replaces_what_was_said_since(db, keys, room, expected):
    async with opened(db) as app:
        await clear(app)
        await app.reads("Cleared")
        fill(db, ("Cy", "since"))
        await restore(app)
        await app.sees("default has messages")
        await app.press(*keys)
        await app.sees("Restored 1 message.")
    assert texts(f"{db}#{room}") == expected
    assert texts(db)[0] == "since"


async def test_nothing_is_cleared_if_no_copy_can_be_kept(db, home):
    async with opened(db) as app:
        (home / "cleared").write_text("in the way")
        await clear(app)
        await app.reads("Nothing was cleared")
    assert texts(db) == ["Welcome."]


async def test_nothing_is_cleared_during_a_run(db):
    async with opened(db, model=ScriptedModel(delay=60)) as app:
        await app.type("@Writer go\n")
        await app.sees("Esc stops")
        await app.type("/clear\n")
        await app.reads("under way")


async def test_a_personal_token_clears_nothing_and_leaves_no_copy(server, monkeypatch):
    server.join("Bo").post("Bo", "stays")
    monkeypatch.setenv("SWARMS_TUI_TOKEN", server.token("Ana"))
    async with opened(server.url) as app:
        await app.sees("stays")
        await app.type("/clear\n")
        await app.reads("Only the server's admin token")
        await app.type("/restore\n")
        await app.reads("There is no copy")
    with open_channel(server.store_uri) as room:
        assert len(room.messages()) == 1
