"""SequentialWorkflow: a pipeline in the order of the cast."""

from dataclasses import dataclass

from ...profile import Profile
from ...run import Run
from ..definition import LOOPS, exactly, one_by_one, one_round, pattern
from .base import Structure
from .rearrange import TEAM_AWARENESS, follow


@pattern(
    "SequentialWorkflow",
    reads="Each reads the room, with the answers before its own.",
    diagram="A ─▶ B ─▶ C",
    options=(LOOPS, TEAM_AWARENESS),
    stages=one_by_one,
    calls=lambda plan: exactly(one_round(plan.agents) * plan.options["max_loops"]),
)
async def sequential_workflow(
    run: Run, agents: list[Profile], task: str, max_loops: int, team_awareness: bool
) -> None:
    """A pipeline: each agent builds on the work before it, as in research, draft, edit."""
    await follow(run, [[agent] for agent in agents], task, max_loops, team_awareness)


@dataclass(eq=False, kw_only=True)
class SequentialWorkflow(Structure):
    """Runs its agents one after another."""

    pattern = sequential_workflow

    team_awareness: bool = False
