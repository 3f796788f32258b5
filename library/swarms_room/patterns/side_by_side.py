"""Topologies in which agents get only their own task, and so can work at the same time."""

import math
from collections.abc import Callable, MutableSequence, Sequence
from itertools import cycle, islice
from typing import Any

from ..bridge import run_sync
from ..channels.base import CommsChannel
from ..errors import ModelError
from ..messages import Message
from ..output import OutputType, format_rows
from ..profile import Profile
from ..run import Run
from ..turns.budget import Caps
from .calling import AgentList, flatten, run_plan
from .definition import Pattern, Plan, exactly, first_then_rest, one_round, pattern
from .solo import answer_alone

_ONLY_THE_TASK = "Nobody reads the room: each gets only its task."


def _dealt_out(name: str, places: Callable[[int], int], posts_task: bool = True, **declared: Any) -> Pattern:
    """A pattern that deals the tasks out in rounds, to as many of the agents as its shape has `places`."""

    async def routine(
        run: Run, agents: list[Profile], tasks: list[str], left: list[str] | None = None
    ) -> None:
        """With `left`, it stops after one round, and puts there the tasks that got no answer."""
        if posts_task:
            await run.say_task("\n".join(tasks))
        placed = agents[: places(len(agents))]
        dealt = tasks if left is None else tasks[: len(placed)]
        results = await answer_alone(run, zip(cycle(placed), dealt))
        run.survivors(results)
        if left is not None:
            left += (task for task, end in zip(dealt, results, strict=True) if isinstance(end, ModelError))
            left += tasks[len(dealt) :]

    def calls(plan: Plan) -> tuple[int, int]:
        placed = plan.agents[: places(len(plan.agents))]
        return exactly(one_round(list(islice(cycle(placed), len(plan.tasks)))))

    return Pattern(
        name, routine, reads=_ONLY_THE_TASK, many_tasks=True, posts_task=posts_task, calls=calls, **declared
    )


def _largest_triangle(count: int) -> int:
    levels = (math.isqrt(8 * count + 1) - 1) // 2
    return levels * (levels + 1) // 2


MESH = _dealt_out(
    "mesh_swarm",
    lambda count: count,
    summary="A pool of agents works through a list of tasks.",
    diagram="       ╭─▶ A\ntasks ─┼─▶ B\n       ╰─▶ C",
)

GRID = _dealt_out(
    "grid_swarm",
    lambda count: math.isqrt(count) ** 2,
    summary="One task for each cell of a square: 1, 4 or 9 agents. Any others are idle.",
    diagram="A │ B\n──┼──\nC │ D",
    roles=("cell",),
)

PYRAMID = _dealt_out(
    "pyramid_swarm",
    _largest_triangle,
    posts_task=False,
    summary="One task for each cell of a triangle: 1, 3 or 6 agents. Any others are idle.",
    diagram="  A\n B C\nD E F",
    roles=("cell",),
)


@pattern(
    "star_swarm",
    reads="The hub reads the room; the others get only the task.",
    diagram="B ╮   ╭ C\n  ├ A ┤\nD ╯   ╰ E",
    roles=("hub", "spoke"),
    stages=first_then_rest,
    many_tasks=True,
    calls=lambda plan: exactly(one_round(plan.agents) * len(plan.tasks)),
)
async def _star(run: Run, agents: list[Profile], tasks: list[str]) -> None:
    """A hub answers each task first, and then the others answer it on their own."""
    hub, *spokes = agents

    async def hub_answers() -> Message:
        return await run.say(await run.ask(hub))

    for task in tasks:
        await run.say_task(task)
        first = await run.gather([hub_answers()])
        run.survivors([*first, *await answer_alone(run, ((spoke, task) for spoke in spokes))])


def star_swarm(
    agents: AgentList,
    tasks: Sequence[str],
    output_type: OutputType = "dict",
    *,
    channel: CommsChannel | None = None,
    user_name: str = "User",
    caps: Caps | None = None,
) -> Any:
    """`agents[0]` answers each task on the shared conversation, and then the others answer it alone."""
    return run_sync(run_plan(_star.plan(flatten(agents), tasks), output_type, channel, user_name, caps))


def mesh_swarm(
    agents: AgentList,
    tasks: Sequence[str],
    output_type: OutputType = "dict",
    *,
    channel: CommsChannel | None = None,
    user_name: str = "User",
    caps: Caps | None = None,
) -> Any:
    """The agents take the tasks in turn, first to last, until none is left."""
    return run_sync(run_plan(MESH.plan(flatten(agents), tasks), output_type, channel, user_name, caps))


def grid_swarm(
    agents: AgentList,
    tasks: Sequence[str],
    output_type: OutputType = "dict",
    *,
    channel: CommsChannel | None = None,
    user_name: str = "User",
    caps: Caps | None = None,
) -> Any:
    """One task for each cell of the largest square of agents. Answered tasks leave the `tasks` list."""
    cast = flatten(agents)
    if not cast or not tasks:
        return format_rows([], output_type)
    return _one_round(GRID, cast, tasks, output_type, channel, user_name, caps)


def pyramid_swarm(
    agents: AgentList,
    tasks: Sequence[str],
    output_type: OutputType = "dict",
    *,
    channel: CommsChannel | None = None,
    user_name: str = "User",
    caps: Caps | None = None,
) -> Any:
    """One task for each cell of the largest triangle of agents. Answered tasks leave the `tasks` list."""
    return _one_round(PYRAMID, flatten(agents), tasks, output_type, channel, user_name, caps)


def _one_round(shape: Pattern, agents: list[Profile], tasks: Sequence[str], *settings: Any) -> Any:
    left: list[str] = []
    history = run_sync(run_plan(shape.plan(agents, tasks, left=left), *settings))
    if isinstance(tasks, MutableSequence):
        tasks.clear()
        tasks.extend(left)
    return history
