import pytest

from tests.app.rooms import fill
from tests.support.app import opened


async def test_a_hit_far_back_is_shown_in_its_context_and_the_draft_is_kept(db):
    fill(db, *(("Bo", "a heron" if n == 300 else f"line {n}.") for n in range(2000)))
    async with opened(db) as app:
        await app.type("my draft")
        await app.press("ctrl+f")
        await app.type("HERON\n")
        await app.sees("line 299.", "a heron", "line 301.")
        assert app.chat.transcript.selected.content == "a heron"
        await app.press("escape", "ctrl+end")
        await app.sees("line 1999.")
        assert app.draft == "my draft"


async def test_tab_takes_in_every_room_of_every_store(db, tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    fill(f"{db}#birds", ("Cy", "one heron"))
    fill(notes / "diary.md", ("Di", "another heron"))
    async with opened(db, notes) as app:
        await app.type("/search heron\n")
        await app.reads("Nothing in this room")
        await app.press("tab")
        await app.reads("2 hits", "# birds · chat.db", "another heron")
        await app.press("down", "enter")
        await app.until(lambda: app.chat.transcript.selected)
        assert app.session.current.room.uri.endswith("diary.md")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("tide low", ["low tide", "tides run low"]),
        ("from:Cy tide", ["tides run low"]),
        ('from:"Legal Team"', ["潮汐表 Αθήνα"]),
        ("潮汐", ["潮汐表 Αθήνα"]),
        ("ΑΘΉΝΑ", ["潮汐表 Αθήνα"]),
        ('"a" OR (b*', ['say "a" OR (b*']),
    ],
)
async def test_words_speakers_and_scripts(db, query, found):
    posts = {"Bo": "low tide", "Cy": "tides run low", "Legal Team": "潮汐表 Αθήνα", "Di": 'say "a" OR (b*'}
    fill(db, *posts.items())
    async with opened(db) as app:
        await app.type(f"/search {query}\n")
        await app.reads(f"{len(found)} hit")
        hits = app.words.partition(" hit")[2]
        assert [text for text in posts.values() if text in hits] == found


@pytest.mark.parametrize(
    ("content", "query", "snippet"),
    [
        ("## Plan\n\n**A year** of `tides`\n\n*[scripted reply]*", "tides", "Plan A year of tides"),
        ("| Who | Sea |\n|---|---|\n| Cy | **tides** |", "tides", "Who · Sea Cy · tides"),
        ("Run:\n```python\ntides.__init__()\n```", "tides", "Run: tides.__init__()"),
        ("```\n" + "x = 1\n" * 99 + "tides.__init__()\n```", "tides", "x = 1 x = 1 tides.__init__()"),
        ("some **bold** text", "**bold", "some **bold** text"),
    ],
)
async def test_a_snippet_reads_as_the_transcript_does(db, content, query, snippet):
    fill(db, ("Cy", content))
    async with opened(db) as app:
        await app.type(f"/search {query}\n")
        await app.reads("1 hit")
        assert app.words.endswith(snippet)


async def test_a_store_that_is_down_is_named_and_the_others_answer(db, server, monkeypatch):
    monkeypatch.setenv("SWARMS_TUI_TOKEN", server.token("Ana"))
    async with opened(db, server.url) as app:
        await app.until(lambda: all(shelf.ready for shelf in app.session.shelves.values()))
        server.kill()
        await app.press("ctrl+f", "tab", *"welcome")
        await app.reads("1 hit", "Welcome.", f"127.0.0.1:{server.port}: ")
