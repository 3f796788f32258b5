import asyncio
import threading

import pytest

from swarms_room import (
    Broadcast,
    Caps,
    InputError,
    ModelError,
    OneToOne,
    OneToThree,
    Posted,
    QueueChannel,
    SqliteChannel,
    TextAdded,
    TurnEnded,
    broadcast,
    circular_swarm,
    get_pattern,
    grid_swarm,
    mesh_swarm,
    one_to_one,
    one_to_three,
    pyramid_swarm,
    star_swarm,
)
from tests.library.cast import Recorder, agent, agents, of_type, said, start, turns, until
from tests.support.fake_model import Failure, Hold, Reply, speaker


def order(history):
    """Each row's speaker, with a dot for the user."""
    return "".join("." if row["role"] == "User" else row["role"] for row in history)


@pytest.mark.parametrize(
    ("topology", "names", "tasks", "expected", "left"),
    [
        (circular_swarm, "AB", "xx", ".AB.AB", "xx"),
        (star_swarm, "A", "x", ".A", "x"),
        (star_swarm, "ABC", "xy", ".ABC.ABC", "xy"),
        (mesh_swarm, "AB", "xxyzw", ".ABABA", "xxyzw"),
        (mesh_swarm, "ABC", "x", ".A", "x"),
        (grid_swarm, "ABC", "xyz", ".A", "yz"),
        (grid_swarm, "ABCD", "xy", ".AB", ""),
        (grid_swarm, "ABCDE", "uvwxyz", ".ABCD", "yz"),
        (grid_swarm, "", "x", "", "x"),
        (grid_swarm, "A", "", "", ""),
        (pyramid_swarm, "AB", "xx", "A", "x"),
        (pyramid_swarm, "ABCDE", "wxyz", "ABC", "z"),
        (pyramid_swarm, "ABCDEF", "uvwxyz", "ABCDEF", ""),
    ],
)
def test_who_answers_and_which_tasks_are_left(topology, names, tasks, expected, left):
    tasks = list(tasks)
    assert order(topology(agents(names, llm=Recorder()), tasks)) == expected
    assert tasks == list(left)


def test_pairs_and_panels_speak_in_turn_and_can_be_reused():
    a, b, c, d = agents("ABCD", llm=Recorder())
    assert order(OneToOne(a, b).run("x", max_loops=3)) == ".ABABAB"
    assert order(one_to_one(a, b, "x", 0)) == order(OneToOne(a, b).run("x", max_loops=0)) == "."
    assert order(asyncio.run(broadcast(a, [[b, c], [d]], "x"))) == ".ABCD"
    assert order(one_to_three(a, [b, c, d], "x")) == ".ABCD"
    for group in Broadcast(a, [[b], [c, d]]), OneToThree(a, [b, c, d]):
        assert group.receivers == [b, c, d]
        assert order(group.run("x")) == order(group.run("y")) == ".ABCD"


def test_a_ring_carries_its_conversation_over(fake_model):
    circular_swarm(agents("AB"), ["Same.", "Same."])
    assert turns(fake_model.requests[-1]) == [
        ("user", "User: Same.\n\nA: A says 1"),
        ("assistant", "B says 1"),
        ("user", "User: Same.\n\nA: A says 2"),
    ]


def test_the_hub_reads_the_room_and_a_spoke_only_its_task(fake_model):
    star_swarm(agents("AB"), ["One.", "Two."])
    assert turns(fake_model.requests_of("A")[1])[-1] == ("user", "B: B says 1\n\nUser: Two.")
    assert [turns(body) for body in fake_model.requests_of("B")] == [[("user", "One.")], [("user", "Two.")]]


@pytest.mark.parametrize(
    "call",
    [
        lambda a, b, room: circular_swarm([], ["x"], **room),
        lambda a, b, room: circular_swarm([[]], ["x"], **room),
        lambda a, b, room: circular_swarm([a], ["x", " "], **room),
        lambda a, b, room: circular_swarm([a, agent("a")], ["x"], **room),
        lambda a, b, room: star_swarm([a], [], **room),
        lambda a, b, room: mesh_swarm([], ["x"], **room),
        lambda a, b, room: mesh_swarm([a], None, **room),
        lambda a, b, room: mesh_swarm([a], ["x"], channel="chat.db"),
        lambda a, b, room: pyramid_swarm([a], [], **room),
        lambda a, b, room: grid_swarm([a], ["x"], "bogus", **room),
        lambda a, b, room: one_to_one(a, None, "x", **room),
        lambda a, b, room: one_to_one(a, b, "", **room),
        lambda a, b, room: Broadcast(a, [], **room).run("x"),
        lambda a, b, room: one_to_three(a, [b], "x", **room),
        lambda a, b, room: OneToThree(a, agents("BCDE"), **room),
        lambda a, b, room: OneToThree(a, [[b], agents("CD")], **room),
        lambda a, b, room: one_to_three(a, [[b], agents("CD")], "x", **room),
        lambda a, b, room: one_to_one(a, b, "x", -1, **room),
        lambda a, b, room: one_to_one(a, b, "x", caps={"calls": 1}, **room),
        lambda a, b, room: one_to_one(a, b, "x", caps=Caps(calls="1"), **room),
        lambda a, b, room: one_to_one(a, b, "x", caps=Caps(cost=float("nan")), **room),
        lambda a, b, room: agent(llm=a.llm, **room).run("x", print),
    ],
)
def test_a_bad_call_is_refused_before_any_post_or_model_call(call):
    channel, model = QueueChannel(), Recorder()
    with pytest.raises(InputError):
        call(*agents("AB", llm=model), {"channel": channel})
    assert (channel.messages(), model.requests) == ([], [])


def test_a_run_reads_its_channel_and_returns_only_its_own_rows(fake_model):
    channel, ignored = QueueChannel(), QueueChannel()
    channel.post("Bo", "Earlier.")
    history = one_to_one(*agents("AB", channel=ignored), "Task.", channel=channel, user_name="Ana")
    assert said(history) == said(channel.messages())[1:] == ["Ana: Task.", "A: A says 1", "B: B says 1"]
    assert turns(fake_model.requests[0]) == [("user", "Bo: Earlier.\n\nAna: Task.")]
    assert ignored.messages() == []


def test_members_own_channel_gets_answers_in_turn_and_tasks_too_when_they_work_alone(fake_model):
    channel = QueueChannel()
    cast = agents("ABCD", channel=channel)
    one_to_one(*cast[:2], "Task.")
    grid_swarm(cast, ["One.", "Two."])
    assert said(channel.messages()) == [
        *["A: A says 1", "B: B says 1"],
        *["Human: One.", "A: A says 2", "Human: Two.", "B: B says 2"],
    ]


async def test_parallel_replies_stream_at_once_and_are_stored_in_order(fake_model, tmp_path):
    hold = Hold()
    replies = {"A": Reply("one", hold, " two"), "B": Reply("three", " four")}
    fake_model.reply = lambda body: replies[speaker(body)]
    with SqliteChannel(tmp_path / "chat.db") as channel:
        running, events = start("mesh_swarm", agents("AB"), ["x", "y"], channel)
        await until(lambda: of_type(events, TurnEnded) and len(of_type(events, TextAdded)) == 3)
        assert len(channel.messages()) == 1
        hold.release()
        await running
        assert said(channel.messages()) == ["User: x\ny", "A: one two", "B: three four"]
    for posted in of_type(events, Posted)[1:]:
        chunks = [event.text for event in of_type(events, TextAdded) if event.turn_id == posted.message.id]
        assert "".join(chunks) == posted.message.content


def test_a_long_list_is_posted_as_it_goes_and_an_agent_has_one_task_at_a_time(fake_model):
    channel = QueueChannel()
    fake_model.reply = lambda body: f"saw {len(channel.messages())}"
    history = mesh_swarm(agents("A"), list("xyz"), channel=channel)
    assert said(history)[1:] == ["A: saw 1", "A: saw 2", "A: saw 3"]


def test_a_hundred_agents_fan_out_under_the_concurrency_limit(fake_model):
    full = threading.Barrier(10)
    fake_model.reply = lambda body: str(full.wait(60))
    names = [f"A{number}" for number in range(100)]
    history = grid_swarm(agents(names), list(names), caps=Caps(concurrency=10))
    assert [row["role"] for row in history[1:]] == names
    assert fake_model.peak_concurrency == 10


def test_a_failed_member_loses_no_other_answer_and_its_task_stays(fake_model, caplog):
    fake_model.reply = lambda body: Failure(400, "no luck") if speaker(body) == "A" else None
    tasks = list("wxyz")
    assert order(pyramid_swarm(agents("ABC"), tasks)) == "BC"
    assert tasks == ["w", "z"]
    assert "no luck" in caplog.text
    assert order(star_swarm(agents("AB"), ["x"])) == ".B"
    with pytest.raises(ModelError, match="no luck"):
        mesh_swarm(agents("A"), ["x", "y"])


@pytest.mark.parametrize(
    ("name", "names", "tasks", "expected"),
    [
        ("grid_swarm", "ABCDE", "uvwxyz", "ABCDAB"),
        ("pyramid_swarm", "ABCD", "wxyz", "ABCA"),
        ("star_swarm", "AB", "xy", "ABAB"),
        ("circular_swarm", "AB", "xy", "ABAB"),
        ("one_to_three", "ABCD", "x", "ABCD"),
    ],
)
async def test_in_a_room_every_task_is_posted_and_answered_in_the_calls_foretold(
    name, names, tasks, expected
):
    channel, model = QueueChannel(), Recorder()
    cast = agents(names, llm=model, max_loops=2)
    await start(name, cast, list(tasks), channel)[0]
    rows = channel.messages()
    assert "".join(row["agent_name"] for row in rows).replace("User", "") == expected
    assert "\n".join(row["content"] for row in rows if row["agent_name"] == "User") == "\n".join(tasks)
    assert get_pattern(name).plan(cast, list(tasks)).calls() == (len(model.requests),) * 2
