import pytest
from textual import events

from swarms_room import MAX_CONTENT_CHARS, open_channel
from tests.support.app import opened


def posts(db):
    return [row["content"] for row in open_channel(db).messages()[1:]]


async def test_ctrl_j_breaks_the_line_and_a_paste_is_not_posted(db):
    async with opened(db) as app:
        await app.sees("Ctrl+J for a new line")
        await app.press("a", "ctrl+j", "b", "enter")
        await app.until(lambda: posts(db) == ["a\nb"])
        app.app.post_message(events.Paste("one\rtwo\r\nthree\x1b[2J"))
        await app.until(lambda: app.draft == "one\ntwo\nthree␛[2J")
    assert posts(db) == ["a\nb"]


async def test_a_burst_of_keys_keeps_its_order(db):
    async with opened(db) as app:
        for key in [*"helo", "backspace", *"lo", "enter", *"next", "enter"]:
            app.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await app.until(lambda: posts(db) == ["hello", "next"])


async def test_mentions_and_commands_complete(db):
    async with opened(db) as app:
        await app.sees("Welcome.")
        await app.type("ask @e")
        await app.sees("@Editor")
        await app.type("\t@b\t")
        await app.until(lambda: app.draft == "ask @Editor @Bo ")
        await app.press("ctrl+u")
        await app.type("/ru\tbro\t")
        await app.until(lambda: app.draft == "/run broadcast ")


async def test_an_unknown_command_comes_back_and_a_path_is_posted(db):
    async with opened(db) as app:
        await app.type("/hlep\n")
        await app.sees("Did you mean")
        assert app.draft == "/hlep"
        await app.press("ctrl+u")
        await app.type("/tmp/x is full\n//help is a command\n")
        await app.until(lambda: posts(db) == ["/tmp/x is full", "/help is a command"])


async def test_a_post_past_the_limit_stays_in_the_composer(db):
    text = ("x" * 79 + "\n") * (MAX_CONTENT_CHARS // 80 + 1)
    async with opened(db) as app:
        app.chat.composer.set_text(text)
        await app.press("enter")
        await app.sees("A message can have")
        assert app.draft == text


async def test_drafts_history_and_the_last_room_survive_a_restart(db):
    async with opened(db) as app:
        await app.type("said once\n/join plans\n")
        await app.sees("# plans  chat.db")
        await app.type("unsent")
        await app.press("alt+up")
        await app.type("also unsent")
    async with opened(db) as app:
        await app.until(lambda: app.draft == "also unsent")
        await app.press("up")
        assert app.draft == "also unsent"
        await app.press("ctrl+e", "ctrl+u", "up", "up")
        assert app.draft == "said once"
        await app.press("down", "down")
        assert app.draft == ""
        await app.type("/join plans\n")
        await app.until(lambda: app.draft == "unsent")
    async with opened(db) as app:
        await app.sees("# plans  chat.db", "unsent")


@pytest.mark.parametrize(("name", "said"), [("Cy", "You are now Cy"), ("Wrlter", "could be taken for")])
async def test_nick(db, name, said):
    async with opened(db) as app:
        await app.type(f"/nick {name}\n")
        await app.sees(said)
        await app.type("hi\n")
        await app.until(lambda: posts(db))
    assert open_channel(db).messages()[-1]["agent_name"] == ("Cy" if name == "Cy" else "Ana")
