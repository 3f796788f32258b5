import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_room import Agent, Caps, Message, get_pattern, mentions, open_store, unknown_mentions
from tests.support.members import Puppet, crew, until

NAMES = ["qa", "qa-lead", "Legal Team", "研究员"]


@pytest.mark.parametrize(
    ("text", "woken"),
    [
        ("@qa-lead, check", ["qa-lead"]),
        ("@qa-nobody", []),
        ("@QA: go. Then @qa-lead and @qa.", ["qa", "qa-lead"]),
        ("(@legal team) **@qa** @qa's turn", ["Legal Team", "qa"]),
        ("请@研究员看看", ["研究员"]),
        ("@all", NAMES),
        ("@allison @qa2 @qa_x @qa.example @qa/package", []),
        ("mail ana@qa or ana.@qa, see https://x.org/@qa https://x.org/?a&@qa", []),
        ("`@qa` and ``a ` @qa``", []),
        ("> @qa said so\nI agree", []),
        ("```python\n@qa\ndef f(): ...\n```\n@qa-lead", ["qa-lead"]),
        ("~~~\n```\n@qa", []),
        ("\\@qa @ qa @@qa", []),
    ],
)
def test_only_real_mentions_count(text, woken):
    assert mentions(text, NAMES) == woken


def test_a_near_miss_is_reported():
    assert unknown_mentions("@qa-nobody and @qa, ana@example.org", NAMES) == ["qa-nobody"]


@given(st.text(alphabet="@qa-led `~>\n.研究员"))
def test_quoting_or_fencing_any_text_silences_it(text):
    assert set(mentions(text, NAMES)) <= set(NAMES)
    assert mentions("\n".join(f"> {line}" for line in text.splitlines()), NAMES) == []
    fence = "`" * (len(text) + 3)
    assert mentions(f"{fence}\n{text}\n{fence}\n@qa", NAMES) == ["qa"]


async def test_an_agent_reads_the_room_and_only_its_poster_runs_it(join):
    models = Puppet(lambda _: "not mine"), Puppet(lambda _: "heron")
    ana, bo = join("Ana", crew=crew(models[0], "A")), join("Bo", crew=crew(models[1], "A", "B"))
    ana.room.post("codename is heron")
    await until(lambda: bo.seen)
    question = bo.room.post("@A what is the codename?")
    await until(lambda: len(ana.seen) == 3)
    [request] = models[1].requests
    assert request.messages[-1]["content"] == "Ana: codename is heron\n\nBo: @A what is the codename?"
    assert not models[0].requests
    answer = (await ana.room.read(lambda channel: channel.page())).messages[-1]
    assert (answer.content, answer.run_by, answer.reply_to) == ("heron", "Bo", question.id)


async def test_agents_thanking_each_other_pause_and_a_person_resumes(join):
    model = Puppet(lambda request: {"A": "@B thanks", "B": "@A thanks", "C": "here"}[request.agent_name])
    ana, bo = join("Ana", crew=crew(model, "A", "B", "C", hops=4)), join("Bo")
    await until(lambda: bo.news)
    ana.room.post("@A start")
    await until(lambda: ana.notices and bo.notices)
    await ana.idle()
    assert [request.agent_name for request in model.requests] == ["A", "B", "A", "B", "A"]
    assert ana.notices == bo.notices == ["Paused: agents woke one another 4 times. Mention one to go on."]
    ana.room.post("@C are you there?")
    await until(lambda: ("C", "here") in bo.seen)


async def test_two_members_who_both_try_give_one_answer(join):
    go_on = asyncio.Event()
    model = Puppet(lambda _: [go_on, "once"])
    ana, bo = (join(name, crew=crew(model, "A")) for name in ("Ana", "Bo"))
    mention = await ana.room.read(
        lambda channel: channel.append(Message("Ana", "@A go", "m1", kind="person"))
    )
    runs = [member.room.answer(mention) for member in (ana, bo)]
    await until(lambda: any(run.ended for run in runs))
    go_on.set()
    await asyncio.gather(*(run.wait() for run in runs))
    await bo.room.answer(mention).wait()
    assert len(model.requests) == 1
    await until(lambda: bo.seen == [("Ana", "@A go"), ("A", "once")])


async def test_a_patterns_task_and_rows_wake_nobody(members):
    model = Puppet(lambda _: "@C look")
    ana = members(open_store("memory://quiet-rows"), "Ana", crew=crew(model, "C"))
    await ana.room.start(get_pattern("one_to_one").plan([Agent("A"), Agent("B")], "@C and @all")).wait()
    await ana.idle()
    assert [request.agent_name for request in model.requests] == ["A", "B"]


async def test_a_chain_of_mentions_shares_one_cap(members):
    model = Puppet(lambda _: "@all again")
    team = crew(model, "A", "B", "C", caps=Caps(calls=5))
    ana = members(open_store("memory://capped-chain"), "Ana", crew=team)
    ended = await ana.room.answer(Message("Bo", "@all", "m1", kind="person")).wait()
    assert (ended.outcome, len(model.requests)) == ("capped", 5)


async def test_a_pause_in_one_room_leaves_another_going(join, store_for, members):
    model = Puppet(lambda request: {"A": "@B thanks", "B": "@A thanks", "C": "here"}[request.agent_name])
    shared = crew(model, "A", "B", "C", hops=2)
    ana, elsewhere = join("Ana", crew=shared), members(store_for("Ana"), "Ana", room="other", crew=shared)
    ana.room.post("@A start")
    await until(lambda: ana.notices)
    elsewhere.room.post("@C are you there?")
    await until(lambda: ("C", "here") in elsewhere.seen)
    assert elsewhere.notices == []
