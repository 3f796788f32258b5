"""The library from scripts, threads, event loops and forked children, and with a user's own channel."""

import os
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from swarms_room import CommsChannel, FileChannel, SqliteChannel, broadcast, grid_swarm, one_to_one
from tests.library.cast import Recorder, agent, agents, said
from tests.support.fake_model import Hold, Reply

SCRIPT = """
import os, sys
from swarms_room import Agent, FileChannel
agent = Agent("A", system_prompt="You are A.", model_name="gpt-5.4", channel=FileChannel(sys.argv[1]))
agent.run("Before.")
if not (child := os.fork()):
    agent.run("In the child.")
    os._exit(0)
os.waitpid(child, 0)
try:
    agent.run("After.", streaming_callback=lambda text: print(text, flush=True))
except KeyboardInterrupt:
    agent.run("Again.")
"""


class ListChannel(CommsChannel):
    def __init__(self):
        self.rows = []
        self.page = "Team notes"

    def __len__(self):
        return len(self.rows)

    def post(self, agent_name, content):
        self.rows.append({"agent_name": agent_name, "content": content})

    def messages(self):
        return list(self.rows)


class ThreadBoundChannel(CommsChannel):
    def __init__(self):
        self.database = sqlite3.connect(":memory:")
        self.database.execute("CREATE TABLE posts (name, text)")

    def post(self, agent_name, content):
        self.database.execute("INSERT INTO posts VALUES (?, ?)", (agent_name, content))

    def messages(self):
        return [{"agent_name": n, "content": t} for n, t in self.database.execute("SELECT * FROM posts")]


@pytest.mark.parametrize("kind", [ListChannel, ThreadBoundChannel])
async def test_a_users_channel_works_inside_a_running_loop(kind):
    channel, model = kind(), Recorder()
    one_to_one(agent("A", llm=model, channel=channel), agent("B", llm=model), "Not posted.")
    agent("B", llm=model, channel=channel).run("Solo.")
    grid_swarm(agents("ABCD", llm=model), ["one", "two"], channel=channel)
    await broadcast(agent("C", llm=model), agents("D", llm=model), "All.", channel=channel)
    speakers = [row["agent_name"] for row in channel.messages()]
    assert speakers == ["A", "Human", "B", "User", "A", "B", "User", "C", "D"]


@pytest.mark.parametrize("medium", ["list", "file", "sqlite"])
def test_agents_that_race_on_one_task_post_it_once(tmp_path, medium):
    shared = ListChannel()
    open_room = {
        "list": lambda: shared,
        "file": lambda: FileChannel(tmp_path / "room.md"),
        "sqlite": lambda: SqliteChannel(tmp_path / "room.db"),
    }[medium]
    together = threading.Barrier(4)

    def work(name):
        member = agent(name, llm=Recorder(), channel=open_room())
        for number in range(10):
            together.wait(60)
            member.run(f"Task {number}.")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, "ABCD"))
    rows = said(open_room().messages())
    assert [row for row in rows if row.startswith("Human")] == [f"Human: Task {n}." for n in range(10)]
    assert len(rows) == 50


def test_a_callback_runs_on_the_callers_thread_and_its_error_reaches_the_caller():
    threads = set()

    def callback(_):
        threads.add(threading.current_thread())
        raise LookupError

    with pytest.raises(LookupError):
        agent(llm=Recorder("one", " two")).run("Task.", streaming_callback=callback)
    assert threads == {threading.current_thread()}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_script_survives_a_fork_and_ctrl_c(fake_model, tmp_path):
    fake_model.script(None, None, Reply("Half", Hold()))
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", SCRIPT, tmp_path / "room.md"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as script:
        assert script.stdout.readline() == "Half\n"
        script.send_signal(signal.SIGINT)
        assert script.communicate(timeout=120) == ("", "")
    answers = said(FileChannel(tmp_path / "room.md").messages())[1::2]
    assert answers == ["A: A says 1", "A: A says 2", "A: Half\n\n*[stopped]*", "A: A says 3"]
