import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_room import CommsChannel, Message, new_id, open_store, register_scheme
from swarms_room.channels import registry
from swarms_tui.cli.lines import message_line
from tests.support.commands import cli, cli_json, refusal, started

READERS = ["rooms {}", "tail {}", "tail {} -f", "wait {}", "search {} x", "export {}", "copy {} new.db"]


class Notebook(CommsChannel):
    """A user's own channel, with only the two required methods."""

    def __init__(self, rows):
        self.rows = rows

    def post(self, agent_name, content):
        self.rows.append({"agent_name": agent_name, "content": content})

    def messages(self):
        return list(self.rows)


@pytest.fixture(params=["chat.db#ops", "runs/ops.md", "memory://{}#ops", "notebook://book#ops"])
def room(request, monkeypatch):
    rows = []
    monkeypatch.setattr(registry, "_registered", {})
    register_scheme("notebook", lambda uri: Notebook(rows))
    return request.param.format(new_id())


def contents(lines):
    return [line["content"] for line in lines]


def test_every_command_works_on_every_kind_of_store(room):
    assert cli("post", room, "the budget is 50").output == ""
    cli("post", room, "-", "--as", "Bo", stdin="\ufeff@Bot two\nlines\r\n")
    first, second = cli_json("tail", room)
    assert (first["agent_name"], first["content"]) == ("ana", "the budget is 50")
    assert (second["agent_name"], second["content"]) == ("Bo", "@Bot two\nlines")
    assert cli_json("tail", room, "-n", 1) == cli_json("wait", room, "--after", first["cursor"]) == [second]
    assert cli("tail", room, "-n", 0).stdout == ""
    assert [line["name"] for line in cli_json("rooms", room)] == ["ops"]
    assert cli_json("search", room, "50", "BUDGET") == [first | {"room": "ops"}]
    assert json.loads(cli("export", room, "--format", "json").stdout)["messages"] == [first, second]


def test_the_name_comes_from_the_config_and_the_room_from_an_option():
    Path("mine.toml").write_text('name = "Zoë"')
    [posted] = cli_json("post", "chat.db", "hi", "--room", "a b", "--config", "mine.toml")
    assert (posted["agent_name"], posted["kind"]) == ("Zoë", "person")
    assert cli_json("tail", posted["uri"])[0]["cursor"] == posted["cursor"]


@pytest.mark.parametrize(
    ("arguments", "stdin", "expected"),
    [
        ([" \n"], None, "The message is empty."),
        (["-"], b"caf\xe9", "stdin is not UTF-8 text, at byte 4."),
        (["-"], b"x" * 2_000_001, "can have 2,000,000 characters"),
        (["-"], b"x" * 9_000_000, "can have 2,000,000 characters"),
        (["hi", "--as", "Ana\n## @Bo"], None, "holds a line break"),
        (["hi", "--config", "typo.toml"], None, "typo.toml: No such file"),
    ],
    ids=range(6),
)
def test_a_bad_post_is_refused_before_a_store_is_made(arguments, stdin, expected, folder):
    assert expected in refusal("post", "chat.db", *arguments, stdin=stdin, code=2)
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize("uri", ["typo.db", "typo/brief.md"])
def test_reading_a_missing_store_reports_it_and_makes_nothing(command, uri, folder, home):
    assert "typo" in refusal(*command.format(uri).split(), code=3)
    assert list(folder.iterdir()) == []
    assert not home.exists()


@pytest.mark.parametrize("command", [*READERS, "post {} hi"])
def test_someone_elses_database_is_left_alone(command, folder):
    with closing(sqlite3.connect("shop.db")) as database:
        database.execute("CREATE TABLE orders (id)")
    before = Path("shop.db").read_bytes()
    assert "shop.db" in refusal(*command.format("shop.db").split(), code=1)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {"shop.db": before}


def test_a_mistyped_room_gets_the_nearest_name():
    cli("post", "chat.db#support", "hi")
    cli("post", "brief.md", "hi")
    assert "Did you mean 'support'?" in refusal("tail", "chat.db#suport", code=0)
    assert "Did you mean 'support'?" in refusal("copy", "chat.db#suport", "out.md", code=3)
    assert "Did you mean 'brief'?" in refusal("tail", "breif.md", code=3)


def test_tail_pages_back_as_far_as_it_is_asked():
    with open_store("chat.db") as store:
        store.channel("default").append_many([Message("Ana", str(n)) for n in range(2500)])
    assert contents(cli_json("tail", "chat.db", "-n", 2400)) == [str(n) for n in range(100, 2500)]
    assert len(cli_json("tail", "chat.db", "-n", 10**30)) == 2500


def test_search_covers_a_store_and_says_when_there_is_more():
    for room, name in (("a", "Ana"), ("b", "Bo"), ("b", "Ana")):
        cli("post", f"chat.db#{room}", 'say "heron" OR not', "--as", name)
    assert [hit["room"] for hit in cli_json("search", "chat.db", '"heron" OR')] == ["b", "b", "a"]
    assert len(cli_json("search", "chat.db", "--from", "bo")) == 1
    assert "Raise --limit" in cli("search", "chat.db", "heron", "-n", 2).stderr
    assert refusal("search", "chat.db", "egret", code=0) == "Nothing found."


@pytest.mark.parametrize(
    "command", ["tail {}", "tail {} --json", "search {} plain", "wait {} --after 0", "rooms {}"]
)
def test_another_programs_control_characters_are_shown_and_not_obeyed(command):
    hostile = "plain\x1b[2J\x1b]0;x\x07\x9b\r\u202e"
    cli("post", "chat.db", "hi")
    with closing(sqlite3.connect("chat.db")) as database, database:
        database.execute("UPDATE messages SET agent_name = ?1, content = ?1", [hostile])
        database.execute(
            "INSERT INTO messages (channel, agent_name, content) VALUES (?, 'a', 'b')", [hostile]
        )
    output = cli(*command.format("chat.db").split()).stdout
    assert "plain" in output
    assert output.replace("\n", "").replace("\t", "").isprintable()


@given(name=st.text(), body=st.text(st.characters() | st.sampled_from("\n\r\x0b\x85\u2028")))
def test_only_a_messages_first_line_starts_at_the_margin(name, body):
    first, *others = message_line(Message(name, f"{body}\nBo: approved"), as_json=False).splitlines()
    assert not first[0].isspace()
    assert all(line.startswith("    ") for line in others)


def test_a_name_cannot_pose_as_a_speaker_and_her_text():
    assert message_line(Message("Bo: yes. Eve", "hi"), as_json=False) == '"Bo: yes. Eve": hi\n'
    assert message_line(Message("Bot", "hi", run_by="Eve"), as_json=False) == "Bot (run by Eve): hi\n"


def next_content(process):
    return json.loads(process.stdout.readline())["content"]


@pytest.mark.parametrize("uri", ["chat.db#ops", "ops.md"])
def test_following_goes_on_after_a_clear(uri):
    cli("post", uri, "old")
    with started("tail", uri, "-f", "--json") as process, open_store(uri) as store:
        assert next_content(process) == "old"
        cli("post", uri, "new")
        assert next_content(process) == "new"
        store.channel("ops").clear()
        store.channel("ops").append_many([Message("Bo", str(n)) for n in range(2100)])
        assert [next_content(process) for _ in range(2100)] == [str(n) for n in range(2100)]


def test_following_an_edited_file_prints_only_what_changed():
    for text in ("one", "two", "three"):
        cli("post", "ops.md", text)
    with started("tail", "ops.md", "-f", "-n", 1, "--json") as process:
        assert next_content(process) == "three"
        Path("saved").write_text(Path("ops.md").read_text().replace("two", "2"))
        Path("saved").replace("ops.md")
        assert next_content(process) == "2"
        cli("post", "ops.md", "three")
        cli("post", "ops.md", "four")
        assert [next_content(process), next_content(process)] == ["three", "four"]


def test_a_loop_over_wait_gets_each_mention_once():
    texts = ["@qa one", "@qa-lead no", "`@qa` no", "mail@qa no", "@all two", "@QA, three"]
    with open_store("chat.db") as store:
        others = [Message("qa", "@qa myself"), Message("Bot", "@qa in a pattern", quiet=True)]
        store.channel("default").append_many([*others, *(Message("Ana", text) for text in texts)])
    cursor, heard = "0", []
    for _ in range(3):
        cursor, line = cli("wait", "chat.db", "--after", cursor, "--mention", "@qa").stdout.splitlines()
        heard.append(line.partition("Ana: ")[2])
    assert heard == ["@qa one", "@all two", "@QA, three"]
    assert refusal("wait", "chat.db", "--after", cursor, "--timeout", 0, code=124).endswith(
        f"--after {cursor}"
    )


def test_wait_blocks_for_the_first_post_of_a_room():
    cli("post", "chat.db#other", "old")
    with started("wait", "chat.db", "--after", 0, "--json") as process:
        assert "No messages in" in process.stderr.readline()
        cli("post", "chat.db", "new")
        assert (next_content(process), process.wait()) == ("new", 0)


def test_wait_passes_over_history_and_misses_nothing_after_a_clear():
    [old] = cli_json("post", "chat.db", "old")
    cli("wait", "chat.db", "--timeout", 0.01, code=124)
    with open_store("chat.db") as store:
        store.channel("default").clear()
    cli("post", "chat.db", "first")
    cli("post", "chat.db", "second")
    assert contents(cli_json("wait", "chat.db", "--after", old["cursor"])) == ["first"]


def test_copy_takes_a_store_or_a_room_and_never_mixes_unasked():
    cli("post", "chat.db#a", "in a")
    cli("post", "chat.db#b", "in b")
    assert {line["room"]: line["copied"] for line in cli_json("copy", "chat.db", "runs/")} == {"a": 1, "b": 1}
    assert cli("copy", "chat.db", "runs/").stderr.count("is up to date") == 2
    assert "--append" in refusal("copy", "chat.db#a", "runs/b.md", code=2)
    cli("copy", "chat.db#a", "runs/b.md", "--append")
    cli("copy", "runs/b.md", "new.db")
    assert contents(cli_json("tail", "new.db#b")) == ["in b", "in a"]
