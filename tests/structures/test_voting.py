import pytest

from swarms_room import CapReached, Caps, FileChannel, MajorityVoting, VotesCounted
from tests.structures.stage import DOWN, Stage, speakers


def count(*ballots):
    stage, events = Stage(dict(zip("ABCDE", ballots, strict=False))), []
    MajorityVoting(stage.agents(stage.lines), on_event=events.append).run("Pick.")
    [counted] = [event for event in events if isinstance(event, VotesCounted)]
    assert counted.summary in stage.read_by("Consensus-Agent")[0]
    return counted


def test_two_rounds_store_six_blind_ballots_and_one_task(tmp_path):
    stage, channel = Stage(A="red", B="red", C="blue"), FileChannel(tmp_path / "vote.md")
    MajorityVoting(stage.agents("ABC"), max_loops=2, channel=channel).run("Pick.")
    rows = channel.messages()
    assert speakers(rows) == ["user", *["A", "B", "C", "Consensus-Agent"] * 2]
    assert [row["content"] for row in rows if row["agent_name"] in "ABC"] == ["red", "red", "blue"] * 2
    assert not any("blue" in read for read in stage.read_by("A"))
    assert "Consensus-Agent says 1" in stage.read_by("A")[1]


@pytest.mark.parametrize(
    ("ballots", "winners"),
    [
        (["Red.", "**red**", "blue"], ("Red",)),
        (["Warm.\n\n**Vote:** red", "Answer: blue\nNo, wait.\nFinal answer: RED!", "blue"], ("red",)),
        (["-1", "1", "C#", "C"], ("-1", "1", "C#", "C")),
        (["It is\nhard to say.", "So it\nis."], ()),
        (["red", "It is\nhard to say."], ()),
        (["red", "red", "It is\nhard to say."], ("red",)),
        (["red", "I abstain.", "Vote: abstain"], ("red",)),
    ],
)
def test_answers_are_counted_where_they_can_be_compared(ballots, winners):
    assert count(*ballots).winners == winners


def test_a_failed_voter_abstains_and_a_tie_is_called_a_tie():
    counted = count("red", DOWN, "blue")
    assert (counted.ballots, counted.winners) == ({"A": "red", "B": None, "C": "blue"}, ("red", "blue"))
    assert counted.summary == "A tie between “red” and “blue”. Votes: “red” 1; “blue” 1. Abstained: B."


def test_a_cap_on_tokens_ends_fifty_rounds_after_three_calls():
    stage = Stage()
    with pytest.raises(CapReached, match="1,000 tokens"):
        MajorityVoting(stage.agents("ABCDE"), max_loops=50, caps=Caps(tokens=1000)).run("Pick.")
    assert len(stage.requests) == 3
