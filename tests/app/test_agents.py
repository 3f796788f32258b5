import tomllib

import pytest

from swarms_room import ScriptedModel
from tests.app.rooms import stored
from tests.support.app import opened

CONFIG = """\
# The team.
[casts]
pair = ["Ada", "Ben"]

[[agents]]
agent_name = "Ada"  # the first
context_length = 9000

# Ben checks.
[[agents]]
agent_name = "Ben"
"""


@pytest.fixture
def config(write_config, home):
    write_config(CONFIG)
    return home / "config.toml"


def agents_in(config):
    return tomllib.loads(config.read_text(encoding="utf-8"))["agents"]


async def test_a_new_agent_answers_at_once_and_the_starters_stay(db, fake_model, home):
    async with opened(db, size=(80, 24)) as app:
        await app.press("f5", "a", *"Poet", "tab", "tab", *"You are Poet.", "enter", *"Rhyme.", "ctrl+s")
        await app.reads("Answers to @Poet")
        await app.press("escape")
        await app.type("@Poet go\n")
        await app.sees("Poet says 1")
    assert fake_model.requests[0]["messages"][0]["content"].startswith("You are Poet.\nRhyme.")
    assert [a["agent_name"] for a in agents_in(home / "config.toml")] == [
        "Writer",
        "Editor",
        "Critic",
        "Poet",
    ]


async def test_a_new_name_changes_nothing_else_in_the_file(db, config):
    async with opened(db) as app:
        await app.press("f5", "enter", *"Ida", "enter")
        await app.reads("◆ Ida")
    assert config.read_text() == CONFIG.replace("Ada", "Ida")


async def test_a_muted_agent_is_not_woken_until_it_is_unmuted(db, config):
    async with opened(db, model=ScriptedModel(delay=0)) as app:
        await app.press("f5", "m")
        await app.reads("Ada muted")
        await app.press("escape")
        await app.type("@Ada one\n")
        await app.sees("Ada is muted")
        await app.press("f5", "m")
        await app.reads("Answers to @Ada")
        await app.press("escape")
        await app.type("@Ada two\n")
        await app.until(lambda: stored(db)[-1].agent_name == "Ada")
    assert [message.agent_name for message in stored(db)] == ["Bo", "Ana", "Ana", "Ada"]
    assert config.read_text() == CONFIG


async def test_removing_asks_first_and_the_last_one_leaves_a_hint(db, config):
    async with opened(db) as app:
        await app.press("f5", "r", "enter")
        assert config.read_text() == CONFIG
        await app.press("r", "y")
        await app.until(lambda: "◆ Ben" in app.words and "Ada" not in app.words)
        assert "# Ben checks." in config.read_text()
        await app.press("r", "y")
        await app.reads("You have no agents")
        await app.press("enter", "e", "m", "r")
    assert agents_in(config) == []


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ([], "Name: An agent needs one"),
        ([*"ben"], "could be taken for Ben"),
        ([*"Ana"], "a person here"),
        ([*"a,b"], "comma"),
        ([*"all"], "every agent"),
        (["X", *["tab"] * 5, *"sk-secret"], "Key variable: Give the name"),
        (["X", *["tab"] * 6, *"hot"], "Temperature: Give a number"),
        (["X", *["tab"] * 6, *"nan"], "Temperature: "),
        (["X", *["tab"] * 7, "0"], "Max tokens: "),
    ],
)
async def test_a_bad_field_is_named_and_nothing_is_saved(db, config, keys, said):
    async with opened(db, size=(80, 24)) as app:
        await app.press("f5", "a", *keys, "ctrl+s")
        await app.reads(said)
    assert config.read_text() == CONFIG


async def test_what_was_typed_survives_escape_and_a_config_that_broke_meanwhile(db, config):
    async with opened(db) as app:
        await app.press("f5", "a", *"Poet", "escape")
        await app.reads("Discard")
        config.write_text("agents = [")
        await app.press("enter", "ctrl+s")
        await app.reads("Poet", "not valid TOML")
        assert config.read_text() == "agents = ["
        config.write_text(CONFIG)
        await app.press("ctrl+s")
        await app.reads("◆ Poet")
