"""The app as people run it: real processes in real terminals."""

import sqlite3
import subprocess
import sys

import psutil
import pytest

from swarms_room import SqliteChannel, open_channel
from tests.support.fake_model import Hold, Reply, speaker
from tests.support.llama import llama  # noqa: F401
from tests.support.services import eventually, swarms_python
from tests.support.terminal import terminal  # noqa: F401

AGENTS = "".join(
    f'[[agents]]\nagent_name = "{n}"\nsystem_prompt = "You are {n}."\n' for n in ("Ada", "Ben", "Cal")
)


@pytest.mark.parametrize("medium", ["sqlite", "http"])
def test_two_people_share_a_room_and_a_run(medium, terminal, fake_model, db, request):
    people = {}
    for person in ("Ana", "Bo"):
        uri, env = db, {}
        if medium == "http":
            server = request.getfixturevalue("server")
            uri, env = server.url, {"SWARMS_TUI_TOKEN": server.token(person)}
        people[person] = terminal(uri, person=person, config=AGENTS, env=env)
    ana, bo = people.values()
    ana.sees("2 here")
    bo.sees("2 here")
    bo.keys("morning all", "Enter")
    ana.sees("morning all")

    hold = Hold()
    fake_model.script(Reply("first half", hold, " and the rest"))
    ana.keys("Write a tagline.", "F2", "Enter")
    bo.sees("Write a tagline.", "first half", "Ana runs one_to_one")
    bo.keys("budget is 50", "Enter")
    ana.sees("first half", "budget is 50")
    hold.release()
    bo.sees("first half and the rest", "Ben says 1")
    assert "Bo: budget is 50" in fake_model.requests[1]["messages"][-1]["content"]

    ana.sees("one_to_one finished")
    ana.keys("F3")
    ana.sees("3 model calls", "last post")
    ana.keys("Enter")
    bo.sees("Cal says 1")
    assert [speaker(body) for body in fake_model.requests] == ["Ada", "Ben", "Ada", "Ben", "Cal"]
    assert bo.screen.count("budget is 50") == 1

    app = ana.process
    assert not any("litellm" in mapped.path for mapped in app.memory_maps())
    helpers = app.children()
    assert helpers
    ana.keys("C-q")
    ana.sees("[exit 0]")
    assert not psutil.wait_procs(helpers, timeout=20)[1]


def test_f2_and_f3_on_a_real_model(terminal, llama, db):
    config = f'model_name = "{llama.model_name}"\nllm_base_url = "{llama.base_url}"\n'
    ana = terminal(db, config=config)
    ana.sees("Welcome.")
    ana.keys("Write one line about the sea.", "F2", "Enter")
    ana.sees("one_to_one finished", seconds=180)
    ana.keys("Now one about the sky.", "F3", "Enter")
    ana.sees("broadcast finished", seconds=180)
    with SqliteChannel(db) as channel:
        replies = [message for message in channel.scan() if message.kind == "agent"]
    assert [reply.agent_name for reply in replies] == ["Writer", "Editor", "Writer", "Editor", "Critic"]
    assert all(reply.usage.output_tokens and "scripted" not in reply.content for reply in replies)


@pytest.mark.parametrize("medium", ["sqlite", "file", "http"])
def test_the_app_follows_a_program_on_swarms(medium, terminal, tmp_path, request):
    env = {}
    if medium == "http":
        server = request.getfixturevalue("server")
        uri, env = server.room_url("default"), {"SWARMS_TUI_TOKEN": server.admin_token}
        channel = f"HttpChannel({uri!r}, headers={{'Authorization': 'Bearer {server.admin_token}'}})"
    else:
        uri = str(tmp_path / {"sqlite": "theirs.db", "file": "theirs.md"}[medium])
        channel = f"{medium.capitalize()}Channel({uri!r})"

    def swarms(code):
        program = f"from swarms import *\nchannel = {channel}\n{code}"
        program = program.replace("*", channel.partition("(")[0], 1)
        done = subprocess.run([swarms_python(), "-c", program], cwd=tmp_path, check=True, capture_output=True)
        return done.stdout.decode()

    swarms("channel.post('Analyst', 'before the app')")
    ana = terminal(uri, env=env)
    ana.sees("before the app")
    ana.keys("from the app", "Enter")
    eventually(lambda: "'content': 'from the app'" in swarms("print(channel.messages())"))
    swarms("channel.post('Analyst', 'while it is open')")
    ana.sees("while it is open")
    swarms("channel.clear(); channel.post('Analyst', 'after the clear')")
    assert "before the app" not in ana.sees("after the clear")


def test_a_closed_terminal_keeps_the_draft_and_the_reply_so_far(terminal, fake_model, db):
    fake_model.script(Reply("so far", Hold()))
    ana = terminal(db, config=AGENTS)
    ana.sees("Welcome.")
    ana.keys("@Ada go", "Enter", "half a thought")
    ana.sees("so far", "half a thought")
    processes = [ana.process, *ana.process.children()]
    ana.close()
    eventually(lambda: all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in processes))
    assert open_channel(db).messages()[-1]["content"] == "so far\n\n*[stopped]*"
    terminal(db).sees("half a thought")


def test_composing_in_an_editor(terminal, db, tmp_path):
    editor = tmp_path / "editor.py"
    editor.write_text("import sys\nopen(sys.argv[1], 'a').write(' and more\\n')")
    ana = terminal(db, env={"VISUAL": f"{sys.executable} {editor}"})
    ana.sees("Welcome.")
    ana.keys("a start", "C-g")
    ana.sees("a start and more")
    ana.keys("Enter")
    eventually(lambda: open_channel(db).messages()[-1]["content"] == "a start and more")


def test_someone_elses_database_gets_one_line_and_is_left_alone(terminal, tmp_path):
    with sqlite3.connect(tmp_path / "shop.db") as connection:
        connection.execute("CREATE TABLE orders (id)")
    before = (tmp_path / "shop.db").read_bytes()
    lines = terminal("shop.db").sees("[exit").strip().splitlines()
    assert len(lines) == 2
    assert "shop.db" in lines[0]
    assert lines[1] != "[exit 0]"
    assert (tmp_path / "shop.db").read_bytes() == before


def test_a_mistyped_path_is_not_created_unasked(terminal, tmp_path):
    ana = terminal("chta.db")
    ana.sees("Create it?")
    ana.keys("n")
    assert "Traceback" not in ana.sees("chta.db", "[exit")
    assert not list(tmp_path.glob("chta*"))


def test_a_refused_token_gets_one_line_and_an_accepted_one_is_remembered(terminal, server):
    screen = terminal(server.url, env={"SWARMS_TUI_TOKEN": "not-the-token"}).sees("[exit")
    assert len(screen.strip().splitlines()) == 2
    assert "not-the-token" not in screen
    first = terminal(server.url, env={"SWARMS_TUI_TOKEN": server.token("Ana Lima")})
    first.sees("you are Ana Lima")
    first.keys("C-q")
    first.sees("[exit 0]")
    terminal().sees("you are Ana Lima", "1 here")
