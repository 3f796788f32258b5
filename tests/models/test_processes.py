"""What the models do to the process that uses them, and the life of the helper process."""

import asyncio
import os
import signal
import subprocess
import sys

import psutil
import pytest

from swarms_room import HelperModel, InputError, ModelUnavailable
from tests.models.asking import ask, until
from tests.support.fake_model import Failure, Hold, Reply
from tests.support.services import eventually

PRELUDE = """
import asyncio, os, sys, time
from swarms_room import Endpoint, HelperModel, LiteLLMModel, ModelUnavailable, Request
request = Request(Endpoint("gpt-5.4"), [{"role": "user", "content": "Hello"}])
"""


@pytest.fixture
async def helper():
    model = HelperModel()
    yield model
    await model.close()


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_litellm_loads_offline_and_says_nothing_even_at_exit(fake_model, tmp_path):
    (tmp_path / ".env").write_text("FROM_DOTENV=1")
    fake_model.script(Failure(500))
    script = """
hosts = set()
sys.addaudithook(lambda event, args: event == "socket.getaddrinfo" and hosts.add(args[0]))
model = LiteLLMModel()
assert "litellm" not in sys.modules
try:
    asyncio.run(model.complete(request))
except ModelUnavailable:
    print(asyncio.run(model.complete(request, len)).text)
assert "FROM_DOTENV" not in os.environ
assert hosts <= {"127.0.0.1"}, hosts
"""
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + script], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr, done.returncode) == ("Model says 1\n", "", 0)


def test_the_helper_is_unseen_outlives_ctrl_c_and_dies_with_its_parent(fake_model, tmp_path):
    (tmp_path / "litellm.py").write_text("raise SystemExit('the wrong litellm')")
    script = """
model = HelperModel()
asyncio.run(model.complete(request))
try:
    print(model.pid, flush=True)
    while True:  # A signal that comes just before one long wait would not be seen until it ended.
        time.sleep(0.05)
except KeyboardInterrupt:
    print(asyncio.run(model.complete(request)).text, model.pid, "litellm" in sys.modules, flush=True)
    input()
"""
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + PRELUDE + script
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    noisy = {**os.environ, "LITELLM_LOG": "DEBUG"}
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=tmp_path, env=noisy, text=True, process_group=0, **pipes
    ) as parent:
        pid = int(parent.stdout.readline())
        assert psutil.Process(pid).nice() > psutil.Process(parent.pid).nice()
        os.killpg(parent.pid, signal.SIGINT)
        assert parent.stdout.readline() == f"Model says 2 {pid} False\n"
        parent.kill()
        assert parent.communicate() == ("", "")
    eventually(lambda: is_gone(pid))


async def test_a_killed_helper_fails_its_calls_and_the_next_call_starts_another(helper, fake_model):
    hold = Hold()
    fake_model.script(Reply(hold))
    call = asyncio.create_task(helper.complete(ask(fake_model, key="key-by-pipe")))
    await until(hold.reached.is_set)
    child = psutil.Process(helper.pid)
    assert fake_model.headers[0]["authorization"] == "Bearer key-by-pipe"
    assert "key-by-pipe" not in f"{child.cmdline()} {child.environ()}"
    child.kill()
    with pytest.raises(ModelUnavailable, match="model process ended"):
        await call
    assert (await helper.complete(ask(fake_model))).text == "Writer says 1"


async def test_the_helper_ends_when_idle_but_not_during_a_slow_call(fake_model):
    helper, pids = HelperModel(idle_seconds=0.1), []
    fake_model.script(Reply("slow", 0.4, " reply"))
    reply = await helper.complete(ask(fake_model), lambda text: pids.append(helper.pid))
    assert reply.text == "slow reply"
    await until(lambda: is_gone(pids[0]))
    assert helper.pid is None


async def test_warming_up_starts_one_process_and_closing_ends_it(helper):
    assert helper.pid is None
    helper.warm_up()
    pid = helper.pid
    helper.warm_up()
    assert helper.pid == pid
    assert not is_gone(pid)
    await helper.close()
    assert is_gone(pid)


async def test_fast_text_is_gathered_into_fewer_pieces(shared_helper, fake_model):
    text, chunks = " ".join(map(str, range(500))), []
    fake_model.script(text)
    await shared_helper.complete(ask(fake_model), chunks.append)
    assert "".join(chunks) == text
    assert len(chunks) < 250


async def test_arguments_that_cannot_travel_are_refused(helper, fake_model):
    with pytest.raises(InputError, match="plain data"):
        await helper.complete(ask(fake_model, extra={"logger_fn": lambda: None}))
