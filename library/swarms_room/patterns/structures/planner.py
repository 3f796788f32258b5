"""PlannerWorkerSwarm: a planner fills a queue, workers empty it, and a judge says whether to go again."""

from dataclasses import dataclass, replace
from functools import lru_cache

from pydantic import Field

from ...errors import ModelError, ModelUnavailable
from ...messages import Message
from ...output import OutputType
from ...profile import Profile
from ...run import Run
from ..definition import Option, Plan, pattern
from .base import Structure
from .jobs import Job, as_list, link, most_jobs
from .roles import Role
from .shapes import Shape, text_field, texts_field
from .task_queue import TaskQueue

_PLANNER = Role("Planner", "You break a goal into tasks that others can do on their own.")
_JUDGE = Role("CycleJudge", "You judge strictly whether a team's work meets its goal.")

_CRITICAL = 3
_PLAN = (
    "Give a short plan, and the fewest tasks that {goal}. A worker sees only its own task, so each "
    "description must say all that is needed. Priority runs from 0 to 3 (critical). "
    "depends_on_titles lists the other tasks whose results it needs, and is usually empty."
)
_EXAMPLE = (
    ' The form, shown with one entry: {"plan": "How to go about it.", "tasks": [{"title": "Answer", '
    '"description": "Answer the question.", "priority": 1, "depends_on_titles": []}]}'
)
_VERDICT = (
    "The state of the tasks:\n{status}\n\nJudge whether the work meets the goal, and score it from 0 to 10. "
    "If it does not, name the gaps and what to do next. Ask for a fresh start only if the work is of no use."
)


class _Task(Shape):
    title: str = text_field(80)
    description: str = text_field(1000)
    priority: int = Field(1, ge=0, le=_CRITICAL)
    depends_on_titles: list[str] = texts_field(12, {"maxLength": 80})


class _Tasks(Shape):
    plan: str = text_field(500, optional=True)
    tasks: list[_Task]

    def check(self) -> None:
        """Raises `ValueError` for dependencies that cannot be met."""
        self.jobs()

    def jobs(self) -> list[Job]:
        jobs = [Job(_one_line(task.title), task.description, task.priority) for task in self.tasks]
        link(jobs, [[*map(_one_line, task.depends_on_titles)] for task in self.tasks])
        return jobs


@lru_cache(maxsize=64)
def _tasks_shape(most: int) -> type[_Tasks]:
    class Tasks(_Tasks):
        tasks: list[_Task] = Field(min_length=1, max_length=most)

    return Tasks


class _Verdict(Shape):
    is_complete: bool
    overall_quality: int = Field(ge=0, le=10)
    summary: str = text_field(600)
    gaps: list[str] = texts_field(5, {"maxLength": 200})
    follow_up_instructions: str = text_field(500, optional=True)
    needs_fresh_start: bool = False

    def readable(self) -> str:
        parts = [f"Quality: {self.overall_quality}/10 | Complete: {self.is_complete}\n{self.summary}"]
        if not self.is_complete:
            parts += ["\n".join(f"- {gap}" for gap in self.gaps if gap), self.follow_up_instructions]
        return "\n\n".join(filter(None, parts))


def _one_line(text: str) -> str:
    return " ".join(text.split())


async def _plan(
    run: Run, planner: Profile, reads: list[Message], goal: str, most: int, depth: int
) -> list[Job]:
    """Post a plan and return its jobs. While `depth` lasts, a critical task gets a plan of its own."""
    instruction = _PLAN.format(goal=goal) + _EXAMPLE
    tasks, reply = await run.ask_for(
        _tasks_shape(most), planner, instruction, reads=reads, check=_Tasks.check
    )
    jobs = tasks.jobs()
    await run.say(replace(reply, text=as_list(tasks.plan, jobs)))
    for whole in [job for job in jobs if job.priority == _CRITICAL and depth > 1]:
        try:
            parts = await _plan(run, planner, reads, f"do this one part: {whole.text}", most, depth - 1)
        except ModelError:
            continue  # It can still be done in one piece.
        jobs.remove(whole)
        for job in jobs:
            if whole in job.after:
                job.after = [other for other in job.after if other is not whole] + parts
        for part in parts:
            part.after += whole.after
        jobs += parts
    return jobs


def _calls(plan: Plan) -> tuple[int, int]:
    answers = [agent.max_loops for agent in plan.agents]
    tasks, depth = most_jobs(len(answers)), plan.options["max_planner_depth"]
    plans = sum(tasks**level for level in range(depth))
    return min(answers) + 2, (plans + tasks**depth * max(answers) + 1) * plan.options["max_loops"]


@pattern(
    "PlannerWorkerSwarm",
    reads="Only the judge reads the room. A worker gets its task and the results that it depends on.",
    diagram="                  ╭─▶ A ─╮\nPlanner ─▶ queue ─┤      ├─▶ Judge ↺\n                  ╰─▶ B ─╯",
    roles=("worker",),
    options=(
        Option("max_loops", "Most cycles", 1, hint="The judge may end it sooner.", least=1, most=10_000),
        Option("max_planner_depth", "Depth", 1, hint="Above 1, critical tasks are split.", least=1, most=3),
        Option("task_timeout", "Seconds a task", 0.0, hint="0 for no limit.", least=0),
        Option("worker_timeout", "Seconds a cycle", 0.0, hint="For all tasks; 0 for no limit.", least=0),
        _PLANNER.model_option("planner_model_name"),
        _JUDGE.model_option("judge_model_name"),
    ),
    calls=_calls,
)
async def planner_worker_swarm(
    run: Run,
    agents: list[Profile],
    task: str,
    *,
    max_loops: int,
    max_planner_depth: int,
    task_timeout: float,
    worker_timeout: float,
    planner_model_name: str,
    judge_model_name: str,
) -> None:
    """A large job for like workers: it is split into tasks, and redone until a judge is content."""
    planner = await _PLANNER.cast(run, agents, planner_model_name)
    judge = await _JUDGE.cast(run, agents, judge_model_name)
    asked = await run.say_task(task)
    known: list[Message] = []
    for _ in range(max_loops):
        goal = "close the gaps that the judge names" if known else "meet the goal above"
        jobs = await _plan(run, planner, [asked, *known], goal, most_jobs(len(agents)), max_planner_depth)
        first_result = len(run.rows)
        queue = TaskQueue(run, agents, jobs, task_timeout, worker_timeout)
        await queue.drain()
        if not (results := run.rows[first_result:]):
            raise next(iter(queue.errors), ModelUnavailable("No task was begun within worker_timeout."))
        status = "\n".join(f"- {job.name} ({'done' if job.reply else 'not done'})" for job in jobs)
        try:
            verdict, reply = await run.ask_for(_Verdict, judge, _VERDICT.format(status=status))
        except ModelError:
            return  # The results stand without a verdict, and nothing calls for another cycle.
        judged = await run.say(replace(reply, text=verdict.readable()))
        if verdict.is_complete:
            return
        known = [judged] if verdict.needs_fresh_start else [*known, *results, judged]


@dataclass(eq=False, kw_only=True)
class PlannerWorkerSwarm(Structure):
    """Its agents are the workers. `max_loops` is the most cycles."""

    pattern = planner_worker_swarm

    planner_model_name: str | None = None
    judge_model_name: str | None = None
    max_planner_depth: int = 1
    task_timeout: float | None = None
    worker_timeout: float | None = None
    output_type: OutputType = "dict-all-except-first"
