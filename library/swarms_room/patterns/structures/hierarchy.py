"""HierarchicalSwarm: a director gives orders, workers report, and the director sums up."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from ...errors import BadReply, ModelError, ModelUnavailable
from ...events import Remark
from ...messages import Message
from ...output import OutputType
from ...profile import Profile
from ...run import Run
from ...turns.turn import Reply
from ..definition import LOOPS, Option, Plan, pattern
from .base import Structure
from .jobs import Job, as_list, most_jobs
from .orders import Orders, orders_shape, report_shape
from .roles import Role
from .steps import room_without, roster, side_by_side

_DIRECTOR = Role("Director", "You lead a team: you divide a task among its agents and answer for the result.")
_JUDGE = Role("JudgeAgent", "You judge a team's work strictly and fairly.")

_PLAN = "Your team:\n{team}\n\nWrite a short plan for the task. Give no orders yet."
_ORDERS = (
    "Your team:\n{team}\n\n{ask} Each order is for one agent and says all that it has to do. "
    "Its depends_on lists the other agents whose reports it needs first, and is usually empty. "
    'The form, shown with one entry: {{"plan": "How to go about it.", "orders": [{example}]}}'
)
_FIRST = "Give a short plan, and the fewest orders that get the task done."
_FURTHER = "Give orders for what is still missing or weak, or none if the task is done."
_REASSIGN = "These orders were not carried out:\n{undone}\n\nGive that work to the team named above."
_WORK = "Your order from {director}:\n{order}"
_SCORE = "Score the work above, and that of each agent who reported, from 0 to 10."
_FEEDBACK = "Give your team feedback on its reports: what is good, and what the next round must improve."
_SUM_UP = "Write the answer to the task from your team's reports."
_ADMIT = " Say that these orders were not carried out:\n{undone}"


@dataclass
class _Team:
    """One run's director and workers."""

    run: Run
    director: Profile
    workers: list[Profile]
    parallel_execution: bool
    max_agent_retries: int
    max_reassignment_attempts: int
    _directives: list[Message] = field(default_factory=list)
    """The director's orders. A worker gets its own, and would be misled by the others'."""

    async def order(self, workers: Sequence[Profile], ask: str, least: int) -> list[Job]:
        """Have the director give at least `least` orders, and post them."""
        names = tuple(worker.agent_name for worker in workers)
        example = {"agent_name": names[0], "task": "Answer the question.", "depends_on": []}
        instruction = _ORDERS.format(team=roster(workers), ask=ask, example=json.dumps(example))
        orders, reply = await self.run.ask_for(
            orders_shape(names, least), self.director, instruction, check=Orders.check
        )
        jobs = orders.jobs()
        if jobs:
            self._directives.append(await self.run.say(replace(reply, text=as_list(orders.plan, jobs))))
        return jobs

    async def see_through(self, jobs: list[Job]) -> list[Job]:
        """Carry out the orders, with new ones for those that fail. Returns what stays undone."""
        failures: dict[str, ModelError] = {}
        reported = await self._carry_out(jobs, failures)
        for _ in range(self.max_reassignment_attempts):
            undone = [job for job in jobs if not job.reply]
            able = [worker for worker in self.workers if worker.agent_name not in failures]
            if not undone or not able:
                break
            self.run.emit(Remark(f"{self.director.agent_name} reassigns the work of {', '.join(failures)}."))
            try:
                jobs = await self.order(able, _REASSIGN.format(undone=as_list("", undone)), least=1)
            except ModelError:
                break
            reported += await self._carry_out(jobs, failures)
        if not reported:
            raise next(iter(failures.values()))
        return [job for job in jobs if not job.reply]

    async def _carry_out(self, jobs: list[Job], failures: dict[str, ModelError]) -> int:
        """Run the orders in waves, each agent's in turn. Returns the number of reports."""
        reported = 0
        while True:
            wave: dict[str, Job] = {}
            for job in jobs:
                if not job.reply and job.is_ready and job.name not in failures:
                    wave.setdefault(job.name, job)
            due = list(wave.values())[: None if self.parallel_execution else 1]
            if not due:
                return reported
            reports = await side_by_side(self.run, map(self._work, due))
            reported += len(reports.posts)
            failures.update(zip((job.name for job in due if not job.reply), reports.errors, strict=True))

    async def _work(self, job: Job) -> Reply:
        worker = next(worker for worker in self.workers if worker.agent_name == job.name)
        order = _WORK.format(director=self.director.agent_name, order=job.text)
        brief = room_without(self.run, self._directives, order)
        for _ in range(self.max_agent_retries):
            with suppress(BadReply, ModelUnavailable):  # A refused request would be refused again.
                job.reply = await self.run.ask(worker, reads=brief)
                return job.reply
        job.reply = await self.run.ask(worker, reads=brief)
        return job.reply


async def _judge(run: Run, judge: Profile, workers: Sequence[Profile]) -> None:
    with suppress(ModelError):  # The reports stand without a score.
        shape = report_shape(tuple(worker.agent_name for worker in workers))
        report, reply = await run.ask_for(shape, judge, _SCORE)
        await run.say(replace(reply, text=report.readable()))


def _calls(plan: Plan) -> tuple[int, int]:
    options, loops = plan.options, plan.options["max_loops"]
    prose = director.max_loops if (director := plan.extras.get("director")) else 1
    around = (
        1 + options["agent_as_judge"] + prose * (options["planning_enabled"] + options["director_synthesis"])
    )
    feedback = prose * options["director_feedback_on"] * (loops - 1)
    answers = [agent.max_loops for agent in plan.agents]
    most = (around + most_jobs(len(answers)) * max(answers)) * loops + feedback
    return around + min(answers) + (loops > 1), most


@pattern(
    "HierarchicalSwarm",
    reads="All read the room. Of the orders, a worker sees only its own.",
    diagram="          ╭─▶ A ─╮\nDirector ─┤      ├─▶ Director\n          ╰─▶ B ─╯",
    roles=("worker",),
    options=(
        LOOPS,
        Option("planning_enabled", "Plan first", False, hint="The director posts a plan before its orders."),
        Option("parallel_execution", "Orders at once", True),
        Option("director_synthesis", "Director sums up", True),
        Option("director_feedback_on", "Feedback between loops", False),
        Option("agent_as_judge", "Judge the reports", False),
        Option("max_agent_retries", "Retries of an order", 1, least=0, most=10),
        Option("max_reassignment_attempts", "Reassignments", 1, least=0, most=10),
        _DIRECTOR.model_option("director_model_name"),
        _JUDGE.model_option("judge_agent_model_name"),
    ),
    calls=_calls,
    check=lambda plan: _DIRECTOR.check(
        plan.agents, plan.extras.get("director"), plan.extras.get("director_name")
    ),
)
async def hierarchical_swarm(
    run: Run,
    agents: list[Profile],
    task: str,
    *,
    max_loops: int,
    planning_enabled: bool,
    director_synthesis: bool,
    director_feedback_on: bool,
    agent_as_judge: bool,
    director_model_name: str,
    judge_agent_model_name: str,
    director: Profile | None = None,
    director_name: str | None = None,
    director_system_prompt: str | None = None,
    **rules: Any,
) -> None:
    """A team of specialists: a director decides who does what, and sums up their reports."""
    director = await _DIRECTOR.cast(
        run, agents, director_model_name, name=director_name, prompt=director_system_prompt, given=director
    )
    judge = await _JUDGE.cast(run, [*agents, director], judge_agent_model_name) if agent_as_judge else None
    team = _Team(run, director, agents, **rules)
    await run.say_task(task)
    for loop in range(max_loops):
        if planning_enabled:
            await run.say(await run.ask(director, _PLAN.format(team=roster(agents))))
        jobs = await (team.order(agents, _FURTHER, least=0) if loop else team.order(agents, _FIRST, least=1))
        if not jobs:
            run.emit(Remark(f"{director.agent_name} has no further orders."))
            return
        undone = await team.see_through(jobs)
        if judge:
            await _judge(run, judge, agents)
        if director_feedback_on and loop + 1 < max_loops:
            await run.say(await run.ask(director, _FEEDBACK))
        if director_synthesis:
            admission = _ADMIT.format(undone=as_list("", undone)) if undone else ""
            await run.say(await run.ask(director, _SUM_UP + admission))


@dataclass(eq=False)
class HierarchicalSwarm(Structure):
    """Its agents are the workers. The director is built in, unless one is given."""

    pattern = hierarchical_swarm

    director: Profile | None = None
    _: KW_ONLY
    director_name: str = _DIRECTOR.name
    director_model_name: str | None = None
    director_system_prompt: str | None = None
    planning_enabled: bool = False
    parallel_execution: bool = True
    director_synthesis: bool = True
    director_feedback_on: bool = False
    agent_as_judge: bool = False
    judge_agent_model_name: str | None = None
    max_agent_retries: int = 1
    max_reassignment_attempts: int = 1
    output_type: OutputType = "dict-all-except-first"

    def _extras(self) -> dict[str, Any]:
        return {
            "director": self.director,
            "director_name": self.director_name,
            "director_system_prompt": self.director_system_prompt,
        }
