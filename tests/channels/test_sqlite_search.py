import itertools
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarms_room import CommsChannel, Message, SqliteChannel, open_store
from swarms_room.channels.sqlite import search_index
from swarms_room.channels.sqlite.database import open_database
from tests.support.bare_sqlite import bare_post, sql
from tests.support.services import eventually

PIECES = [
    "a",
    "b",
    "ab",
    "ß",
    "SS",
    "İ",
    "池",
    "电",
    "🚀",
    '"',
    "*",
    "OR",
    "(",
    "-",
    " ",
    "\n",
    "\0",
    "\uffff",
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
ROOMS = st.sampled_from(["one", "two"])
SPEAKERS = st.sampled_from(["Ana", "ANA", "Bo"])
STEPS = st.one_of(
    st.tuples(st.just("post"), ROOMS, SPEAKERS, st.lists(TEXT, min_size=1, max_size=4)),
    st.tuples(st.just("index")),
    st.tuples(st.just("delete"), st.integers(0, 8), st.integers(0, 20)),
    st.tuples(st.just("edit"), st.integers(1, 8), TEXT),
)


def indexed(path):
    return sql(path, "SELECT indexed FROM swarms_room_state")[0][0]


def test_search_finds_what_a_plain_scan_does_however_far_the_index_has_come(tmp_path, monkeypatch):
    monkeypatch.setattr(search_index, "_WORTH_INDEXING", 0)
    monkeypatch.setattr(search_index, "_BATCH_ROWS", 6)
    monkeypatch.setattr(search_index, "_RARE", 5)
    paths = (tmp_path / f"{number}.db" for number in itertools.count())

    @settings(max_examples=120)
    @given(st.lists(STEPS, min_size=4, max_size=12), st.lists(TEXT, max_size=3))
    def agrees(steps, queries):
        path = next(paths)
        with open_store(path) as store:
            store.create()
            for step in steps:
                match step:
                    case "post", room, speaker, texts:
                        bare_post(path, *texts, room=room, speaker=speaker)
                    case "delete", first, count:
                        sql(path, "DELETE FROM messages WHERE id BETWEEN ? AND ?", first, first + count)
                    case "edit", row, text:
                        sql(path, "UPDATE messages SET content = ? WHERE id = ?", text, row)
                    case _:
                        search_index.index_more(open_database(path))
            room = store.channel("one")
            parts = [row["content"][at : at + 3] for row in room.messages() for at in (0, 2)]
            for words, speaker in itertools.product(queries + parts, [None, "ana"]):
                expected = CommsChannel.search(room, words, speaker=speaker)
                assert room.search(words, speaker=speaker) == expected
                assert [
                    hit for name, hit in store.search(words, speaker=speaker) if name == "one"
                ] == expected

    agrees()


@pytest.fixture
def indexed_store(tmp_path):
    path = tmp_path / "chat.db"
    bare_post(path, *(f"note {number}" for number in range(800)))
    with open_store(path) as store:
        store.channel("other").live.claim("key", "holder", 1)
        store.keep_indexed()
        store.keep_indexed()
        eventually(lambda: indexed(path) == 800)
        yield store
    assert not [thread for thread in threading.enumerate() if thread.name == "search index"]


def test_the_upkeep_takes_in_rows_that_other_programs_add(indexed_store):
    bare_post(indexed_store.uri, *(f"late {number}" for number in range(300)), room="other")
    assert [room for room, _ in indexed_store.search("299")] == ["other", "default"]
    eventually(lambda: indexed(indexed_store.uri) == 1100)
    assert [room for room, _ in indexed_store.search("299")] == ["other", "default"]


def test_ids_freed_from_above_the_index_down_are_searched_again(indexed_store):
    path = indexed_store.uri
    SqliteChannel(path).append(Message("Ana", "not yet indexed"))
    sql(path, "DELETE FROM messages")
    bare_post(path, "fresh")
    assert [hit.content for _, hit in indexed_store.search("fresh")] == ["fresh"]
    eventually(lambda: not sql(path, "SELECT 1 FROM swarms_room_search_terms WHERE term = 'not'"))


def test_a_huge_or_broken_query_is_only_text(indexed_store):
    assert indexed_store.search(" ".join(map(str, range(5000)))) == indexed_store.search("no\ud800te") == []
