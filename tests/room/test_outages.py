import asyncio
import subprocess
import sys
import threading

from swarms_room import (
    Agent,
    CommsChannel,
    LinkChanged,
    Returned,
    get_pattern,
    open_store,
    register_scheme,
)
from swarms_tui.state import State
from tests.support.members import Puppet, crew, until

RUNNER = """
import asyncio, sys
from swarms_room import Agent, get_pattern, open_store
from tests.support.members import Member, Puppet, crew

async def main():
    model = Puppet(lambda _: ["half a", asyncio.Event()])
    ana = Member(open_store(sys.argv[1]), "Ana", crew=crew(model))
    await ana.room.start(get_pattern("one_to_one").plan([Agent("A"), Agent("B")], "go")).wait()

asyncio.run(main())
"""


async def test_a_runner_that_dies_leaves_a_notice_and_no_row(members, tmp_path):
    bo = members(open_store(tmp_path / "chat.db"), "Bo")
    with subprocess.Popen([sys.executable, "-c", RUNNER, tmp_path / "chat.db"]) as runner:
        try:
            await until(lambda: [reply.text for reply in bo.room.company.replies] == ["half a"])
        finally:
            runner.kill()
    await until(lambda: bo.notices)
    assert bo.notices == ["Ana's one_to_one was interrupted: its terminal went away."]
    assert not bo.room.company.replies
    assert bo.seen == [("Ana", "go")]


async def test_posts_and_a_paid_reply_outlast_a_killed_server(members, server):
    go_on = asyncio.Event()
    model = Puppet(lambda request: ["paid ", go_on, "for"] if request.agent_name == "A" else "second")
    ana = members(server.open(server.token("Ana")), "Ana", crew=crew(model))
    bo = members(server.open(server.token("Bo")), "Bo")
    run = ana.room.start(get_pattern("one_to_one").plan([Agent("A"), Agent("B")], "go"))
    await until(lambda: model.requests and bo.seen)
    server.kill()
    ana.room.post("one")
    ana.room.post("two")
    go_on.set()
    await until(lambda: len(ana.room.pending) == 3 and bo.room.error)
    await asyncio.to_thread(server.start)
    assert (await run.wait()).outcome == "done"
    wanted = [("Ana", "go"), ("Ana", "one"), ("Ana", "two"), ("A", "paid for"), ("B", "second")]
    await until(lambda: bo.seen == ana.seen == wanted)
    assert bo.heard(LinkChanged)[-1].error is None
    assert not any("interrupted" in notice for notice in bo.notices)


async def test_the_outbox_survives_leaving(members, server):
    token = server.token("Ana")
    server.kill()
    async with await State.open() as state:
        ana = members(server.open(token), "Ana", keeper=state.outbox)
        ana.room.post("first")
        ana.room.post("second")
        await ana.room.close()
    await asyncio.to_thread(server.start)
    async with await State.open() as state:
        again = members(server.open(token), "Ana", keeper=state.outbox)
        for waiting in await state.outbox.adopt():
            again.room.resend(waiting.message)
        await until(lambda: again.seen == [("Ana", "first"), ("Ana", "second")])
        await again.room.close()
    async with await State.open() as state:
        assert await state.outbox.adopt() == []


async def test_a_post_refused_for_good_comes_back_with_the_reason(members, server):
    guest = members(server.open(server.token("Guest", read_only=True)), "Guest")
    guest.room.post("may I?")
    [returned] = await until(lambda: guest.heard(Returned))
    assert returned.message.content == "may I?"
    assert "read" in returned.reason
    await until(lambda: not guest.room.pending)


async def test_a_two_method_channel_stays_on_its_thread_and_a_hung_one_holds_up_no_other(members):
    hung = threading.Event()

    class Plain(CommsChannel):
        poll_interval = 0.02

        def __init__(self, uri):
            self.hangs, self.thread, self.rows = uri.endswith("hung"), threading.get_ident(), []

        def post(self, agent_name, content):
            assert threading.get_ident() == self.thread
            self.rows.append({"agent_name": agent_name, "content": content})

        def messages(self):
            assert threading.get_ident() == self.thread
            if self.hangs:
                hung.wait()
            return list(self.rows)

    register_scheme("plain", Plain)
    stuck = members(open_store("plain://here"), "Ana", room="hung")
    ana = members(open_store("plain://here"), "Ana", crew=crew(Puppet(lambda _: "hi"), "A"))
    try:
        ana.room.post("@A hello")
        await until(lambda: ana.seen == [("Ana", "@A hello"), ("A", "hi")])
        ana.room.post("@A hello again")
        await until(lambda: len(ana.seen) == 4)
        assert not stuck.news
    finally:
        hung.set()
