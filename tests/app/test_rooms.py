import asyncio

import pytest

from swarms_room import FileChannel, Message, SqliteChannel, open_channel
from swarms_tui.session.shelf import mentions_me
from tests.app.rooms import fill
from tests.support.app import opened


def sidebar_row(app, room):
    return next((line[:28] for line in app.screen.splitlines()[1:] if f"# {room}" in line[:28]), "")


async def test_rooms_of_every_address_are_listed_live_with_unread_counts(db, tmp_path):
    FileChannel(tmp_path / "notes" / "brief.md").post("Cy", "A brief.")
    async with opened(db, tmp_path / "notes") as app:
        await app.sees("# brief", "Welcome.")
        with SqliteChannel(db, "news") as news, SqliteChannel(db, "urgent") as urgent:
            news.post("Bo", "one")
            news.post("Bo", "two")
            urgent.post("Bo", "@Ana look")
        await app.until(lambda: "2 now" in sidebar_row(app, "news") and "@1" in sidebar_row(app, "urgent"))
        await app.sees("You were mentioned in urgent")
        await app.press("alt+a")
        await app.sees("@Ana look")
        await app.press("alt+a")
        await app.sees("two")
        await app.press("ctrl+k", *"brf", "enter")
        await app.sees("A brief.")
        await app.until(lambda: "2 now" not in sidebar_row(app, "news"))


async def test_a_line_marks_what_is_new_since_leaving(db):
    async with opened(db) as app:
        await app.until(lambda: app.session.memory.read_marks)
    with SqliteChannel(db) as channel:
        channel.append_many([Message("Bo", f"later {n}.") for n in range(300)])
    async with opened(db) as app:
        await app.sees("later 299.")
        await app.press("alt+u")
        await app.sees("new since you left", "later 0.")


async def test_history_pages_in_both_ways_and_survives_a_resize(db):
    with SqliteChannel(db) as channel:
        channel.append_many([Message("Bo", f"number {n}.") for n in range(5000)])
    async with opened(db) as app:
        await app.sees("number 4999.")
        while "number 4800." not in app.screen:
            await app.press("pageup")
        await app.press("ctrl+home")
        await app.sees("Welcome.", "number 0.")
        await app.pilot.resize_terminal(60, 20)
        await app.sees("Welcome.")
        assert not app.chat.sidebar.display
        while "number 150." not in app.screen:
            await app.press("pagedown")
        assert len(app.app.query("*")) < 40
        await app.press("ctrl+end")
        await app.sees("number 4999.")


async def test_make_a_room_and_open_another_address(db, tmp_path):
    async with opened(db) as app:
        await app.press("ctrl+n", *"plans", "enter")
        await app.sees("# plans  chat.db", "Nothing here yet")
        await app.type("first\n")
        await app.until(lambda: open_channel(db, "plans").messages())
        await app.type(f"/open {tmp_path / 'other.db'}#ideas\n")
        await app.sees("Create it?")
        await app.press("y")
        await app.sees("# ideas  other.db")
        await app.type("/close\n")
        await app.until(lambda: "other.db" not in app.screen and "first" in app.screen)
        await app.type("/open gopher://x\n")
        await app.sees("Unknown address scheme")


async def test_an_edit_of_a_transcript_shows(tmp_path):
    path = tmp_path / "brief.md"
    path.write_text("## @Cy\n\nold words\n")
    async with opened(path) as app:
        await app.sees("old words")
        (tmp_path / "saved").write_text("## @Cy\n\nnew words\n")
        (tmp_path / "saved").replace(path)
        await app.sees("new words")
        assert "old words" not in app.screen


async def test_posts_made_offline_go_out_after_a_restart(server, monkeypatch):
    monkeypatch.setenv("SWARMS_TUI_TOKEN", server.token("Ana"))
    async with opened(server.room_url("plans")) as app:
        await app.sees("1 here")
        server.kill()
        await app.type("one\ntwo\n")
        await app.sees("offline", "two sending")
    async with opened(server.room_url("plans")) as app:
        await app.sees("offline", "› one", "two")
        await asyncio.to_thread(server.start)
        await app.sees("Back online")
        await app.until(lambda: not app.session.current.room.pending)
    assert [row["content"] for row in server.join("Bo", "plans").messages()] == ["one", "two"]


async def test_a_refused_post_returns_to_the_composer(server, monkeypatch):
    monkeypatch.setenv("SWARMS_TUI_TOKEN", server.token("Guest", read_only=True))
    async with opened(server.url) as app:
        await app.type("may I?\n")
        await app.sees("Not posted.")
        assert app.draft == "may I?"


async def test_markup_and_controls_in_names_and_bodies_are_text(db):
    with SqliteChannel(db, "[/INST]") as channel:
        channel.post("[/tmp/x]", "[/INST] \x1b[2J\x1b]0;x\x07 \x9b \u202e end")
    async with opened(db, room="[/INST]", name="[b]Ana") as app:
        await app.sees("# [/INST]", "[/tmp/x]", "end", "you are [b]Ana")
        for keys in (["ctrl+k"], ["escape", "f2"], ["escape", "@"]):
            await app.press(*keys)
            await app.sees("[/")
            assert not set(app.screen) & set("\x1b\x07\x9b\u202e")


async def test_a_long_room_with_a_huge_message_mounts_no_more_widgets_and_its_top_is_reached(tmp_path):
    huge = "".join(f"Paragraph {n} of a long report.\n\n" for n in range(10_000)) + "The end."
    fill(tmp_path / "short.db", ("Bo", "The end."))
    fill(tmp_path / "long.db", *[("Bo", f"Post {n}.") for n in range(4999)], ("Bo", huge))
    async with opened(tmp_path / "short.db") as app:
        await app.sees("The end.")
        few = len(app.chat.query("*"))
    async with opened(tmp_path / "long.db") as app:
        await app.sees("The end.")
        await app.type("still typing")
        await app.press("ctrl+home")
        await app.sees("Post 0.", "still typing")
        assert len(app.chat.query("*")) == few


@pytest.mark.parametrize(
    ("text", "counts"), [("@all ask @Anabel", False), ("@all mail bo@ana.org", False), ("@all @ana", True)]
)
def test_at_all_is_no_mention_of_a_person(text, counts):
    assert mentions_me(Message("Bo", text), "Ana") is counts
