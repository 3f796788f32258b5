"""ConcurrentWorkflow: one task, answered by all at once."""

from dataclasses import dataclass
from typing import Literal

from ...output import OutputType
from ...profile import Profile
from ...run import Run
from ..definition import LOOPS, Option, exactly, one_round, pattern
from .base import Structure
from .steps import side_by_side


@pattern(
    "ConcurrentWorkflow",
    reads="Nobody reads the room. Each gets the task alone.",
    diagram="      ╭─▶ A\ntask ─┼─▶ B\n      ╰─▶ C",
    options=(
        LOOPS,
        Option(
            "on_error",
            "If an agent fails",
            "store",
            hint="The others' answers are posted either way; raise then fails the run.",
            choices=("store", "raise"),
        ),
    ),
    calls=lambda plan: exactly(one_round(plan.agents) * plan.options["max_loops"]),
)
async def concurrent_workflow(
    run: Run, agents: list[Profile], task: str, max_loops: int, on_error: str
) -> None:
    """Independent answers to one task, all at once: compare models or points of view."""
    asked = await run.say_task(task)
    for _ in range(max_loops):
        answers = await side_by_side(run, (run.ask(agent, reads=[asked]) for agent in agents))
        answers.raise_if_silent()
        if answers.errors and on_error == "raise":
            raise answers.errors[0]


@dataclass(eq=False, kw_only=True)
class ConcurrentWorkflow(Structure):
    """Gives all its agents the same task at once."""

    pattern = concurrent_workflow

    output_type: OutputType = "dict-all-except-first"
    on_error: Literal["store", "raise"] = "store"
