import pytest

from swarms_room import BadReply, GroupChat
from tests.structures.stage import Stage, bid, speakers


def chat(stage, **settings):
    return GroupChat(stage.agents("ABC"), output_type="dict-all-except-first", **settings).run("Talk.")


def test_equal_bidders_all_get_to_speak():
    stage = Stage(dict.fromkeys("ABC", bid(0.9)))
    assert "".join(speakers(chat(stage))) == "ABC" * 6 + "A"
    assert len(stage.requests) == 57


@pytest.mark.parametrize(
    ("settings", "heard"),
    [({}, "B"), ({"recency_penalty": 0}, "BBB"), ({"recency_window": 0}, "BBB"), ({"threshold": 0.4}, "BAB")],
)
def test_a_bid_must_be_above_the_threshold_after_the_penalty(settings, heard):
    stage = Stage(A=bid(0.5), B=bid(0.8), C=bid(1, ""))
    assert "".join(speakers(chat(stage, max_loops=4, **settings))) == heard


def test_losing_drafts_reach_nobody():
    stage, seen, chunks = Stage(A=bid(0.6, "loser"), B=[bid(0.9, "B: winner"), bid(1)], C=bid(0)), [], []
    group = GroupChat(stage.agents("ABC"), max_loops=3, on_event=seen.append)
    assert group.run("Talk.", streaming_callback=lambda *chunk: chunks.append(chunk)) == "winner\nA point."
    assert chunks[:2] == [("B", "winner", False), ("B", "", True)]
    assert "loser" not in str([seen, chunks, stage.read_by("B")])


@pytest.mark.parametrize(("agent_calls", "heard", "calls"), [(True, "AC", 4), (False, "AB", 6)])
def test_an_agent_can_hand_over_the_next_turn(agent_calls, heard, calls):
    stage = Stage(A=bid(1, "Over to @C."), B=bid(0.9), C=lambda request: bid(0) if request.schema else None)
    assert "".join(speakers(chat(stage, max_loops=3, agent_calls=agent_calls))) == heard
    assert len(stage.requests) == calls


def test_two_that_keep_calling_on_each_other_do_not_shut_out_the_third():
    def calling(other):
        return lambda request: bid(0.9, other) if request.schema else other

    assert (
        "".join(speakers(chat(Stage(A=calling("@B"), B=calling("@A"), C=bid(0.9)), max_loops=6))) == "ABABC"
    )


def test_with_score_only_bids_the_winner_alone_writes():
    stage = Stage(A={"score": 0.1}, B=[{"score": 0.9}, "My view."], C={"score": 0.7})
    assert chat(stage, max_loops=2, score_only_bids=True) == [{"role": "B", "content": "My view."}]
    assert len(stage.requests) == 4


def test_a_bad_bid_is_asked_for_once_more_and_then_is_silence():
    stage = Stage(A=bid(7), B=["I am keen!", bid(0.6)], C=bid(1, "half a pair \ud83d"))
    assert speakers(chat(stage, max_loops=2)) == ["B"]
    assert len(stage.requests) == 6
    with pytest.raises(BadReply):
        chat(Stage())
