import os
import random
import subprocess
import sys

import pytest
from textual import events

from swarms_room import InputError, ScriptedModel, open_channel
from swarms_tui.app import kitty_keys_off, make_app
from swarms_tui.keys import COMMANDS, key_label
from swarms_tui.theming import theme_path
from tests.app.rooms import fill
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
        await app.reads("default theme")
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


def test_the_switch_is_thrown_before_textual_reads_it(db):
    program = (
        "import sys; from swarms_tui.app import make_app; make_app(sys.argv[1:], 'Ana');"
        "from textual import constants; print(constants.DISABLE_KITTY_KEY)"
    )
    plain = {key: value for key, value in os.environ.items() if "KITTY" not in key and "TERM" not in key}

    def is_off(**environment):
        return subprocess.check_output([sys.executable, "-c", program, db], env=plain | environment).strip()

    assert is_off() == b"False"
    assert is_off(LC_TERMINAL="iTerm2") == b"True"
    assert is_off(LC_TERMINAL="iTerm2", TEXTUAL_DISABLE_KITTY_KEY="0") == b"False"


@pytest.mark.parametrize("keys", [["f6", "f6", "f7", "f7"], ["f5", "a"], ["f2"], ["f8"], ["ctrl+f"]])
async def test_a_pane_too_small_for_anything_is_survived(db, keys):
    async with opened(db) as app:
        await app.press(*keys)
        for size in ((50, 9), (20, 24), (3, 24), (1, 1), (120, 40)):
            await app.pilot.resize_terminal(*size)
        await app.back_out()
        await app.sees("Welcome.")


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_KEY_SEEDS", 2))))
async def test_random_keys_never_crash_the_app_or_lose_a_draft(db, seed, cwd, write_config):
    chance = random.Random(seed)
    # Not the editor or quitting, which leave the app, nor the palette, which offers both.
    commands = [c for c in COMMANDS.values() if c.id not in {"composer.editor", "app.quit", "app.palette"}]
    spare = {c.id: f"f{n}" for n, c in enumerate((c for c in commands if not c.keys), 10)}
    del spare["store.close"]
    write_config("[keys]\n" + "".join(f'"{id}" = "{key}"\n' for id, key in spare.items()))
    keys = [key for command in commands for key in command.keys.split(",") if key] + [*spare.values()]
    keys += [*"abcdfhmqrsy@ []`*界", "backspace", "left", "right", "ctrl+s", *["escape", "enter"] * 5]
    async with opened(db, model=ScriptedModel(delay=0)) as app:
        for step in range(1500):
            key = chance.choice(keys)
            app.app.post_message(events.Key(key, key if len(key) == 1 else None))
            if step % 10 == 0:
                await app.pilot.pause()
            if step % 100 == 0:
                await app.pilot.resize_terminal(chance.randint(10, 200), chance.randint(5, 60))
                fill(db, ("[/x]", chance.choice(["@Ana [b]", "```\n界" * 9, "|a|b|\n|-|-|\n|1|2|"])))
            if step % 150 == 0:
                await app.pilot.resize_terminal(80, 24)
                await app.back_out()
                before, uri = app.draft, app.session.current.room.uri
                for opener in ("f3", chance.choice(["f1", "f5", "ctrl+f", "ctrl+k", *spare.values()])):
                    await app.press(opener)
                    await app.back_out()
                await app.press("alt+down", "alt+up")
                assert before == (app.session.memory.drafts.get(uri) or "")
        assert app.app.is_running
