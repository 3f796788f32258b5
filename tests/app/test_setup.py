import os
import tomllib
from unittest import mock

import pytest

from tests.app.rooms import stored
from tests.support.app import opened
from tests.support.fake_model import KEY, Failure, FakeModel
from tests.support.llama import llama  # noqa: F401
from tests.support.services import eventually, free_port
from tests.support.terminal import terminal  # noqa: F401


@pytest.fixture
def local():
    """A model server of which the environment says nothing."""
    with FakeModel() as model, mock.patch.dict(os.environ):
        yield model


async def choose_server(app, base_url):
    """Leaves the focus on the base URL."""
    await app.press("f8")
    await app.sees("Set up a model")
    await app.press("end", "up", "up", "tab", "tab")
    await app.fill(base_url)


def test_from_first_launch_to_a_real_reply_with_no_file_edited(terminal, llama, tmp_path):
    ana = terminal(size=(80, 24))
    ana.sees("F8 sets one up")
    ana.keys("F8")
    ana.sees("Set up a model")
    ana.keys("End", "Up", "Up")
    ana.sees("Start llama.cpp")
    ana.keys("Tab", "Tab")
    eventually(lambda: ana.keys("C-e", "C-u") or "http://host:port/v1" in ana.screen)
    ana.type(llama.base_url)
    ana.sees(llama.base_url)
    ana.keys("C-l")
    ana.sees("openai/smollm2")
    ana.keys("C-t")
    ana.sees("answered")
    ana.keys("Enter")
    ana.sees("The default model is")
    ana.keys("@Writer hello", "Enter")
    reply = eventually(lambda: stored(tmp_path / "Ana" / "rooms.db")[1:], seconds=90)[0]
    assert (reply.agent_name, reply.usage.model) == ("Writer", "openai/smollm2-135m-instruct.gguf")
    assert reply.usage.output_tokens > 0


async def test_a_server_is_asked_for_its_models_only_on_request(db, local, home, write_config):
    write_config("# my own note\n")
    async with opened(db) as app:
        await choose_server(app, local.base_url)
        await app.sees(local.base_url)
        assert local.headers == []
        await app.press("ctrl+l")
        await app.sees("openai/small", "openai/large")
        await app.press(*"lar", "enter", "enter")
        await app.reads("The default model is openai/large")
        await app.type("@Writer hi\n")
        await app.sees("says 1")
    assert [request["model"] for request in local.requests] == ["large"]
    assert "# my own note" in (home / "config.toml").read_text()


async def test_a_pasted_key_is_used_and_never_shown_or_stored(db, local, tmp_path):
    local.names = ["only"]
    async with opened(db) as app:
        await choose_server(app, local.base_url)
        await app.press("tab", "tab")
        await app.type(KEY)
        await app.press("ctrl+l")
        await app.sees("openai/only")
        assert KEY not in app.screen
        await app.press("enter")
        await app.reads("export SWARMS_TUI_MODEL_KEY")
        await app.type("@Writer hi\n")
        await app.sees("says 1")
    assert [headers["authorization"] for headers in local.headers] == [f"Bearer {KEY}"] * 2
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


async def test_a_provider_whose_key_is_set_comes_first(db, monkeypatch, home):
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    async with opened(db) as app:
        await app.press("f8")
        await app.reads("The key is in GROQ_API_KEY")
        assert app.words.startswith("Groq ✓ key") and KEY not in app.screen
        await app.press("enter", "enter")
        await app.reads("The default model is groq/")
    assert tomllib.loads((home / "config.toml").read_text())["api_key_env"] == "GROQ_API_KEY"


async def test_a_failed_test_says_why_as_text_and_saves_nothing(db, local, home):
    local.script(Failure(400, "no [/INST] \x1b[2J here"), Failure(401, f"wrong key {KEY}"))
    async with opened(db) as app:
        await choose_server(app, local.base_url)
        await app.press("shift+tab", *"small", "tab", "tab", "tab")
        await app.type(KEY)
        await app.press("ctrl+t")
        await app.reads("✗", "no [/INST]")
        assert "\x1b" not in app.screen
        await app.press("ctrl+t")
        await app.until(lambda: "✗" in app.words and "INST" not in app.words)
        assert "key" in app.words.partition("✗")[2] and KEY not in app.screen
        await app.press("ctrl+t")
        await app.reads("✓ small answered")
        await app.press("escape")
        await app.sees("No model yet")
    assert not (home / "config.toml").exists()


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("http://127.0.0.1:{closed}/v1", "Is the server running?"),
        ("{server}/nowhere", "answered 404"),
        ("{server}", "The server has no models"),
        ("127.0.0.1", "Base URL: "),
    ],
)
async def test_a_server_that_lists_nothing_gets_one_line(db, local, address, said):
    local.names = []
    async with opened(db) as app:
        await choose_server(app, address.format(closed=free_port(), server=local.base_url))
        await app.press("ctrl+l")
        await app.reads("✗", said)


async def test_a_provider_is_not_saved_without_a_key_nor_given_anothers(db, home):
    async with opened(db) as app:
        await app.press("f8", "enter")
        await app.type(KEY)
        await app.press("shift+tab", "shift+tab", "shift+tab", "down", "enter", "enter")
        await app.reads("ANTHROPIC_API_KEY is not set")
    assert not (home / "config.toml").exists()
