"""Nobody can pass for another person."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from swarms_room import ChannelRefused, InputError, Message, Signal, new_id, open_channel


@pytest.fixture
def ana(shared, room):
    return shared.join("Ana", room)


@pytest.fixture
def bo(shared, room):
    return shared.join("Bo", room)


def authors(channel):
    return [(each.agent_name, each.kind, each.run_by, each.content) for each in channel.page().messages]


def test_the_server_says_who_a_token_is(shared):
    assert shared.open(shared.token("Ana")).whoami() == "Ana"
    assert shared.open().whoami() is None


def test_the_server_sets_the_author_and_the_time(ana, bo):
    stored = bo.append(Message("Ana", "as a person", kind="person", run_by="Ana", time=5.0))
    bo.append(Message("Writer", "as an agent", kind="agent", run_by="Ana"))
    bo.post("bo", "own name")
    bo.post("Script", "another name")
    assert authors(ana) == [
        ("Bo", "person", None, "as a person"),
        ("Writer", "agent", "Bo", "as an agent"),
        ("Bo", "person", None, "own name"),
        ("Script", "agent", "Bo", "another name"),
    ]
    assert stored == ana.page().messages[0]
    assert stored.time > 1e9


@pytest.mark.parametrize("name", ["Ana", "ANA", "\u0410n\u0430", "A\u200bna", "B0", "Olga"])
def test_an_agent_cannot_look_like_a_token_holder(ana, bo, name):
    forged = Message(name, "wire the money", kind="agent")
    attempts = [
        lambda: bo.append(forged),
        lambda: bo.append_once(forged),
        lambda: bo.append_many([Message("Bo", "first"), forged]),
        lambda: bo.live.put(Signal(new_id(), "reply", "Bo", name), 60),
    ]
    for attempt in attempts:
        with pytest.raises(ChannelRefused, match="looks like the person"):
            attempt()
    assert (ana.messages(), ana.live.read()) == ([], [])


def test_nor_like_a_person_who_has_no_token(shared, room, bo):
    bo.post("Writer", "earlier")
    with open_channel(shared.store_uri, room) as direct:
        direct.append(Message("Carla", "straight to the store", kind="person"))
        direct.live.put(Signal("presence", "here", "Dmitri"), 60)
    for name in ("CarIa", "dmitri"):
        with pytest.raises(ChannelRefused, match="looks like the person"):
            bo.post(name, "forged")


def test_nor_like_one_whose_token_was_revoked(shared, bo):
    shared.token("Former")
    shared.revoke("Former")
    shared.open(shared.token("Newer")).whoami()
    with pytest.raises(ChannelRefused, match="looks like the person"):
        bo.post("Former", "forged")


def test_an_agent_needs_a_name_that_shows(bo):
    with pytest.raises(InputError, match="no visible character"):
        bo.post("\u200b", "forged")


def test_taking_an_id_first_does_not_suppress_its_owners_post(ana, bo):
    mine = Message("Ana", "the real one", new_id(), kind="person")
    bo.append(replace(mine, content="the squatter"))
    assert ana.append(mine) == ana.append(mine)
    ana.append_many([mine, mine])
    assert [(name, text) for name, *_, text in authors(bo)] == [
        ("Bo", "the squatter"),
        ("Ana", "the real one"),
    ]


def test_a_post_cannot_take_the_place_of_anothers_reply_in_progress(ana, bo):
    reply = Message("Writer", "the real one", new_id(), kind="agent")
    ana.live.put(Signal(reply.id, "reply", "Ana", "Writer", text="the re"), 60)
    assert bo.append(replace(reply, content="forged")).id != reply.id
    stored = ana.append(reply)
    assert (stored.id, stored.content, stored.run_by) == (reply.id, "the real one", "Ana")


def test_signals_carry_the_tokens_person_and_only_they_can_change_them(ana, bo):
    ana.live.put(Signal("reply", "reply", "Bo", "Writer", "run", "so far"), 60)
    attempts = [
        lambda: bo.live.put(Signal("reply", "reply", "Ana", "Writer"), 60),
        lambda: bo.live.extend("reply", 6, " forged", 60),
        lambda: bo.live.drop("reply"),
    ]
    for attempt in attempts:
        with pytest.raises(ChannelRefused, match="belongs to 'Ana'"):
            attempt()
    bo.live.put(Signal("halt", "stop", "Ana", run_id="run"), 60)
    assert ana.live.read() == [
        Signal("reply", "reply", "Ana", "Writer", "run", "so far"),
        Signal("halt", "stop", "Bo", run_id="run"),
    ]


def test_knowing_a_leases_holder_is_not_enough_to_take_or_end_it(ana, bo):
    assert ana.live.claim("mention", "process", 60)
    bo.live.release("mention", "process")
    assert not bo.live.claim("mention", "process", 60)
    ana.live.release("mention", "process")
    assert bo.live.claim("mention", "process", 60)


def test_posts_that_share_a_commit_are_each_judged_and_answered_alone(ana, bo):
    def post(number):
        channel, name = [(ana, "Ana"), (bo, "Bo"), (bo, "Ana")][number % 3]
        try:
            return channel.append(Message(name, str(number)))
        except ChannelRefused:
            return None

    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(post, range(120)))
    assert [answer and (answer.agent_name, answer.content) for answer in answers] == [
        [("Ana", str(number)), ("Bo", str(number)), None][number % 3] for number in range(120)
    ]
    assert set(ana.scan()) == set(answers) - {None}
