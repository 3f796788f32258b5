"""Several members in one room, on each store that holds live state."""

import asyncio

import pytest

from swarms_room import Agent, InputError, Returned, get_pattern
from tests.support.members import Puppet, crew, until


def plan(pattern, *names, task="Write a tagline."):
    return get_pattern(pattern).plan([Agent(name) for name in names], task)


async def test_all_see_one_order(join):
    people = [join(name) for name in ("Ana", "Bo", "Cy")]
    for number in range(10):
        for person in people:
            person.room.post(f"{person.room.me} {number}")
    await until(lambda: all(len(person.seen) == 30 for person in people))
    assert people[0].seen == people[1].seen == people[2].seen
    assert [text for name, text in people[0].seen if name == "Bo"] == [f"Bo {n}" for n in range(10)]


async def test_presence_and_typing(join):
    ana, bo = join("Ana"), join("Bo")
    ana.room.show_presence()
    ana.room.show_typing()
    await until(lambda: bo.room.company.typing == ("Ana",) and bo.room.company.here)
    assert [signal.person for signal in bo.room.company.here] == ["Ana"]
    assert not ana.room.company.here
    ana.room.post("done typing")
    await until(lambda: not bo.room.company.typing)
    ana.room.show_presence(False)
    await until(lambda: not bo.room.company.here)
    assert bo.seen == [("Ana", "done typing")]


async def test_a_reply_streams_to_one_who_joins_midway_and_their_post_is_read(join):
    go_on = asyncio.Event()
    model = Puppet(lambda request: ["one ", "two", go_on, " three"] if request.agent_name == "A" else "noted")
    ana = join("Ana", crew=crew(model))
    run = ana.room.start(plan("one_to_one", "A", "B"))
    await until(lambda: model.requests)
    bo = join("Bo")
    await until(lambda: [reply.text for reply in bo.room.company.replies] == ["one two"])
    assert [(run.person, run.pattern) for run in bo.room.company.runs] == [("Ana", "one_to_one")]
    bo.room.post("budget is 50")
    await until(lambda: ("Bo", "budget is 50") in ana.seen)
    go_on.set()
    assert (await run.wait()).outcome == "done"
    assert "Bo: budget is 50" in model.requests[1].messages[-1]["content"]
    await until(lambda: len(bo.seen) == 4 and not bo.room.company.runs)
    assert bo.seen[2:] == [("A", "one two three"), ("B", "noted")]
    assert not bo.notices


async def test_anyone_can_stop_a_run_and_all_see_who(join):
    model = Puppet(lambda request: ["so far", asyncio.Event()])
    ana, bo, cy = join("Ana", crew=crew(model)), join("Bo"), join("Cy")
    run = ana.room.start(plan("broadcast", "A", "B", "C"))
    await until(lambda: bo.room.company.replies and cy.room.company.runs and model.requests)
    bo.room.stop(bo.room.company.runs[0].run_id)
    assert (await run.wait()).reason == "Stopped by Bo."
    await until(lambda: cy.notices == ["Ana's broadcast: Stopped by Bo."])
    assert cy.seen[1:] == [("A", "so far\n\n*[stopped]*")]
    assert len(model.requests) == 1


async def test_two_peoples_runs_are_told_apart(join):
    go_on = asyncio.Event()
    runners = [join(name, crew=crew(Puppet(lambda _, n=name: [f"for {n}", go_on]))) for name in ("Ana", "Bo")]
    cy = join("Cy")
    runs = [runner.room.start(plan("one_to_one", "A", "B")) for runner in runners]
    wanted = {("Ana", "for Ana"), ("Bo", "for Bo")}
    await until(lambda: {(reply.person, reply.text) for reply in cy.room.company.replies} == wanted)
    go_on.set()
    await asyncio.gather(*(run.wait() for run in runs))
    page = await cy.room.read(lambda channel: channel.page())
    assert {(m.run_by, m.content) for m in page.messages if m.kind == "agent"} == wanted


async def test_an_agent_cannot_take_a_persons_name_and_the_task_comes_back(join):
    ana, bo = join("Ana", crew=crew(Puppet(lambda _: "hi"))), join("Bo")
    with pytest.raises(InputError, match="a person here"):
        ana.room.start(plan("one_to_one", "\u0410na", "B"))
    bo.room.post("hello")
    await until(lambda: ana.seen)
    ended = await ana.room.start(plan("one_to_one", "bo", "B", task="keep this")).wait()
    assert (ended.outcome, "a person here" in ended.reason) == ("failed", True)
    assert [returned.message.content for returned in ana.heard(Returned)] == ["keep this"]
    assert ana.seen == [("Bo", "hello")]
