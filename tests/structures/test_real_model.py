"""The structures that a model leads, on a very small real one that makes no tool calls."""

import pytest

from swarms_room import Agent, GroupChat, HierarchicalSwarm, MajorityVoting, PlannerWorkerSwarm, VotesCounted
from tests.structures.stage import speakers

MEMBERS = {"Ann", "Bo"}


@pytest.fixture
def run(llama):
    def run(structure, reply_tokens, **settings):
        args = {"temperature": 0, "extra_body": {"n_predict": reply_tokens}}
        model = {"model_name": llama.model_name, "llm_base_url": llama.base_url, "llm_args": args}
        team = structure([Agent(name, **model) for name in sorted(MEMBERS)], output_type="dict", **settings)
        return team.run("Name the capital of France.")

    return run


def test_a_director_gives_orders_and_sums_up(run):
    _, first, *workers, last = speakers(run(HierarchicalSwarm, 100))
    assert first == last == "Director"
    assert workers
    assert set(workers) <= MEMBERS


def test_a_planner_fills_the_queue_and_a_judge_gives_a_verdict(run):
    _, plan, *results, verdict = run(PlannerWorkerSwarm, 700)
    assert "1. **" in plan["content"]
    assert results[0]["content"].startswith("[Task: ")
    assert verdict["content"].startswith("Quality: ")


def test_a_bid_wins_a_turn(run):
    _, said = run(GroupChat, 200, max_loops=2, threshold=0)
    assert said["role"] in MEMBERS
    assert '"score"' not in said["content"]


def test_ballots_are_counted(run):
    events = []
    assert speakers(run(MajorityVoting, 24, on_event=events.append)) == [
        "user",
        "Ann",
        "Bo",
        "Consensus-Agent",
    ]
    [(winner,)] = [event.winners for event in events if isinstance(event, VotesCounted)]
    assert "Paris" in winner
