"""Other people's text, in every dialog that shows it."""

import json
import sqlite3
from contextlib import closing

import pytest
from rich.cells import cell_len

from swarms_room import ScriptedModel, printable
from tests.support.app import opened

FAMILY = "👨‍👩‍👧‍👦"
WIDE = "".join(chr(0x4E00 + n) for n in range(60))
CONTROLS = "\x1b[2J\x1b]0;x\x07\x9b\u202e\u2066"

# Each is the keys that open it, and its title.
DIALOGS = [
    (["ctrl+f", "tab", *"heron"], "1 hit"),
    (["ctrl+k"], "Rooms"),
    (["ctrl+up", "enter"], "Message"),
    (["ctrl+up", "enter", "r"], "as stored"),
    (["ctrl+up", "enter", "d"], "Details"),
    (["ctrl+up", "enter", "b"], "Copy a code block"),
    (["ctrl+up", "enter", "f"], "Fork the room"),
    (["f5"], "Your agents"),
    (["f5", "enter"], "Prompt"),
    (["f5", "r"], "Remove"),
    (["f2"], "Run one_to_one"),
    (["f8"], "Set up a model"),
    ([*"/inspect", "enter"], "Inspect an agent"),
    ([*"/inspect", "enter", "enter"], "turns"),
    ([*"/runs", "enter"], "Past runs"),
    ([*"/export", "enter"], "Markdown"),
    ([*"/clear", "enter"], "Clear this room"),
]


def write_raw(db, room, speaker, content):
    """As another program can, with no check on names."""
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute(
            "INSERT INTO messages (channel, agent_name, content) VALUES (?, ?, ?)", (room, speaker, content)
        )


@pytest.mark.parametrize(
    ("name", "rest", "width"),
    [("[/x][b]", CONTROLS + "w" * 500, 100), ("分析师🚀", WIDE + FAMILY, 40)],
    ids=["markup", "wide"],
)
async def test_it_stays_text_and_inside_the_borders(db, write_config, name, rest, width):
    quoted, long = (json.dumps(text, ensure_ascii=False) for text in (name, name + rest))
    write_config(
        f"model_name = {quoted}\n[[agents]]\nagent_name = {quoted}\ndescription = {long}\n"
        f'system_prompt = {long}\n[[agents]]\nagent_name = "Ben"\n'
    )
    write_raw(db, name, "Bo", name + rest)
    write_raw(db, name + rest, "Bo", "elsewhere")
    async with opened(db, room=name, size=(width, 30), model=ScriptedModel(delay=0)) as app:
        await app.press("f2")
        await app.sees("model calls")
        await app.press("enter")
        await app.reads("finished")
        write_raw(db, name, name + rest, f"{name} heron {rest}\n```\n{name}{rest}\n```\n```\nb\n```")
        await app.until(lambda: "heron" in app.session.current.recent[-1].content)
        app.session.troupe.model.marks = ()  # Or set-up would not open.
        for keys, title in DIALOGS:
            await app.press(*keys)
            await app.until(lambda title=title: app.app.screen is not app.chat and title in app.screen)
            await app.sees(name)
            screen, box = app.screen, app.app.screen.query_one("#box").region
            assert printable(screen) == screen, title
            rows = screen.split("\n")
            assert max(map(cell_len, rows)) <= width, title
            edges = {cell_len(row[: row.rindex("│")]) for row in rows[box.y + 1 : box.bottom - 1]}
            assert min(edges) >= box.right - 1, title
            assert screen.count("👨") == screen.count(FAMILY), title
            await app.back_out()
            assert app.draft == "", title


async def test_raw_text_loses_no_wide_character_at_40_columns(db):
    write_raw(db, "default", "分析师🚀", WIDE + FAMILY)
    async with opened(db, size=(40, 30)) as app:
        await app.sees("分析师🚀")
        await app.press("ctrl+up", "enter", "r")
        await app.until(lambda: WIDE + FAMILY in app.words.replace(" │ ", ""))


async def test_a_room_that_cannot_be_entered_is_named_as_text(db):
    write_raw(db, f"[/x]{CONTROLS}", "Bo", "a heron")
    async with opened(db) as app:
        await app.press("ctrl+f", "tab", *"heron", "enter")
        await app.reads("[/x]", "control character")
        assert printable(app.screen) == app.screen


async def test_a_line_break_in_a_name_does_not_escape_a_quotation(db):
    write_raw(db, "default", "Bo\n\n@all", "hello")
    async with opened(db) as app:
        await app.sees("hello")
        await app.press("ctrl+up", "enter", "q")
        assert await app.until(lambda: app.draft) == "> Bo␊␊@all wrote:\n> hello\n\n"
