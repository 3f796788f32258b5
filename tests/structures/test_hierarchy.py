import pytest

from swarms_room import BadReply, HierarchicalSwarm, QueueChannel
from tests.structures.stage import DOWN, Stage, orders, speakers


def test_orders_are_readable_and_wait_for_those_they_depend_on():
    stage = Stage(Director=[orders(("c", "edit it", "A"), ("A", "draft it"), ("B", "cost it")), "Done."])
    rows = HierarchicalSwarm(stage.agents("ABC", agent_description="good at it")).run("Go.")
    assert speakers(rows) == ["Director", "A", "B", "C", "Director"]
    assert (
        rows[0]["content"]
        == "Split it.\n\n1. **C** (after A): edit it\n2. **A**: draft it\n3. **B**: cost it"
    )
    [read] = stage.read_by("C")
    assert [text in read for text in ("Go.", "A says 1", "edit it", "cost it")] == [True, True, True, False]
    assert "- B (good at it)" in stage.read_by("Director")[0]
    assert stage.peak == 2


def test_an_order_waits_for_an_agent_that_it_names():
    bare = [
        {"agent_name": "Ann", "task": "draft"},
        {"agent_name": "Bo", "task": "check Ann's", "depends_on": None},
    ]
    stage = Stage(Director=[{"orders": bare}, "Done."])
    HierarchicalSwarm(stage.agents(["Ann", "Bo"])).run("Go.")
    assert "Ann says 1" in stage.read_by("Bo")[0]


@pytest.mark.parametrize(("given", "settings"), [("AA", {}), ("AB", {"parallel_execution": False})])
def test_orders_that_may_not_overlap_run_in_turn(given, settings):
    stage = Stage(Director=[orders(*((name, "work") for name in given)), "Done."])
    assert speakers(HierarchicalSwarm(stage.agents("AB"), **settings).run("Go."))[1:3] == list(given)
    assert stage.peak == 1


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("I would ask A.", "no JSON"),
        (orders(), "at least 1"),
        (orders(("Z", "x")), "'Z' is not one of A, B"),
        (orders(("A", "x", "B")), "not in the list"),
        (orders(("A", "x", "A")), "depends on itself"),
        (orders(("A", "x", "B"), ("B", "y", "A")), "cycle"),
    ],
)
def test_bad_orders_are_asked_for_once_more_and_never_posted(bad, cause):
    stage, channel = Stage(Director=bad), QueueChannel()
    with pytest.raises(BadReply, match=cause):
        HierarchicalSwarm(stage.agents("AB"), channel=channel).run("Go.")
    assert (len(stage.requests), speakers(channel.messages())) == (2, ["User"])
    assert cause in stage.read_by("Director")[1]


@pytest.mark.parametrize(("failure", "tries"), [(DOWN, 1), ("", 2)])
def test_failed_work_and_what_waits_for_it_is_reassigned(failure, tries):
    first, second = orders(("B", "draft"), ("A", "edit", "B")), orders(("A", "draft and edit"))
    stage = Stage(Director=[first, second, "Done."], B=failure)
    assert speakers(HierarchicalSwarm(stage.agents("AB")).run("Go.")) == [
        "Director",
        "Director",
        "A",
        "Director",
    ]
    assert len(stage.read_by("B")) == tries
    assert '"enum": ["A"]' in stage.read_by("Director")[1]


def test_the_summary_is_told_what_stayed_undone():
    stage = Stage(Director=[orders(("A", "draft"), ("B", "cost")), "Done."], B=DOWN)
    HierarchicalSwarm(stage.agents("AB"), max_reassignment_attempts=0).run("Go.")
    assert stage.read_by("Director")[1].endswith("not carried out:\n1. **B**: cost")


def test_loops_with_plan_judge_and_feedback_end_when_no_orders_are_left():
    report = {"overall_quality": 7, "scores": [{"agent_name": "A", "score": 6}], "summary": "Thin."}
    stage = Stage(Boss=["Plan.", orders(("A", "draft")), "Do better.", "Plan.", orders()], JudgeAgent=report)
    worker, boss = stage.agents(["A", "Boss"])
    switches = {"planning_enabled": True, "agent_as_judge": True, "director_feedback_on": True}
    rows = HierarchicalSwarm([worker], boss, max_loops=5, director_synthesis=False, **switches).run("Go.")
    assert speakers(rows) == ["Boss", "Boss", "A", "JudgeAgent", "Boss", "Boss"]
    assert [row["content"] for row in rows[3:5]] == ["Quality: 7/10\nThin.\n\n- A: 6/10", "Do better."]
