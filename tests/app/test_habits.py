import os
import random

import pytest
from textual import events

from swarms_room import InputError, ScriptedModel, SqliteChannel, open_channel
from swarms_tui.app import kitty_keys_off, make_app
from swarms_tui.keys import COMMANDS, key_label
from swarms_tui.theming import theme_path
from tests.support.app import opened
from tests.support.services import ROOT


async def test_remapped_keys_work_and_show(db, write_config):
    write_config('[keys]\n"run.one_to_one" = "ctrl+t"\n"composer.post" = "ctrl+s"\n')
    async with opened(db) as app:
        await app.sees("^T one_to_one")
        await app.press("a", "enter", "b", "ctrl+s")
        await app.until(lambda: open_channel(db).messages()[-1]["content"] == "a\nb")
        await app.press("f2", "f1")
        await app.sees("Ctrl+T", "Run one_to_one")
        await app.press("escape", "ctrl+t")
        await app.sees("sender Writer")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('"room.serch" = "f12"', "Did you mean 'room.search'"),
        ('"room.search" = "f2"', "both have the key f2"),
        ('"room.search" = "s"', "could then not be typed"),
        ('"room.search" = "ctlr+s"', "ctlr"),
    ],
)
def test_a_bad_key_names_the_file_and_the_cause(write_config, line, cause):
    write_config(f"[keys]\n{line}\n")
    with pytest.raises(InputError, match=rf"config\.toml.*keys.*{cause}"):
        make_app([])


def test_the_manual_lists_every_command_with_its_keys():
    manual = (ROOT / "docs" / "app.md").read_text(encoding="utf-8")
    for command in COMMANDS.values():
        keys = ", ".join(map(key_label, filter(None, command.keys.split(","))))
        slash = f"`/{command.slash} {command.argument}`".replace(" `", "`") if command.slash else ""
        assert f"| {command.title} | {keys} | {slash} | `{command.id}` |" in manual


async def test_the_palette_runs_a_command(db):
    async with opened(db) as app:
        await app.press("ctrl+p", *"hidethe", "enter")
        await app.until(lambda: not app.chat.sidebar.display)


async def test_a_theme_of_ones_own_is_reloaded_on_save_and_a_bad_one_falls_back(db, home):
    own = home / "themes" / "mine.toml"
    own.parent.mkdir(parents=True)
    own.write_text(theme_path("paper").read_text())
    async with opened(db, theme="mine") as app:
        assert not app.app.current_theme.dark
        own.write_text("version = 1\ndark = 3\n")
        await app.sees("mine.toml", "default theme")
        assert app.app.theme == "dusk"
        own.write_text(theme_path("contrast-dark").read_text())
        await app.until(lambda: app.chat.transcript.styles.background.hex == "#000000")
        await app.type("/theme paper\n")
        await app.until(lambda: app.session.config.theme == "paper" == app.app.theme)


@pytest.mark.parametrize(
    ("setting", "environment", "off"),
    [
        (None, {"TERM_PROGRAM": "iTerm.app"}, True),
        (None, {"TERM_PROGRAM": "tmux", "LC_TERMINAL": "iTerm2"}, True),
        (None, {"TERM_PROGRAM": "iTerm.app", "TEXTUAL_DISABLE_KITTY_KEY": "0"}, False),
        (True, {"TERM_PROGRAM": "iTerm.app"}, False),
        (False, {}, True),
        (None, {"TERM_PROGRAM": "ghostty"}, False),
    ],
)
def test_the_extended_keyboard_is_off_where_it_loses_text(setting, environment, off):
    assert kitty_keys_off(setting, environment) is off


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_KEY_SEEDS", 2))))
async def test_random_keys_never_crash_the_app_or_lose_a_draft(db, seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chance = random.Random(seed)
    # Not the editor or quitting, which leave the app, nor the set-up dialog's calls to local servers.
    left_out = {"composer.editor", "app.quit", "agents.setup", "app.palette", "run.any", "agents.edit"}
    bound = [key for c in COMMANDS.values() if c.id not in left_out for key in c.keys.split(",") if key]
    keys = [*bound, "f4", *"ab@ []`*界", "backspace", "left", "right", *["escape", "enter"] * 4]
    async with opened(db, model=ScriptedModel(delay=0)) as app:
        with SqliteChannel(db) as room:
            for step in range(1500):
                key = chance.choice(keys)
                app.app.post_message(events.Key(key, key if len(key) == 1 else None))
                if step % 10 == 0:
                    await app.pilot.pause()
                if step % 100 == 0:
                    await app.pilot.resize_terminal(chance.randint(10, 200), chance.randint(5, 60))
                    room.post("[/x]", chance.choice(["@Ana [b]", "```\n界" * 9, "|a|b|\n|-|-|\n|1|2|"]))
                if step % 150 == 0:
                    await app.press(*["escape"] * 3)
                    before, uri = app.draft, app.session.current.room.uri
                    await app.press("f1", "escape", "f3", "escape", "alt+down", "alt+up")
                    if app.session.current.room.uri == uri:
                        assert app.draft == before
        assert app.app.is_running
