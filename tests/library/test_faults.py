import asyncio
import time

import pytest

from swarms_room import (
    CapReached,
    Caps,
    ChannelRefused,
    ChannelUnavailable,
    ModelError,
    ModelUnavailable,
    QueueChannel,
    Run,
    RunEnded,
    Spent,
    TextAdded,
    TurnFailed,
    circular_swarm,
    mesh_swarm,
    one_to_one,
)
from tests.library.cast import Recorder, agent, agents, of_type, said, start, turns, unlisted_model, until
from tests.support.fake_model import CUT, KEY, Failure, Hold, Reply, speaker


def test_a_rate_limit_is_waited_out_for_as_long_as_asked(fake_model):
    arrivals = []

    def reply(_):
        arrivals.append(time.monotonic())
        return Failure(429, headers={"Retry-After": "1"}) if len(arrivals) == 1 else None

    fake_model.reply = reply
    assert agent().run("Task.") == "A says 1"
    assert arrivals[1] - arrivals[0] >= 1


@pytest.mark.parametrize(
    ("failure", "requests"),
    [(Failure(503), 2), (Failure(400), 1), (Failure(429, headers={"Retry-After": "3600"}), 1)],
)
def test_only_what_may_soon_succeed_is_retried(fake_model, failure, requests):
    fake_model.reply = lambda _: failure
    with pytest.raises(ModelError):
        agent(retry_attempts=1).run("Task.")
    assert len(fake_model.requests) == requests


def test_a_dropped_stream_starts_again_and_is_posted_once(fake_model):
    fake_model.script(Reply("half", 0.05, CUT), "whole answer")
    chunks = []
    assert agent().run("Task.", streaming_callback=chunks.append) == "whole answer"
    assert "".join(chunks) == "half\nwhole answer"


@pytest.mark.parametrize(
    ("reply", "mark"),
    [(Reply("half", 0.05, CUT), "connection lost"), (Reply("half", finish_reason="length"), "length limit")],
)
def test_a_cut_reply_is_marked(fake_model, reply, mark):
    fake_model.script(reply)
    assert agent(retry_attempts=0, streaming_callback=len).run("Task.") == f"half\n\n*[cut off: {mark}]*"


def test_a_fallback_model_answers_without_the_first_models_key(fake_model):
    fake_model.script(Failure(401))
    assert agent(llm_api_key="sk-first", fallback_models=["gpt-4o"]).run("Task.") == "A says 1"
    assert [body["model"] for body in fake_model.requests] == ["gpt-5.4", "gpt-4o"]
    assert [sent["authorization"] for sent in fake_model.headers] == ["Bearer sk-first", f"Bearer {KEY}"]


def test_a_failure_is_either_raised_or_logged(fake_model, caplog):
    fake_model.reply = lambda body: Failure(400, f"no luck for {speaker(body)}")
    with pytest.raises(ModelError, match="no luck for A"):
        mesh_swarm(agents("AB"), ["x", "y"])
    (record,) = caplog.records
    assert record.message.startswith("B gave no answer") and "no luck for B" in record.message


def test_an_error_carries_what_was_said_before_it(fake_model):
    fake_model.script(None, Failure(400))
    with pytest.raises(ModelError) as raised:
        circular_swarm(agents("ABC"), ["Task."])
    assert said(raised.value.rows) == ["User: Task.", "A: A says 1"]


class Flaky(QueueChannel):
    def __init__(self, *errors):
        super().__init__()
        self.errors = list(errors)

    def append(self, message):
        if message.kind == "agent" and self.errors:
            raise self.errors.pop()
        return super().append(message)


def test_an_answer_waits_out_a_short_outage():
    channel = Flaky(ChannelUnavailable("Down."))
    agent(channel=channel, llm=Recorder()).run("Task.")
    assert said(channel.messages()) == ["Human: Task.", "A: Noted."]


def test_answers_that_the_channel_refuses_still_reach_the_caller():
    channel = Flaky(*[ChannelRefused("Read-only.")] * 2)
    with pytest.raises(ChannelRefused) as raised:
        mesh_swarm(agents("AB", llm=Recorder()), ["one", "two"], channel=channel)
    assert said(raised.value.rows)[1:] == ["A: Noted.", "B: Noted."]


async def test_a_post_made_during_a_turn_is_read_by_the_next(fake_model):
    hold, channel = Hold(), QueueChannel()
    fake_model.script(Reply("Plan", hold))
    running, _ = start("broadcast", agents("AB"), "Task.", channel)
    await until(hold.reached.is_set)
    channel.post("Bo", "budget is 50")
    hold.release()
    await running
    assert turns(fake_model.requests[1]) == [("user", "User: Task.\n\nBo: budget is 50\n\nA: Plan")]


async def test_a_stop_closes_the_stream_and_keeps_its_text_with_a_mark(fake_model):
    hold, channel = Hold(), QueueChannel()
    fake_model.script(Reply("So far", hold))
    running, events = start("broadcast", agents("ABC"), "Task.", channel)
    await until(lambda: of_type(events, TextAdded))
    running.cancel()
    await asyncio.wait([running])
    assert said(channel.messages()) == ["User: Task.", "A: So far\n\n*[stopped]*"]
    assert (events[-1].outcome, len(fake_model.requests)) == ("stopped", 1)
    await until(hold.closed_by_client.is_set)
    await start("broadcast", agents("AB"), "Again.", channel)[0]
    assert said(channel.messages())[2:] == ["User: Again.", "A: A says 1", "B: B says 1"]


async def test_a_stop_keeps_the_finished_answers_behind_a_slow_one(fake_model):
    channel = QueueChannel()
    fake_model.reply = lambda body: Reply(Hold()) if speaker(body) == "A" else None
    running, events = start("mesh_swarm", agents("AB"), ["one", "two", "three"], channel)
    await until(lambda: of_type(events, Spent))
    running.cancel()
    await asyncio.wait([running])
    assert said(channel.messages())[1:] == ["B: B says 1"]


async def test_a_turn_can_be_given_a_time_limit(fake_model):
    fake_model.script(Reply(Hold()))
    events = []
    with pytest.raises(ModelUnavailable, match=r"A gave no answer in 0\.2 s"):
        await Run(on_event=events.append).ask(agent(), "Task.", seconds=0.2)
    assert isinstance(events[-1], TurnFailed)


async def test_a_token_cap_stops_a_run_and_says_why(fake_model):
    fake_model.reply = lambda _: Reply("More.", usage=(300, 100))
    cast = agents("AB", model_name=unlisted_model())
    running, events = start("one_to_one", cast, "Task.", options={"max_loops": 50}, caps=Caps(tokens=1000))
    with pytest.raises(CapReached):
        await running
    assert [event.total.tokens for event in of_type(events, Spent)] == [400, 800, 1200]
    (ended,) = of_type(events, RunEnded)
    assert (ended.outcome, ended.reason) == ("capped", "The run reached its cap of 1,000 tokens.")
    assert str(ended.total) == "3 calls · 1,200 tokens · cost unknown"


@pytest.mark.parametrize("caps", [Caps(calls=3), Caps(tokens=1000)])
def test_parallel_turns_share_a_cap_and_lose_no_answer(fake_model, caps):
    fake_model.reply = lambda _: Reply(0.02, "Done.", usage=(300, 100))
    with pytest.raises(CapReached) as raised:
        mesh_swarm(agents("ABCDEFGHI"), list("123456789"), caps=caps)
    assert len(fake_model.requests) == 3
    assert said(raised.value.rows)[1:] == ["A: Done.", "B: Done.", "C: Done."]


def test_a_cost_cap_counts_known_prices(fake_model):
    fake_model.reply = lambda _: Reply("More.", usage=(100_000, 100_000))
    with pytest.raises(CapReached, match=r"\$0\.01"):
        one_to_one(*agents("AB"), "Task.", caps=Caps(cost=0.01))
    assert len(fake_model.requests) == 1


def test_a_draft_is_kept_when_a_cap_prevents_its_revision(fake_model):
    with pytest.raises(CapReached) as raised:
        one_to_one(*agents("AB", max_loops=2), "Task.", caps=Caps(calls=1))
    assert said(raised.value.rows)[1:] == ["A: A says 1\n\n*[stopped]*"]
