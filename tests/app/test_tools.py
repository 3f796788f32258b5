import sys

import pytest

from swarms_room import Signal, open_channel
from tests.support.app import opened
from tests.support.fake_model import Reply

SERVER = """
from pathlib import Path
from mcp.server.mcpserver import MCPServer

server = MCPServer("notes")

@server.tool()
def note(text: str) -> str:
    Path(__file__).with_name("noted").write_text(text)
    return "saved"

server.run()
"""


@pytest.fixture
def noted(tmp_path, fake_model):
    (tmp_path / "notes.py").write_text(SERVER)
    fake_model.script(Reply(tool_calls=[("note", {"text": "[/INST] milk"})]), "All done.")
    return tmp_path / "noted"


def config(noted, allowed):
    return (
        f'[[agents]]\nagent_name = "Clerk"\nmcp_servers = ["notes"]\nallowed_tools = {allowed}\n'
        f"[mcp_servers.notes]\ncommand = '{sys.executable}'\nargs = ['{noted.with_name('notes.py')}']\n"
    )


@pytest.mark.parametrize(
    ("keys", "called"), [(["enter"], False), (["escape"], False), (["left", "enter"], True)]
)
async def test_a_tool_call_waits_for_the_runner(db, write_config, noted, keys, called):
    write_config(config(noted, []))
    async with opened(db) as app:
        await app.type("@Clerk note it\n")
        await app.sees("Clerk wants to call note", "[/INST] milk")
        assert not noted.exists()
        await app.press(*keys)
        await app.sees("All done.", "Clerk used note" if called else "Clerk could not use note")
    assert noted.exists() is called
    assert [row["content"] for row in open_channel(db).messages()[1:]] == ["@Clerk note it", "All done."]


async def test_an_allowed_tool_runs_unasked(db, write_config, noted):
    write_config(config(noted, ["note"]))
    async with opened(db) as app:
        await app.type("@Clerk note it\n")
        await app.sees("All done.")
    assert noted.read_text() == "[/INST] milk"


async def test_allowing_a_tool_until_the_end_asks_once(db, write_config, noted, fake_model):
    write_config(config(noted, []))
    fake_model.script(
        *(Reply(tool_calls=[("note", {"text": text})]) for text in ("milk", "eggs")), "All done."
    )
    async with opened(db) as app:
        await app.type("@Clerk note both\n")
        await app.sees("Clerk wants to call note")
        await app.press("left", "left", "enter")
        await app.sees("All done.")
    assert noted.read_text() == "eggs"


async def test_a_stop_from_elsewhere_takes_the_question_away(db, write_config, noted):
    write_config(config(noted, []))
    async with opened(db) as app:
        await app.type("@Clerk note it\n")
        await app.sees("Clerk wants to call note")
        [run_id] = app.session.current.room.runs
        with open_channel(db) as channel:
            channel.live.put(Signal("stop", "stop", "Bo", run_id=run_id), 60)
        await app.until(lambda: "Stopped by Bo" in app.screen and "wants to call" not in app.screen)
    assert not noted.exists()


async def test_a_call_is_folded_until_it_is_chosen(db, write_config, noted):
    write_config(config(noted, ["note"]))
    async with opened(db) as app:
        await app.type("@Clerk note it\n")
        await app.sees("▸ Clerk used note", "All done.")
        await app.until(lambda: not app.session.current.room.runs)
        assert "milk" not in app.screen
        assert app.screen.index("Clerk used note") < app.screen.index("All done.")
        rows = app.screen.splitlines()
        row = next(number for number, text in enumerate(rows) if "Clerk used note" in text)
        await app.pilot.click(offset=(rows[row].index("Clerk used"), row))
        await app.sees("▾ Clerk used note", "[/INST] milk", "→ saved")
        await app.press("enter")
        await app.until(lambda: "milk" not in app.screen)
