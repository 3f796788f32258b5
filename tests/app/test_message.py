import base64
import os
import shlex

import pytest

from swarms_room import Message, ScriptedModel, Usage
from tests.app.rooms import fill, stored, texts
from tests.support.app import opened
from tests.support.services import eventually
from tests.support.terminal import terminal  # noqa: F401

CODE = "First:\n```sh\nls -l\n```\nThen:\n```python\nif x:\n\tprint('é')\n```"
NO_DESKTOP = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "SSH_CONNECTION": "1"}


async def act(app, key, back=0):
    """Choose from the menu of the newest message, or of one that many before it."""
    await app.until(lambda: app.session.current.recent)
    await app.press("ctrl+up", *["up"] * back, "enter")
    await app.sees("Raw text")
    await app.press(key)


def test_with_no_desktop_a_copy_goes_out_as_osc_52_and_a_file_is_offered(terminal, db, tmp_path):
    fill(db, ("Bo", "héllo 世界"))
    ana, output = terminal(db, env=NO_DESKTOP), tmp_path / "output"
    ana.sees("héllo 世界")
    ana.tmux("pipe-pane", f"cat > {shlex.quote(str(output))}")
    ana.keys("C-Up", "Enter")
    ana.sees("Save to a file")
    ana.keys("c")
    ana.sees("terminal's clipboard", "file")
    sequence = b"\x1b]52;c;" + base64.b64encode("héllo 世界".encode())
    eventually(lambda: output.exists() and sequence in output.read_bytes())


async def test_one_code_block_is_copied_as_it_was_written(db):
    fill(db, ("Bo", CODE))
    async with opened(db) as app:
        await act(app, "b")
        await app.reads("ls -l", "2 lines")
        await app.press("down", "enter")
        assert await app.until(lambda: app.app.clipboard) == "if x:\n\tprint('é')"


async def test_saving_to_a_bad_path_keeps_the_form_open(db, cwd):
    fill(db, ("Bo", "héllo 世界"))
    async with opened(db) as app:
        await act(app, "s")
        await app.fill("missing/out.md\n")
        await app.reads("missing/out.md", "There is no folder")
        await app.fill("out.md\n")
        await app.reads("Saved to")
    assert (cwd / "out.md").read_text(encoding="utf-8") == "héllo 世界\n"


async def test_a_quotation_goes_above_the_draft_and_its_mentions_wake_nobody(db):
    fill(db, Message("Bo", "@Writer one\n\n@Editor two", id="asked"))
    async with opened(db, model=ScriptedModel(delay=0)) as app:
        await app.type("@Critic well?")
        await act(app, "q")
        await app.until(lambda: app.draft == "> Bo wrote:\n> @Writer one\n>\n> @Editor two\n\n@Critic well?")
        await app.press("enter")
        await app.until(lambda: stored(db)[-1].kind == "agent" and not app.session.current.busy)
    assert [message.agent_name for message in stored(db)[2:]] == ["Ana", "Critic"]
    assert stored(db)[2].reply_to == "asked"


async def test_raw_text_shows_the_markdown_and_copies_what_is_stored(db):
    fill(db, ("Bo", "**bold** \x1b[2J"))
    async with opened(db) as app:
        await act(app, "r")
        await app.reads("**bold** ␛[2J")
        await app.press("c")
        assert await app.until(lambda: app.app.clipboard) == "**bold** \x1b[2J"


async def test_details_give_usage_and_call_the_rest_unknown(db):
    usage = Usage("gpt-x", 1200, 34, cost=0.0125, seconds=2.5)
    fill(db, Message("Writer", "a", kind="agent", run_by="Cy", usage=usage), Message("Editor", "b"))
    async with opened(db) as app:
        await act(app, "d")
        await app.reads("Speaker Editor", "Model unknown", "Cost unknown")
        await app.press("escape", "escape")
        await act(app, "d", back=1)
        await app.reads("Run by Cy Model gpt-x Tokens in 1,200 Tokens out 34 Cost $0.012500 Took 2.5 s")


async def test_asking_again_repeats_the_question_to_that_agent_alone(db, fake_model):
    async with opened(db) as app:
        await app.type("@Writer @Editor name a colour\n")
        for answers in (2, 3, 4):
            await app.until(
                lambda n=answers: [m.kind for m in app.session.current.recent].count("agent") == n
            )
            if answers < 4:
                await act(app, "a")
    again = "@Editor please answer this again:\n\n> @Writer @Editor name a colour"
    assert texts(db)[4::2] == [again, again]
    assert [message.agent_name for message in stored(db)[5::2]] == ["Editor", "Editor"]


async def test_a_fork_ends_at_the_message_and_wakes_nobody(db):
    fill(db, ("Cy", "@Writer keep"), ("Cy", "leave"))
    fill(f"{db}#taken", ("Cy", "mine"))
    async with opened(db, model=ScriptedModel(delay=0)) as app:
        await app.sees("# taken")
        await act(app, "f", back=1)
        await app.fill("taken\n")
        await app.reads("has a room called taken already")
        await app.fill("other way\n")
        await app.reads("Forked from default, with 2 messages")
        await app.type("onward\n")
        await app.until(lambda: len(texts(f"{db}#other way")) > 2)
    assert texts(f"{db}#other way") == ["Welcome.", "@Writer keep", "onward"]
    assert [m.time for m in stored(f"{db}#other way")[:2]] == [m.time for m in stored(db)[:2]]
    assert len(texts(db)) == 3


async def test_a_fork_from_a_server_goes_into_ones_own_store(server, monkeypatch, home):
    server.join("Bo").post("Bo", "on the server")
    monkeypatch.setenv("SWARMS_TUI_TOKEN", server.token("Ana"))
    async with opened(server.url) as app:
        await act(app, "f")
        await app.reads("It goes into your own store")
        await app.press("enter")
        await app.reads("Forked from")
    assert [m.agent_name for m in stored(f"{home}/rooms.db#default-fork")] == ["Bo"]


@pytest.mark.parametrize("has_desktop", [True, False])
async def test_only_a_web_link_is_offered_and_it_is_shown_before_it_opens(db, cwd, monkeypatch, has_desktop):
    for opener in ("xdg-open", "open"):
        (cwd / opener).write_text('#!/bin/sh\necho "$1" > opened.part && mv opened.part opened\n')
        (cwd / opener).chmod(0o755)
    monkeypatch.setenv("PATH", f"{cwd}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("SSH_CONNECTION", raising=False)
    for name, value in ({"DISPLAY": ":0"} if has_desktop else NO_DESKTOP).items():
        monkeypatch.setenv(name, value)
    fill(db, ("Bo", "[a](file:///notes) [b](javascript:x) [the bank](https://example.org/x)"))
    async with opened(db) as app:
        await act(app, "o")
        await app.sees("This link leads to", "Copy the link")
        assert "https://example.org/x" in app.words and not (cwd / "opened").exists()
        await app.press("o")
        await app.until(lambda: app.app.clipboard or (cwd / "opened").exists())
        link = (cwd / "opened").read_text().strip() if has_desktop else app.app.clipboard
        assert link == "https://example.org/x"


async def test_a_selection_names_its_keys_and_typing_returns_to_the_composer(db):
    async with opened(db) as app:
        await app.sees("Welcome.")
        await app.press("ctrl+up")
        await app.sees("Enter copy, quote")
        await app.press("k", *"ok jack")
        assert (app.draft, app.chat.transcript.selected) == ("ok jack", None)
        await app.until(lambda: "Enter copy, quote" not in app.screen)


async def test_a_right_click_opens_the_menu_and_a_click_chooses(db):
    async with opened(db) as app:
        await app.sees("Welcome.")
        for text, button in (("Welcome.", 3), ("Copy", 1)):
            await app.sees(text)
            y, row = next((y, row) for y, row in enumerate(app.screen.splitlines()) if text in row)
            await app.pilot.click(offset=(row.index(text), y), button=button)
        assert await app.until(lambda: app.app.clipboard) == "Welcome."
