import os
from pathlib import Path

import pytest

from swarms_room import Mark, split_marks
from swarms_tui.demo import demo_app
from tests.app.rooms import stored
from tests.app.scenes import Scene, staged
from tests.support.terminal import terminal  # noqa: F401


def test_the_command_needs_no_key_and_keeps_nothing(terminal, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    ana = terminal("demo", size=(80, 24), env={"TMPDIR": str(scratch)})
    ana.sees("DEMO · scripted", "two agents write the tagline")
    ana.keys("F2", "Enter")
    ana.sees("one_to_one finished")
    assert ana.process.children() == [] and list(scratch.iterdir())
    ana.keys("C-q")
    ana.sees("[exit 0]")
    assert [*scratch.iterdir(), *(tmp_path / "Ana").iterdir()] == []


async def test_the_guides_steps_work_and_every_reply_is_marked_as_scripted():
    async with staged(Scene((["f2"], "model calls", ["enter"], "one_to_one finished"))) as app:
        await app.type("@Critic is it any good?\n")
        uri = app.session.current.room.uri
        await app.until(lambda: stored(uri)[-1].agent_name == "Critic")
        replies = [message for message in stored(uri) if message.kind == "agent"]
        assert [message.agent_name for message in replies[-3:]] == ["Writer", "Editor", "Critic"]
        assert all(split_marks(message.content)[1] == [Mark.SCRIPTED] for message in replies)
        await app.press("alt+a")
        await app.sees("@Ana this clock bug", "new since you left")
        await app.press("f8")
        await app.reads("These agents are scripted")


def test_the_users_own_home_comes_back_after_a_failure(home):
    with pytest.raises(RuntimeError), demo_app("Ana"):
        throwaway = Path(os.environ["SWARMS_TUI_HOME"])
        raise RuntimeError
    assert os.environ["SWARMS_TUI_HOME"] == str(home)
    assert not throwaway.exists()
