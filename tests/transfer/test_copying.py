from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarms_room import (
    CopyConflict,
    InputError,
    Message,
    QueueChannel,
    Usage,
    copy_room,
    copy_store,
    copying,
    new_id,
    open_store,
)


@pytest.fixture(params=["target.db", "target/"])
def target_store(request, tmp_path):
    with open_store(f"{tmp_path}/{request.param}") as store:
        yield store


@pytest.fixture
def source_store(tmp_path):
    with open_store(tmp_path / "source.db") as store:
        yield store


def room_of(store, *texts, name=None):
    room = store.channel(name or new_id())
    for text in texts:
        room.post("Ana", text)
    return room


def texts_of(room):
    return [row["content"] for row in room.messages()]


def test_every_field_is_kept_and_old_mentions_wake_nobody(source_store):
    source, target = source_store.channel("a"), source_store.channel("b")
    reply = Message(
        "Bot", " @Ana\r\n", "m1", 1234.5, "agent", "Bo", "r1", "m0", 1, usage=Usage("m", 1, 2, 0.5)
    )
    source.append(reply)
    assert copy_room(source, target) == 1
    assert [replace(message, cursor=None) for message in target.scan()] == [replace(reply, quiet=True)]


@settings(max_examples=25)
@given(
    texts=st.lists(st.sampled_from(["ok", " ok\n", "", "a\r\nb", "## @Bo"]), max_size=9),
    stop_at=st.integers(1, 9),
    foreign=st.booleans(),
)
def test_a_copy_that_was_interrupted_goes_on_without_doubling(
    source_store, target_store, monkeypatch, texts, stop_at, foreign
):
    monkeypatch.setattr(copying, "_BATCH_MESSAGES", 2)
    source, target = room_of(source_store, *texts), room_of(target_store, *["other"] * foreign)

    def interrupt(count):
        if count >= stop_at:
            raise InterruptedError

    with suppress(InterruptedError):
        copy_room(source, target, append=foreign, on_progress=interrupt)
    copy_room(source, target, append=foreign)
    assert copy_room(source, target, append=foreign) == 0
    assert [text.strip() for text in texts_of(target)] == ["other"] * foreign + [t.strip() for t in texts]


def test_a_later_copy_adds_only_the_news_and_a_conversation_may_go_on(source_store, target_store):
    source, target = room_of(source_store, "1"), room_of(target_store)
    copy_room(source, target)
    source.post("Ana", "2")
    assert copy_room(source, target) == 1
    target.post("Bo", "3")
    assert copy_room(source, target) == 0
    source.post("Ana", "another 3")
    with pytest.raises(CopyConflict):
        copy_room(source, target)
    assert texts_of(target) == ["1", "2", "3"]


def test_appending_keeps_a_message_whose_words_the_target_has_too(source_store):
    source, target = room_of(source_store, "hi", "mine"), room_of(source_store)
    target.append(Message("Ana", "hi", new_id()))
    copy_room(source, target, append=True)
    assert texts_of(target) == ["hi", "hi", "mine"]


def test_a_room_copied_onto_itself_is_unchanged(source_store):
    room = room_of(source_store, "a", "a")
    assert copy_room(room, room) == copy_room(room, room, append=True) == 0


def test_a_fork_ends_at_its_cursor(source_store, target_store):
    source, fork = room_of(source_store, "1", "2", "3"), room_of(target_store)
    cursor = source.page().messages[1].cursor
    copy_room(source, fork, until=cursor)
    assert texts_of(fork) == ["1", "2"]
    source.clear()
    with pytest.raises(InputError, match="no longer in the room"):
        copy_room(source, QueueChannel(), until=cursor)


def test_a_cleared_room_is_restored_from_its_backup(source_store):
    room, backup = room_of(source_store, "1", "2"), room_of(source_store)
    copy_room(room, backup)
    room.clear()
    room.post("Bo", "meanwhile")
    copy_room(backup, room, append=True)
    assert texts_of(room) == ["meanwhile", "1", "2"]


def test_one_conflict_keeps_a_whole_store_from_being_copied(source_store, target_store):
    room_of(source_store, "a", name="a")
    room_of(source_store, "b", name="b")
    room_of(target_store, "other", name="b")
    with pytest.raises(CopyConflict, match=r"[#/]b"):
        copy_store(source_store, target_store)
    assert [room.name for room in target_store.rooms()] == ["b"]
    progress = []
    counts = copy_store(source_store, target_store, append=True, on_progress=lambda *at: progress.append(at))
    assert list(counts.items()) == progress == [("a", 1), ("b", 1)]


def test_a_message_that_no_room_may_hold_is_named(tmp_path):
    (tmp_path / "odd.md").write_text(f"## @Ana\nfine\n## @{'x' * 300}\ntoo long a name\n")
    with open_store(tmp_path) as store, pytest.raises(InputError, match="Message 2 cannot be copied"):
        copy_room(store.channel("odd"), QueueChannel())
