"""Pieces of work that wait for one another: a director's orders, a planner's tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from ...turns.turn import Reply


@dataclass(eq=False)
class Job:
    name: str
    """What other jobs call it: its agent's name, or its title."""
    text: str
    priority: int = 1
    after: list[Job] = field(default_factory=list)
    reply: Reply | None = None

    @property
    def is_ready(self) -> bool:
        return all(job.reply for job in self.after)


def most_jobs(agent_count: int) -> int:
    """The orders or tasks that one plan may hold."""
    return max(12, 2 * agent_count)


def link(jobs: Sequence[Job], needs: Sequence[Sequence[str]]) -> None:
    """Make each job wait for the jobs that it names. Its own name means the earlier jobs of that name.

    Raises `ValueError`, in words for the model, on an unknown name or a cycle.
    """
    for place, (job, names) in enumerate(zip(jobs, needs, strict=True)):
        for name in dict.fromkeys(name.casefold() for name in names):
            is_own = name == job.name.casefold()
            found = [other for other in (jobs[:place] if is_own else jobs) if other.name.casefold() == name]
            if not found:
                what = "itself" if is_own else f"{name!r}, which is not in the list"
                raise ValueError(f"{job.name!r} depends on {what}")
            job.after += found
    try:
        TopologicalSorter({job: job.after for job in jobs}).prepare()
    except CycleError as error:
        circle = " -> ".join(job.name for job in error.args[1])
        raise ValueError(f"the dependencies form a cycle, {circle}") from None


def as_list(plan: str, jobs: Sequence[Job]) -> str:
    """A plan and its jobs in Markdown, for the room."""
    lines = []
    for number, job in enumerate(jobs, 1):
        waits = ", ".join(dict.fromkeys(other.name for other in job.after))
        head = f"{number}. **{job.name}**" + (f" (after {waits})" if waits else "")
        lines.append(f"{head}: " + "\n    ".join(job.text.splitlines()))
    return "\n\n".join(filter(None, (plan, "\n".join(lines))))
