"""Topologies in which agents speak in turn, and each reads all that came before."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from ..bridge import run_sync
from ..channels.base import CommsChannel
from ..errors import InputError
from ..output import OutputType, check_output_type
from ..profile import Profile
from ..run import Run
from ..turns.budget import Caps
from .calling import AgentList, flatten, run_plan
from .definition import LOOPS, Plan, exactly, first_then_rest, one_by_one, one_round, pattern


async def _in_turn(run: Run, agents: list[Profile], task: str, max_loops: int = 1) -> None:
    await run.say_task(task)
    for _ in range(max_loops):
        for agent in agents:
            await run.say(await run.ask(agent))


async def _in_a_ring(run: Run, agents: list[Profile], tasks: list[str]) -> None:
    for task in tasks:
        await _in_turn(run, agents, task)


ONE_TO_ONE = pattern(
    "one_to_one",
    summary="Two agents take turns: a writer and an editor, a proposer and a judge.",
    reads="Both read the room.",
    diagram="A ⇄ B",
    roles=("sender", "receiver"),
    least_agents=2,
    most_agents=2,
    options=(LOOPS,),
    stages=one_by_one,
    calls=lambda plan: exactly(one_round(plan.agents) * plan.options["max_loops"]),
)(_in_turn)

BROADCAST = pattern(
    "broadcast",
    summary="One agent speaks, and each of the others reacts in turn.",
    reads="All read the room, with the replies before theirs.",
    diagram="   ╭─▶ B\nA ─┼─▶ C\n   ╰─▶ D",
    roles=("sender", "receiver"),
    least_agents=2,
    stages=first_then_rest,
    calls=lambda plan: exactly(one_round(plan.agents)),
)(_in_turn)

ONE_TO_THREE = replace(
    BROADCAST,
    name="one_to_three",
    summary="One agent speaks, and a panel of exactly three reacts in turn.",
    least_agents=4,
    most_agents=4,
)

CIRCULAR = pattern(
    "circular_swarm",
    summary="Every agent answers every task, each building on the others.",
    reads="All read the room, which carries over from task to task.",
    diagram="A ─▶ B\n▲    ▼\nD ◀─ C",
    many_tasks=True,
    stages=one_by_one,
    calls=lambda plan: exactly(one_round(plan.agents) * len(plan.tasks)),
)(_in_a_ring)


def one_to_one(
    sender: Profile,
    receiver: Profile,
    task: str,
    max_loops: int = 1,
    output_type: OutputType = "dict",
    *,
    channel: CommsChannel | None = None,
    user_name: str = "User",
    caps: Caps | None = None,
) -> Any:
    """The sender answers the task and the receiver replies, `max_loops` times over."""
    return run_sync(
        run_plan(_exchanges(sender, receiver, task, max_loops), output_type, channel, user_name, caps)
    )


async def broadcast(
    sender: Profile,
    agents: AgentList,
    task: str,
    output_type: OutputType = "dict",
    *,
    channel: CommsChannel | None = None,
    user_name: str = "User",
    caps: Caps | None = None,
) -> Any:
    """The sender answers the task, and then each of `agents` replies in turn."""
    return await run_plan(
        BROADCAST.plan([sender, *flatten(agents)], task), output_type, channel, user_name, caps
    )


def one_to_three(
    sender: Profile,
    receivers: AgentList,
    task: str,
    output_type: OutputType = "dict",
    *,
    channel: CommsChannel | None = None,
    user_name: str = "User",
    caps: Caps | None = None,
) -> Any:
    """The sender answers the task, and then each of exactly three receivers replies in turn."""
    plan = ONE_TO_THREE.plan([sender, *_three(receivers)], task)
    return run_sync(run_plan(plan, output_type, channel, user_name, caps))


def circular_swarm(
    agents: AgentList,
    tasks: Sequence[str],
    output_type: OutputType = "dict",
    *,
    channel: CommsChannel | None = None,
    user_name: str = "User",
    caps: Caps | None = None,
) -> Any:
    """Each task is posted, and then every agent answers it in turn."""
    return run_sync(run_plan(CIRCULAR.plan(flatten(agents), tasks), output_type, channel, user_name, caps))


@dataclass
class OneToOne:
    """A pair for `one_to_one`, to run on many tasks."""

    sender: Profile
    receiver: Profile
    name: str = "OneToOne"
    description: str = ONE_TO_ONE.summary
    output_type: OutputType = "dict"
    _: KW_ONLY
    channel: CommsChannel | None = None
    user_name: str = "User"
    caps: Caps | None = None

    def __post_init__(self) -> None:
        check_output_type(self.output_type)

    def run(self, task: str, max_loops: int = 1) -> Any:
        return run_sync(self.arun(task, max_loops))

    async def arun(self, task: str, max_loops: int = 1) -> Any:
        plan = _exchanges(self.sender, self.receiver, task, max_loops)
        return await run_plan(plan, self.output_type, self.channel, self.user_name, self.caps)


@dataclass
class Broadcast:
    """A group for `broadcast`, to run on many tasks."""

    sender: Profile
    receivers: AgentList
    name: str = "Broadcast"
    description: str = BROADCAST.summary
    output_type: OutputType = "dict"
    _: KW_ONLY
    channel: CommsChannel | None = None
    user_name: str = "User"
    caps: Caps | None = None

    def __post_init__(self) -> None:
        check_output_type(self.output_type)
        self.receivers = flatten(self.receivers)

    def run(self, task: str) -> Any:
        return run_sync(self.arun(task))

    async def arun(self, task: str) -> Any:
        plan = BROADCAST.plan([self.sender, *flatten(self.receivers)], task)
        return await run_plan(plan, self.output_type, self.channel, self.user_name, self.caps)


@dataclass
class OneToThree(Broadcast):
    """A panel for `one_to_three`, to run on many tasks."""

    name: str = "OneToThree"
    description: str = ONE_TO_THREE.summary

    def __post_init__(self) -> None:
        _three(self.receivers)
        super().__post_init__()

    async def arun(self, task: str) -> Any:
        plan = ONE_TO_THREE.plan([self.sender, *_three(self.receivers)], task)
        return await run_plan(plan, self.output_type, self.channel, self.user_name, self.caps)


def _exchanges(sender: Profile, receiver: Profile, task: str, max_loops: int) -> Plan:
    """A program may ask for no exchange, and gets the task back. A form or a command may not."""
    from_zero = replace(ONE_TO_ONE, options=(replace(LOOPS, least=0),))
    return from_zero.plan([sender, receiver], task, {"max_loops": max_loops})


def _three(receivers: AgentList) -> list[Profile]:
    panel = flatten(receivers)
    if len(panel) != 3:
        raise InputError(f"one_to_three needs exactly 3 receivers, not {len(panel)}.")
    if panel != list(receivers):
        raise InputError("one_to_three needs its 3 receivers in one flat list.")
    return panel
