"""The programs in `examples/`, run as scripts."""

import io
import runpy
import sys

import pytest

from swarms_room import FileChannel, SqliteChannel
from tests.support.fake_model import Reply, fake_model, speaker  # noqa: F401
from tests.support.services import ROOT


@pytest.fixture
def example(monkeypatch, tmp_path, fake_model):
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")

    return run


def speakers(channel):
    return [row["agent_name"] for row in channel.messages()]


def test_tagline(example, fake_model, capsys):
    fake_model.script("one", "two", "three", "four")
    example("tagline.py", "a", "kettle")
    assert capsys.readouterr().out == "four\n"
    with SqliteChannel("chat.db", name="taglines") as room:
        assert speakers(room) == ["User", "Writer", "Editor", "Writer", "Editor"]
        assert "a kettle" in room.messages()[0]["content"]


@pytest.mark.parametrize(("objectors", "code"), [({"Clarity"}, 0), ({"Clarity", "Security"}, 1)])
def test_review_vote(example, fake_model, objectors, code):
    fake_model.reply = lambda body: "Vote: no" if speaker(body) in objectors else "Fine.\nVote: Yes."
    with pytest.raises(SystemExit) as ended:
        example("review_vote.py", stdin="+import this")
    assert ended.value.code == code
    assert "+import this" in fake_model.requests[0]["messages"][-1]["content"]


def test_ask_the_archive(example, fake_model, capsys):
    with SqliteChannel("chat.db", name="plans") as room:
        room.post("Bo", "We sail on Friday.")
    fake_model.script(Reply(tool_calls=[("search", {"words": "sail"})]), "Friday, says Bo.")
    example("ask_the_archive.py", "chat.db", "When do we sail?")
    assert "#plans Bo: We sail on Friday." in fake_model.requests[1]["messages"][-1]["content"]
    assert capsys.readouterr().out == "Friday, says Bo.\n"


def test_debate(example):
    example("debate.py", "Tabs beat spaces.")
    assert speakers(FileChannel("debate.md")) == ["User", "Aye", "Nay", "Aye", "Nay", "Judge"]
