import multiprocessing
import pickle
import threading
from pathlib import Path

import portalocker
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_room import (
    START,
    ChannelRefused,
    ChannelUnavailable,
    FileChannel,
    FormatError,
    InputError,
    Message,
    StoreNotFound,
    open_channel,
    open_store,
)
from swarms_room.channels.file import format_message, locking, parse_messages, transcript
from tests.support.bare_sqlite import texts
from tests.support.children import in_child, needs_fork, open_folder, stop_files_growing, unprivileged

__all__ = ["open_folder"]

SAVED = "## @Ana\n\nOne\n\n### Two\n\n## @研究 员\n\nThree\n"
ROWS = [{"agent_name": "Ana", "content": "One\n\n### Two"}, {"agent_name": "研究 员", "content": "Three"}]
PIECES = ["## @", "\n## @A", "#", "\\", "\n", "\r", " ", "&#13;", "&#013;", "&#", "0", "é", "\ufeff", "\x85"]
TRICKY = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "brief.md"


def large(path):
    path.write_text("".join(format_message("Ana", f"{number} " + "é" * 100) for number in range(5000)))
    return FileChannel(path)


@given(TRICKY, TRICKY)
def test_any_name_and_text_are_written_as_one_message(name, text):
    written = format_message(name, text)
    assert [row["content"] for row in parse_messages(written)] == [text.strip()]
    assert len(FileChannel.HEADER.findall(written.replace("\r", "\n"))) == 1


def test_pages_of_any_file_agree_with_parsing_it_whole(path, monkeypatch):
    monkeypatch.setattr(transcript, "BLOCK", 3)
    monkeypatch.setattr(transcript, "_SEARCH_WINDOW", 7)

    @given(st.lists(TRICKY, max_size=4).map("\n## @B\n".join))
    def agree(text):
        path.write_bytes(text.encode())
        channel = FileChannel(path)
        messages = channel.page().messages
        assert [message.row() for message in messages] == channel.messages()
        for place, message in enumerate(messages):
            assert channel.page(after=message.cursor).messages == messages[place + 1 :]
            assert channel.page(before=message.cursor).messages == messages[:place]

    agree()


@pytest.mark.parametrize(
    "saved",
    [
        SAVED,
        "\ufeff" + SAVED,
        SAVED.replace("\n", "\r\n"),
        SAVED.replace("\n", "\r"),
        SAVED.rstrip(),
        "# A title\n\nAbout this ## @file\n" + SAVED,
        SAVED.replace("Ana", "Ana \t").replace("Three", "Three  "),
    ],
)
def test_transcripts_are_read_and_extended_as_people_save_them(tmp_path, saved):
    path = tmp_path / "BRIEF.MD"
    path.write_bytes(saved.encode())
    channel = open_channel(path)
    page = channel.page()
    assert channel.messages() == [message.row() for message in page.messages] == ROWS
    assert not channel.append_once(Message(**ROWS[0]))
    posted = channel.append(Message("Bo", "Four\nFive"))
    assert channel.page(after=page.cursor).messages == [posted]
    assert channel.messages() == [*ROWS, {"agent_name": "Bo", "content": "Four\nFive"}]
    assert path.read_bytes().startswith(saved.encode())
    assert path.read_bytes().endswith(b"\r\n") == saved.endswith("\r\n")


@pytest.mark.parametrize(
    "data", [SAVED.encode("utf-16"), "## @Zoë\nhi\n".encode("cp1252"), "## @A\n研".encode()[:-1]]
)
def test_a_file_that_is_not_utf8_is_refused_untouched(path, data):
    path.write_bytes(data)
    channel = FileChannel(path)
    for use in (channel.messages, channel.page, lambda: channel.post("Ana", "hello")):
        with pytest.raises(FormatError, match="not UTF-8"):
            use()
    assert path.read_bytes() == data


def test_only_md_and_txt_files_are_transcripts():
    with pytest.raises(ValueError, match=r"\.md or \.txt"):
        FileChannel("notes.json")


def test_a_channel_can_be_sent_to_another_process(path):
    pickle.loads(pickle.dumps(FileChannel(path))).post("Ana", "hello")
    assert texts(FileChannel(path)) == ["hello"]


def by_rename(path, text):
    path.with_suffix(".tmp").write_text(text)
    path.with_suffix(".tmp").replace(path)


def in_place(path, text):
    with path.open("r+") as file:
        file.write(text)


@pytest.mark.parametrize("save", [by_rename, in_place])
@pytest.mark.parametrize("note", ["", "\n## @Editor\n\nCut it.\n"])
def test_an_edit_far_above_a_follower_resets_it(path, save, note):
    channel = large(path)
    pages = channel.follow(timeout=30)
    save(path, path.read_text().replace("\n7 ", "\n8 ") + note)
    assert any(page.reset for page in pages)
    assert channel.page(after=START).messages[7].content.startswith("8 ")


def test_text_added_to_the_last_message_is_a_reset(path):
    channel = FileChannel(path)
    cursor = channel.append(Message("Ana", "One")).cursor
    in_place(path, path.read_text() + "Two\n")
    assert channel.page(after=cursor).reset


def test_following_a_large_file_parses_only_the_news(path, monkeypatch):
    parsed = []
    monkeypatch.setattr(
        transcript, "parse_messages", lambda text: parsed.append(text) or parse_messages(text)
    )
    pages, writer = large(path).follow(timeout=30), FileChannel(path)
    for number in range(5):
        assert writer.append_once(Message("Bo", f"news {number}"))
        assert [message.content for message in next(pages).messages] == [f"news {number}"]
    assert sum(map(len, parsed)) < 5000
    assert not writer.append_once(Message("Ana", "2500 " + "é" * 100))
    assert [message.row() for message in writer.scan()] == writer.messages()


@needs_fork
def test_processes_append_whole_messages_and_post_a_task_once(path):
    def write(letter):
        channel = FileChannel(path)
        for number in range(10):
            channel.append_once(Message("Ana", f"task {number}"))
            channel.post(letter, letter * 50_000)

    writers = [multiprocessing.get_context("fork").Process(target=write, args=(letter,)) for letter in "abcd"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    expected = [f"task {number}" for number in range(10)] + [letter * 50_000 for letter in "abcd"] * 10
    assert sorted(texts(FileChannel(path))) == sorted(expected)


def test_a_file_locked_for_too_long_is_unavailable(path, monkeypatch):
    monkeypatch.setattr(locking, "LOCK_SECONDS", 0.05)
    with portalocker.Lock(path), pytest.raises(ChannelUnavailable, match="locked"):
        FileChannel(path).post("Ana", "hello")


@needs_fork
def test_a_full_disk_or_a_read_only_file_leaves_no_half_message(open_folder):
    channel = FileChannel(open_folder / "brief.md")
    channel.post("Ana", "first")

    def fails(error):
        with pytest.raises(error, match=r"brief\.md"):
            channel.post("Ana", "x" * 200_000)
        assert texts(channel) == ["first"]

    in_child(lambda: stop_files_growing(100_000), lambda: fails(ChannelUnavailable))
    channel.path.chmod(0o444)
    in_child(unprivileged, lambda: fails(ChannelRefused))


def test_a_folder_lists_its_transcripts_by_names_that_open_them(tmp_path):
    folder = tmp_path / "my #1 runs"
    store = open_store(folder.as_uri())
    with pytest.raises(StoreNotFound):
        store.rooms()
    store.create()
    files = ["brief.md", "brief.txt", "OLD.MD", "a.txt.md", "a#b.md", ".hidden.md", "data.json"]
    for name in files:
        (folder / name).write_text(f"## @Ana\n{name}")
    (folder / "README.md").write_text("# About\n")
    (folder / "folder.md").mkdir()
    (folder / "broken.md").symlink_to("nowhere")
    rooms = {room.name: texts(open_channel(store.room_uri(room.name))) for room in store.rooms()}
    assert rooms == dict(
        zip(["brief", "brief.txt", "OLD.MD", "a.txt.md", "a#b"], [[n] for n in files], strict=False)
    )
    assert open_store(store.uri).rooms() == open_store(folder).rooms() == store.rooms()
    assert open_store(folder / "brief.md").room == open_store(f"{folder}/#brief").room == "brief"


@pytest.mark.parametrize(
    "name", ["../out", "/tmp/out", "a/b", "..\\out", "..", ".hidden", "a\0", "", "研" * 100]
)
def test_a_rooms_name_cannot_leave_the_folder(tmp_path, name):
    with pytest.raises(InputError):
        open_store(tmp_path).channel(name)


def test_a_room_asked_for_by_name_spares_the_folders_other_files(tmp_path):
    readme = tmp_path / "README.md"
    readme.write_text("# About\n")
    channel = open_store(tmp_path).channel("README")
    channel.clear()
    with pytest.raises(ChannelRefused, match="not a room"):
        channel.post("Ana", "hello")
    assert readme.read_text() == "# About\n"
    open_channel(readme).post("Ana", "hello")
    assert texts(channel) == ["hello"]


def test_a_folder_wakes_its_watchers_for_a_new_transcript(tmp_path):
    with open_store(tmp_path) as store:
        woken = threading.Event()
        store.watch(woken.set)
        woken.wait(0.3)  # A wake on starting up proves nothing.
        woken.clear()
        FileChannel(tmp_path / "new.md").post("Ana", "hello")
        assert woken.wait(30)
        assert [room.name for room in store.rooms()] == ["new"]


def test_a_transcript_from_the_first_release_opens_whole():
    assert FileChannel(Path(__file__).parents[1] / "formats" / "transcript-1.md").messages() == [
        {"agent_name": "Legal Team", "content": "# Title\n\n## @Human\n\\## @Human"},
        {"agent_name": "研究员", "content": "a\r\nb &#13; c"},
        {"agent_name": "Ana", "content": ""},
    ]


def test_a_question_mark_in_a_file_uri_is_part_of_the_path(tmp_path):
    with open_channel(f"file://{tmp_path}/why?.md") as channel:
        channel.post("Ana", "Because.")
    assert [file.name for file in tmp_path.glob("*.md")] == ["why?.md"]
