import asyncio

import pytest

from swarms_room import Agent, BadReply, PlannerWorkerSwarm
from tests.structures.stage import DOWN, Stage, hang, speakers, tasks, verdict
from tests.support.fake_model import Reply, fake_model  # noqa: F401


def titles(rows):
    return [
        row["content"].partition("]")[0].removeprefix("[Task: ") for row in rows if row["content"][0] == "["
    ]


def test_tasks_go_by_priority_once_what_they_need_is_done():
    stage = Stage(Planner=tasks(("low", 0), ("last", 3, "High"), ("high", 2)), CycleJudge=verdict(True))
    rows = PlannerWorkerSwarm(stage.agents("A"), max_loops=3).run("Secret goal.")
    assert titles(rows) == ["high", "last", "low"]
    assert rows[1]["content"] == "[Task: high]\nA says 1"
    assert rows[-1] == {"role": "CycleJudge", "content": "Quality: 8/10 | Complete: True\nFair work."}
    assert ["A says 1" in read for read in stage.read_by("A")] == [False, True, False]
    assert "Secret" not in str(stage.read_by("A"))


def test_a_free_worker_does_not_wait_for_a_slow_one_and_rows_keep_their_order():
    third_began = asyncio.Event()

    async def slow(request):
        await third_began.wait()

    plan = tasks(("one", 1), ("two", 1), ("three", 1))
    stage = Stage(Planner=plan, CycleJudge=verdict(True), A=slow, B=[None, lambda request: third_began.set()])
    rows = PlannerWorkerSwarm(stage.agents("AB")).run("Go.")
    assert (speakers(rows)[1:4], titles(rows)) == (["A", "B", "B"], ["one", "two", "three"])


@pytest.mark.parametrize(("failure", "settings"), [(DOWN, {}), (hang, {"task_timeout": 1})])
def test_a_failed_task_goes_to_another_worker(failure, settings):
    stage = Stage(Planner=tasks(("one", 1)), CycleJudge=verdict(True), A=failure)
    assert speakers(PlannerWorkerSwarm(stage.agents("AB"), **settings).run("Go.")) == [
        "Planner",
        "B",
        "CycleJudge",
    ]
    assert len(stage.read_by("A")) == 1


def test_the_judge_is_told_what_was_not_done_in_time():
    plan = tasks(("one", 1), ("two", 1), ("three", 1, "two"))
    stage = Stage(Planner=plan, CycleJudge=verdict(False), B=hang)
    assert titles(PlannerWorkerSwarm(stage.agents("AB"), worker_timeout=1).run("Go.")) == ["one"]
    assert "- one (done)\n- two (not done)\n- three (not done)" in stage.read_by("CycleJudge")[0]


@pytest.mark.parametrize("fresh", [False, True])
def test_an_incomplete_verdict_starts_a_cycle_from_its_gaps(fresh):
    first = verdict(False, gaps=["no prices"], needs_fresh_start=fresh)
    stage = Stage(Planner=tasks(("one", 1)), CycleJudge=[first, verdict(True)])
    rows = PlannerWorkerSwarm(stage.agents("A"), max_loops=5).run("Go.")
    assert speakers(rows) == ["Planner", "A", "CycleJudge"] * 2
    assert "no prices" in stage.read_by("Planner")[1]
    assert ("A says 1" in stage.read_by("Planner")[1]) != fresh


def test_no_verdict_is_made_up_for_a_judge_that_gives_none(caplog):
    stage = Stage(Planner=tasks(("one", 1)), CycleJudge="Looks good.")
    assert speakers(PlannerWorkerSwarm(stage.agents("A"), max_loops=2).run("Go.")) == ["Planner", "A"]
    assert "CycleJudge" in caplog.text


def test_a_critical_task_is_split_where_depth_allows():
    whole, parts = tasks(("end", 2, "big"), ("big", 3, "start"), ("start", 0)), tasks(("x", 3), ("y", 1))
    stage = Stage(Planner=[whole, parts], CycleJudge=verdict(True))
    assert titles(PlannerWorkerSwarm(stage.agents("A"), max_planner_depth=2).run("Go.")) == [
        "start",
        "x",
        "y",
        "end",
    ]


@pytest.mark.parametrize(
    "bad", [tasks(), tasks(("a", 1, "z")), tasks(("a", 1, "b"), ("b", 1, "a")), tasks(("a", 9))]
)
def test_a_plan_that_cannot_be_done_is_a_bad_reply(bad):
    stage = Stage(Planner=bad)
    with pytest.raises(BadReply):
        PlannerWorkerSwarm(stage.agents("A")).run("Go.")
    assert len(stage.requests) == 2


def test_a_plan_that_was_cut_off_is_said_to_be(fake_model):
    fake_model.reply = lambda _: Reply('{"tasks": [{"title": "a"}, {"ti', finish_reason="length")
    with pytest.raises(BadReply, match="cut off: length limit"):
        PlannerWorkerSwarm([Agent("A", model_name="openai/gpt-4o")]).run("Go.")
